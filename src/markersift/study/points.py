"""What a study does for ``--points``: its refusals, its description of the score, and its loss."""

from dataclasses import replace

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.errors import InputError
from markersift.core.findings import Finding
from markersift.evaluation.intervals import Intervals
from markersift.evaluation.verdict import verdict
from markersift.methods.references.spec import COVARIATES
from markersift.model.card import band_names, point_score, require_one_risk
from markersift.model.panel import Panel
from markersift.model.predictors.linear import Linear
from markersift.model.saved import Model
from markersift.preprocessing.encoding import Encoding
from markersift.preprocessing.pipeline import Prepared
from markersift.results.study import Rounding
from markersift.study.advice import LARGE_LOSS
from markersift.study.settings import Settings
from markersift.validation.nested import Nested
from markersift.validation.procedure import Fitted, Procedure

MOST_MARKERS = 20  # on a card
# The steps after which a value is no longer the one on the laboratory's report.
_NORMALISING = {
    "counts": "these counts are scaled by each sample's total. Normalise them beforehand, give "
    "--no-counts if they are not counts, or leave out --points.",
    "quantile": "the quantile step normalises each whole sample. Normalise the values beforehand, "
    "or leave out --points.",
    "batch": "--batch corrects them by the other samples of their batch. Give the column as "
    "--site, or leave out --points.",
}


def require_a_card_to_be_possible(
    settings: Settings, procedure: Procedure, prepared: Prepared
) -> None:
    """Refuse an outcome, a step or a size of panel that no score on paper could serve."""
    require_one_risk(prepared.cohort.outcome)
    for name in procedure.pipeline.names():
        if name in _NORMALISING:
            raise InputError(
                f"--points scores values as they are reported, but {_NORMALISING[name]}"
            )
    largest = procedure.constraints.max_size
    names = set(procedure.selectable) - {"single", COVARIATES}
    takes_all = any(procedure.entries[name].reference for name in names)
    if takes_all and settings.panel.max_size is None:
        largest = len(prepared.cohort.markers.names)
    if min(largest, len(prepared.cohort.markers.names)) > MOST_MARKERS:
        raise InputError(
            f"--points makes a card of at most {MOST_MARKERS} markers, and this study's panel "
            f"could have {largest:,}. Give --max-size {MOST_MARKERS} or less."
        )


def in_bands(model: Model, cohort: Cohort, panel: Panel) -> tuple[Cohort, Panel]:
    """Return the cohort with the card's bands as categories, and the score as their equation.

    It predicts as the point score does, so its effects are those of the saved model.
    """
    score = point_score(model)
    indices = panel.encoding.markers
    bands = score.rows(panel.encoding.apply(cohort.markers.values, cohort.rows))
    markers = cohort.markers.with_values(indices, np.reshape(bands, (-1, len(cohort.rows))))
    levels = dict(markers.levels)
    columns: list[tuple[int, int, int]] = []
    for j, marker, item in zip(indices.tolist(), model.markers, score.items, strict=True):
        levels[j] = tuple(band_names(marker, item, model.ratios.get(marker.name)))
        columns += [(j, k, points - item.points[0]) for k, points in enumerate(item.points) if k]
    marker_of, level, points = np.array(columns, np.int64).reshape(-1, 3).T
    in_first_bands = float(sum(item.points[0] for item in score.items))
    equation = Panel(
        Encoding(marker_of, level.astype(np.float64), np.zeros(len(level))),
        Linear(intercept=np.array([in_first_bands]), coef=points[None].astype(np.float64)),
        panel.link,
    )
    predictor, link = equation.predictor.absorb(equation.link)
    banded = replace(cohort, markers=replace(markers, levels=levels))
    return banded, replace(equation, predictor=predictor, link=link)


def rounding(fitted: Fitted, nested: Nested, intervals: Intervals) -> Rounding | None:
    """Return the paired comparison with the unrounded panel, if the study is of a point score."""
    if fitted.scorer is None:
        return None
    dropped = np.setdiff1d(fitted.unrounded_panel.markers, fitted.panel.markers)
    return Rounding(
        concordance_unrounded=intervals.concordance(nested.unrounded.ranking),
        concordance_loss=intervals.difference(nested.unrounded.ranking, nested.whole.ranking),
        without_points=fitted.prepared.cohort.markers.names_of(dropped),
    )


def rounding_findings(found: Rounding | None) -> list[Finding]:
    """Return a finding if the point score of a panel that works does much worse than the panel."""
    if found is None or verdict(found.concordance_unrounded) != "signal":
        return []
    loss = found.concordance_loss
    if loss.estimate < LARGE_LOSS:
        return []
    message = (
        "Rounding to points costs much here. On the same folds, the unrounded panel gave "
        f"{found.concordance_unrounded.estimate:.2f}, which is {loss.estimate:.2f} more (95% "
        f"confidence interval {loss.low:.2f} to {loss.high:.2f})."
    )
    return [Finding(code="rounding-loss", message=message)]
