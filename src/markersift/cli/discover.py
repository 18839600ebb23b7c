"""``markersift discover`` and ``markersift demo``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from markersift.cli import options as o
from markersift.cli.options import ARRAYS, Count, Flag, Names, Text, flag, option
from markersift.core.output import (
    CHECKPOINTS,
    check_folder,
    claimed,
    drop_checkpoints,
    require_inputs_kept,
)

if TYPE_CHECKING:
    from markersift.tables.read import Source

_SEARCH, _CHECK, _KNN, _NETS = "The search", "The validation", "Pareto kNN", "Logistic and networks"
_WANTED = "The panel"
_COMPILING = "Compiling for this machine. That takes about half a minute, and happens once."
_METHODS = (
    "auto (default), sparse-ridge, forward, exhaustive, lasso, elastic-net, adaptive-lasso, scad, "
    "mcp, graph, lasso-rfe, stability, pareto-knn, logistic, bp-net, bayes-net; for reference "
    "single, ridge, random-forest, adaboost, knn, svm. Repeatable."
)


def discover(
    out: o.Folder,
    data: o.Data = None,
    outcome: o.Outcome = None,
    settings: o.SettingsFile = None,
    positive: o.Positive = None,
    classes: o.Classes = None,
    merge: o.Merge = None,
    id: o.Id = None,
    group: o.Group = None,
    drop: o.Drop = None,
    allow: o.Allow = None,
    categorical: o.Categorical = None,
    missing: o.Missing = None,
    sheet: o.Sheet = None,
    samples: o.Samples = None,
    samples_sheet: o.SamplesSheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    method: Annotated[
        Names,
        option(_SEARCH, "NAME", _METHODS),
    ] = None,
    max_size: Annotated[
        Count, option(_WANTED, "K", "Most markers. Default: 10 for each class after the first.")
    ] = None,
    keep: Annotated[Names, option(_WANTED, "A,B", "Covariates that every panel has.")] = None,
    costs: Annotated[Text, option(_WANTED, "FILE", "The price of each marker or assay.")] = None,
    budget: Annotated[float | None, option(_WANTED, "C", "The most that a panel may cost.")] = None,
    sensitivity: Annotated[float | None, option(_WANTED, "F", "Set the threshold for it.")] = None,
    specificity: Annotated[float | None, option(_WANTED, "F", "Or for this.")] = None,
    prevalence: Annotated[
        float | None, option(_WANTED, "F", "The population's, for predictive values and risks.")
    ] = None,
    stability_runs: Annotated[
        Count, option(_SEARCH, "N", "Half-samples against decoys. Default: 100.")
    ] = None,
    subset_size: Annotated[
        Count, option(_SEARCH, "K", "Exhaustive: largest subset. Default: 4.")
    ] = None,
    min_subset_size: Annotated[
        Count, option(_SEARCH, "K", "Exhaustive: smallest. Default: 1.")
    ] = None,
    n_best: Annotated[
        Count,
        option(_SEARCH, "K", "Exhaustive: panels that vote. Default: 1, or 5 past two classes."),
    ] = None,
    criterion: Annotated[Text, option(_SEARCH, "NAME", "Exhaustive: auc (default) or q.")] = None,
    subsets: Annotated[
        Count, option(_SEARCH, "N", "Exhaustive: most subsets for a class pair.")
    ] = None,
    l1_ratio: Annotated[float | None, option(_SEARCH, "MIX", "Elastic net. Default: 0.5.")] = None,
    penalty_weights: Annotated[
        Names,
        option(_SEARCH, "A=0,B=2", "Each marker's share of a penalty."),
    ] = None,
    graph: Annotated[
        Text, option(_SEARCH, "FILE", "Graph: edges, SIF or GMT. Default: estimated.")
    ] = None,
    graph_weights: Annotated[
        Text, option(_SEARCH, "NAME", "Graph: adaptive (default) or size.")
    ] = None,
    graph_screen: Annotated[
        Count, option(_SEARCH, "N", "Graph: markers to estimate it on. Default: 100.")
    ] = None,
    rfe_protocol: Annotated[
        Text, option(_SEARCH, "NAME", "Lasso-RFE: half-samples (default) or paper.")
    ] = None,
    rfe_runs: Annotated[
        Count, option(_SEARCH, "N", "Lasso-RFE: runs a round. Default: 50, or 500.")
    ] = None,
    resample: Annotated[
        Text, option(_SEARCH, "NAME", "none, over, under, both or smote, in-fold.")
    ] = None,
    genome: Annotated[
        Text, option(_KNN, "NAME", "mask (default), weights, weights-with-mask, all.")
    ] = None,
    neighbours: Annotated[Count, option(_KNN, "K", "Default: 5.")] = None,
    distance: Annotated[Text, option(_KNN, "NAME", "euclidean (default) or mahalanobis.")] = None,
    balanced_error: Annotated[
        Flag, flag(_KNN, "--balanced-error", "Classes count the same.")
    ] = None,
    prototypes: Annotated[Flag, flag(_KNN, "--prototypes", "Select patients too.")] = None,
    ensemble: Annotated[Flag, flag(_KNN, "--ensemble", "Up to 5 front members vote.")] = None,
    population: Annotated[Count, option(_KNN, "N", "Default: 200; past 150 rows, 100.")] = None,
    generations: Annotated[Count, option(_KNN, "N", "Default: 100.")] = None,
    screen_test: Annotated[
        Text, option(_NETS, "NAME", "Logistic: likelihood-ratio (default) or wald.")
    ] = None,
    univariate_screen: Annotated[
        Flag, flag(_NETS, "--univariate-screen", "Before a network too.")
    ] = None,
    hidden_units: Annotated[Count, option(_NETS, "N", "Default: about log2 of the inputs.")] = None,
    net_form: Annotated[
        Text, option(_NETS, "NAME", "bayes-net: evidence (default) or least-squares.")
    ] = None,
    expression: Annotated[Flag, flag(ARRAYS, "--expression", "All the steps below.")] = None,
    preprocess: Annotated[
        Names, option(ARRAYS, "A,B", "Of repeats, quality, log, quantile, duplicates.")
    ] = None,
    covariates: o.Covariates = None,
    counts: o.Counts = None,
    annotation: Annotated[Text, option(ARRAYS, "FILE", "Probes and their genes.")] = None,
    probe_level: Annotated[
        Text, option(ARRAYS, "FILE", "Probe-level intensities, for NUSE.")
    ] = None,
    subgroup: o.Subgroup = None,
    folds: Annotated[Count, option(_CHECK, "N", "Outer folds. Default: 5.")] = None,
    repeats: Annotated[
        Count, option(_CHECK, "N", "Times the folds are redrawn. Default: 10.")
    ] = None,
    permutations: Annotated[
        Count, option(_CHECK, "N", "Reruns on shuffled labels, for a p-value.")
    ] = None,
    seed: o.Seed = None,
    jobs: o.Jobs = -1,
    scheduler: Annotated[Text, option(None, "ADDRESS", "Run on this Dask cluster.")] = None,
    max_hours: Annotated[float, option(None, "H", "Refuse a longer study. Default: 48.")] = 48,
    force: o.Force = False,
) -> None:
    """Find a panel, validate the whole search, and write a report and a model."""
    _study(**o.parsed(locals()))


def _study(data: "Source | None", out: Path, force: bool, **options: Any) -> None:
    check_folder(out, force=force)
    require_inputs_kept(out, [data if isinstance(data, Path) else None, options.get("samples")])
    from markersift.api.processes import Processes
    from markersift.cli.progress import progress_bar

    try:
        with claimed(out), Processes(options["jobs"]) as processes, progress_bar() as progress:
            check_folder(out, force=force)  # another run may have finished just now
            progress("Starting", None)
            from markersift.api import studies
            from markersift.kernels.jit import announcing

            with announcing(lambda: print(_COMPILING, file=sys.stderr)):
                study = studies.discover(
                    data,
                    progress=progress,
                    processes=processes,
                    checkpoints=out / CHECKPOINTS,
                    **options,
                )
            progress("Drawing the report", None)
            study.save(out, force=force, processes=processes)
            drop_checkpoints(out)
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes.", file=sys.stderr)
        raise
    print(f"{study}\n\nReport: {out / 'report.html'}\nModel:  {out / 'model.json'}")


def demo(
    out: o.Folder = Path("markersift-demo"), jobs: o.Jobs = -1, force: o.Force = False
) -> None:
    """Study the Wisconsin breast cancer cohort (569 biopsies), into markersift-demo."""
    from sklearn.datasets import load_breast_cancer

    cohort = load_breast_cancer(as_frame=True)
    table = cohort.data.assign(diagnosis=cohort.target_names[cohort.target])
    print("Wisconsin Diagnostic Breast Cancer cohort (Wolberg, Street and Mangasarian, 1995).\n")
    _study(table, out, force, outcome="diagnosis", positive="malignant", jobs=jobs)
