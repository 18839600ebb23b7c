"""Rounding a fitted panel to a point score, from the training rows alone.

The cuts and the points mostly approximate the panel's own score, which is far steadier in a small
cohort than the outcomes are. The total is then calibrated against the outcomes. docs/points.md has
the method, and says on what the constants were chosen.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.methods.base import Training
from markersift.methods.common.refit import Recipe, Refits
from markersift.model.panel import Panel
from markersift.model.predictors.linear import Linear
from markersift.model.predictors.points import Item, PointScore, Reading
from markersift.model.saved import derivation_of
from markersift.outcomes.base import Link, Outcome, calibrating_links
from markersift.preprocessing.centring import centred_scores
from markersift.preprocessing.encoding import Encoding
from markersift.preprocessing.pipeline import Prepared
from markersift.preprocessing.steps.log import Log2
from markersift.preprocessing.steps.ratios import PanelRatios
from markersift.preprocessing.steps.registry import STEPS
from markersift.stats.integer_points import Conditions, integer_points
from markersift.stats.round_cuts import candidate_cuts, tidy
from markersift.stats.rounding import round_summary
from markersift.stats.within_blocks import centred_within

# The patients of the rarer outcome at which the target lies midway between panel and outcomes.
HALF_WAY = 500
EVEN_WEIGHT = 0.25  # the share of the weight that all rows get alike, so that the ends count too


class _Candidates(NamedTuple):
    """The conditions that one marker offers."""

    reading: Reading
    cuts: Floats  # none for a category
    fill: float  # the column's value for a patient who lacks the marker
    holds: Floats | Bools  # (conditions, training rows)


class PointScorer:
    """Rounds the panels of one training set.

    Attributes
    ----------
    as_measured : the cohort that the point scores read, without logarithms, limits or centring.
    """

    def __init__(self, prepared: Prepared, training: Training) -> None:
        steps = tuple(step for step in prepared.steps if not STEPS[step.kind].in_equation)
        self.as_measured = replace(prepared, cohort=prepared.measured_cohort, steps=steps)
        self._training = training
        self._rows = prepared.rows
        self._numeric: dict[str, _Candidates] = {}

    def rounded(self, panel: Panel, held_out: Sequence[tuple[Outcome, Floats]] = ()) -> Panel:
        """Return a calibrated panel's point score. It lacks any marker that earns no points.

        ``held_out`` are the panel's predictions in the inner folds, for a required threshold.
        """
        training = self._training
        if not isinstance(panel.predictor, Linear):
            panel = Refits(training, [Recipe(panel.markers)]).panel(0)
        scores = panel.scores(training.design.markers.values, self._rows)
        card = self._card(panel, scores)
        totals = card.scores(self.as_measured.measured.values, self._rows)
        link = self._link(totals, scores)
        response = link.response(totals)
        link = link.with_best_threshold(training.outcome, response)
        if (requirement := training.constraints.requirement) is not None:
            link = link.meeting(requirement, [(training.outcome, response), *held_out])
        return replace(card, link=link)

    def _card(self, panel: Panel, scores: Floats) -> Panel:
        """Return the cuts and the points, with a link that leaves the total as it is."""
        ratios = panel.ratios and replace(panel.ratios, limits=())
        terms = self.as_measured if ratios is None else ratios.prepared(self.as_measured)
        encoding = panel.encoding
        markers = encoding.markers
        candidates = [self._candidates(terms, encoding, j) for j in markers.tolist()]
        points = self._points(panel, candidates, scores)
        kept = [k for k, own in enumerate(points) if own.any()]
        items = [_item(candidates[k], points[k]) for k in kept]
        fills = np.array([one.fill for one in candidates])[
            np.searchsorted(markers, encoding.marker)
        ]
        encoding = replace(encoding, fill=fills).take(np.isin(encoding.marker, markers[kept]))
        if ratios is not None:
            encoding, ratios = ratios.needed_by(encoding, self.as_measured.measured)
        link = self._training.outcome.identity_link()
        return Panel(encoding, PointScore(items=items), link, ratios)

    def _candidates(self, terms: Prepared, encoding: Encoding, marker: int) -> _Candidates:
        own = encoding.take(encoding.marker == marker)
        measured = terms.measured
        if not np.isnan(own.level[0]):
            levels = own.apply(measured.values, self._rows).T
            return _Candidates(Reading(scale="category"), np.zeros(0), own.fill[0], levels)
        name = measured.names[marker]
        if name not in self._numeric:
            values = measured.values[marker, self._rows]
            self._numeric[name] = _cuts_of(values, _reading(terms, name))
        return self._numeric[name]

    def _points(self, panel: Panel, candidates: list[_Candidates], scores: Floats) -> list[Ints]:
        """Return the points of each marker's conditions."""
        outcome = self._training.outcome
        counts = [len(one.holds) for one in candidates]
        target, weights = self._target(scores)
        sd = np.sqrt(np.cov(scores[:, 0], aweights=weights, ddof=0))
        if not sum(counts) or not sd > 1e-12:
            return [np.zeros(count, np.int64) for count in counts]
        holds = np.concatenate([one.holds for one in candidates], dtype=np.float64)
        if outcome.blocks is not None:
            holds = centred_within(holds, outcome.blocks)
        conditions = Conditions.of(
            holds,
            target / sd,
            weights,
            marker=np.arange(len(counts)).repeat(counts),
            is_cut=np.repeat([1.0 * (len(one.cuts) > 0) for one in candidates], counts),
            direction=_directions(panel).repeat(counts),
        )
        return np.split(integer_points(conditions), np.cumsum(counts)[:-1])

    def _target(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return what the total is to approximate, and the rows' weights, which sum to 1.

        It is a part of the way from the panel's scores to the working response of a Newton step.
        So a large cohort can show a threshold that the panel's straight line has missed.
        """
        training = self._training
        residuals, weights = (one[0] for one in training.outcome.residuals_and_weights(scores))
        weights = (1 - EVEN_WEIGHT) * weights + EVEN_WEIGHT * weights.mean()
        n_rarer = np.bincount(training.outcome.strata).min() * training.n_patients / training.n_rows
        target = scores[:, 0] + n_rarer / (n_rarer + HALF_WAY) * residuals / weights
        return target, weights / weights.sum()

    def _link(self, totals: Floats, scores: Floats) -> Link:
        """Return the regression of the outcome on the total, with its slope shrunk.

        On the rows that chose the markers, any slope is too steep. The inner folds have shown by
        how much for the unrounded panel, whose ``scores`` are calibrated by them.
        """
        outcome = self._training.outcome
        sd = totals.std() or 1.0
        both = centred_scores(np.array([scores, (totals - totals.mean()) / sd]), outcome.blocks)
        shrinkage = 1 / max(float(outcome.calibration_slopes(both[:1])[0]), 1)
        fitted = calibrating_links(outcome, both[1:], shrinkage)[0]
        shift = fitted.shift.copy()
        shift[-1] -= fitted.slope * totals.mean() / sd
        update = {"slope": float(fitted.slope / sd), "shift": shift}
        return outcome.identity_link().model_copy(update=update)


def _reading(terms: Prepared, name: str) -> Reading:
    """Return how a numeric marker is read, as far as its steps and its notation tell."""
    for step in terms.steps:
        for ratio in step.ratios if isinstance(step, PanelRatios) else ():
            if ratio.name == name:
                return Reading(scale="number" if ratio.form == "difference" else ratio.form)
    column, steps = derivation_of(terms.steps, name)
    notation = terms.measured.notations.get(column)
    return Reading(
        scale=(notation and notation.scale) or "number",
        logged=any(isinstance(step, Log2) for step in steps),
    )


def _cuts_of(column: Floats, reading: Reading) -> _Candidates:
    """Return a numeric marker's candidate cuts. A missing value counts as the median."""
    known = column[~np.isnan(column)]
    read = tidy(reading.as_read(known))
    if reading.scale == "number" and np.isin(read, range(10)).all():
        reading = reading.model_copy(update={"scale": "count" if read.max() > 1 else "binary"})
    cuts = candidate_cuts(read, at_values=reading.scale not in ("number", "ratio"))
    fill = _typical_value(known, reading, cuts)
    bands = reading.bands(np.where(np.isnan(column), fill, column), cuts)
    return _Candidates(reading, cuts, fill, bands > np.arange(len(cuts))[:, None])


def _typical_value(known: Floats, reading: Reading, cuts: Floats) -> float:
    """Return the median as a model saves it: rounded, but never down into the band below.

    The median of titres often lies exactly at a cut, and its logarithm is no round number.
    """
    median = np.median(known)
    scale = known.std() / 10
    nearby = np.array([round_summary(value, scale) for value in (median, median + scale / 10)])
    bands = reading.bands(np.append(nearby, median), cuts)
    return float(nearby[1] if bands[0] < bands[2] else nearby[0])


def _directions(panel: Panel) -> Floats:
    """Return the sign of each marker's coefficient, or 0 for a category or a curved marker."""
    assert isinstance(panel.predictor, Linear)
    encoding = panel.encoding
    signs = np.sign(panel.predictor.coef[0, : len(encoding.marker)]) * np.isnan(encoding.level)
    signs[list(panel.predictor.curved_columns)] = 0
    return signs[np.searchsorted(encoding.marker, encoding.markers)]


def _item(candidates: _Candidates, points: Ints) -> Item:
    """Return a marker's part of the card, on which its lowest-risk band scores 0."""
    cuts = candidates.cuts
    if len(cuts):
        cuts = cuts[points != 0]
        points = points[points != 0].cumsum()
    points = np.append(0, points)
    points -= points.min()
    return Item(**dict(candidates.reading), cuts=cuts.tolist(), points=points.tolist())
