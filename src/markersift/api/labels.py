"""Matching the rows of ``--labels`` to a study or a validation."""

from collections.abc import Collection, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from markersift.core.errors import quoted, suggestion
from markersift.core.findings import Finding
from markersift.core.schema import Record
from markersift.results.common import Evaluation
from markersift.results.display_names import DisplayNames
from markersift.results.study import Results
from markersift.tables.labels import label_key, match_label

if TYPE_CHECKING:
    from markersift.cohort.side_files.labels import LabelRow

Kind = TypeVar("Kind", bound=Evaluation)
UNKNOWN_LABEL = "unknown-label"
_NOT_OF_COLUMNS = ("labels", "findings", "settings", "versions")  # fields of the records


def label_rows(file: str | PathLike[str] | None) -> list["LabelRow"]:
    """Return the rows of a file of labels, or none without a file."""
    if file is None:
        return []
    from markersift.cohort.side_files.labels import read_label_rows  # which imports pandas

    return read_label_rows(Path(file))


def with_labels(results: Kind, rows: Sequence["LabelRow"], columns: Collection[str] = ()) -> Kind:
    """Return the results with these labels in place of any others, and a finding on those unused.

    ``columns`` are the table's. Without them, only what the results name is known. Labels of
    columns that the results do not name are not kept.
    """
    if not rows:
        return results
    named = set(_texts(results))
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(columns or sorted(named)):
        spellings.setdefault(label_key(name), []).append(name)
    levels = _levels(results)
    described = {marker.name for marker in results.baseline}
    labels = DisplayNames()
    unknown_columns = []
    unknown_values = []
    for row in rows:
        column = _matching(row.column, spellings.get(label_key(row.column), []))
        value = row.value
        if column is None and not value and "=" in row.column:  # as in "sex=0"
            name, _, value = map(str.strip, row.column.rpartition("="))
            column = _matching(name, spellings.get(label_key(name), []))
        if column is None and not value and _matching(row.column, list(results.data.classes)):
            column = results.data.outcome
            value = row.column
        if column is None:
            unknown_columns.append(row.column)
        elif value and (level := _matching(value, levels.get(column, []))):
            labels.values.setdefault(column, {})[level] = row.label or level
        elif value and (column in levels or column in described):
            unknown_values.append(f"{column} = {value}")
        elif not value and column in named:
            if row.label:
                labels.names[column] = row.label
            if row.unit:
                labels.units[column] = row.unit

    message = _unknown_columns(unknown_columns, columns)
    if unknown_values:
        message += f" --labels names {quoted(unknown_values)}, which is no class or category here."
    message += _keep_apart(labels, {*named.intersection(columns), *results.panel.markers}, levels)
    for name, ratio in (results.model.ratios if results.model else {}).items():
        parts = {side: labels.name(getattr(ratio, side)) for side in ("numerator", "denominator")}
        labels.names[name] = ratio.model_copy(update=parts).name

    findings = [finding for finding in results.findings if finding.code != UNKNOWN_LABEL]
    if message:
        findings.append(Finding(code=UNKNOWN_LABEL, message=message.strip()))
    update: dict[str, Any] = {"labels": labels, "findings": findings}
    if isinstance(results, Results) and results.holdout is not None:
        update["holdout"] = results.holdout.model_copy(update={"labels": labels})
    return results.model_copy(update=update)


def _texts(content: Any) -> Iterator[str]:
    """Yield every text in some records, lists and dicts, with the keys of the dicts."""
    if isinstance(content, str):
        yield content
    elif isinstance(content, Record):
        yield from _texts([value for field, value in content if field not in _NOT_OF_COLUMNS])
    elif isinstance(content, dict):
        yield from _texts([*content, *content.values()])
    elif isinstance(content, list | tuple):
        for item in content:
            yield from _texts(item)


def _matching(name: str, known: list[str]) -> str | None:
    index = match_label(name, known)
    return None if index is None else known[index]


def _levels(results: Evaluation) -> dict[str, list[str]]:
    """Return the classes or categories that the report shows, by their column."""
    levels = {marker.name: list(marker.counts) for marker in results.baseline}
    for marker in results.model.markers if results.model else ():
        if marker.kind == "categorical":
            levels[marker.name] = [*levels.get(marker.name, []), *marker.levels]
    for subgroup in results.subgroups:
        levels.setdefault(subgroup.column, []).append(subgroup.level)
    if results.site_summary is not None:
        levels[results.site_summary.column] = [site.name for site in results.sites]
    if results.data.positive or results.data.outcome_kind == "classes":
        levels[results.data.outcome] = list(results.data.classes)
    return {column: list(dict.fromkeys(own)) for column, own in levels.items() if own}


def _unknown_columns(unknown: list[str], columns: Collection[str]) -> str:
    if not unknown:
        return ""
    names = quoted(dict.fromkeys(unknown), most=12)
    if not columns:
        return f"--labels names {names}, which this report does not show."
    nearest = suggestion(unknown[0], columns)
    hint = f" {nearest}" if nearest.endswith("?") else ""
    return f"--labels names {names}, which the table has no column for.{hint}"


def _keep_apart(labels: DisplayNames, columns: set[str], levels: dict[str, list[str]]) -> str:
    """Add their own names to the labels that two things share. Return a sentence on those."""
    groups = [(labels.names, sorted(columns | labels.names.keys()))]
    groups += [(own, levels[column]) for column, own in labels.values.items()]
    shared = []
    for label_of, names in groups:
        shown = [label_of.get(name, name) for name in names]
        for name, label in zip(names, shown, strict=True):
            if name in label_of and shown.count(label) > 1:
                label_of[name] = f"{label} [{name}]"
                shared.append(label)
    if not shared:
        return ""
    return (
        f" {quoted(dict.fromkeys(shared))} would name several things, so each keeps its name too."
    )
