"""The methods by name."""

from collections.abc import Callable, Sequence
from functools import partial

from markersift.cohort.types import Cohort
from markersift.core.errors import InputError, suggestion
from markersift.methods import (
    exhaustive,
    graph,
    lasso_rfe,
    logistic,
    networks,
    pareto_knn,
    penalized,
    references,
    shrunken,
    stability,
)
from markersift.methods.base import Method
from markersift.methods.options import MethodOptions

AUTO, COVARIATES = "auto", "covariates"
METHODS: dict[str, Callable[[MethodOptions, Cohort], Method]] = {
    "sparse-ridge": shrunken.sparse_ridge,
    "forward": shrunken.forward,
    "exhaustive": exhaustive.from_options,
    **{name: partial(penalized.from_options, name) for name in penalized.PENALTIES},
    "graph": graph.from_options,
    "lasso-rfe": lasso_rfe.from_options,
    "stability": stability.from_options,
    "pareto-knn": pareto_knn.from_options,
    "logistic": logistic.from_options,
    "bp-net": networks.bp_net,
    "bayes-net": networks.bayes_net,
    **{name: partial(references.from_options, name) for name in references.LEARNERS},
    "single": lambda options, cohort: references.Single(),
    COVARIATES: lambda options, cohort: references.Covariates(),
}


def expand(names: Sequence[str]) -> list[str]:
    """These names as the registry spells them, each once and in its order, after ``auto``."""
    wanted: set[str] = set()
    for name in names or [AUTO]:
        key = name.strip().casefold().replace("_", "-")
        if key != AUTO and key not in METHODS:
            raise InputError(f"--method '{name}' is unknown. {suggestion(name, [AUTO, *METHODS])}")
        wanted.add(key)
    return [name for name in (AUTO, *METHODS) if name in wanted]
