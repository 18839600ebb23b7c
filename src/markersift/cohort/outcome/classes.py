"""The outcome column: its classes, which is positive, and whether there are enough of each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from markersift.core.arrays import Bools, Ints
from markersift.core.errors import counted, quoted, suggestion
from markersift.core.findings import Finding
from markersift.options.table import TableOptions
from markersift.outcomes.classes import Classes
from markersift.stats.splits import patients_per_class
from markersift.tables.labels import Labels, label_key, match_label, read_labels
from markersift.tables.missing import cells_without
from markersift.tables.table import Table

FEWEST_PATIENTS = 5  # in each class
_MOST_CLASSES = 20
_ALL_OTHERS = "*"  # in --merge

_POSITIVE_LABEL = re.compile(
    r"1|\+|yes|y|true|positive|pos|cases?|event|dead|died|death|deceased|diseased?|cancer|tumou?r"
    r"|malignant|relapse|recurrence|poor"
)
_NEGATIVE_LABEL = re.compile(
    r"0|-1|-|no|n|false|negative|neg|alive|benign|(no|not|non)[ -].+"
    r"|(.*[ _-])?(controls?|healthy|normal)([ _-].*)?"
)


@dataclass(frozen=True)
class OutcomeReading:
    """The outcome column as it was read, and the rows of the table that it keeps."""

    outcome: Classes  # of the rows that are kept
    labels: Labels  # of all rows, before any merging
    kept: Bools  # (rows,)
    findings: tuple[Finding, ...]


class _OutcomeColumn:
    """The labels of the outcome column as they are written, before any merging."""

    def __init__(self, table: Table, column: int, missing: set[str]) -> None:
        self.table = table
        self.name = table.names[column]
        self.value_labels = table.codes(column)  # the label of each code, if the file has them
        cells = cells_without(table, column, missing)
        if self.name in table.partial_labels:
            cells = [self.value_labels.get(cell, cell) for cell in cells]
        self.written = read_labels(cells, missing)

    def find_level(self, levels: tuple[str, ...], label: str, option: str) -> int:
        """Return the index of the level that an option names, by its label or by its code."""
        for spelling in (label, self.value_labels.get(label_key(label), label)):
            if (code := match_label(spelling, levels)) is not None:
                return code
        raise self.table.error(
            f"'{self.name}' has no class '{label}' ({option}). {suggestion(label, levels)}"
        )


def read_outcome(
    table: Table, column: int, options: TableOptions, missing: set[str]
) -> OutcomeReading:
    """Read a column as classes, following ``--merge``, ``--classes`` and ``--positive``.

    A row is kept if it has an outcome, and one of ``--classes`` if that is given.
    """
    source = _OutcomeColumn(table, column, missing)
    labels, wanted, findings = _merge_and_select(source, options.merge, options.classes)
    kept = np.isin(labels.codes, wanted) if wanted else labels.codes >= 0
    kept_labels = read_labels(_cells(labels.levels, labels.codes[kept]))
    _require_class_count(source, kept_labels.levels, options.positive)
    if len(kept_labels.levels) == 2:
        outcome, positive_findings = _binary_outcome(source, kept_labels, options.positive)
        findings += positive_findings
    else:
        outcome = Classes(source.name, kept_labels.levels, kept_labels.codes)
    outcome = replace(outcome, labels=_class_of_each_label(source, labels, kept))
    return OutcomeReading(outcome, source.written, kept, tuple(findings))


def merged_labels(
    table: Table,
    column: int,
    merge: Mapping[str, tuple[str, ...]],
    classes: tuple[str, ...],
    missing: set[str],
) -> tuple[Labels, list[int], list[Finding]]:
    """Read the column of index ``place`` as labels, and apply ``--merge`` to them.

    Return the merged labels, the indices of the levels that ``--classes`` names, and a finding that
    says what was merged, if anything was.
    """
    return _merge_and_select(_OutcomeColumn(table, column, missing), merge, classes)


def _merge_and_select(
    source: _OutcomeColumn, merge: Mapping[str, tuple[str, ...]], classes: tuple[str, ...]
) -> tuple[Labels, list[int], list[Finding]]:
    targets = _merge_targets(source, merge)
    names = [targets.get(code, level) for code, level in enumerate(source.written.levels)]
    labels = read_labels(_cells(names, source.written.codes))
    wanted = [source.find_level(labels.levels, label, "--classes") for label in classes]
    return labels, wanted, _merge_findings(source, merge, targets)


def _cells(levels: Sequence[str], codes: Ints) -> list[str]:
    """Return each row's level as text, which is empty where the code is -1."""
    return np.array([*levels, ""], object)[codes].tolist()


def _merge_targets(source: _OutcomeColumn, merge: Mapping[str, tuple[str, ...]]) -> dict[int, str]:
    """Return the class that ``--merge`` gives to each written level that it affects."""
    table = source.table
    levels = source.written.levels
    targets: dict[int, str] = {}
    for name, members in merge.items():
        if not members or len(read_labels([name]).levels) == 0:
            raise table.error(
                f"--merge cannot make a class '{name}' of {quoted(members) or 'nothing'}. Write "
                "--merge NEW=A,B, with a name that does not stand for a missing value."
            )
        for member in members:
            if member == _ALL_OTHERS:
                continue
            code = source.find_level(levels, member, "--merge")
            if targets.setdefault(code, name) != name:
                raise table.error(
                    f"--merge puts '{member}' in both '{targets[code]}' and '{name}'. Choose one."
                )
    catch_alls = [name for name, members in merge.items() if _ALL_OTHERS in members]
    if len(catch_alls) > 1:
        raise table.error(f"--merge gives '{_ALL_OTHERS}' to {quoted(catch_alls)}. Give it to one.")

    # A level that is not listed joins the new class of its own name, or else the catch-all.
    new_names = list(merge)
    for code, level in enumerate(levels):
        if (namesake := match_label(level, new_names)) is not None:
            targets.setdefault(code, new_names[namesake])
        elif catch_alls:
            targets.setdefault(code, catch_alls[0])
    return targets


