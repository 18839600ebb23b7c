"""The paper's tables and plots: best panels, marker counts, and the ranked AUCs of all subsets."""

from collections import Counter
from dataclasses import replace

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.core.exhibits import Axis, Cell, Chart, Exhibit, Plot, Series, Table
from markersift.core.findings import Finding
from markersift.execution.seeds import child_seed
from markersift.execution.threads import SERIAL
from markersift.methods.base import Description, Training
from markersift.methods.common.screen import Screen, strongest
from markersift.methods.exhaustive.counting import count_subsets
from markersift.methods.exhaustive.search import PairResult, PairSearch, SearchPlan
from markersift.stats.splits import shuffled_labels

SHUFFLES = 20
_LONG_SEARCH = 10**8  # subsets times rows: about a second
_N_BINS = 10_001  # of the histogram of AUCs, which gives them to four decimals
_MAX_POINTS = 60  # of a curve of ranked AUCs
_MAX_BARS = 30
_MAX_PLOTS = 15


def describe(
    training: Training,
    plan: SearchPlan,
    searches: list[PairSearch],
    results: list[PairResult],
    setting: int,
) -> Description:
    """Return what the searches covered, and the exhibits of the chosen setting's ``results``."""
    names = training.design.markers.names
    pairs = [search.pair for search in searches]
    classes = training.classes
    titles = [f"{classes[positive]} vs {classes[negative]}" for negative, positive in pairs]
    n_per_pair = max(len(search.markers) for search in searches)
    n_covered = len(np.unique(np.concatenate([search.markers for search in searches])))
    n_subsets = count_subsets(n_per_pair, plan.sizes)
    facts: dict[str, float | int] = {
        "subset_size": plan.sizes[setting],
        "markers_covered": n_covered,
        "markers_per_pair": n_per_pair,
        "subsets_per_pair": n_subsets,
    }
    findings = []
    if len(names) > plan.n_screened:
        each = f" ({n_per_pair} for each pair of classes)" if len(searches) > 1 else ""
        message = (
            f"The exhaustive search covered {n_covered:,} of {len(names):,} markers{each}: the "
            f"strongest on their own, chosen again in every fold, in {n_subsets:,} subsets."
        )
        remedy = "Raise --subsets to cover more."
        findings.append(Finding(code="screened", message=message, remedy=remedy))
    return Description(
        exhibits=[_best_panels(names, titles, results), *_marker_counts(names, titles, results)],
        findings=findings,
        facts=facts,
        slow_charts=lambda: [_ranked_aucs(training, plan, searches, titles)],
    )


def _best_panels(names: tuple[str, ...], titles: list[str], results: list[PairResult]) -> Table:
    rows: list[list[Cell]] = []
    for title, (search, subsets) in zip(titles, results, strict=True):
        for rank, subset in enumerate(subsets, start=1):
            markers = ", ".join(names[marker] for marker in subset.markers)
            threshold = search.fit(subset.markers).threshold
            rows.append([title, rank, markers, subset.auc, subset.q, threshold])
    return Table(
        name="best-panels",
        title="Best panels for each pair of classes",
        caption="AUC and Q, the squared distance from the ROC curve's ideal corner, come from "
        "the rows that chose the panel. They are apparent, and optimistic for new patients.",
        columns=["Pair", "Rank", "Markers", "Apparent AUC", "Q", "Threshold"],
        rows=rows,
    )


def _marker_counts(
    names: tuple[str, ...], titles: list[str], results: list[PairResult]
) -> list[Exhibit]:
    """Return a table of how many subsets hold each marker and, if there are several, a chart."""
    by_pair = [
        Counter(marker for subset in result.subsets for marker in subset.markers)
        for result in results
    ]
    totals = sum(by_pair, Counter[int]())
    commonest_first = sorted(totals, key=lambda marker: (-totals[marker], marker))
    rows: list[list[Cell]] = []
    for marker in commonest_first:
        counts = [pair_counts[marker] for pair_counts in by_pair]
        rows.append([names[marker], *counts, totals[marker]])
    table = Table(
        name="marker-counts",
        title="Marker counts and assay list",
        caption="How many of the kept panels hold each marker. These are all the markers that the "
        "panels need measured.",
        columns=["Marker", *titles, "All pairs"],
        rows=rows,
    )
    n_subsets = sum(len(result.subsets) for result in results)
    if n_subsets == 1 or not commonest_first:
        return [table]

    shown = commonest_first[:_MAX_BARS]
    heights = np.array([totals[marker] for marker in shown], float)
    plot = Plot(
        y=Axis(label="Panels", scale="count"),
        categories=[names[marker] for marker in shown],
        series=[Series(label="", style="bars", x=np.arange(len(shown), dtype=float), y=heights)],
    )
    chart = Chart(
        name="marker-frequency",
        title="Marker frequency",
        caption="Appearances in the kept panels, over all pairs of classes.",
        plots=[plot],
    )
    return [table, chart]


