"""Which methods a study runs: those that the user names, and for ``auto`` those that suit it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from markersift.cohort.types import Cohort
from markersift.methods.base import Method
from markersift.methods.options import MethodOptions
from markersift.methods.registry import AUTO, COVARIATES, METHODS
from markersift.stats.splits import patients_per_class

_NARROW = 50  # markers
MOST_ROWS = 2000  # that the slow methods learn from
_SLOW = ("exhaustive", "lasso-rfe", "bayes-net")
_COVERED = {
    "It is close to the lasso and to sparse-ridge, which ran.": (
        "elastic-net",
        "adaptive-lasso",
        "scad",
        "mcp",
    ),
    "It fits what sparse-ridge fits, without shrinkage.": ("logistic",),
    "It is bayes-net without the protection against overfitting.": ("bp-net",),
    "It runs once on all rows, to say which markers to believe.": ("stability",),
    "It seeks no small panel.": ("random-forest", "adaboost", "knn", "svm"),
}


@dataclass(frozen=True)
class Roster:
    methods: dict[str, Method]
    left_out: dict[str, str]  # by auto, each with the reason
    thinned: tuple[str, ...]  # those that learn from at most MOST_ROWS


def _objections(options: MethodOptions, cohort: Cohort) -> dict[str, str | None]:
    """For each method that auto may run, why it does not suit this cohort. Only counts decide."""
    n_rows, n_markers = len(cohort.outcome.codes), len(cohort.markers.names)
    fewest = int(patients_per_class(cohort.outcome.codes, cohort.groups).min())
    narrow = None if n_markers > _NARROW else f"It is for tables of more than {_NARROW} markers."
    net, knn, enough = None, None, max(40, 4 * n_markers)
    if n_markers > _NARROW:
        net = f"Past {_NARROW} markers it needs a screen, which loses the interactions it is for."
    elif fewest < enough:
        net = f"It needs {enough} patients in each class here, and the smallest has {fewest}."
    if n_markers > 25 or not 100 <= n_rows <= 400:
        knn = "It is for up to 25 markers and 100 to 400 rows: beyond, it is noisy or slow."
    return {
        "sparse-ridge": None,
        "forward": None if options.costs else "It is for a search by cost, with --costs.",
        "exhaustive": None,
        "lasso": None,
        "graph": None if options.graph else narrow,
        "lasso-rfe": narrow,
        "pareto-knn": knn,
        "bayes-net": net,
        "single": None,
        "ridge": None,
    }


def _lighter(name: str, options: MethodOptions, cohort: Cohort) -> Method:
    """A method on the smaller budget that it has inside auto. The user's own options stand."""
    n_classes = len(cohort.outcome.classes)
    usual: dict[str, Any] = {
        "subsets": max(5000 // (n_classes - 1), 2**options.subset_size),
        "graph_screen": 40,
        "rfe_runs": 10 if options.rfe_protocol == "half-samples" else None,
        "population": 30,
        "generations": 10,
    }
    unset = {key: value for key, value in usual.items() if getattr(options, key) is None}
    method: Any = METHODS[name](options.model_copy(update=unset), cohort)
    changes: dict[str, dict[str, Any]] = {
        "ridge": {"max_size": None, "n_lambdas": 16},
        "lasso-rfe": {"hasty": options.rfe_protocol == "half-samples"},
        "bayes-net": {"starts": 2},
    }
    return replace(method, **changes.get(name, {}))


def roster(named: Sequence[str], options: MethodOptions, cohort: Cohort) -> Roster:
    """``named`` are keys of the registry, and perhaps ``auto``."""
    objections = _objections(options, cohort) if AUTO in named else {}
    wanted = {*named, *([COVARIATES] if options.keep else [])}
    methods = {
        name: make(options, cohort) if name in wanted else _lighter(name, options, cohort)
        for name, make in METHODS.items()
        if name in wanted or objections.get(name, "") is None
    }
    reasons = objections | {name: why for why, names in _COVERED.items() for name in names}
    left_out = {name: why for name, why in reasons.items() if why and name not in methods}
    slow = (*_SLOW, "ridge") if len(cohort.markers.names) > MOST_ROWS else _SLOW
    thinned = tuple(name for name in slow if name in methods and name not in wanted)
    return Roster(methods, left_out if objections else {}, thinned)