def _merge_findings(
    source: _OutcomeColumn, merge: Mapping[str, tuple[str, ...]], targets: Mapping[int, str]
) -> list[Finding]:
    """Return the finding that lists the levels behind each merged class, if there is any."""
    clauses = []
    for name in merge:
        members = [source.written.levels[code] for code in sorted(targets) if targets[code] == name]
        if members:
            clauses.append(f"'{name}' stands for {quoted(members)}")
    if not clauses:
        return []
    return [Finding(code="merged-classes", message=f"In '{source.name}', {'; '.join(clauses)}.")]


def _class_of_each_label(
    source: _OutcomeColumn, merged: Labels, kept: Bools
) -> dict[str, str | None]:
    """Return the class of each label as it is written, or None if its rows were left out."""
    written = source.written
    classes = _cells(merged.levels, merged.codes)
    class_of: dict[str, str | None] = {}
    for code, name, is_kept in zip(written.codes.tolist(), classes, kept.tolist(), strict=True):
        if code >= 0:
            class_of[written.levels[code]] = name if is_kept else None
    # The bare code behind a value label may be all that another file has.
    class_of |= {
        bare_code: class_of[label]
        for bare_code, label in source.value_labels.items()
        if label in class_of and bare_code not in class_of
    }
    return dict(sorted(class_of.items()))


def _require_class_count(
    source: _OutcomeColumn, levels: tuple[str, ...], positive: str | None
) -> None:
    """Refuse too few or too many classes, and ``--positive`` with more than two."""
    table = source.table
    name = source.name
    if len(levels) < 2:
        found = f"only one class, '{levels[0]}'" if levels else "no values"
        raise table.error(
            f"the outcome '{name}' has {found}. It needs two or more: see --outcome and --classes."
        )
    if len(levels) > _MOST_CLASSES:
        raise table.error(
            f"the outcome '{name}' has {len(levels):,} different values, and the limit is "
            f"{_MOST_CLASSES} classes. Check --outcome, or turn a measurement into classes first."
        )
    if len(levels) > 2 and positive is not None:
        raise table.error(
            f"--positive needs two classes, but '{name}' has {quoted(levels)}. "
            "Choose two with --classes, or leave --positive out."
        )


def _binary_outcome(
    source: _OutcomeColumn, labels: Labels, positive: str | None
) -> tuple[Classes, list[Finding]]:
    """Return an outcome of two classes, with the positive one second.

    The positive class is the one that the user names, or else the one that the labels suggest, or
    else the rarer. The last is only a guess, so it comes with a finding.
    """
    levels = labels.levels
    findings = []
    code: int | None
    if positive is not None:
        code = source.find_level(levels, positive, "--positive")
    else:
        code = _positive_by_label(source, levels)
    if code is None:
        code = 1 if 2 * labels.codes.sum() <= len(labels.codes) else 0
        message = (
            f"'{levels[code]}' was taken as the positive class, since it is not the more "
            "common one."
        )
        findings.append(Finding(code="positive-class", message=message))
    classes = (levels[1 - code], levels[code])
    y = (labels.codes == code).astype(np.int64)
    return Classes(source.name, classes, y), findings


def _positive_by_label(source: _OutcomeColumn, levels: tuple[str, ...]) -> int | None:
    """Return the index of the level, of two, that reads as the positive one, if either does."""
    first, second = (_polarity(level) for level in levels)
    if first != second:
        return 0 if first > second else 1
    # Behind value labels there may be the codes 0 and 1.
    label_of_zero = source.value_labels.get("0")
    if label_of_zero is not None and label_of_zero in levels:
        return 1 - levels.index(label_of_zero)
    return None


def _polarity(label: str) -> int:
    """Return 1 for a label such as "case", -1 for one such as "control", and otherwise 0."""
    key = label_key(label)
    return bool(_POSITIVE_LABEL.fullmatch(key)) - bool(_NEGATIVE_LABEL.fullmatch(key))


def require_patients(table: Table, outcome: Classes, groups: Ints | None) -> None:
    """Refuse an outcome with a class of fewer than ``FEWEST_PATIENTS`` independent patients."""
    n_patients = np.zeros(len(outcome.classes), np.int64)
    n_patients[: outcome.codes.max() + 1] = patients_per_class(outcome.codes, groups)
    rarest = int(n_patients.argmin())
    if n_patients[rarest] >= FEWEST_PATIENTS:
        return
    remedy = "Add patients."
    if len(outcome.classes) > 2:
        remedy = (
            "Join it to another class with --merge NEW=A,B, or name the classes to keep with "
            f"--classes. They are {quoted(outcome.classes, _MOST_CLASSES)}."
        )
    example = ""
    if len(outcome.codes) == len(table.positions):  # otherwise the rows are not the table's
        first_row = np.flatnonzero(outcome.codes == rarest)[0]
        example = f" (see {table.row_location(first_row)})"
    raise table.error(
        f"class '{outcome.classes[rarest]}' of '{outcome.name}'{example} has "
        f"{counted(n_patients[rarest], 'independent patient')}, and every class needs at least "
        f"{FEWEST_PATIENTS}. {remedy}"
    )
