"""The options and the spec of each reference method."""

from functools import partial

from markersift.core.errors import InputError
from markersift.methods.forward.spec import (
    LARGER_PANEL,
    build_larger_panel,
    build_single,
    why_no_larger_panel,
)
from markersift.methods.spec import EVERY_KIND, Method, MethodSpec, StudyContext, always
from markersift.options.base import Options

COVARIATES = "covariates"
_LEARNERS = {
    "random-forest": "a random forest",
    "adaboost": "AdaBoost",
    "knn": "nearest neighbours",
    "svm": "a support vector machine",
}


def _build_learner(name: str, options: Options, context: StudyContext) -> Method:
    from markersift.methods.references.method import Reference

    return Reference(name, context.panel.max_size)


def _build_covariates(options: Options, context: StudyContext) -> Method:
    from markersift.methods.references.method import Covariates

    if not context.table.keep:
        raise InputError(f"--method {COVARIATES} needs some. Name them in --keep.")
    return Covariates()


SPECS = (
    *(
        MethodSpec(
            name=name,
            phrase=phrase,
            build=partial(_build_learner, name),
            why_not_in_auto="It seeks no small panel.",
        )
        for name, phrase in _LEARNERS.items()
    ),
    MethodSpec(
        name="single",
        phrase="the best single marker",
        build=build_single,
        kinds=EVERY_KIND,
        why_not_in_auto=always,
    ),
    MethodSpec(
        name=LARGER_PANEL,
        phrase="forward selection of a panel of three times the maximum size",
        build=build_larger_panel,
        kinds=EVERY_KIND,
        why_not_in_auto=why_no_larger_panel,
    ),
    MethodSpec(
        name=COVARIATES,
        phrase="a model of the covariates alone",
        build=_build_covariates,
        on_ratios=None,
        kinds=EVERY_KIND,
    ),
)
