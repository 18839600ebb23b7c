"""How a paper names each method."""

from markersift.report.references import Citations
from markersift.validation.procedure import REFIT

# Each method's phrase, and the key of the work to cite for it.
_METHODS = {
    "sparse-ridge": ("elastic-net selection followed by ridge logistic regression", "elastic"),
    "forward": ("forward selection followed by ridge logistic regression", None),
    "exhaustive": (
        "an exhaustive search of small logistic panels (Motrenko and Strijov, 2012)",
        None,
    ),
    "lasso": ("the logistic lasso", "lasso"),
    "elastic-net": ("the logistic elastic net", "elastic"),
    "adaptive-lasso": ("the adaptive lasso", "adaptive"),
    "scad": ("SCAD-penalised logistic regression", "scad"),
    "mcp": ("MCP-penalised logistic regression", "mcp"),
    "ridge": ("ridge logistic regression", None),
    "graph": ("graph-structured logistic regression", "graph"),
    "lasso-rfe": ("lasso-based recursive elimination with a support vector machine", None),
    "stability": ("stability selection against decoy markers", "decoys"),
    "pareto-knn": (
        "a genetic search for nearest-neighbour panels (Novoselova et al., 2008)",
        "nsga",
    ),
    "logistic": ("logistic regression after a univariate screen", None),
    "bp-net": ("a backpropagation network", None),
    "bayes-net": ("a Bayesian-regularised network", "evidence"),
    "random-forest": ("a random forest", None),
    "adaboost": ("AdaBoost", None),
    "knn": ("nearest neighbours", None),
    "svm": ("a support vector machine", None),
    "single": ("the best single marker", None),
    "covariates": ("a model of the covariates alone", None),
}


def method_phrase(name: str, cite: Citations) -> str:
    """Return a method as a noun phrase, with its citation. An unknown one keeps its name."""
    phrase, work = _METHODS.get(name.removesuffix(REFIT), (name, None))
    if name.endswith(REFIT):
        phrase = f"a ridge logistic refit of the markers of {phrase}"
    return phrase + cite(work)
