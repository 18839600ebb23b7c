"""Matched sets as users name them, with and without --matched."""

import numpy as np
import pandas as pd
import pytest
from support import cohort_of, findings, matched_table

from markersift import InputError, inspect

TABLE = matched_table(controls=2).assign(pair=np.arange(180) // 3 + 1)
IS_CASE = TABLE["status"] == "case"


@pytest.mark.parametrize("code", [0, -9, 999, "none", "not matched"])
def test_a_code_for_unmatched_rows_is_no_set(code):
    pair = TABLE["pair"].astype(object).mask(TABLE["pair"] > 50, code)
    cohort = cohort_of(TABLE.assign(pair=pair), matched="pair")
    assert cohort.outcome.within.shapes() == {"1:2": 50}
    assert f"'{code}'" in findings(cohort)["incomplete-sets"]


def test_sets_may_be_numbered_from_zero():
    cohort = cohort_of(TABLE.assign(pair=TABLE["pair"] - 1), matched="pair")
    assert cohort.outcome.within.shapes() == {"1:2": 60}


@pytest.mark.parametrize(
    ("of_case", "of_control"), [("{:03}", "{}"), ("Set {}", "set{}"), ("S-{:02}", "S_{}")]
)
def test_the_spellings_of_a_set_are_one_unless_each_is_complete(of_case, of_control):
    names = TABLE["pair"].map(of_case.format).where(IS_CASE, TABLE["pair"].map(of_control.format))
    cohort = cohort_of(TABLE.assign(pair=names), matched="pair")
    assert cohort.outcome.within.shapes() == {"1:2": 60}
    number = TABLE["pair"] % 30
    names = number.map(of_case.format).where(TABLE["pair"] > 30, number.map(of_control.format))
    both = TABLE.assign(pair=names)[number < 10]
    assert cohort_of(both, matched="pair").outcome.within.shapes() == {"1:2": 20}


def shuffled_without_likeness():
    table = TABLE.drop(columns=["age", "id"])
    markers = table.filter(regex="^m").columns
    table[markers] = np.random.default_rng(0).normal(size=(180, 8))
    return table.sample(frac=1, random_state=0)


@pytest.mark.parametrize(("name", "step"), [("riskset", 7), ("Pair no", 7), ("x7", 1)])
def test_a_set_number_is_no_marker(name, step):
    table = shuffled_without_likeness()
    table[name] = step * table.pop("pair")
    (stop,) = inspect(table, "status").stops
    assert f"--matched '{name}'" in stop.message
    assert name in cohort_of(table, allow=name).markers.names


@pytest.mark.parametrize("name", ["age", "onset", "SET"])
def test_a_measurement_in_whole_numbers_stays_a_marker(name):
    table = shuffled_without_likeness().drop(columns="pair")
    table[name] = np.random.default_rng(0).poisson(200, 180) if name == "SET" else TABLE["age"]
    assert name in cohort_of(table).markers.names


def test_the_cases_ids_show_replicates():
    assert cohort_of(pd.concat([TABLE] * 2), matched="pair").outcome.has_replicates
    of_case = TABLE.assign(case_id=TABLE["pair"])
    assert not cohort_of(of_case, matched="pair").outcome.has_replicates


def test_a_control_who_becomes_a_case_is_no_conflict():
    table = TABLE.drop(columns="id")
    own = table.columns.drop(["pair", "status"])
    table.loc[3, own] = table.loc[1, own]
    found = findings(cohort_of(table, matched="pair"))
    assert "duplicate-rows" in found
    assert "conflicting-copies" not in found


def test_sets_that_all_hang_together_are_refused_with_that_cause():
    table = TABLE.copy()
    table.loc[4::3, "id"] = table["id"][2:-1:3].to_numpy()
    with pytest.raises(InputError, match="link the 60 sets of 'pair' into 1 independent group"):
        cohort_of(table, matched="pair")
