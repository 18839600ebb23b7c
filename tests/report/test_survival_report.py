"""What a study and a validation of a time to an event say and show."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from support import findings, timed

from markersift import discover, load_results, validate
from markersift.report.kinds import kind_of
from markersift.report.render.figures import figure

TIME = "days <b>$a_b$"
QUICK = {"time": TIME, "horizon": 200, "repeats": 1, "folds": 3, "method": "forward"}


def table_of(seed, n=150, **options):
    x, time, status = timed(seed, n, p=3, **options)
    table = pd.DataFrame(x, columns=["a", "b", "c"])
    return table.assign(event=status, sex=np.arange(n) % 2, **{TIME: 365.25 * time})


def exhibits(parts):
    return {(part.kind, part.name): part for part in parts}


@pytest.fixture(scope="module")
def timed_study():
    return discover(table_of(0), "event", keep=["b"], subgroup=["sex"], permutations=2, **QUICK)


def test_the_saved_study_keeps_text_as_text_and_no_patients_time(timed_study, tmp_path):
    timed_study.save(tmp_path / "study")
    page = (tmp_path / "study" / "report.html").read_text("utf-8")
    assert "Kaplan-Meier curves" in page
    assert "days <b>" not in page
    shared = page + (tmp_path / "study" / "results.json").read_text("utf-8")
    assert not [time for time in table_of(0)[TIME] if f"{time:.9f}"[:-4] in shared]
    assert load_results(tmp_path / "study" / "results.json").to_json() == (
        timed_study.results.to_json()
    )


def test_the_study_has_added_value_subgroups_and_permutations(timed_study):
    results = timed_study.results
    assert results.added_value.concordance_gain.low > 0
    assert results.added_value.brier_gain.estimate > 0
    assert results.performance.permutation.p == pytest.approx(1 / 3)
    for subgroup in results.subgroups:
        assert subgroup.observed_risk.low < subgroup.mean_risk < subgroup.observed_risk.high


def test_the_curves_fall_from_one_above_their_numbers_at_risk(timed_study):
    results = timed_study.results
    chart = exhibits(kind_of(results).study_performance(results, []))["chart", "risk-groups"]
    (axes,) = figure(chart).axes
    for line, group in zip(axes.lines, results.performance.risk_groups, strict=False):
        assert line.get_ydata()[[0, -1]] == pytest.approx([1, 1 - group.risk[-1]])
    written = [text.get_text() for text in axes.texts]
    high = results.performance.risk_groups[-1]
    assert written[written.index("High") + 1 :] == list(map(str, high.at_risk))


def test_high_risk_is_red_and_the_ticks_are_whole_days(timed_study):
    results = timed_study.results
    performance = results.performance.model_copy(
        update={"times": results.performance.times * 1.8262}
    )
    results = results.model_copy(update={"performance": performance})
    chart = exhibits(kind_of(results).study_performance(results, []))["chart", "risk-groups"]
    (axes,) = figure(chart).axes
    low, _, high = (to_rgb(line.get_color()) for line in axes.lines[:3])
    assert (np.argmax(low), np.argmax(high)) == (2, 0)
    assert all(re.fullmatch(r"[\d,]+", label.get_text()) for label in axes.get_xticklabels())


def test_the_decision_curve_has_the_covariates_alone(timed_study):
    results = timed_study.results
    chart = exhibits(kind_of(results).study_performance(results, []))["chart", "decision-curve"]
    drawn = {series.label: series.y for series in chart.plots[0].series}["Covariates alone"]
    alone = discover(table_of(0), "event", panel=["b"], **QUICK | {"method": None})
    assert drawn[:50] == pytest.approx(
        alone.results.performance.at_horizon.net_benefit[:50], abs=0.03
    )
    assert drawn[30:50].mean() < np.mean(results.performance.at_horizon.net_benefit[30:50]) - 0.03


def test_hazard_ratios_are_the_exponentials_of_the_effects(timed_study):
    results = timed_study.results
    table = exhibits(kind_of(results).effect_parts(results))["table", "hazard-ratios"]
    assert [row[0] for row in table.rows[:3]] == ["a", "b", "c"]
    for row, effect in zip(table.rows, results.panel.effects, strict=True):
        logarithms = [effect.in_model, *dict(effect.refit).values()]
        assert row[2:] == pytest.approx(np.exp(logarithms))


def test_undefined_figures_are_left_out(timed_study):
    nothing = {"uno": None, "at_horizon": None, "risk_groups": [], "proportional_hazards": None}
    performance = timed_study.results.performance.model_copy(update=nothing)
    results = timed_study.results.model_copy(update={"performance": performance})
    kind = kind_of(results)
    assert len(kind.tiles(results)) == 1
    assert kind.sentences(results).calibration is None
    assert {part.kind for part in kind.study_performance(results, [])} == {"table"}


def test_a_validation_compares_and_recalibrates(timed_study):
    later = table_of(1, 200)
    later[TIME] *= 2
    validation = validate(timed_study.model, later, compare="a", recalibrate=True)
    results = validation.results
    assert results.performance.at_horizon.calibration.observed_to_expected.limits[1] < 0.9
    updated = results.updating.performance.at_horizon.calibration
    assert updated.observed_to_expected.estimate == pytest.approx(1, abs=0.05)
    assert results.comparison.difference.estimate > 0
    assert "A precise validation takes about 100" in findings(results)["few-events"]
    section = kind_of(results).recalibration_section(results, results.updating)
    assert [row[0] for row in section.parts[0].rows] == ["As saved", "Recalibrated"]


def test_competing_events_change_the_estimator_and_the_ratios():
    results = discover(table_of(2, competing=True), "event", competing=["2"], **QUICK).results
    kind = kind_of(results)
    parts = exhibits([*kind.study_performance(results, []), *kind.effect_parts(results)])
    chart = parts["chart", "risk-groups"]
    assert chart.title.startswith("Aalen-Johansen")
    assert chart.plots[0].series[0].y[0] == 0
    assert (
        parts["chart", "hazard-ratios"].title == "Forest plot of the subdistribution hazard ratios"
    )
    assert "Fine and Gray" in kind.sentences(results).output_statement
