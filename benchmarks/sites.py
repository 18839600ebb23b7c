"""Sites and batches that are tied to the outcome: ``python benchmarks/sites.py DATA [PART]...``.

The parts are noise, signal, breast and cost. DATA is the folder of the public cohorts. A simulated
cohort has 150 patients at three sites and 100 markers, and is studied by ``forward`` in one repeat.
"""

from common import cpu_time, finish, header, row, target  # isort: skip

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from run_size import ARGUMENTS, sized, sized_table, study_options

import markersift

KINDS = ("classes", "survival", "continuous")
OPTIONS = {
    "--site": {"site": "site"},
    "--batch": {"batch": "site"},
    "both": {"site": "site", "batch": "site"},
}
N_NOISE = sized(120, tiny=1)
N_SIGNAL = sized(20, tiny=1)
TIE = 1.0  # the outer sites' shift of the outcome, in standard deviations within a site
WEAK_TIE = 0.35  # where the audit's test is least sure


def cohort(kind, seed, *, tie=TIE, effect=0.0, batch_effects=True, shape=(150, 100)):
    """Return a table in which each site shifts the outcome, and shifts and scales each marker."""
    n_rows, n_markers = shape
    rng = np.random.default_rng([15, seed])
    site = np.arange(n_rows) % 3
    x = rng.normal(size=shape)
    risk = tie * (site - 1) + effect * x[:, :3].sum(axis=1) + rng.normal(size=n_rows)
    time = np.exp(-risk)
    censoring = rng.uniform(0, 5, n_rows)
    if batch_effects:
        scale = rng.lognormal(0, 0.2, (3, n_markers))
        x = x * scale[site] + rng.normal(size=(3, n_markers))[site]
    outcome = {
        "classes": {"y": risk > 0},
        "survival": {"y": time < censoring, "time": np.minimum(time, censoring)},
        "continuous": {"y": risk},
    }[kind]
    return pd.DataFrame(x).add_prefix("m").assign(site=np.array(list("ABC"))[site], **outcome)


def study(table, **options):
    """Return whether a quick study ends in a signal, and its estimate, which is NaN if it stops."""
    if "time" in table:
        options["time"] = "time"
    quick = study_options(method="forward", repeats=1, jobs=1, stability_runs=10, max_size=5)
    try:
        results = markersift.discover(table, "y", **quick, **options).results
    except markersift.InputError as error:
        if "looks like a site or a batch" not in str(error):
            raise
        return False, np.nan
    return results.verdict == "signal", results.performance.concordance.estimate


def noise():
    """Print and judge how often noise is called a signal, and its mean estimate."""
    header("Outcome", "Option", "Stopped", "Called a signal", "Mean estimate")
    arms = {
        "column deleted": {},
        "--drop": {"drop": "site"},
        "neither": {},
        "neither, weak tie": {},
        **OPTIONS,
    }
    for kind in KINDS:
        for name, options in arms.items():
            tie = WEAK_TIE if "weak" in name else TIE
            tables = (cohort(kind, seed, tie=tie) for seed in range(N_NOISE))
            if name == "column deleted":
                tables = (table.drop(columns="site") for table in tables)
            signal, estimates = np.transpose([study(table, **options) for table in tables])
            ran = estimates[~np.isnan(estimates)]
            mean = f"{ran.mean():.3f}" if len(ran) else ""
            row(kind, name, N_NOISE - len(ran), f"{signal.sum():.0f} of {N_NOISE}", mean)
            if name != "column deleted":
                target(signal.mean() <= 0.05, f"false signals, {kind}, {name}")
            if name in OPTIONS:
                target(abs(ran.mean() - 0.5) <= 0.03, f"the estimate on noise, {kind}, {name}")


def signal():
    """Print and judge what batch effects cost a real signal."""
    header("Outcome", "Option", "With batch effects", "Without")
    for kind in KINDS:
        for name, options in OPTIONS.items():
            means = []
            for batch_effects in (True, False):
                design = {"effect": 0.6, "batch_effects": batch_effects}
                tables = (cohort(kind, seed, **design) for seed in range(N_SIGNAL))
                means.append(np.mean([study(table, **options)[1] for table in tables]))
            row(kind, name, *(f"{mean:.3f}" for mean in means))
            target(abs(means[0] - means[1]) <= 0.03, f"the signal, {kind}, {name}")


def breast():
    """Print and judge the default study of three breast cancer cohorts, each left out in turn."""
    table = sized_table(Path(ARGUMENTS[0]) / "multisite" / "multi_breast_3studies.csv.gz")
    options = study_options(time="time", site="study", batch="study", jobs=1)
    results = markersift.discover(table, "event", **options).results
    header("Study", "Rows", "C")
    for site in results.sites:
        row(site.name, site.n_samples, f"{site.concordance.estimate:.3f}")
    mean = np.mean([site.concordance.estimate for site in results.sites])
    row("Mean", "", f"{mean:.3f}")
    row("Headline", results.data.n_samples, f"{results.performance.concordance.estimate:.3f}")
    target(mean >= 0.64, "the mean C of the breast cohorts")


def cost():
    """Print and judge the time and the peak allocation of ``--batch``, against a default study."""
    table = cohort("classes", 0, tie=0, effect=0.6, shape=sized((200, 20_000), tiny=(60, 10)))
    options = study_options(repeats=1, jobs=1)
    markersift.discover(cohort("classes", 0), "y", batch="site", **options)  # loads the kernels
    header("Option", "CPU seconds", "Peak MB")
    costs = []
    for name, own in {"--drop": {"drop": "site"}, "--batch": {"batch": "site"}}.items():

        def work(own=own):
            return markersift.discover(table, "y", **options, **own).verdict

        seconds, _ = cpu_time(work)
        tracemalloc.start()
        work()
        costs.append((seconds, tracemalloc.get_traced_memory()[1] / 2**20))
        tracemalloc.stop()
        row(name, f"{seconds:.1f}", f"{costs[-1][1]:.0f}")
    target(np.divide(costs[1], costs[0]).max() <= 2, "twice the cost of a default study")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (noise, signal, breast, cost)}
    for chosen in ARGUMENTS[1:] or parts:
        parts[chosen]()
    finish()