def _ranked_aucs(
    training: Training, plan: SearchPlan, searches: list[PairSearch], titles: list[str]
) -> Chart:
    """Return the chart of each pair's AUCs by rank, beside those on shuffled labels."""
    searches = searches[:_MAX_PLOTS]
    ranks = [_plotted_ranks(search, plan) for search in searches]
    null_aucs = _null_aucs(training, plan, searches, ranks)
    plots = []
    for k, search in enumerate(searches):
        observed = _aucs_at(search, plan, ranks[k])
        plots.append(_ranked_auc_plot(titles[k], ranks[k], observed, null_aucs[k]))
    caption = (
        "The subsets from worst to best. Grey is the same search, screen included, on "
        f"{SHUFFLES} shuffles of the labels (mean and 90% range): what the search reaches when "
        "there is nothing to find."
    )
    if len(titles) > _MAX_PLOTS:
        caption += f" The first {_MAX_PLOTS} pairs are shown."
    return Chart(
        name="ranked-auc",
        title="Every subset's AUC, beside what chance gives",
        caption=caption,
        plots=plots,
    )


def _plotted_ranks(search: PairSearch, plan: SearchPlan) -> Ints:
    """Return ranks from 1 to the number of subsets, evenly spaced on the log scale."""
    n_subsets = max(1, count_subsets(len(search.markers), plan.sizes))
    return np.unique(np.geomspace(1, n_subsets, _MAX_POINTS).round().astype(np.int64))


def _aucs_at(search: PairSearch, plan: SearchPlan, ranks: Ints) -> Floats:
    """Return the AUCs of the subsets at these ranks, where 1 is the best."""
    histogram = np.zeros(_N_BINS, np.int64)
    search.run(plan, histogram)
    if not histogram.any():
        return np.full(len(ranks), 0.5)
    n_at_least = histogram[::-1].cumsum()  # the subsets in each bin or a better one
    bins_below_one = np.searchsorted(n_at_least, np.minimum(ranks, histogram.sum()))
    return 1 - bins_below_one / (_N_BINS - 1)


def _null_aucs(
    training: Training, plan: SearchPlan, searches: list[PairSearch], ranks: list[Ints]
) -> list[Floats]:
    """Return each pair's AUCs (shuffles, ranks) when screen and search run on shuffled labels."""
    most_subsets = max(int(pair_ranks[-1]) for pair_ranks in ranks)
    # Long searches each have all the workers in turn. Short ones run side by side.
    is_long = most_subsets * training.n_rows > _LONG_SEARCH
    search_training = training if is_long else replace(training, executor=SERIAL)
    executor = SERIAL if is_long else training.executor.local

    def search_shuffled(shuffle: int) -> list[Floats]:
        rng = np.random.default_rng(child_seed(training.seed, shuffle))
        y = shuffled_labels(training.y, training.groups, rng)
        screen = Screen(training.design, y)
        aucs = []
        for search, pair_ranks in zip(searches, ranks, strict=True):
            markers = strongest(screen.strength(*search.pair), plan.n_screened)
            null_search = PairSearch(search_training, y, search.pair, markers)
            aucs.append(_aucs_at(null_search, plan, pair_ranks))
        return aucs

    by_shuffle = executor.map(search_shuffled, (), range(SHUFFLES))
    return [np.array(aucs) for aucs in zip(*by_shuffle, strict=True)]


def _ranked_auc_plot(title: str, ranks: Ints, observed: Floats, null: Floats) -> Plot:
    x = ranks.astype(float)
    low, high = np.quantile(null, [0.05, 0.95], axis=0)
    true_labels = Series(label="True labels", x=x, y=observed)
    shuffled = Series(
        label="Shuffled labels", style="reference", x=x, y=null.mean(axis=0), low=low, high=high
    )
    axis = Axis(label="Rank of the subset (1 is best)", scale="log", limits=(1.2 * x[-1], 0.8))
    return Plot(title=title, x=axis, y=Axis(label="Apparent AUC"), series=[true_labels, shuffled])
