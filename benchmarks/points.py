"""Point scores against FasterRisk: ``python benchmarks/points.py DATA FILE PYTHON``.

PYTHON is the interpreter of an environment that has fasterrisk, which needs older versions of NumPy
and scikit-learn than markersift does. Each finished run is a line of FILE, and a later run goes on
from there.
"""

from common import NOT_MEASURED, cpu_time, finish, header, if_peer_ran, row, target  # isort: skip

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from resumable import run_remaining
from run_size import ARGUMENTS, TINY, sized, study_options
from sklearn.metrics import roc_auc_score

import markersift
from markersift.execution.seeds import child_seed
from markersift.study.settings import Settings
from markersift.study.setup import Stage, set_up

# The clinical cohorts of the benchmark that have at most 50 markers.
CLASSES = ("asah", "coimbra", "combiroc", "derm24", "hcv", "heart", "hess_clin", "pancreas", "pbc")
CLASSES = sized((*CLASSES, "wdbc", "wpbc"), tiny=("asah",))
SURVIVAL = sized(("flchain", "gbsg", "rotterdam", "wpbc_breast"), tiny=("gbsg",))
PEER_REPEATS = sized(2, tiny=1)
# FasterRisk's limits on its conditions and on its markers, given the same counts of our card.
MATCHES = {
    "As many conditions": lambda conditions, markers: (conditions, None),
    "As many markers and conditions": lambda conditions, markers: (conditions, markers),
    "One condition for each marker": lambda conditions, markers: (markers, None),
}
# The log odds or the log hazard of the simulations, from the markers' standardised logarithms.
EFFECTS = {
    "none": lambda x: np.zeros(len(x)),
    "linear": lambda x: x[:, :4] @ [1, 0.7, 0.5, 0.3],
    "thresholds": lambda x: (x[:, :3] > [0.6, -0.3, 0]) @ [2, 1.5, 1] - 2,
}
N_SIMULATED = sized({"none": 200, "linear": 40, "thresholds": 40}, tiny={"none": 1})


def source_of(cohort):
    """Return a cohort's file, and the options that name its outcome."""
    if cohort in SURVIVAL:
        return Path(ARGUMENTS[0], "survival", f"{cohort}.csv"), {"outcome": "event", "time": "time"}
    return Path(ARGUMENTS[0], "benchmark", f"{cohort}.csv.gz"), {"outcome": "y"}


def calibration_slope(results):
    """Return the calibration slope of a study's held-out risks."""
    if results.data.outcome_kind == "survival":
        return results.performance.at_horizon.calibration.slope.estimate
    return results.performance.classes[results.data.positive].calibration.slope


def run_study(cohort):
    """Return what rounding costs in a default study, and the size of its card."""
    path, options = source_of(cohort)
    options |= study_options(repeats=4, jobs=1, method=sized("auto", tiny="forward"))
    study = markersift.discover(path, points=True, **options)
    results = study.results
    items = study.model.predictor.items
    return {
        "unrounded": results.rounding.concordance_unrounded.estimate,
        "points": results.performance.concordance.estimate,
        "slope": calibration_slope(results),
        "unrounded_slope": calibration_slope(markersift.discover(path, **options).results),
        "markers": len(items),
        "highest": study.model.predictor.totals()[-1],
    }


def run_simulation(effects, seed):
    """Return the figures of a cohort of log-normal markers. Every other one has survival times."""
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(60, 400)
    x = rng.normal(size=(n_rows, 12))
    score = EFFECTS[effects](x)
    table = pd.DataFrame(np.exp(2 + x / 2).round(2)).add_prefix("m")
    table["y"] = 1 * (rng.logistic(size=n_rows) < score)
    options = study_options(method="forward", repeats=4, jobs=1, points=True)
    if seed % 2:
        ends = rng.exponential(1000, (2, n_rows)) / [np.ones(n_rows), np.exp(score)]
        table = table.assign(y=ends.argmin(axis=0), days=np.ceil(ends.min(axis=0)))
        options["time"] = "days"
    results = markersift.discover(table, "y", **options).results
    return {
        "unrounded": results.rounding.concordance_unrounded.estimate,
        "points": results.performance.concordance.estimate,
        "signal": results.verdict == "signal",
    }


def our_folds(study, fold, repeat):
    """Yield the figures of the default procedure's card in each fold of one repeat."""
    cohort = study.cohort
    for k in range(fold.max() + 1):

        def fit(k=k):
            seed = child_seed(study.seed(Stage.FOLDS), repeat, k)
            fitted = study.procedure.fit(cohort, np.flatnonzero(fold != k), seed)
            return fitted, fitted.panel

        if not k:
            fit()  # which loads the compiled kernels
        seconds, (fitted, card) = cpu_time(fit)
        items = card.predictor.items
        yield {
            "seconds": seconds,
            "scores": fitted.predict(card, np.flatnonzero(fold == k)).response[:, 1],
            "conditions": sum(len(item.points) - 1 for item in items),
            "markers": len(items),
        }


