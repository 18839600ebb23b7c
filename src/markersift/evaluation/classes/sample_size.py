"""Whether a cohort is large enough: to develop a model, to validate one, and for a fixed panel."""

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Ints
from markersift.core.errors import InputError, counted, quoted
from markersift.core.findings import Finding
from markersift.evaluation.cohort_size import small_cohort
from markersift.model.panel import Panel
from markersift.outcomes.classes import Classes, as_classes
from markersift.preprocessing.design import Design
from markersift.stats.sample_curves import SampleCurves, sample_curves
from markersift.stats.sample_size import for_classes
from markersift.stats.splits import patients_per_class

_ENOUGH_TO_VALIDATE = 100  # patients of each class


def too_small_to_develop(cohort: Cohort, auc: float, panel: Panel) -> list[Finding]:
    """Return a finding if the two smallest classes fail Riley's criteria against overfitting."""
    outcome = as_classes(cohort.outcome)
    patients = np.sort(patients_per_class(outcome.codes, cohort.groups))[:2]
    expected_auc = float(np.clip(round(auc, 2), 0.7, 0.95))

    def needed(count: int) -> int:
        size = for_classes(count, patients[0] / patients.sum(), auc=expected_auc)
        return max(size.for_shrinkage, size.for_optimism)

    subject = "The two smallest classes have" if outcome.positive is None else "The cohort has"
    size = f"{subject} {patients.sum():,} patients."
    expecting = f"an AUC of {expected_auc:.2f}"
    return small_cohort(cohort, panel, patients.sum(), needed, size, expecting)


def too_small_to_validate(outcome: Classes, patients: Ints) -> list[Finding]:
    """Return a finding if a class has too few patients for a precise external validation."""
    if patients.min() >= _ENOUGH_TO_VALIDATE:
        return []
    message = (
        f"Class '{outcome.classes[patients.argmin()]}' has only {patients.min()} patients. A "
        f"precise validation takes about {_ENOUGH_TO_VALIDATE} of each."
    )
    return [Finding(code="few-events", message=message, remedy="Add patients of that class.")]


def curves_of(cohort: Cohort, rng: np.random.Generator) -> SampleCurves:
    """Return the sample-size curves of a logistic model of all the cohort's markers.

    Each group gives one row, at random.
    """
    if cohort.outcome.kind != "classes":
        raise InputError(
            "the curves are for two classes. For a continuous outcome, leave out the file and give "
            "--parameters, --r2, --mean and --sd."
        )
    outcome = as_classes(cohort.outcome)
    if outcome.positive is None:
        raise InputError(
            f"these methods need two classes, not {quoted(outcome.classes)}. Choose with --classes."
        )
    rows = cohort.rows
    if cohort.groups is not None:
        rows = rng.permutation(rows)
        rows = np.sort(rows[np.unique(cohort.groups[rows], return_index=True)[1]])
    design = Design(cohort.markers, rows)
    y = outcome.codes[rows]
    n_coefficients = len(design.x) + 1
    if np.bincount(y, minlength=2).min() < 2 or len(y) < 2 * n_coefficients:
        raise InputError(
            f"{counted(len(y), 'patient')} are too few for {n_coefficients} coefficients: the "
            "curves start at twice as many. Shorten --panel."
        )
    return sample_curves(design.x[:, : len(y)].T.astype(np.float64), y == 1, rng)
