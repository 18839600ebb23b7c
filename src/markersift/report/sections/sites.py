"""The section on each site's figures, with their forest plot."""

import numpy as np

from markersift.core.exhibits import Axis, Chart, Interval, Plot, Row, Series, Table
from markersift.outcomes.base import CHANCE
from markersift.report.formatting import with_ci
from markersift.report.kinds import terms_of
from markersift.report.parts import Part, Section, interval_cell
from markersift.report.sentences import site_name
from markersift.results.common import Evaluation
from markersift.results.estimates import Estimate
from markersift.results.sites import Pooled, SiteSummary

_FEW_SITES = 4  # with no more, the prediction interval says little
# What a figure is without discrimination, or with perfect calibration.
_REFERENCES = {"concordance": CHANCE, "slope": 1.0, "observed_to_expected": 1.0, "mean_error": 0.0}


def sites_section(results: Evaluation) -> Section | None:
    """Return each site's figures and their summary, or None without sites."""
    summary = results.site_summary
    if summary is None:
        return None
    every = {
        "concordance": terms_of(results).statistic,
        "slope": "Calibration slope",
        "observed_to_expected": "Observed / expected",
        "mean_error": "Mean error",
    }
    figures = {
        field: label
        for field, label in every.items()
        if any(getattr(site, field) for site in results.sites)
    }
    parts: list[Part] = [_site_table(results, figures)]
    if figures:
        chart = Chart(
            name="forest",
            title="Forest plot of the sites",
            caption="Each site's estimate and 95% confidence interval. An interval that leaves the "
            "plot is in the tables.",
            plots=[_forest(results, field, label) for field, label in figures.items()],
        )
        parts.insert(0, chart)
    if any(getattr(summary, field) for field in figures):
        parts.append(_summary_table(summary, figures))
    return Section("Performance at each site", _lead(results, summary), parts)


def _lead(results: Evaluation, summary: SiteSummary) -> str:
    text = (
        f"Each of the {len(results.sites)} sites in '{results.labels.name(summary.column)}' was "
        "predicted by a model that had not seen it, without recalibration."
    )
    if (pooled := summary.concordance) is not None:
        statistic = terms_of(results).statistic
        text += f" The random-effects mean of the {statistic} is {with_ci(pooled)}."
        if pooled.n_sites <= _FEW_SITES:
            text += " With so few sites, their own figures say more than that summary."
    return text


def _site_table(results: Evaluation, figures: dict[str, str]) -> Table:
    strata = [results.labels.value(results.data.outcome, one) for one in results.data.classes]
    rows: list[Row] = []
    for site in results.sites:
        row: Row = [site_name(results, site), site.n_samples]
        row += site.classes or [None] * len(strata)
        rows.append([*row, *(interval_cell(getattr(site, field)) for field in figures)])
    return Table.with_intervals(
        name="sites",
        title="Performance at each site",
        caption="A cell is empty where the site has too few patients for it.",
        columns=["Site", "Rows", *strata, *figures.values()],
        rows=rows,
    )


def _summary_table(summary: SiteSummary, figures: dict[str, str]) -> Table:
    rows: list[Row] = []
    for field, label in figures.items():
        pooled: Pooled | None = getattr(summary, field)
        if pooled is not None:
            new = Interval(pooled.estimate, *pooled.prediction) if pooled.prediction else Interval()
            rows.append([label, pooled.n_sites, interval_cell(pooled), pooled.tau2, new])
    return Table.with_intervals(
        name="site-summary",
        title="Random-effects summary",
        caption="By REML, with Hartung-Knapp intervals. τ² is the variance between sites, of the "
        "logit for the discrimination and of the logarithm for a ratio. The prediction interval is "
        "for a new site, and needs three.",
        columns=["Measure", "Sites", "Mean", "τ²", "Prediction interval"],
        rows=rows,
    )


def _forest(results: Evaluation, field: str, label: str) -> Plot:
    own = {k: one for k, site in enumerate(results.sites) if (one := getattr(site, field))}
    names = [site_name(results, site) for site in results.sites]
    reference = _REFERENCES[field]
    low = min(reference, *(one.low for one in own.values()))
    high = max(reference, *(one.high for one in own.values()))
    series = [_points("Site", own)]
    if (pooled := getattr(results.site_summary, field)) is not None:
        series.append(_points("Random-effects mean", {len(names): pooled}))
        names.append("Summary")
    ends = np.array([-0.5, len(names) - 0.5])
    series.append(Series(label="", style="reference", x=ends, y=np.full(2, reference)))
    margin = (high - low) / 10
    axis = Axis(label=label, limits=(low - margin, high + margin))
    return Plot(y=axis, categories=names, series=series)


def _points(label: str, estimates: dict[int, Estimate]) -> Series:
    y, low, high = np.transpose([(one.estimate, one.low, one.high) for one in estimates.values()])
    x = np.array(list(estimates), float)
    return Series(label=label, style="points", x=x, y=y, low=low, high=high)
