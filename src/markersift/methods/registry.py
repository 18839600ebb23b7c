"""The methods by name."""

from collections.abc import Callable, Sequence
from functools import partial

from markersift.cohort.types import Cohort
from markersift.errors import InputError, suggestion
from markersift.methods import (
    exhaustive,
    graph,
    lasso_rfe,
    logistic,
    networks,
    pareto_knn,
    penalized,
    references,
)
from markersift.methods.base import Method
from markersift.methods.options import MethodOptions

METHODS: dict[str, Callable[[MethodOptions, Cohort], Method]] = {
    "exhaustive": exhaustive.from_options,
    **{name: partial(penalized.from_options, name) for name in penalized.PENALTIES},
    "graph": graph.from_options,
    "lasso-rfe": lasso_rfe.from_options,
    "pareto-knn": pareto_knn.from_options,
    "logistic": logistic.from_options,
    "bp-net": networks.bp_net,
    "bayes-net": networks.bayes_net,
    **{name: partial(references.from_options, name) for name in references.LEARNERS},
}
AUTO = ("exhaustive", "lasso")


def expand(names: Sequence[str]) -> list[str]:
    """The methods that these names ask for, each once and in the registry's order."""
    wanted: set[str] = set()
    for name in names or ["auto"]:
        key = name.strip().casefold().replace("_", "-")
        if key != "auto" and key not in METHODS:
            raise InputError(
                f"--method '{name}' is unknown. {suggestion(name, ['auto', *METHODS])}"
            )
        wanted.update(AUTO if key == "auto" else [key])
    return [name for name in METHODS if name in wanted]
