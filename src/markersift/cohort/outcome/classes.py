"""The outcome column: its classes, which is positive, and whether there are enough of each."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from markersift.cohort.outcome.positive import are_ambiguous_codes, positive_by_label
from markersift.cohort.outcome.reading import FEWEST_PATIENTS, OutcomeReading
from markersift.cohort.rare import listed_levels, shareable_levels
from markersift.core.arrays import Bools, Ints
from markersift.core.errors import Choice, InputError, counted, quoted, suggestion
from markersift.core.findings import Finding
from markersift.options.table import CohortOptions, TableOptions
from markersift.outcomes.classes import Classes
from markersift.stats.splits import patients_per_class
from markersift.tables.labels import Labels, label_key, match_label, natural_sort_key, read_labels
from markersift.tables.missing import UNKNOWN, cells_without
from markersift.tables.table import Table

MOST_CLASSES = 20
_ALL_OTHERS = "*"  # in --merge
_NO_RESULT = {"undetermined", "not determined", "not available", "unclassified", "lost", "???"}
_MISSING_CODE = re.compile(r"-?9+|-?88+|-?77+|98")


class OutcomeColumn:
    """The labels of the outcome column as they are written, before any merging."""

    def __init__(self, table: Table, column: int, missing: set[str], named: Iterable[str]) -> None:
        """Read the labels. One such as "Unknown" is missing, unless the user has ``named`` it."""
        self.table = table
        self.name = table.names[column]
        self.value_labels = table.codes(column)  # the label of each code, if the file has them
        cells = cells_without(table, column, missing)
        if self.name in table.partial_labels:
            cells = [self.value_labels.get(cell, cell) for cell in cells]
        named_keys = {label_key(self.value_labels.get(label_key(one), one)) for one in named}
        unknown = {key for key in map(label_key, set(cells)) if _is_unknown(key)} - named_keys
        if "+" not in cells:
            unknown |= {"-", "--"}
        self.written = read_labels(cells, missing | unknown)

    def find_level(self, levels: tuple[str, ...], label: str, option: str) -> int:
        """Return the index of the level that an option names, by its label or by its code."""
        for spelling in (label, self.value_labels.get(label_key(label), label)):
            if (code := match_label(spelling, levels)) is not None:
                return code
        raise self.table.error(
            f"'{self.name}' has no class '{label}' ({option}). {suggestion(label, levels)}"
        )


def _is_unknown(key: str) -> bool:
    """Return whether a label says "not known", perhaps after a code, as in "9: Unknown"."""
    words = re.sub(r"^-?\d+ ?[:=.)-] ?", "", key).replace("_", " ").strip("[]()")
    return any(part.strip() in UNKNOWN | _NO_RESULT for part in (words, *words.split("/")))


def named_labels(options: CohortOptions) -> list[str]:
    """Return the labels that the options name, which are therefore classes."""
    members = [member for members in options.merge.values() for member in members]
    return [*options.classes, *members]


def read_classes(
    table: Table, column: int, options: TableOptions, missing: set[str]
) -> OutcomeReading:
    """Read a column as classes, following ``--merge``, ``--classes`` and ``--positive``.

    A row is kept if it has an outcome, and one of ``--classes`` if that is given.
    """
    source = OutcomeColumn(table, column, missing, [*named_labels(options), options.positive or ""])
    labels, wanted, findings = merge_and_select(source, options.merge, options.classes)
    kept = np.isin(labels.codes, wanted) if wanted else labels.codes >= 0
    kept_labels = read_labels(_cells(labels.levels, labels.codes[kept]))
    if not wanted:
        require_no_missing_code(source, kept_labels.levels)
    _require_class_count(source, kept_labels.levels, options.positive)
    if len(kept_labels.levels) == 2:
        outcome, positive_findings = _binary_outcome(source, kept_labels, options.positive)
        findings += positive_findings
    else:
        outcome = Classes(source.name, kept_labels.levels, kept_labels.codes)
    outcome = replace(outcome, labels=class_of_each_label(source, labels, kept))
    if options.outcome_kind is None and _are_scores(outcome.classes) and not source.value_labels:
        message = (
            f"The {len(outcome.classes)} values of '{source.name}' were taken as unordered classes."
        )
        findings.append(Finding(code="numbered-classes", message=message))
    return OutcomeReading(outcome, kept, source.written.codes < 0, tuple(findings), source.written)


def _are_scores(classes: Sequence[str]) -> bool:
    """Return whether several classes are all numbers, and so might be amounts."""
    return len(classes) > 2 and all(re.fullmatch(r"-?[\d.,]+", label) for label in classes)


def merge_and_select(
    source: OutcomeColumn, merge: Mapping[str, tuple[str, ...]], classes: tuple[str, ...]
) -> tuple[Labels, list[int], list[Finding]]:
    """Return the labels after ``--merge``, the levels that ``--classes`` names, and any finding."""
    targets = _merge_targets(source, merge)
    names = [targets.get(code, level) for code, level in enumerate(source.written.levels)]
    labels = read_labels(_cells(names, source.written.codes))
    wanted = [source.find_level(labels.levels, label, "--classes") for label in classes]
    return labels, wanted, _merge_findings(source, merge, targets)


def _cells(levels: Sequence[str], codes: Ints) -> list[str]:
    """Return each row's level as text, which is empty where the code is -1."""
    return np.array([*levels, ""], object)[codes].tolist()


