"""Reading a time to an event and a continuous outcome, and what stops them."""

import numpy as np
import pytest
from support import findings, measured_table, timed_table

from markersift import InputError, discover, inspect, validate
from markersift.cohort.build import build_cohort
from markersift.options.table import TableOptions
from markersift.tables.read import read_table

TIMED = timed_table()
DIED = TIMED["died"].to_numpy()
MEASURED = measured_table()
QUICK = {"time": "days", "method": "single", "repeats": 1}


def outcome_of(table, outcome="died", **options):
    options = {"time": "days", **options} if outcome == "died" else options
    return build_cohort(
        read_table(table, [outcome]), TableOptions(outcome=outcome, **options)
    ).outcome


@pytest.mark.parametrize(
    "labels",
    [("censored", "died"), ("Alive", "DEAD"), ("0:LIVING", "1:DECEASED"), ("no", "Yes")],
)
def test_events_may_be_words(labels):
    assert (outcome_of(TIMED.assign(died=np.array(labels)[DIED])).status == DIED).all()


def test_zero_and_tied_times_are_kept():
    days = TIMED["days"] // 200
    assert (days == 0).sum() > 10
    assert (outcome_of(TIMED.assign(days=days)).time == days).all()


def test_a_row_without_a_time_or_a_status_is_left_out():
    table = TIMED.astype({"died": object})
    table.loc[0, "days"] = np.nan
    table.loc[1, "died"] = "unknown"
    assert len(outcome_of(table)) == len(TIMED) - 2


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({"days": TIMED["days"] - 50}, {}, "is negative"),
        ({"died": DIED + (np.arange(150) % 9 == 0)}, {}, "--competing"),
        ({"died": DIED + 1}, {}, "--positive"),
        ({"died": np.arange(150) < 3}, {}, "3 events"),
        ({}, {"horizon": 1e5}, "past the end of the follow-up"),
        ({"died": np.where(DIED, 1, np.nan)}, {}, "a time but no status"),
        ({"days": TIMED["days"].where(DIED == 1)}, {}, "empty in 100% of the rows"),
        ({"died": TIMED["days"] + 0.5}, {}, "swapped"),
        (
            {"died": np.where(DIED, "relapse", "death")},
            {"positive": "relapse"},
            "reads as an event",
        ),
        ({"x": (TIMED["days"] < 200) & (DIED == 1)}, {}, "can be read off 'x'"),
        ({"days": 7}, {}, "every follow-up time is the same"),
        ({"years": TIMED["days"] / 365}, {}, "'years'"),
        ({"x": np.log1p(TIMED["days"])}, {}, "can be read off 'x'"),
    ],
)
def test_what_stops_a_time_to_an_event(change, options, cause):
    with pytest.raises(InputError, match=cause):
        outcome_of(TIMED.assign(**change), **options)


def test_patients_who_were_lost_are_censored():
    censored = np.resize(["alive", "Lost to follow-up", "withdrawn"], 150)
    assert (outcome_of(TIMED.assign(died=np.where(DIED, "dead", censored))).status == DIED).all()


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (["death, other", "censored"], {}),
        (["second cancer", "censored"], {}),
        (["2", "withdrawn"], {"positive": "relapse"}),
        (["other death"], {}),
        (["transplanted"], {"positive": "relapse"}),
    ],
)
def test_another_event_is_never_taken_for_censoring(labels, options):
    table = TIMED.assign(died=np.where(DIED, "relapse", np.resize(labels, 150)))
    with pytest.raises(InputError, match="reads as an event"):
        outcome_of(table, **options)
    as_competing = outcome_of(table, competing=labels[:1], **options)
    assert ((as_competing.status == 2) == (table["died"] == labels[0])).all()


def test_the_horizon_may_be_the_end_of_the_study():
    table = TIMED.assign(days=TIMED["days"].clip(0, 200), died=DIED * (TIMED["days"] <= 200))
    at_horizon = discover(table, "died", horizon=200, **QUICK).results.performance.at_horizon
    whole = discover(TIMED, "died", horizon=200, **QUICK).results.performance.at_horizon
    assert at_horizon.observed_risk == whole.observed_risk
    assert at_horizon.brier_without_markers == pytest.approx(whole.brier_without_markers)


