"""The rows of a study that its saved model would refuse to score."""

from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.evaluation.description import has_enough_patients
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.intervals import Intervals
from markersift.model.apply import lack_too_much
from markersift.model.plausibility import impossible_values
from markersift.model.saved import Model
from markersift.preprocessing.pipeline import Prepared
from markersift.results.study import Refusals

_FEWEST_PATIENTS = 5  # of each class


def refusals(
    model: Model, prepared: Prepared, held_out: HeldOut, intervals: Intervals
) -> tuple[Refusals | None, list[Finding]]:
    """Return their share and the held-out figure without them, if there are any, and a finding.

    The folds score every row, so that no panel gains by skipping the patients who are hard to call.
    """
    cohort = prepared.cohort
    measured = prepared.measured.take(prepared.measured.indices(model.marker_names))
    refused = lack_too_much(model, measured) | impossible_values(model, measured).any(axis=0)
    if not refused.any():
        return None, []
    n_refused = int(refused.sum())
    message = (
        f"The saved model would give no prediction for {counted(n_refused, 'row')} of this study "
        f"({refused.mean():.0%}), {model.why_refused}. Every figure here includes them."
    )
    without = None
    if has_enough_patients(cohort, ~refused, _FEWEST_PATIENTS):
        own = intervals.for_rows(cohort.outcome.take(~refused), cohort.groups_of(~refused))
        without = own.concordance(held_out.ranking.among(~refused))
        message += (
            f" Without them, the cross-validated estimate is {without.estimate:.2f} "
            f"({without.low:.2f} to {without.high:.2f})."
        )
    ids = tuple(id for id, is_refused in zip(cohort.ids, refused, strict=True) if is_refused)
    record = Refusals(n_samples=n_refused, share=refused.mean(), concordance_without=without)
    return record, [Finding(code="would-refuse", message=message, ids=ids)]
