"""The same held-out predictions, scored within subgroups of the patients."""

from collections.abc import Iterator, Mapping

import numpy as np

from markersift.core.schema import Record
from markersift.stats.splits import patients_per_class
from markersift.tables.labels import Labels
from markersift.validation.intervals import Bootstrap, Estimate
from markersift.validation.nested import HeldOut
from markersift.validation.performance import rates, shown_classes

_FEWEST = 5  # patients of each class


class Subgroup(Record):
    """Its figures are None if a class has too few patients in it."""

    column: str
    level: str
    classes: list[int]  # the rows of each
    auc: Estimate | None = None
    sensitivity: Estimate | None = None
    specificity: Estimate | None = None
    mean_risk: float | None = None  # of the positive class


def by_subgroup(
    columns: Mapping[str, Labels], held_out: HeldOut, bootstrap: Bootstrap
) -> Iterator[Subgroup]:
    y, groups = bootstrap.y, bootstrap.groups
    for column, labels in columns.items():
        for code in np.unique(labels.codes):
            rows = labels.codes == code
            counts = np.bincount(y[rows], minlength=y.max() + 1)
            found = Subgroup(column=column, level=labels.levels[code], classes=counts.tolist())
            patients = patients_per_class(y[rows], None if groups is None else groups[rows])
            if counts.all() and patients.min() >= _FEWEST:
                own, called = bootstrap.among(rows), held_out.labels[:, rows]
                # A fold may lack a class of the subgroup, so the folds are pooled.
                pooled = HeldOut(np.zeros_like(called), held_out.percentiles[:, rows], called)
                risk = float(held_out.probabilities[:, rows, 1].mean()) if y.max() == 1 else None
                figures = rates(own, called, shown_classes(y))
                found = found.model_copy(
                    update={"auc": own.auc(pooled), "mean_risk": risk, **figures}
                )
            yield found
