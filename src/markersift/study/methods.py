"""Each method's own part of the results: how it did alone, and its front."""

import numpy as np

from markersift.cohort.types import Cohort
from markersift.methods.base import Description
from markersift.model.panel import Panel
from markersift.stats.roc import class_auc
from markersift.study.results import FrontPoint, MethodResult
from markersift.validation.comparison import cut_offs
from markersift.validation.nested import HeldOut, Nested
from markersift.validation.performance import AucEstimate, Bootstrap, mean_roc
from markersift.validation.tuning import Tuned


def auc_of(cohort: Cohort, held_out: HeldOut, panel: Panel, bootstrap: Bootstrap) -> AucEstimate:
    y = cohort.outcome.codes
    risks = panel.predict(cohort.markers.values, np.arange(len(y))).probabilities
    return AucEstimate(**dict(bootstrap.auc(held_out)), apparent=float(class_auc(y, risks)))


def method_result(
    name: str,
    tuned: Tuned,
    description: Description,
    cohort: Cohort,
    nested: Nested,
    bootstrap: Bootstrap,
) -> MethodResult:
    y, held_out = cohort.outcome.codes, nested.methods[name]

    def names(panel: Panel) -> list[str]:
        return [cohort.markers.names[j] for j in panel.markers]

    front = [
        FrontPoint(
            limit=limit,
            markers=names(tuned.within(limit)),
            auc=bootstrap.auc(of_size),
            details=description.points.get(tuned.setting_within(limit), {}),
        )
        for limit, of_size in nested.fronts[name].items()
    ]
    return MethodResult(
        auc=auc_of(cohort, held_out, tuned.panel, bootstrap),
        markers=names(tuned.panel),
        chosen=nested.winners.count(name) / len(nested.winners),
        roc=mean_roc(y, held_out, [1] if y.max() == 1 else list(range(y.max() + 1))),
        cut_offs=list(cut_offs(y, held_out)),
        front=front,
        facts=description.facts,
        exhibits=description.exhibits,
    )
