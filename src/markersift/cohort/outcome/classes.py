"""The outcome column: its classes, which is positive, and whether there are enough of each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort.types import Outcome
from markersift.core.arrays import Bools, Ints
from markersift.core.errors import counted, quoted, suggestion
from markersift.core.findings import Finding
from markersift.options.table import TableOptions
from markersift.stats.splits import patients_per_class
from markersift.tables.labels import Labels, label_key, match_label, read_labels
from markersift.tables.missing import cells_without
from markersift.tables.table import Table

FEWEST_PATIENTS = 5
MOST_CLASSES = 20
OTHERS = "*"  # in --merge

POSITIVE = re.compile(
    r"1|\+|yes|y|true|positive|pos|cases?|event|dead|died|death|deceased|diseased?|cancer|tumou?r"
    r"|malignant|relapse|recurrence|poor"
)
NEGATIVE = re.compile(
    r"0|-1|-|no|n|false|negative|neg|alive|benign|(no|not|non)[ -].+"
    r"|(.*[ _-])?(controls?|healthy|normal)([ _-].*)?"
)


@dataclass(frozen=True)
class OutcomeReading:
    outcome: Outcome  # of the rows that are kept
    labels: Labels  # of all rows, before any merging
    kept: Bools
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class _Column:
    table: Table
    name: str
    aliases: Mapping[str, str]  # the label of each code, where the file has value labels

    def written(self, place: int, missing: set[str]) -> Labels:
        cells = cells_without(self.table, place, missing)
        if self.name in self.table.some_labels:
            cells = [self.aliases.get(cell, cell) for cell in cells]
        return read_labels(cells, missing)

    def level(self, levels: tuple[str, ...], label: str, option: str) -> int:
        for spelling in (label, self.aliases.get(label_key(label), label)):
            if (code := match_label(spelling, levels)) is not None:
                return code
        raise self.table.error(
            f"'{self.name}' has no class '{label}' ({option}). {suggestion(label, levels)}"
        )


def read_outcome(
    table: Table, place: int, options: TableOptions, missing: set[str]
) -> OutcomeReading:
    """Rows are kept if they have an outcome, and one of ``--classes`` if that is given."""
    column = _Column(table, table.names[place], table.codes(place))
    written = column.written(place, missing)
    labels, wanted, findings = merged_labels(table, place, options.merge, options.classes, missing)
    cells = np.array([*labels.levels, ""], object)[labels.codes]
    kept = np.isin(labels.codes, wanted) if wanted else labels.codes >= 0
    outcome, by_rarity = _oriented(column, read_labels(cells[kept].tolist()), options.positive)
    if by_rarity:
        message = (
            f"'{outcome.positive}' was taken as the positive class, since it is not the more "
            "common one."
        )
        findings.append(Finding(code="positive-class", message=message))
    rows = zip(*(one.tolist() for one in (written.codes, cells, kept)), strict=True)
    sources = {
        written.levels[code]: cell if used else None for code, cell, used in rows if code >= 0
    }
    # The bare code behind a value label may be all that another file has.
    sources |= {
        code: sources[label]
        for code, label in column.aliases.items()
        if label in sources and code not in sources
    }
    outcome = replace(outcome, labels=dict(sorted(sources.items())))
    return OutcomeReading(outcome, written, kept, tuple(findings))


def merged_labels(
    table: Table,
    place: int,
    merge: Mapping[str, tuple[str, ...]],
    classes: tuple[str, ...],
    missing: set[str],
) -> tuple[Labels, list[int], list[Finding]]:
    """The column's labels after ``--merge``, and those of them that ``--classes`` names."""
    column = _Column(table, table.names[place], table.codes(place))
    written = column.written(place, missing)
    names, findings = _merged(column, written.levels, merge)
    labels = read_labels(np.array([*names, ""], object)[written.codes].tolist())
    return labels, [column.level(labels.levels, label, "--classes") for label in classes], findings


