"""Recalibrating a model to a new cohort, and estimating how that does on rows it did not see."""

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Floats, Ints
from markersift.core.schema import Record, Vector
from markersift.model.panel import Predictor
from markersift.model.saved import Model
from markersift.stats.calibration import recalibration
from markersift.stats.splits import stratified_folds
from markersift.study.external.shift import digest
from markersift.validation.intervals import Bootstrap
from markersift.validation.nested import HeldOut
from markersift.validation.performance import AucEstimate, Performance, measure

FOLDS, REPEATS = 5, 10


class Updating(Record):
    """The classes' scores are multiplied by ``slope``, and ``shift`` is added."""

    slope: float
    shift: Vector
    performance: Performance  # cross-validated


def _fitted(predictor: Predictor, y: Ints, risks: Floats) -> tuple[Predictor, float, Floats]:
    (slope,), (shift,) = recalibration(y, risks[None])
    return predictor.recalibrated(float(slope), shift), float(slope), shift


def recalibrated(model: Model, cohort: Cohort) -> tuple[Model, Updating]:
    y, rng = cohort.outcome.codes, np.random.default_rng(0)
    x = model.panel().encoding.apply(cohort.markers.values, np.arange(len(y)))
    risks = model.predictor.predict(x).probabilities
    folds = np.array([stratified_folds(y, cohort.groups, FOLDS, rng) for _ in range(REPEATS)])
    held_out = HeldOut(folds, np.zeros((REPEATS, *risks.shape)), np.zeros_like(folds))
    for repeat, fold in enumerate(folds):
        for test in fold == np.unique(fold)[:, None]:
            made = _fitted(model.predictor, y[~test], risks[~test])[0].predict(x[test])
            held_out.probabilities[repeat, test] = made.probabilities
            held_out.labels[repeat, test] = made.labels
    bootstrap = Bootstrap(y, cohort.groups, REPEATS, rng)
    auc = AucEstimate(**dict(bootstrap.auc(held_out)), apparent=model.development.apparent_auc)
    predictor, slope, shift = _fitted(model.predictor, y, risks)
    changes = {
        "predictor": predictor,
        "class_shares": np.bincount(y) / len(y),
        "recalibrated": [*model.recalibrated, digest(cohort.markers.values)],
    }
    performance = measure(cohort.outcome.classes, held_out, bootstrap, auc, [])
    return model.model_copy(update=changes), Updating(
        slope=slope, shift=shift, performance=performance
    )
