"""Matched sets: ``python benchmarks/matched.py [PART]...``. The parts are honesty, gain and cost.

In a simulated cohort, each marker has a standard deviation of 1 within sets and 2 between them. A
study is by ``forward`` in one repeat, and its true concordance is its model's in 5,000 new pairs.
"""

from common import cpu_time, finish, header, row, target  # isort: skip

import numpy as np
import pandas as pd
from run_size import ARGUMENTS, sized, study_options

import markersift

DESIGNS = {"30 pairs": (30, 1, 1), "100 pairs": (100, 1, 1), "50 of 1:4": (50, 1, 4)}
DESIGNS["25 of 2:4"] = (25, 2, 4)
EFFECTS = (0.0, 0.4, 0.8)  # of each of three markers, in standard deviations within a set
N_COHORTS = sized(100, tiny=1)
N_NEW_SETS = sized(5000, tiny=50)


def cohort(seed, design, effect, n_markers=100, between=2.0):
    """Return a table of sets, given their number and each one's cases and controls."""
    n_sets, n_cases, n_controls = design
    rng = np.random.default_rng([15, seed])
    sets, place = np.divmod(np.arange(n_sets * (n_cases + n_controls)), n_cases + n_controls)
    x = (
        rng.normal(size=(len(sets), n_markers))
        + between * rng.normal(size=(n_sets, n_markers))[sets]
    )
    x[place < n_cases, :3] += effect
    return pd.DataFrame(x).add_prefix("m").assign(y=1 * (place < n_cases), pair=sets)


def study(table, **options):
    """Return a quick study."""
    quick = study_options(method="forward", repeats=1, jobs=1, stability_runs=10, max_size=5)
    return markersift.discover(table, "y", **quick, **options)


def true_concordance(model, new_pairs):
    """Return how often a model gives the case of a new pair the higher score."""
    predictions = model.predict(new_pairs[model.columns], same_units=True)
    scores = predictions["score" if "score" in predictions else "p_1"].to_numpy()
    return np.mean(1 + np.sign(scores[::2] - scores[1::2])) / 2


def honesty():
    """Print and judge the false signals, the bias and the coverage of the 95% interval."""
    header("Sets", "Effect", "Called a signal", "Mean estimate", "Mean truth", "Covered")
    covered = []
    for effect in EFFECTS:
        new_pairs = cohort(10**6, (N_NEW_SETS, 1, 1), effect)
        for name, design in DESIGNS.items():
            found = []
            for seed in range(N_COHORTS):
                one = study(cohort(seed, design, effect), matched="pair")
                auc = one.results.performance.auc
                truth = true_concordance(one.model, new_pairs)
                found.append(
                    [one.verdict == "signal", auc.estimate, truth, auc.low <= truth <= auc.high]
                )
            signal, estimate, truth, coverage = np.mean(found, axis=0)
            row(name, effect, f"{signal:.0%}", f"{estimate:.3f}", f"{truth:.3f}", f"{coverage:.0%}")
            covered.append(coverage)
            if not effect:
                target(signal <= 0.05, f"false signals, {name}")
                target(abs(estimate - 0.5) <= 0.03, f"the estimate on noise, {name}")
    row("All", "", "", "", "", f"{np.mean(covered):.1%}")
    target(np.mean(covered) >= 0.93, "the coverage")


def gain():
    """Print and judge the true concordance, against a study that only keeps sets in one fold."""
    header("Sets", "SD between sets", "--matched", "--group")
    new_pairs = cohort(10**6, (N_NEW_SETS, 1, 1), EFFECTS[-1])
    gains = []
    for spread in ("2", "0 to 4"):
        for name, design in DESIGNS.items():
            found = []
            for seed in range(sized(40, tiny=1)):
                between = 2.0 if spread == "2" else np.random.default_rng(seed).uniform(0, 4, 100)
                table = cohort(seed, design, EFFECTS[-1], between=between)
                models = (study(table, **{option: "pair"}).model for option in ("matched", "group"))
                found.append([true_concordance(model, new_pairs) for model in models])
            with_sets, without = np.mean(found, axis=0)
            row(name, spread, f"{with_sets:.3f}", f"{without:.3f}")
            gains.append(with_sets - without)
    target(np.mean(gains) > 0, "the gain from conditioning")


def cost():
    """Print and judge the time of one repeat of the default study, against that with --group."""
    header("Pairs x markers", "--matched", "--group")
    options = study_options(repeats=1, jobs=1)
    arms = ({"matched": "pair"}, {"group": "pair"})
    for own in arms:  # loads the kernels
        markersift.discover(cohort(0, (30, 1, 1), 0.8), "y", **options, **own)
    for n_pairs, n_markers in sized([(150, 15), (100, 20_000), (2500, 50)], tiny=[(20, 5)]):
        table = cohort(0, (n_pairs, 1, 1), 0.8, n_markers)
        seconds = [
            cpu_time(
                lambda t=table, own=own: markersift.discover(t, "y", **options, **own).verdict
            )[0]
            for own in arms
        ]
        row(f"{n_pairs} x {n_markers}", *(f"{one:.1f} s" for one in seconds))
        target(seconds[0] <= 2 * seconds[1], f"twice the time, {n_pairs} x {n_markers}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (honesty, gain, cost)}
    for chosen in ARGUMENTS or parts:
        parts[chosen]()
    finish()
