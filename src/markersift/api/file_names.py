"""The names by which results call their files, for a program that gives the command copies."""

import json
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from markersift.results.common import Evaluation

Kind = TypeVar("Kind", bound="Evaluation")
# Of the environment. It holds a JSON object of the names to show, by each copy's name or path.
NAMES_VARIABLE = "MARKERSIFT_FILE_NAMES"


def renamed(message: str, names: Mapping[str, str]) -> str:
    """Return a message with other names for its files.

    Without an ending, a file's bare name is an ordinary word, and only its path is replaced.
    """
    known = sorted((name for name in names if re.search(r"[./\\]", name)), key=len, reverse=True)
    if not known:
        return message
    pattern = rf"(?<![\w.-])(?:{'|'.join(map(re.escape, known))})(?![\w-])"
    return re.sub(pattern, lambda found: names[found[0]], message)


def with_file_names(results: Kind) -> Kind:
    """Return the results with the environment's names. Their settings keep the real paths."""
    from markersift.results.study import Results  # which the app's first page does not need

    names = json.loads(os.environ.get(NAMES_VARIABLE, "{}"))
    if not names:
        return results
    file = results.data.file
    update: dict[str, Any] = {
        "data": results.data.model_copy(update={"file": names.get(file, file)}),
        "findings": [
            finding.model_copy(update={"message": renamed(finding.message, names)})
            for finding in results.findings
        ],
    }
    if isinstance(results, Results):
        update["tables"] = tuple(
            table.model_copy(update={"name": names.get(table.name, table.name)})
            for table in results.tables
        )
        update["holdout"] = results.holdout and with_file_names(results.holdout)
    return results.model_copy(update=update)
