"""Find the smallest marker panel that predicts an outcome, and how it will do on new patients."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from markersift._version import __version__
from markersift.core.errors import InputError

if TYPE_CHECKING:
    from markersift.api.inspection import inspect
    from markersift.api.processes import Processes
    from markersift.api.redrawing import redraw
    from markersift.api.studies import Study, discover, estimate_time, pick
    from markersift.api.validations import Validation, validate
    from markersift.estimators.exhaustive import ExhaustivePanelClassifier
    from markersift.estimators.graph import GraphCoxCV, GraphLinearCV, GraphLogisticCV
    from markersift.estimators.lasso_rfe import LassoRFEClassifier
    from markersift.estimators.networks import BackpropNetClassifier, BayesianNetClassifier
    from markersift.estimators.pareto_knn import ParetoKNNClassifier
    from markersift.estimators.penalized import (
        PenalizedCoxCV,
        PenalizedLinearCV,
        PenalizedLogisticCV,
    )
    from markersift.model.saved import Model, load_model
    from markersift.results.files import load_results
    from markersift.stats.delong import delong_interval, delong_test
    from markersift.stats.sample_size import sample_size
    from markersift.tables.fetch import fetch

# Imported on first use, so that the command line starts at once.
_MODULES = {
    "Processes": "api.processes",
    "Study": "api.studies",
    "Validation": "api.validations",
    "validate": "api.validations",
    "load_results": "results.files",
    "redraw": "api.redrawing",
    "discover": "api.studies",
    "ExhaustivePanelClassifier": "estimators.exhaustive",
    "GraphCoxCV": "estimators.graph",
    "GraphLinearCV": "estimators.graph",
    "GraphLogisticCV": "estimators.graph",
    "LassoRFEClassifier": "estimators.lasso_rfe",
    "PenalizedCoxCV": "estimators.penalized",
    "PenalizedLinearCV": "estimators.penalized",
    "PenalizedLogisticCV": "estimators.penalized",
    "ParetoKNNClassifier": "estimators.pareto_knn",
    "BackpropNetClassifier": "estimators.networks",
    "BayesianNetClassifier": "estimators.networks",
    "estimate_time": "api.studies",
    "pick": "api.studies",
    "inspect": "api.inspection",
    "fetch": "tables.fetch",
    "sample_size": "stats.sample_size",
    "Model": "model.saved",
    "load_model": "model.saved",
    "delong_interval": "stats.delong",
    "delong_test": "stats.delong",
}

__all__ = [
    "BackpropNetClassifier",
    "BayesianNetClassifier",
    "ExhaustivePanelClassifier",
    "GraphCoxCV",
    "GraphLinearCV",
    "GraphLogisticCV",
    "InputError",
    "LassoRFEClassifier",
    "Model",
    "ParetoKNNClassifier",
    "PenalizedCoxCV",
    "PenalizedLinearCV",
    "PenalizedLogisticCV",
    "Processes",
    "Study",
    "Validation",
    "__version__",
    "delong_interval",
    "delong_test",
    "discover",
    "estimate_time",
    "fetch",
    "inspect",
    "load_model",
    "load_results",
    "pick",
    "redraw",
    "sample_size",
    "validate",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'markersift' has no attribute '{name}'")
    return getattr(import_module(f"markersift.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