def _merged(
    column: _Column, levels: tuple[str, ...], merge: Mapping[str, tuple[str, ...]]
) -> tuple[list[str], list[Finding]]:
    """The class of each level."""
    into: dict[int, str] = {}
    rest = [name for name, members in merge.items() if OTHERS in members]
    for name, members in merge.items():
        if not members or len(read_labels([name]).levels) == 0:
            raise column.table.error(
                f"--merge cannot make a class '{name}' of {quoted(members) or 'nothing'}. Write "
                "--merge NEW=A,B, with a name that does not stand for a missing value."
            )
        for member in (member for member in members if member != OTHERS):
            code = column.level(levels, member, "--merge")
            if into.setdefault(code, name) != name:
                raise column.table.error(
                    f"--merge puts '{member}' in both '{into[code]}' and '{name}'. Choose one."
                )
    if len(rest) > 1:
        raise column.table.error(f"--merge gives '{OTHERS}' to {quoted(rest)}. Give it to one.")
    for code, level in enumerate(levels):
        if (own := match_label(level, merge)) is not None:
            into.setdefault(code, list(merge)[own])
        elif rest:
            into.setdefault(code, rest[0])
    made = [
        f"'{name}' stands for {quoted(levels[k] for k in sorted(into) if into[k] == name)}"
        for name in merge
        if name in into.values()
    ]
    message = f"In '{column.name}', {'; '.join(made)}."
    findings = [Finding(code="merged-classes", message=message)] if made else []
    return [into.get(code, level) for code, level in enumerate(levels)], findings


def _oriented(column: _Column, labels: Labels, positive: str | None) -> tuple[Outcome, bool]:
    """The outcome, and whether its positive class was taken only for being the rarer."""
    table, name, levels = column.table, column.name, labels.levels
    if len(levels) < 2:
        found = f"only one class, '{levels[0]}'" if levels else "no values"
        raise table.error(
            f"the outcome '{name}' has {found}. It needs two or more: see --outcome and --classes."
        )
    if len(levels) > MOST_CLASSES:
        raise table.error(
            f"the outcome '{name}' has {len(levels):,} different values, and the limit is "
            f"{MOST_CLASSES} classes. Check --outcome, or turn a measurement into classes first."
        )
    if len(levels) > 2:
        if positive is not None:
            raise table.error(
                f"--positive needs two classes, but '{name}' has {quoted(levels)}. "
                "Choose two with --classes, or leave --positive out."
            )
        return Outcome(name, levels, labels.codes), False
    leaning = [
        bool(POSITIVE.fullmatch(key)) - bool(NEGATIVE.fullmatch(key))
        for key in map(label_key, levels)
    ]
    if leaning[0] == leaning[1]:  # behind value labels there may be the codes 0 and 1
        leaning = [-(level == column.aliases.get("0")) for level in levels]
    if positive is not None:
        code = column.level(levels, positive, "--positive")
    elif leaning[0] != leaning[1]:
        code = int(np.argmax(leaning))
    else:
        code = int(2 * labels.codes.sum() <= len(labels.codes))
    outcome = Outcome(
        name, (levels[1 - code], levels[code]), (labels.codes == code).astype(np.int64)
    )
    return outcome, positive is None and leaning[0] == leaning[1]


def require_patients(table: Table, outcome: Outcome, groups: Ints | None) -> None:
    patients = np.zeros(len(outcome.classes), np.int64)
    patients[: outcome.codes.max() + 1] = patients_per_class(outcome.codes, groups)
    rarest = int(patients.argmin())
    if patients[rarest] < FEWEST_PATIENTS:
        remedy = "Add patients."
        if len(outcome.classes) > 2:
            remedy = (
                "Join it to another class with --merge NEW=A,B, or name the classes to keep with "
                f"--classes. They are {quoted(outcome.classes, MOST_CLASSES)}."
            )
        rows = np.flatnonzero(outcome.codes == rarest)
        where = (
            f" (see {table.place(rows[0])})" if len(outcome.codes) == len(table.positions) else ""
        )
        raise table.error(
            f"class '{outcome.classes[rarest]}' of '{outcome.name}'{where} has "
            f"{counted(patients[rarest], 'independent patient')}, and every class needs at least "
            f"{FEWEST_PATIENTS}. {remedy}"
        )
