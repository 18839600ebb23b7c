"""The paper's tables and plots: best panels, marker counts, and the ranked AUCs of all subsets."""

from collections import Counter
from dataclasses import replace

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.core.exhibits import Axis, Chart, Exhibit, Plot, Series, Table
from markersift.core.findings import Finding
from markersift.execution.seeds import child_seed
from markersift.execution.threads import SERIAL
from markersift.methods.base import Description, Training
from markersift.methods.common.screen import Screen, strongest
from markersift.methods.exhaustive.search import Kept, PairSearch, Ranking, count_subsets
from markersift.stats.splits import shuffled_labels

SHUFFLES = 20
_LONG = 10**8  # subsets times rows: about a second
_BINS = 10_001
_MOST_BARS = 30
_MOST_PLOTS = 15


def describe(
    training: Training, ranking: Ranking, searches: list[PairSearch], kept: list[Kept], setting: int
) -> Description:
    names, classes = training.design.markers.names, training.classes
    titles = [f"{classes[search.pair[1]]} vs {classes[search.pair[0]]}" for search in searches]
    per_pair = max(len(search.markers) for search in searches)
    covered = len(np.unique(np.concatenate([search.markers for search in searches])))
    n_subsets = count_subsets(per_pair, ranking.sizes)
    facts: dict[str, float | int] = {
        "subset_size": ranking.sizes[setting],
        "markers_covered": covered,
        "markers_per_pair": per_pair,
        "subsets_per_pair": n_subsets,
    }
    findings = []
    if len(names) > ranking.n_markers:
        each = f" ({per_pair} for each pair of classes)" if len(searches) > 1 else ""
        message = (
            f"The exhaustive search covered {covered:,} of {len(names):,} markers{each}: the "
            f"strongest on their own, chosen again in every fold, in {n_subsets:,} subsets."
        )
        findings.append(
            Finding(code="screened", message=message, remedy="Raise --subsets to cover more.")
        )
    exhibits = [_best_panels(names, titles, kept), *_marker_counts(names, titles, kept)]
    exhibits.append(_ranked_aucs(training, ranking, searches, titles))
    return Description(exhibits, findings, facts)


def _best_panels(names: tuple[str, ...], titles: list[str], kept: list[Kept]) -> Table:
    return Table(
        name="best-panels",
        title="Best panels for each pair of classes",
        caption="AUC and Q, the squared distance from the ROC curve's ideal corner, come from "
        "the rows that chose the panel. They are too good, and are no estimate for new patients.",
        columns=["Pair", "Rank", "Markers", "Apparent AUC", "Q", "Threshold"],
        rows=[
            [
                title,
                rank,
                ", ".join(names[marker] for marker in leader.markers),
                leader.auc,
                leader.q,
                search.fit(leader.markers).threshold,
            ]
            for title, (search, leaders) in zip(titles, kept, strict=True)
            for rank, leader in enumerate(leaders, start=1)
        ],
    )


def _marker_counts(names: tuple[str, ...], titles: list[str], kept: list[Kept]) -> list[Exhibit]:
    counts = [Counter(m for leader in leaders for m in leader.markers) for _, leaders in kept]
    overall = sum(counts, Counter[int]())
    order = sorted(overall, key=lambda marker: (-overall[marker], marker))
    table = Table(
        name="marker-counts",
        title="Marker counts and assay list",
        caption="How many of the kept panels hold each marker. These are all the markers that the "
        "panels need measured.",
        columns=["Marker", *titles, "All pairs"],
        rows=[[names[m], *(count[m] for count in counts), overall[m]] for m in order],
    )
    if sum(len(leaders) for _, leaders in kept) == 1 or not order:
        return [table]
    top = order[:_MOST_BARS]
    heights = np.array([overall[marker] for marker in top], float)
    bars = Series(label="", style="bars", x=np.arange(len(top), dtype=float), y=heights)
    plot = Plot(
        y=Axis(label="Panels", scale="count"), categories=[names[m] for m in top], series=[bars]
    )
    caption = "Appearances in the kept panels, over all pairs of classes."
    return [
        table,
        Chart(name="marker-frequency", title="Marker frequency", caption=caption, plots=[plot]),
    ]


def _aucs_at(search: PairSearch, ranking: Ranking, ranks: Ints) -> Floats:
    """The AUCs at these ranks from the best, to four decimals."""
    histogram = np.zeros(_BINS, np.int64)
    search.run(ranking, histogram)
    if not histogram.any():
        return np.full(len(ranks), 0.5)
    return 1 - np.searchsorted(histogram[::-1].cumsum(), np.minimum(ranks, histogram.sum())) / (
        _BINS - 1
    )


def _ranked_aucs(
    training: Training, ranking: Ranking, searches: list[PairSearch], titles: list[str]
) -> Chart:
    searches = searches[:_MOST_PLOTS]
    counts = [max(1, count_subsets(len(search.markers), ranking.sizes)) for search in searches]
    ranks = [np.unique(np.geomspace(1, count, 60).round().astype(np.int64)) for count in counts]

    long = max(counts) * len(training.y) > _LONG  # then each search has the pool to itself
    inner = training if long else replace(training, executor=SERIAL)
    outer = SERIAL if long else training.executor.local

    def on_shuffled_labels(shuffle: int) -> list[Floats]:
        rng = np.random.default_rng(child_seed(training.seed, shuffle))
        y = shuffled_labels(training.y, training.groups, rng)
        screen, curves = Screen(training.design, y), []
        for search, at in zip(searches, ranks, strict=True):
            markers = strongest(screen.strength(*search.pair), ranking.n_markers)
            curves.append(_aucs_at(PairSearch(inner, y, search.pair, markers), ranking, at))
        return curves

    nulls = zip(*outer.map(on_shuffled_labels, (), range(SHUFFLES)), strict=True)
    plots = []
    for search, title, at, null in zip(searches, titles, ranks, nulls, strict=False):
        x, (low, high) = at.astype(float), np.quantile(null, [0.05, 0.95], axis=0)
        series = [
            Series(label="True labels", x=x, y=_aucs_at(search, ranking, at)),
            Series(
                label="Shuffled labels",
                style="reference",
                x=x,
                y=np.mean(null, axis=0),
                low=low,
                high=high,
            ),
        ]
        axis = Axis(label="Rank of the subset (1 is best)", scale="log", limits=(1.2 * x[-1], 0.8))
        plots.append(Plot(title=title, x=axis, y=Axis(label="Apparent AUC"), series=series))
    shown = f" The first {_MOST_PLOTS} pairs are shown." if len(titles) > _MOST_PLOTS else ""
    return Chart(
        name="ranked-auc",
        title="Every subset's AUC, beside what chance gives",
        caption="The subsets from worst to best. Grey is the same search, screen included, on "
        f"{SHUFFLES} shuffles of the labels (mean and 90% range): what the search reaches when "
        f"there is nothing to find.{shown}",
        plots=plots,
    )
