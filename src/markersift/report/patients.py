"""The report's section on the patients: who was left out, and what the others are like."""

from collections.abc import Iterator, Sequence

import numpy as np

from markersift.core.errors import counted
from markersift.core.exhibits import Axis, Cell, Chart, Plot, Series, Table
from markersift.report import words
from markersift.report.parts import Block, Part, Section, class_name, class_names, number
from markersift.study.description import MarkerSummary
from markersift.study.results import Evaluation

_MOST_PLOTS = 12
_KEYS = {
    False: "A box holds the middle half of a class, with the median marked, and its line the "
    "middle 80%.",
    True: "A bar shows the share of each value.",
}


def patients(results: Evaluation) -> Section:
    data = results.data
    read = data.n_samples + sum(data.left_out.values())
    grouped = (
        f" of {counted(data.n_patients, 'patient')}" if data.n_patients < data.n_samples else ""
    )
    flow = {
        "read": f"{counted(read, 'row')} read",
        "left_out": [
            f"{count:,} left out: {reason.lower()}" for reason, count in data.left_out.items()
        ],
        "used": f"{counted(data.n_samples, 'row')}{grouped} analysed",
        "classes": words.class_counts(results),
    }
    parts: list[Part] = [Block("flow", "Patient flow", flow), *_baseline(results)]
    if results.findings:
        parts.append(Block("findings", "Everything to note", results.findings))
    return Section("The patients", "", parts)


def flow_table(results: Evaluation) -> Table:
    data = results.data
    steps = {
        "Read": data.n_samples + sum(data.left_out.values()),
        **{f"Left out: {reason.lower()}": count for reason, count in data.left_out.items()},
        "Analysed": data.n_samples,
        **{f"Class: {label}": count for label, count in data.classes.items()},
    }
    rows: list[list[Cell]] = [[step, count] for step, count in steps.items()]
    return Table(name="flow", title="Patient flow", caption="", columns=["Step", "Rows"], rows=rows)


def _titled(marker: MarkerSummary) -> str:
    return marker.name + (f" ({marker.unit})" if marker.unit else "")


def _baseline(results: Evaluation) -> Iterator[Table]:
    rows: list[list[Cell]] = []
    for marker in results.baseline:
        gaps = sum(marker.missing) or None
        if not marker.counts:
            cells = [
                own and f"{number(own[2])} ({number(own[1])} to {number(own[3])})"
                for own in marker.percentiles
            ]
            rows.append([_titled(marker), *(cell or "" for cell in cells), gaps])
        totals = np.maximum(np.sum(list(marker.counts.values()), axis=0), 1)
        for k, (level, counts) in enumerate(marker.counts.items()):
            shares = (
                f"{count:,} ({count / total:.0%})"
                for count, total in zip(counts, totals, strict=True)
            )
            rows.append([f"{marker.name}: {level}", *shares, None if k else gaps])
    if rows:
        some = len(results.baseline) < results.data.n_markers
        yield Table(
            name="baseline",
            title="Baseline table",
            caption="Median (quartiles), rounded, or count (share of those recorded)."
            + " Genes are on the scale that the model takes."
            * bool(results.model and results.model.arrays)
            + (" Only the covariates and the panel are listed." if some else ""),
            columns=[
                "Marker",
                *(
                    f"{class_name(results, label)} (n = {n:,})"
                    for label, n in results.data.classes.items()
                ),
                "Missing",
            ],
            rows=rows,
            folded=len(rows) > 25,
        )


def distributions(results: Evaluation, names: Sequence[str]) -> Iterator[Chart]:
    classes = class_names(results)
    markers = [
        one
        for one in results.baseline
        if one.name in names and (any(one.percentiles) or one.counts)
    ]
    if markers:
        shown = f" The first {_MOST_PLOTS} markers are shown." if len(markers) > _MOST_PLOTS else ""
        kinds = {bool(marker.counts) for marker in markers[:_MOST_PLOTS]}
        yield Chart(
            name="distributions",
            title="Each marker by class",
            caption=" ".join(_KEYS[kind] for kind in sorted(kinds)) + shown,
            plots=[_distribution(marker, classes) for marker in markers[:_MOST_PLOTS]],
        )


def _distribution(marker: MarkerSummary, classes: list[str]) -> Plot:
    if not marker.counts:
        boxes = [
            Series(label="", style="box", x=np.array([float(k)]), y=np.array(own or [], float))
            for k, own in enumerate(marker.percentiles)
        ]
        return Plot(title=_titled(marker), categories=classes, series=boxes)
    counts = np.array(list(marker.counts.values()), float)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    ends, places = shares.cumsum(axis=0), np.arange(len(classes), dtype=float)
    bars = [
        Series(
            label="", style="stack", x=places, y=end, low=end - share, names=[level] * len(classes)
        )
        for level, share, end in zip(marker.counts, shares, ends, strict=True)
    ]
    return Plot(title=marker.name, y=Axis(limits=(0, 1)), categories=classes, series=bars)
