"""Recalibrating a saved model to a new cohort, and estimating how that does on unseen rows."""

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Floats, Ints
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.intervals import BootstrapIntervals
from markersift.evaluation.measures import measures_of
from markersift.evaluation.shift import digest
from markersift.model.fingerprints import Fingerprints
from markersift.model.saved import Model
from markersift.outcomes.base import Link, Outcome, calibrating_links
from markersift.results.estimates import ConcordanceEstimate
from markersift.results.external import Updating
from markersift.validation.splitters import RepeatedStratified

FOLDS = RepeatedStratified(n_folds=5, n_repeats=10)


def recalibrated(model: Model, cohort: Cohort) -> tuple[Model, Updating]:
    """Return the model with a new slope and shift, and that step's cross-validated performance."""
    outcome = cohort.outcome
    values = model.entering(cohort.markers)
    panel = model.panel()
    scores = panel.scores(values, cohort.rows)
    rng = np.random.default_rng(0)
    folds = FOLDS.split(cohort, cohort.rows, rng)
    held_out = HeldOut.empty(folds, panel.link.response(scores).shape[1])
    for repeat, fold in enumerate(folds):
        for k in range(fold.max() + 1):
            test = np.flatnonzero(fold == k)
            calibration = _calibration(outcome, scores, np.flatnonzero(fold != k))
            prediction = panel.recalibrated(calibration).predict(values, test)
            held_out.response[repeat, test] = prediction.response
            held_out.labels[repeat, test] = prediction.labels
    intervals = BootstrapIntervals(outcome, cohort.groups, len(folds), rng)
    concordance = ConcordanceEstimate.of(
        intervals.concordance(held_out.ranking), model.apparent_concordance
    )
    calibration = _calibration(outcome, scores, cohort.rows)
    updating = Updating(
        slope=calibration.slope,
        shift=calibration.shift,
        performance=measures_of(cohort, intervals).performance(held_out, concordance),
        folds=FOLDS.n_folds,
        repeats=FOLDS.n_repeats,
    )
    updated = model.recalibrated_as(
        panel.recalibrated(calibration), outcome.strata, digest(cohort.markers.values)
    )
    fingerprints = Fingerprints.of(model.outcome, cohort.ids, cohort.markers, cohort.witnesses)
    return updated.knowing(fingerprints.joined(model.fingerprints)), updating


def _calibration(outcome: Outcome, scores: Floats, rows: Ints) -> Link:
    return calibrating_links(outcome.take(rows), scores[None, rows])[0]
