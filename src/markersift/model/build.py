"""Making the saved model from the panel that was fitted to all rows."""

from collections.abc import Sequence
from typing import Any, cast

from markersift._version import __version__
from markersift.core.schema import FORMAT
from markersift.model.fingerprints import Fingerprints
from markersift.model.markers import Marker, saved_markers
from markersift.model.panel import Panel
from markersift.model.predictors.linear import Linear
from markersift.model.predictors.points import PointScore
from markersift.model.saved import Development, Model, Verdict
from markersift.options.table import ReadOptions
from markersift.outcomes.classes import Classes, as_classes
from markersift.outcomes.matched import Matched
from markersift.outcomes.survival import Survival
from markersift.preprocessing.gaps import with_regression_fill
from markersift.preprocessing.pipeline import Prepared
from markersift.preprocessing.steps.base import FittedStep
from markersift.preprocessing.steps.registry import STEPS


def saved_model(
    prepared: Prepared,
    panel: Panel,
    *,
    method: str,
    verdict: Verdict,
    development: Development,
    reading: ReadOptions,
    prevalence: float | None,
) -> Model:
    """Return the model that applies a panel by its markers' names."""
    prepared, panel = panel.in_own_terms(prepared)
    cohort = prepared.cohort
    outcome = cohort.outcome
    predictor = panel.predictor
    if isinstance(predictor, Linear) and outcome.kind != "classes":
        predictor = predictor.model_copy(update={"kind": "linear"})
    encoding = panel.encoding
    if not isinstance(predictor, PointScore):  # on whose card a missing value has fixed points
        encoding = with_regression_fill(
            encoding, cohort.markers, prepared.rows, for_new_patients=True
        )
    markers = saved_markers(prepared.measured, cohort.markers, encoding)
    model = Model(
        format=FORMAT,
        markersift=__version__,
        method=method,
        verdict=verdict,
        development=development,
        outcome=outcome.name,
        time=outcome.time_name if isinstance(outcome, Survival) else None,
        time_unit=outcome.time_unit if isinstance(outcome, Survival) else None,
        labels=dict(outcome.labels) if isinstance(outcome, Classes | Survival) else {},
        classes=list(outcome.classes) if isinstance(outcome, Classes) else [],
        class_shares=as_classes(outcome).shares if outcome.kind == "classes" else None,
        matched=outcome.set_column if isinstance(outcome, Matched) else None,
        prevalence=prevalence,
        id_column=cohort.id_column,
        missing=list(reading.missing),
        exports=list(cohort.exports),
        steps=_steps_for(markers, prepared.steps, several_tables=bool(reading.tables)),
        markers=markers,
        # The record checks that these are of kinds that a file can hold.
        predictor=cast(Any, predictor),
        link=cast(Any, panel.link),
    )
    notations = cohort.markers.notations
    own = {name: notations[name] for name in model.columns if name in notations}
    measured = prepared.measured.take(encoding.markers)
    fingerprints = Fingerprints.of(outcome.name, cohort.ids, measured, cohort.witnesses)
    return model.model_copy(update={"notations": own}).knowing(fingerprints)


def _steps_for(
    markers: list[Marker], steps: Sequence[FittedStep], *, several_tables: bool
) -> list[FittedStep]:
    """Return as little of each step as it takes to make these markers.

    Of several tables, one that gives the panel no marker is not needed, nor is its normalisation.
    """
    names = [marker.name for marker in markers]
    # A coded marker needs no limits, since a value beyond them has the same nearest code.
    numeric = [marker.name for marker in markers if marker.kind == "numeric"]
    restricted: list[FittedStep] = []
    for step in reversed(steps):
        if several_tables and step.whole_sample and set(names).isdisjoint(step.columns):
            continue
        needed = step.restricted_to(numeric if STEPS[step.kind].in_equation else names)
        if needed is not None:
            restricted.insert(0, needed)
            names = needed.inputs(names)
    return restricted