def _merge_targets(source: OutcomeColumn, merge: Mapping[str, tuple[str, ...]]) -> dict[int, str]:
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
    source: OutcomeColumn, merge: Mapping[str, tuple[str, ...]], targets: Mapping[int, str]
) -> list[Finding]:
    """Return the finding that lists the levels behind each merged class, if there is any."""
    shown = shareable_levels(source.written)
    clauses = []
    for name in merge:
        members = [shown[code] for code in sorted(targets) if targets[code] == name]
        if members:
            clauses.append(f"'{name}' stands for {listed_levels(members)}")
    if not clauses:
        return []
    return [Finding(code="merged-classes", message=f"In '{source.name}', {'; '.join(clauses)}.")]


def class_of_each_label(
    source: OutcomeColumn, merged: Labels, kept: Bools
) -> dict[str, str | None]:
    """Return the class of each label as it is written, or None if its rows were left out.

    A rare label may be a remark on one patient, and is concealed.
    """
    written = source.written
    classes = _cells(merged.levels, merged.codes)
    shown = shareable_levels(written)
    class_of: dict[str, str | None] = {}
    for code, name, is_kept in zip(written.codes.tolist(), classes, kept.tolist(), strict=True):
        if code >= 0:
            class_of[shown[code]] = name if is_kept else None
    # The bare code behind a value label may be all that another file has.
    class_of |= {
        bare_code: class_of[label]
        for bare_code, label in source.value_labels.items()
        if label in class_of and bare_code not in class_of
    }
    return dict(sorted(class_of.items()))


def require_no_missing_code(source: OutcomeColumn, levels: tuple[str, ...]) -> None:
    """Refuse a code such as 9 beside the codes 0 and 1, which may well mean "unknown"."""
    suspects = [level for level in levels if _MISSING_CODE.fullmatch(label_key(level))]
    others = {label_key(level) for level in levels if level not in suspects}
    if suspects and len(others) > 1 and others <= set("012345"):
        declared = [f"{source.name}={level}" for level in suspects]
        raise InputError(
            f"{source.table.source}: the outcome '{source.name}' has the code {quoted(suspects)}, "
            f"which often means 'unknown'. If it does, give --missing '{','.join(declared)}'. If "
            f"it is a class, give --classes '{','.join(levels)}'.",
            {"missing": declared},
            choices=[{"missing": declared}, {"classes": list(levels)}],
        )


def require_positive(table: Table, outcome: Classes, options: TableOptions) -> None:
    """Refuse two classes whose codes leave it open which is positive, unless the user says it."""
    if options.positive is None and len(outcome.classes) == 2:
        low, high = sorted(outcome.classes, key=natural_sort_key)
        if are_ambiguous_codes(outcome.classes):
            raise InputError(
                f"{table.source}: the outcome '{outcome.name}' is coded {low} and {high}, and "
                f"either can be the event: in R's survival data {low} means censored, and in "
                f"questionnaires it means yes. Give --positive {high} or --positive {low}.",
                {"positive": low},  # as a study of version 0.1.0 had it
                choices=[{"positive": high}, {"positive": low}],
            )


def _require_class_count(
    source: OutcomeColumn, levels: tuple[str, ...], positive: str | None
) -> None:
    """Refuse too few or too many classes, and ``--positive`` with more than two."""
    table = source.table
    name = source.name
    if len(levels) < 2:
        found = f"only one class, '{levels[0]}'" if levels else "no values"
        raise table.error(
            f"the outcome '{name}' has {found}. It needs two or more: see --outcome and --classes."
        )
    if len(levels) > MOST_CLASSES:
        raise table.error(
            f"the outcome '{name}' has {len(levels):,} different values, and the limit is "
            f"{MOST_CLASSES} classes. Check --outcome or, for an amount, give --outcome-kind "
            "continuous."
        )
    if len(levels) > 2 and positive is not None:
        raise table.error(
            f"--positive needs two classes, but '{name}' has {quoted(levels)}. "
            "Choose two with --classes, or leave --positive out."
        )


def _binary_outcome(
    source: OutcomeColumn, labels: Labels, positive: str | None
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
        code = positive_by_label(levels, source.value_labels)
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


def require_patients(
    table: Table, outcome: Classes, groups: Ints | None, evidence: Sequence[str] = ()
) -> None:
    """Refuse an outcome with a class of fewer than ``FEWEST_PATIENTS`` independent patients.

    ``evidence`` says how groups that the user did not declare were found.
    """
    n_patients = np.zeros(len(outcome.classes), np.int64)
    n_patients[: outcome.codes.max() + 1] = patients_per_class(outcome.codes, groups)
    rarest = int(n_patients.argmin())
    if n_patients[rarest] >= FEWEST_PATIENTS:
        return
    remedy = "Add patients."
    choices: list[Choice] = []
    large_enough = np.array(outcome.classes)[n_patients >= FEWEST_PATIENTS].tolist()
    if len(large_enough) >= 2:
        choices.append({"classes": large_enough})
    if len(outcome.classes) > 2:
        remedy = (
            "Join it to another class with --merge NEW=A,B, or name the classes to keep with "
            f"--classes. They are {quoted(outcome.classes, MOST_CLASSES)}."
        )
    if _are_scores(outcome.classes):
        remedy += " If they are amounts, such as a score, give --outcome-kind continuous."
        choices.append({"outcome_kind": "continuous"})
    if evidence:
        choices.append({"independent": True})
        remedy += (
            f" Rows were taken to be of one patient from {' and '.join(evidence)}. If they are "
            "not, give --independent."
        )
    example = ""
    if len(outcome.codes) == len(table.positions):  # otherwise the rows are not the table's
        first_row = np.flatnonzero(outcome.codes == rarest)[0]
        example = f" (see {table.row_location(first_row)})"
    raise table.error(
        f"class '{outcome.classes[rarest]}' of '{outcome.name}'{example} has "
        f"{counted(n_patients[rarest], 'independent patient')}, and every class needs at least "
        f"{FEWEST_PATIENTS}. {remedy}",
        choices,
    )
