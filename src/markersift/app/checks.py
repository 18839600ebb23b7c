"""What the API says of a study's files and options. The latest answers are kept."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import markersift
from markersift.app.messages import UNEXPECTED, with_own_names
from markersift.app.options import keywords, offered, texts_in_force
from markersift.app.records import Form
from markersift.core.errors import Choice, InputError
from markersift.options.guide import KINDS
from markersift.options.running import RunOptions
from markersift.options.table import FileOptions

if TYPE_CHECKING:
    from markersift.api.inspection import Inspection


@dataclass(frozen=True)
class Problem:
    """What stops a study, and the options that would settle it."""

    message: str
    choices: tuple[Choice, ...] = ()


@dataclass
class Check:
    """A study's audit, its problems, and its estimated time if it has none.

    If the options prevent an audit, it is that of the files alone, so that columns can still be
    chosen. It is None if the files cannot be read.
    """

    audit: "Inspection | None" = None
    problems: list[Problem] = field(default_factory=list)
    estimate: str = ""


def _answer(function: Callable[..., Any], request: str) -> Any:
    """Return what a function of the API returns for these keywords in JSON, or its problem."""
    try:
        return function(**json.loads(request))
    except InputError as error:
        return Problem(str(error), error.choices)
    except MemoryError:
        return Problem("There is not enough memory for this table.")
    except Exception:  # the page must stay usable, so that the file or option can be changed
        logging.getLogger(__name__).exception("The table could not be checked.")
        return Problem(UNEXPECTED)


# An upload never changes, and its path is never used again, so the keywords decide the answer.
_audit = lru_cache(maxsize=3)(_answer)
_estimate = lru_cache(maxsize=64)(_answer)


def forget() -> None:
    """Let go of the tables that were audited, as when one of them is deleted."""
    _audit.cache_clear()


def check(form: Form, folder: Path, *, timed: bool) -> Check:
    """Audit a study. If ``timed``, also make the checks of its start, and estimate its time."""
    if form.table is None:
        return Check(problems=[Problem("Add a table of patients.")])
    table = {"table": str(folder / form.table.path)}
    found = Check()
    try:
        given = table | keywords(form, folder)
        of_study = {name: given[name] for name in given if name not in RunOptions.model_fields}
        answer = _audit(markersift.inspect, json.dumps(of_study))
    except InputError as error:
        answer = Problem(str(error))

    if isinstance(answer, Problem):
        found.problems.append(answer)
        alone = _audit(markersift.inspect, json.dumps(table | _file_keywords(form, folder)))
        found.audit = None if isinstance(alone, Problem) else alone
    else:
        found.audit = answer
        found.problems += [Problem(_sentence(stop.message), stop.choices) for stop in answer.stops]
    if found.audit is not None and (unanswered := _unanswered(form)):
        found.problems = [unanswered]
    elif timed and not found.problems and form.texts.get("outcome"):
        estimate = _estimate(markersift.estimate_time, json.dumps(given))
        if isinstance(estimate, Problem):
            found.problems.append(estimate)
        else:
            found.estimate = str(estimate)
    found.problems = [
        Problem(with_own_names(problem.message, folder, form.uploads), problem.choices)
        for problem in found.problems
    ]
    return found


def _file_keywords(form: Form, folder: Path) -> dict[str, Any]:
    """Return only the options that say how to get the cells out of the files."""
    names = FileOptions.model_fields
    texts = {name: text for name, text in form.texts.items() if name in names}
    files = {name: uploads for name, uploads in form.files.items() if name in names}
    with suppress(InputError):
        return keywords(Form(command=form.command, texts=texts, files=files), folder)
    return {}


def _unanswered(form: Form) -> Problem | None:
    """Return the question that the chosen kind of outcome still needs an answer to, if any."""
    needs = KINDS[form.kind].needs if form.kind else None
    if needs is None or needs in texts_in_force(form):
        return None
    flag = offered(form.command)[needs].flags[0]
    return Problem(f"This kind of outcome needs one more column. Choose it in {flag}.")


def _sentence(message: str) -> str:
    return message[:1].upper() + message[1:]
