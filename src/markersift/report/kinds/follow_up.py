"""What the report calls the horizon, the estimator and the ratios of a time to an event."""

from markersift.core.exhibits import Interval
from markersift.report.formatting import significant
from markersift.results.common import Evaluation
from markersift.results.external import Updating
from markersift.results.survival import Coefficient, SurvivalPerformance


def performance_of(results: Evaluation | Updating) -> SurvivalPerformance:
    """Return the performance, which is that of a time to an event."""
    assert isinstance(results.performance, SurvivalPerformance)
    return results.performance


def has_competing(results: Evaluation) -> bool:
    """Return whether any patient had a competing event."""
    return performance_of(results).follow_up.n_competing > 0


def time_unit(results: Evaluation) -> str | None:
    """Return the unit of the times, if a label or the study's table gave one."""
    column = performance_of(results).follow_up.time
    return results.labels.units.get(column, results.model.time_unit if results.model else None)


def duration(results: Evaluation, time: float) -> str:
    """Return a length of follow-up, with its unit if that is known."""
    return f"{significant(time)} {time_unit(results) or ''}".rstrip()


def horizon(results: Evaluation) -> str:
    """Return the horizon as it follows "by" or "at", as in ``5 years`` or ``time 1,826``."""
    text = duration(results, performance_of(results).follow_up.horizon)
    return text if time_unit(results) else f"time {text}"


def estimator(results: Evaluation) -> str:
    """Return the name of the method that gives the observed risks."""
    return "Aalen-Johansen" if has_competing(results) else "Kaplan-Meier"


def ratio_name(results: Evaluation) -> str:
    """Return what the model's ratios are called."""
    return "subdistribution hazard ratio" if has_competing(results) else "hazard ratio"


def time_label(results: Evaluation) -> str:
    """Return the label of an axis of time, with its unit or else the column that has it."""
    column = results.labels.name(performance_of(results).follow_up.time)
    return f"Follow-up ({time_unit(results) or column})"


def coefficient_cell(value: Coefficient | None) -> Interval:
    """Return a coefficient as a cell, with its limits if it has any."""
    return Interval() if value is None else Interval(value.estimate, *value.limits or ())