def peer_folds(cohort, fold, limits):
    """Return FasterRisk's figures in each fold, under that fold's limits."""
    problem = {
        "x": cohort.markers.values.T.tolist(),
        "y": cohort.outcome.codes.tolist(),
        "fold": fold.tolist(),
        "limits": limits,
    }
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "problem.json")
        file.write_text(json.dumps(problem))
        script = Path(__file__).with_name("fasterrisk_peer.py")
        subprocess.run([ARGUMENTS[2], script, file], check=True, stdout=subprocess.DEVNULL)
        return json.loads(file.read_text())


def run_folds(cohort, contender, repeat):
    """Return one contender's means over the folds of one repeat of the study."""
    path, options = source_of(cohort)
    settings = Settings.checked(options | {"points": True, "folds": sized(5, tiny=2), "repeats": 4})
    study = set_up(path, None, settings)
    rng = np.random.default_rng(study.seed(Stage.SPLITS))
    fold = study.splitter.split(study.cohort, study.cohort.rows, rng)[repeat]
    fits = list(our_folds(study, fold, repeat))
    if contender in MATCHES:
        limits = [MATCHES[contender](fit["conditions"], fit["markers"]) for fit in fits]
        fits = peer_folds(study.cohort, fold, limits)
    for k, fit in enumerate(fits):
        fit["auc"] = roc_auc_score(study.cohort.outcome.codes[fold == k], fit.pop("scores"))
    return pd.DataFrame(fits).mean().to_dict()


def run(cohort, contender, repeat):
    """Return the figures of one task."""
    if contender == "study":
        return run_study(cohort)
    if contender == "simulation":
        return run_simulation(cohort, repeat)
    return run_folds(cohort, contender, repeat)


def report_loss(studies, statistic):
    """Print what rounding costs in each cohort, and return the mean loss."""
    header(
        "Cohort", f"{statistic} unrounded", "Points", "Loss", "Slope", "Markers", "Highest total"
    )
    for name, own in [*studies.iterrows(), ("Mean", studies.mean(numeric_only=True))]:
        loss = own["unrounded"] - own["points"]
        figures = (f"{figure:.3f}" for figure in (own["unrounded"], own["points"], loss))
        slopes = f"{own['slope']:.2f} ({own['unrounded_slope']:.2f})"
        row(name, *figures, slopes, f"{own['markers']:.3g}", f"{own['highest']:.3g}")
    return loss


def report_peer(runs):
    """Print and judge the comparison with FasterRisk."""
    figures = ["auc", "conditions", "markers", "seconds"]
    by_cohort = runs.groupby(["contender", "cohort"])[figures].mean()
    ours = by_cohort.loc["markersift"]
    header("Score", "AUC", "Conditions", "Markers", "Cohorts where ours is ahead", "CPU s a fit")
    means = ours.mean()
    row("markersift", *(f"{means[key]:.3g}" for key in figures[:3]), "", f"{means['seconds']:.2f}")
    for name in MATCHES:
        peer = ours * NOT_MEASURED if TINY else by_cohort.loc[name]
        cells = [f"{peer[key].mean():.3g}" for key in figures[:3]]
        cells += [(ours["auc"] > peer["auc"]).sum(), f"{peer['seconds'].mean():.2f}"]
        row(
            f"FasterRisk: {name.lower()}",
            *map(if_peer_ran, cells[:3]),
            cells[3],
            if_peer_ran(cells[4]),
        )
        target(means["auc"] >= peer["auc"].mean(), f"FasterRisk's AUC: {name.lower()}")
        target(means["seconds"] < peer["seconds"].mean(), f"FasterRisk's time: {name.lower()}")


def report_simulations(runs):
    """Print the simulations, and judge how often noise is called a signal."""
    header("Effects", "Cohorts", "Unrounded", "Points", "Called a signal")
    for effects in N_SIMULATED:
        own = runs[runs["cohort"] == effects]
        means = (f"{own[key].mean():.3f}" for key in ("unrounded", "points", "signal"))
        row(effects, len(own), *means)
    on_noise = runs[runs["cohort"] == "none"]
    target(on_noise["signal"].mean() <= 0.05, "at most 5% of noise called a signal")


def main():
    """Run every task, and judge the means."""
    contenders = sized(("markersift", *MATCHES), tiny=("markersift",))
    tasks = [(cohort, "study", 0) for cohort in (*CLASSES, *SURVIVAL)]
    tasks += [(one, "simulation", seed) for one, n in N_SIMULATED.items() for seed in range(n)]
    tasks += [(one, who, k) for k in range(PEER_REPEATS) for who in contenders for one in CLASSES]
    tasks = [dict(zip(("cohort", "contender", "repeat"), task, strict=True)) for task in tasks]
    runs = run_remaining(run, tasks, None if TINY else Path(ARGUMENTS[1]))

    studies = runs[runs["contender"] == "study"].set_index("cohort")
    target(report_loss(studies.loc[list(CLASSES)], "AUC") <= 0.02, "a loss of at most 0.02")
    report_loss(studies.loc[list(SURVIVAL)], "C")
    report_peer(runs)
    report_simulations(runs[runs["contender"] == "simulation"])
    finish()


if __name__ == "__main__":
    main()