def test_a_validation_takes_neither_codes_nor_a_unit_on_trust():
    study = discover(TIMED, "died", **QUICK)
    assert "'1' for the event; '0' for censoring" in " ".join(str(study).split())
    new = timed_table(1)
    with pytest.raises(InputError, match="--merge event=LABEL"):
        validate(study.model, new.assign(censored=1 - new["died"]), outcome="censored")
    with pytest.raises(InputError, match="is in months, but the model's study was in days"):
        validate(study.model, new.assign(months=new["days"] / 30), time="months")
    recoded = validate(study.model, new.assign(died=new["died"] + 1), merge={"event": ["2"]})
    assert recoded.results.performance.uno == validate(study.model, new).results.performance.uno


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (MEASURED["y"].mask(MEASURED.index == 3, 5012), "wild-outcome"),
        (np.exp(MEASURED["y"] / 10), "skewed-outcome"),
    ],
)
def test_an_odd_distribution_of_the_outcome_is_named(values, code):
    assert code in findings(inspect(MEASURED.assign(y=values), "y"))
    assert code not in findings(inspect(MEASURED, "y"))


def test_the_options_settle_other_codes():
    assert (outcome_of(TIMED.assign(died=DIED + 1), positive="2").status == DIED).all()
    table = timed_table(competing=True)
    assert (outcome_of(table, competing="2").status == table["died"]).all()


def test_the_default_horizon_follows_the_unit_and_ignores_the_markers():
    horizon = outcome_of(TIMED).horizon
    assert horizon not in set(TIMED["days"])
    changed = TIMED.assign(days=TIMED["days"] / 365.25, m0=-TIMED["m1"])
    assert outcome_of(changed).horizon == pytest.approx(horizon / 365.25)


def test_many_numbers_are_continuous_and_few_whole_ones_only_when_asked():
    assert outcome_of(MEASURED, "y").kind == "continuous"
    score = MEASURED.assign(y=np.arange(150) % 8)
    audit = inspect(score, "y")
    assert audit.outcome_kind == "classes"
    assert "--outcome-kind continuous" in " ".join(one.remedy for one in audit.findings)
    assert outcome_of(score, "y", outcome_kind="continuous").kind == "continuous"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": MEASURED["y"].mask(MEASURED.index < 3, -999)}, "--missing 'y=-999'"),
        ({"y": MEASURED["y"].astype(object).mask(MEASURED.index < 1, "broken")}, "not a number"),
        ({"twin": np.log(MEASURED["y"])}, "can be read off 'twin'"),
        ({"band": np.digitize(MEASURED["y"], [35, 58, 70])}, "can be read off 'band'"),
    ],
)
def test_what_stops_a_continuous_outcome(change, cause):
    with pytest.raises(InputError, match=cause):
        outcome_of(MEASURED.assign(**change), "y")


@pytest.mark.parametrize(
    "options", [{"method": "exhaustive"}, {"sensitivity": 0.9}, {"prevalence": 0.1}]
)
def test_what_is_for_classes_says_so(options):
    with pytest.raises(InputError, match="class"):
        discover(TIMED, "died", time="days", **options)
    with pytest.raises(InputError, match="class"):
        discover(MEASURED, "y", **options)


def test_inspect_shows_times_and_values_as_numbers():
    columns = inspect(TIMED, "died", time="days").columns.set_index("name")
    assert columns["values"]["days"] == f"{TIMED['days'].min():g} to {TIMED['days'].max():g}"


def test_a_site_where_the_event_comes_sooner_stops_the_run():
    site = np.arange(150) % 2
    table = timed_table(effect=0).assign(site=site, died=1)
    table["days"] /= 1 + 6 * site
    table.iloc[:, :8] += site[:, None]
    assert [stop.code for stop in inspect(table, "died", time="days").stops] == ["batch-effect"]
