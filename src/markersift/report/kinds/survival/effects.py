"""The hazard ratios of a panel's markers, and whether they stay the same over time."""

import numpy as np

from markersift.core.exhibits import Axis, Cell, Chart, Plot, Series, Table
from markersift.report.formatting import term_name
from markersift.report.kinds.equation.effects import (
    AFTER_SELECTION,
    RatioEffect,
    contrasts,
    effects_table,
    forest_plot,
    unlisted_effects,
)
from markersift.report.kinds.follow_up import (
    has_competing,
    performance_of,
    ratio_name,
    time_label,
)
from markersift.report.parts import Part
from markersift.results.common import Evaluation
from markersift.results.study import Results
from markersift.results.survival import EffectOverTime, ProportionalHazards


def effect_parts(results: Results) -> list[Part]:
    """Return the hazard ratios as a forest plot and a table, and the check of them over time."""
    checks = hazards_parts(results, results.panel.proportional_hazards)
    ratios = [RatioEffect.of(effect) for effect in results.panel.effects]
    if not ratios:
        return checks
    name = ratio_name(results).capitalize()
    is_robust = has_competing(results) or results.data.n_patients < results.data.n_samples
    caption = (
        f"{contrasts(results)} The refit is without shrinkage, with "
        f"{'robust' if is_robust else 'Wald'} confidence intervals. {AFTER_SELECTION}"
    )
    if has_competing(results):
        caption += " A marker that hastens the competing event can lower this ratio by that alone."
    caption += unlisted_effects(results)
    plot = forest_plot("", ratios, Axis(label=name, scale="log"), results.labels)
    table = effects_table(
        ratios,
        name="hazard-ratios",
        title=f"Adjusted {ratio_name(results)}s",
        labels=results.labels,
        caption=caption,
    )
    title = f"Forest plot of the {ratio_name(results)}s"
    chart = Chart(name="hazard-ratios", title=title, caption=caption, plots=[plot])
    return [chart, table, *checks]


def hazards_parts(results: Evaluation, check: ProportionalHazards | None) -> list[Part]:
    """Return the effects over time and the tests of proportional hazards, if there are any."""
    if check is None:
        return []
    tests = [(results.labels.name(name), test) for name, test in check.terms.items()]
    if len(tests) > 1:
        tests.append(("Global", check.overall))
    rows: list[list[Cell]] = [[name, test.chi_squared, test.df, test.p] for name, test in tests]
    table = Table(
        name="proportional-hazards",
        title="Test of proportional hazards",
        caption="A small p says that the effect changes over time, so that its single ratio is an "
        "average. In a large cohort, a change too slight to matter gives a small p too.",
        columns=["Term", "Chi-squared", "Degrees of freedom", "p"],
        rows=rows,
        folded=True,
    )
    if not check.over_time:
        return [table]
    caption = (
        f"The log {ratio_name(results)} for one standard deviation, in periods with similar "
        "numbers of events: the mean scaled Schoenfeld residual, with its 95% CI. Under "
        "proportional hazards the points stay near the dashed line."
    )
    if sum(test.df for test in check.terms.values()) > len(check.over_time):
        caption += f" These are the {len(check.over_time)} terms that change most clearly."
    chart = Chart(
        name="effects-over-time",
        title="Effects over time",
        caption=caption,
        plots=[_over_time(results, check, effect) for effect in check.over_time],
    )
    return [chart, table]


def _over_time(results: Evaluation, check: ProportionalHazards, effect: EffectOverTime) -> Plot:
    ends = performance_of(results).times[[0, -1]]
    periods = Series(
        label="In each period",
        style="points",
        x=check.times,
        y=effect.estimate,
        low=effect.low,
        high=effect.high,
    )
    overall = Series(label="Overall", style="reference", x=ends, y=np.full(2, effect.overall))
    return Plot(
        title=term_name(effect.name, effect.level, results.labels),
        x=Axis(label=time_label(results)),
        y=Axis(label="Log hazard ratio"),
        series=[periods, overall],
    )
