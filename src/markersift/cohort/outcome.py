"""The outcome column: its classes, which is positive, and whether there are enough of each."""

import re

import numpy as np

from markersift.arrays import Bools, Ints
from markersift.cohort.labels import Labels, label_key, match_label
from markersift.cohort.options import TableOptions
from markersift.cohort.table import Table
from markersift.cohort.types import Outcome
from markersift.errors import counted, quoted, suggestion
from markersift.stats.splits import patients_per_class

FEWEST_PATIENTS = 5
MOST_CLASSES = 20

POSITIVE = re.compile(
    r"1|\+|yes|y|true|positive|pos|cases?|event|dead|died|death|deceased|diseased?|cancer|tumou?r"
    r"|malignant|relapse|recurrence|poor"
)
NEGATIVE = re.compile(r"0|-1|-|no|n|false|negative|neg|controls?|alive|healthy|normal|benign")


def _level(table: Table, name: str, levels: tuple[str, ...], label: str, option: str) -> int:
    code = match_label(label, levels)
    if code is None:
        raise table.error(
            f"'{name}' has no class '{label}' ({option}). {suggestion(label, levels)}"
        )
    return code


def rows_in_study(table: Table, name: str, labels: Labels, options: TableOptions) -> Bools:
    """The rows that have an outcome, and one of ``--classes`` if that is given."""
    wanted = [_level(table, name, labels.levels, label, "--classes") for label in options.classes]
    return np.isin(labels.codes, wanted) if wanted else labels.codes >= 0


def make_outcome(
    table: Table, name: str, labels: Labels, positive: str | None
) -> tuple[Outcome, bool]:
    """The outcome, and whether its positive class was taken only for being the rarer."""
    levels = labels.levels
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
    if positive is not None:
        code = _level(table, name, levels, positive, "--positive")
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
            remedy = "Correct its spelling, or name the classes to keep with --classes."
        rows = np.flatnonzero(outcome.codes == rarest)
        where = (
            f" (see {table.place(rows[0])})" if len(outcome.codes) == len(table.positions) else ""
        )
        raise table.error(
            f"class '{outcome.classes[rarest]}' of '{outcome.name}'{where} has "
            f"{counted(patients[rarest], 'independent patient')}, and every class needs at least "
            f"{FEWEST_PATIENTS}. {remedy}"
        )
