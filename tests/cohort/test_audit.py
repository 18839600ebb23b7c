"""What the audit stops, what it says, and what it leaves alone."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import clinic, cohort_of, findings, frame, shifted

from markersift import InputError, discover, inspect
from markersift.cohort.build import examine
from markersift.core.findings import REMEDIES
from markersift.options.table import TableOptions
from markersift.tables.read import read_table

ROOT = Path(__file__).parents[2]
TABLE = clinic(n=200)
CASE = (TABLE["status"] == "case").to_numpy()


def restating_columns(rng):
    """Columns that each give the outcome away, by how they do."""
    return {
        "a score": CASE * rng.integers(1, 5, 200),
        "codes out of order": np.where(CASE, rng.choice([1, 3], 200), 2),
        "words": np.where(CASE, rng.choice(["I", "II"], 200), "none"),
        "words with a slip": np.where(CASE ^ (np.arange(200) == 7), "yes", "no"),
        "a measurement that was cut": rng.random(200) + CASE,
        "recorded in cases alone": np.where(
            CASE & (rng.random(200) < 0.8), rng.random(200), np.nan
        ),
    }


RESTATING = restating_columns(np.random.default_rng(0))


@pytest.fixture
def rng():
    """A fresh generator for each test, so that its data do not depend on the tests before it."""
    return np.random.default_rng(1)


def stops(table, **options):
    return {stop.code: stop.message for stop in inspect(table, "status", **options).stops}


@pytest.mark.parametrize("kind", RESTATING)
def test_a_column_that_restates_the_outcome_stops_the_run(kind):
    table = TABLE.assign(extra=RESTATING[kind])
    with pytest.raises(InputError, match=r"can be read off 'extra'.*--drop 'extra'"):
        cohort_of(table)
    assert "extra" not in cohort_of(table, drop="extra").markers.names
    assert "extra" in cohort_of(table, allow="extra").markers.names


def test_a_column_that_splits_several_classes_in_two_stops_the_run():
    x, y = shifted(0, n=80, n_classes=4)
    assert "'side'" in stops(frame(x, y, side=np.where(y < 2, "a", "b")))["restates-outcome"]
    assert not stops(frame(x, y, level=x[:, 0] + 20 * (y == 1)))  # a real marker of one class


def test_among_many_genes_one_may_separate_but_a_copy_of_the_outcome_may_not():
    x, y = shifted(0, n=38, p=700)
    x[:, 5] += 10 * y
    assert not stops(frame(x, y))
    assert "'label'" in stops(frame(x, y, label=2 * y))["restates-outcome"]


@pytest.mark.parametrize("n", [10, 14, 30, 100])
def test_noise_stops_nothing(n):
    for seed in range(15):
        rng = np.random.default_rng([seed, n])
        x = np.hstack([rng.normal(size=(n, 10)), rng.integers(0, 6, (n, 10))])
        x[rng.random(x.shape) < 0.3 * (np.arange(20) % 2)] = np.nan
        assert not stops(frame(x, np.arange(n) % 2))


def test_the_rows_of_one_patient_are_no_evidence_of_restating(rng):
    y = np.repeat(np.arange(10) % 2, 20)
    table = frame(rng.normal(size=(200, 2)), y, who=np.repeat(range(10), 20), sex=y)
    assert not stops(table, group="who")


def test_near_misses_and_batches_are_named(rng):
    noisy = CASE ^ (rng.random(200) < 0.15)
    table = TABLE.assign(
        score=rng.normal(size=200) + 4 * CASE,
        scan=np.where(noisy, rng.random(200), np.nan),
        Centre=np.where(noisy, "north", "south"),
        plate_no=rng.integers(1, 4, 200),
        chol=np.where(np.arange(200) % 9, rng.normal(240, 40, 200), 0),
        os_months=rng.random(200),
    )
    found = findings(cohort_of(table, drop=["Centre", "os_months"]))
    assert found["near-outcome"].endswith("for 'score'.")
    assert found["informative-missingness"].endswith("for 'scan'.")
    assert "'Centre'" in found["confounded-batch"]
    assert found["suspect-code"].endswith("'chol=0'.")
    assert "'os_months', but censoring is not modelled" in found["censoring"]
    assert set(findings(cohort_of(TABLE))) == {"missing-values"}
    assert "has only 12 patients" in findings(cohort_of(clinic(n=30)))["few-events"]


def test_merging_and_keeping_classes():
    table = TABLE.assign(status=np.arange(200) % 5)
    merge = {"alive": 0, "dead": "*"}
    assert inspect(table, "status", merge=merge).classes == {"alive": 40, "dead": 160}
    audit = inspect(table, "status", merge={"ill": [1, 2]}, classes=["ill", 0])
    assert (audit.classes, audit.positive) == ({"0": 40, "ill": 80}, "ill")
    assert "'ill' stands for '1' and '2'" in findings(audit)["merged-classes"]
    for wrong, message in (({"a": [9]}, "no class '9'"), ({"a": 1, "b": 1}, "in both 'a' and 'b'")):
        with pytest.raises(InputError, match=message):
            inspect(table, "status", merge=wrong)


def test_without_an_outcome_the_columns_are_still_audited():
    table = TABLE.assign(visit=np.arange(200) % 50)
    examination = examine(read_table(table, [], TableOptions()), TableOptions())
    assert examination.cohort is None
    audit = inspect(table)
    assert (audit.outcome, audit.classes, audit.positive) == (None, {}, None)
    assert (audit.n_samples, audit.n_markers) == (200, 5)
    assert [stop.code for stop in audit.stops] == ["repeated-id"]
    assert "missing-values" in findings(audit)


def test_a_code_can_be_missing_in_one_column_alone(rng):
    table = TABLE.assign(
        chol=np.where(np.arange(200) < 9, 0, 150 + 40 * CASE + rng.normal(0, 20, 200))
    )
    table["sex"] = np.arange(200) % 3 // 2
    for missing in ("chol=0", {"chol": [0]}):
        assert np.isnan(cohort_of(table, missing=missing).markers.values[-2:]).sum(1).tolist() == [
            9,
            0,
        ]
    with pytest.raises(InputError, match=r"no column 'chl' \(--missing\)"):
        cohort_of(table, missing="chl=0")
    model = discover(table, "status", missing="chol=0", method="ridge", repeats=1).model
    assert "'chol'" in model.predict(table)["note"][0]
    assert "'platelets'" in model.predict(table.assign(platelets=-1), missing=-1)["note"][20]


def test_other_units_are_marked_on_their_rows(rng):
    table = TABLE.assign(creatinine=rng.lognormal(4.4 + 0.3 * CASE, 0.25))
    model = discover(table, "status", method="ridge", repeats=1).model
    assert not model.predict(table)["note"].str.contains("unit").any()
    table.loc[0, "creatinine"] /= 88.4
    table.loc[1, "albumin"] /= 10
    table.loc[2, "platelets"] *= 1000
    notes = model.predict(table)["note"][:3]
    for name, note in zip(["creatinine", "albumin", "platelets"], notes, strict=True):
        assert note == f"'{name}' is far from the study's values: check its unit"


def test_inspect_shows_every_problem_at_once(run, tmp_path, rng):
    table = TABLE.assign(num=RESTATING["a score"], time=rng.random(200), site="A")
    table = table.astype({"CRP": object})
    table.loc[4, "CRP"] = "clotted"
    table.to_csv(tmp_path / "c.csv", index=False)
    status, out, _ = run("inspect", tmp_path / "c.csv", "--outcome", "status")
    assert status == 0
    for pattern in (
        r"control: 120, case: 80 \(positive\)",
        r"patient +ID",
        r"albumin +number +2 ",
        r"grade +categories +1 +high \(",
        r"site +constant",
        r"(?s)follow-up-time.*not-a-number.*restates-outcome",
    ):
        assert re.search(pattern, out)
    assert "Give --outcome" in run("inspect", tmp_path / "c.csv")[1]
    error = run("discover", tmp_path / "c.csv", "--outcome=status", "--out", tmp_path / "s")[2]
    assert "'markersift inspect' shows 2 further problems" in error


def test_every_code_has_a_remedy():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py"))
    used = set(
        re.findall(
            r'(?:code=|catching\(|stops\.add\(\s*|_noting\(\s*cohort,\s*)"([a-z-]+)"', source
        )
    )
    assert len(used) > 30
    assert used <= set(REMEDIES)


@pytest.mark.parametrize(
    "name",
    ["Disease Free (Months)", "progression_time", "DRFS_time", "SURV_DEATH", "ttdeath", "随访时间"],
)
def test_follow_up_times_under_other_names(name, rng):
    assert "follow-up-time" in stops(TABLE.assign(**{name: rng.random(200)}))
    assert not stops(TABLE.assign(T2star=rng.random(200), free_T4=rng.random(200)))


def test_clinical_columns_beside_many_genes_are_checked(rng):
    genes = pd.DataFrame(rng.normal(size=(200, 300))).add_prefix("g").assign(status=CASE)
    assert (
        "'size'"
        in stops(genes.assign(size=RESTATING["recorded in cases alone"]))["restates-outcome"]
    )
    snps = pd.DataFrame(rng.choice(["AA", "AG", "GG"], (200, 300))).assign(status=CASE)
    assert "'dx'" in stops(snps.assign(dx=np.where(CASE, "RA", "well")))["restates-outcome"]


def test_a_hospital_number_that_repeats_once_is_no_marker(rng):
    numbers = (
        400_000 + np.sort(rng.choice(90_000, 200, replace=False)) + rng.integers(900, size=200)
    )
    numbers[9] = numbers[3]
    for name in ("chart_no", "住院号", "x"):
        assert "repeated-id" in stops(TABLE.assign(**{name: numbers}))


def test_dates_that_follow_the_classes_are_a_batch(rng):
    days = pd.Timestamp("2015-01-01") + pd.to_timedelta(
        rng.integers(300, size=200) + 2000 * CASE, "D"
    )
    assert (
        "'taken'"
        in findings(cohort_of(TABLE.assign(taken=days.strftime("%d.%m.%Y"))))["confounded-batch"]
    )


def test_null_beside_one_other_word_is_a_genotype(rng):
    table = TABLE.assign(GSTM1=rng.choice(["null", "present"], 200))
    model = discover(table, "status", method="ridge", repeats=1).model
    assert set(model.markers[-1].levels) == {"null", "present"}
    assert not model.predict(table)["note"].str.contains("GSTM1").any()
