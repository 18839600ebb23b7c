"""Columns and rows that are about the measuring or the outcome, and those that only sound so."""

import re

import numpy as np
import pandas as pd
import pytest
from support import clinic, cohort_of, findings

from markersift import InputError, discover, inspect

TABLE = clinic(n=200)
CASE = (TABLE["status"] == "case").to_numpy()
_RNG = np.random.default_rng(0)
MOSTLY = (CASE ^ (_RNG.random(200) < 0.15)).astype(int)
CODES = _RNG.integers(1, 5, 200)
MEASURED = _RNG.normal(8, 1, 200) + CASE
ORDER = _RNG.permutation(260)[:200] + 1


def use_of(name, values, **options):
    audit = inspect(TABLE.assign(**{name: values}), "status", **options)
    return audit.columns.set_index("name")["use"][name], [stop.code for stop in audit.stops]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Kit Lot No.", CODES),
        ("ELISA_plate", CODES),
        ("SITEID", CODES),
        ("recruitingCentre", CODES),
        ("hospital_id", CODES),
        ("x", np.array(["Plate 1", "Plate 2"])[CODES % 2]),
        ("acq.order", ORDER),
        ("x", ORDER),
        ("labs_complete", 2 * MOSTLY),
        ("RIN", MEASURED),
        ("Chip", CODES),
        ("percent.mito", MEASURED),
        ("CRF locked", MOSTLY),
        ("x", np.array(["Unverified", "Complete"])[MOSTLY]),
        ("pct_mapped_reads", MEASURED),
    ],
)
def test_a_technical_column_is_left_out_unless_named(name, values):
    table = TABLE.assign(**{name: values})
    cohort = cohort_of(table)
    assert name not in cohort.markers.names
    assert f"'{name}'" in " ".join(findings(cohort).values())
    assert name in cohort_of(table, allow=name).markers.names


def test_a_site_that_the_user_keeps_is_a_covariate():
    assert "site" in cohort_of(TABLE.assign(site=CODES), keep="site").markers.names


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Cause of Death", np.where(MOSTLY, "stroke", "none")),
        ("hospital_expire_flag", CODES % 2),
        ("PFS.event", MOSTLY),
        ("x", np.where(MOSTLY, "Dead", "Alive")),
        ("relapse", MOSTLY),
        ("ICU length of stay", MEASURED),
    ],
)
def test_another_endpoint_stops_the_run(name, values):
    assert use_of(name, values)[1] == ["other-endpoint"]
    assert use_of(name, values, drop=name)[1] == use_of(name, values, allow=name)[1] == []


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("tumour_site", CODES),
        ("site", np.array(["left colon", "rectum"])[MOSTLY]),
        ("birth_order", CODES + 3 * MOSTLY),
        ("plate", _RNG.integers(150, 220, 200)),
        ("resection_complete", MOSTLY),
        ("family_history_sudden_death", MOSTLY),
        ("dead_space", MEASURED),
        ("IOP_OS", MEASURED),
        ("verbal response", CODES + MOSTLY),
        ("recurrence_score", MEASURED),
        ("relapse", CODES % 2),
        ("days_to_birth", -365 * MEASURED),
        ("RIN1", MEASURED),
        ("lab_crp", MEASURED),
    ],
)
def test_a_marker_that_only_sounds_so_stays(name, values):
    use, stops = use_of(name, values)
    assert use in ("number", "categories")
    assert not stops


def test_a_batch_stops_the_run_only_if_the_markers_can_tell_it():
    assert use_of("batch", MOSTLY) == ("site or batch", [])
    assert use_of("batch", CASE)[1] == ["batch-effect"]
    shifted = TABLE.assign(batch=MOSTLY, albumin=TABLE["albumin"] + 9 * MOSTLY)
    with pytest.raises(InputError, match=r"markers differ with it.*--batch 'batch'.*--where"):
        cohort_of(shifted)
    assert "confounded-batch" in findings(cohort_of(shifted, drop="batch"))
    with pytest.raises(InputError, match="the outcome coincides with 'batch'"):
        cohort_of(TABLE.assign(batch=CASE), drop="batch")
    assert "confounded-batch" in findings(cohort_of(TABLE.assign(cohort=CASE), drop="cohort"))


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("status", ["Pooled QC", "blank"] * 5),
        ("patient", [f"QC_{k}" for k in range(10)]),
        ("Sample Type", ["Calibrator"] * 10),
    ],
)
def test_quality_controls_are_no_patients(column, cells):
    table = TABLE.assign(**{"Sample Type": "Sample"})
    table.loc[:9, "status"] = "control"
    table.loc[:9, column] = cells
    audit = inspect(table, "status")
    assert (audit.n_samples, len(audit.classes)) == (190, 2)
    assert "10 rows" in findings(audit)["assay-controls"]


def test_patients_of_quebec_and_a_named_class_stay():
    names = [f"{'QC' if row < 50 else 'ON'}-{row}" for row in range(200)]
    assert inspect(TABLE.assign(patient=names), "status").n_samples == 200
    pooled = TABLE.replace({"status": {"case": "pool"}})
    assert inspect(pooled, "status", classes=["pool", "control"]).n_samples == 200


@pytest.mark.parametrize("word", ["Unknown", "[Not Evaluated]", "not_reported", "9: unknown", "-"])
def test_an_unknown_outcome_is_no_class(word):
    table = TABLE.assign(status=np.where(np.arange(200) < 20, word, TABLE["status"]))
    assert inspect(table, "status").n_samples == 180
    assert inspect(table, "status", merge={"ill": "case", "well": "*"}).n_samples == 180


def test_an_unknown_class_can_be_asked_for_and_a_code_for_it_is_ambiguous():
    table = TABLE.assign(status=["a", "b", "Unknown", "a"] * 50)
    assert len(inspect(table, "status", classes=["a", "b", "unknown"]).classes) == 3
    coded = TABLE.assign(status=[0, 1, 9, 0] * 50)
    with pytest.raises(InputError, match="--missing 'status=9'"):
        cohort_of(coded)
    assert len(cohort_of(coded, missing="status=9").ids) == 150


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("1:DECEASED", "0:LIVING"),
        ("1=relapsed", "2=no"),
        ("1: A", "0: B"),
        ("non-survivor", "survivor"),
    ],
)
def test_the_positive_class_by_its_words_or_its_code(common, rare):
    assert cohort_of(TABLE.assign(status=np.where(CASE, rare, common))).outcome.positive == common


def test_a_settings_file_that_now_stops_is_told_the_lines_to_add(tmp_path):
    TABLE.assign(status=1 + CASE, DSS=MOSTLY).to_csv(tmp_path / "c.csv", index=False)
    file = tmp_path / "settings.toml"
    start = 'data = "c.csv"\noutcome = "status"\nrepeats = 1\nmethod = "ridge"\n'
    file.write_text(start + 'drop = ["grade"]\n')
    with pytest.raises(InputError) as raised:
        discover(settings=file)
    lines = re.findall(r"^\w+ = .*", str(raised.value), re.M)
    file.write_text(start + "\n".join(lines))
    study = discover(settings=file)
    assert (study.results.data.positive, study.results.data.n_markers) == ("1", 3)


def test_new_settings_record_the_positive_class(saved):
    assert 'positive = "case"' in (saved / "settings.toml").read_text()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("CHIP", MOSTLY),
        ("KIT", MOSTLY),
        ("Insulin user", MOSTLY),
        ("Inner city", MOSTLY),
        ("c-Kit mutation", MOSTLY),
        ("inv(16)", MOSTLY),
        ("Crane operator", np.array(["No", "Yes"])[MOSTLY]),
        ("lab_3", CODES * ORDER),
    ],
)
def test_a_patients_own_trait_stays_a_marker(name, values):
    assert name in cohort_of(TABLE.assign(**{name: values})).markers.names


@pytest.mark.parametrize(("spread", "n_rows"), [(0.05, 170), (1, 200)])
def test_a_standard_is_a_control_only_if_its_rows_are_one_material(spread, n_rows):
    x = np.random.default_rng(1).normal(size=(200, 12))
    x[:30] *= spread
    table = TABLE[["status"]].assign(**{f"m{j}": x[:, j] for j in range(12)})
    table["status"] = np.where(np.arange(200) < 30, "Standard", table["status"])
    assert len(cohort_of(table).ids) == n_rows


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("reagent pack", [1, 2]),
        ("x", [88213, 88377]),
        ("x", ["Set-1", "Set-2"]),
        ("x", ["OK", "Warn"]),
    ],
)
def test_a_doubtful_column_stops_the_run_only_if_it_goes_with_the_outcome(name, levels):
    assert use_of(name, np.array(levels)[MOSTLY])[1] == ["suspect-column"]
    assert use_of(name, np.array(levels)[MOSTLY], allow=name)[1] == []
    assert name in cohort_of(TABLE.assign(**{name: np.array(levels)[CODES % 2]})).markers.names


def test_the_days_of_measuring_are_batches():
    x = np.random.default_rng(1).normal(size=(200, 12)) + MOSTLY[:, None]
    table = TABLE[["status"]].assign(**{f"m{j}": x[:, j] for j in range(12)})
    table["Assay date"] = np.array(["2021-02-03", "2021-09-30"])[MOSTLY]
    assert [stop.code for stop in inspect(table, "status").stops] == ["batch-effect"]


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ("alive", "not alive"),
        ("survivor", "non-survivor"),
        ("non-responder", "responder"),
        ("healthy", "Non-alcoholic steatohepatitis"),
    ],
)
def test_a_negation_turns_a_label_round(negative, positive):
    table = TABLE.assign(status=np.where(CASE, positive, negative))
    assert cohort_of(table).outcome.classes == (negative, positive)


def test_a_gene_may_be_called_dead():
    genes = pd.DataFrame(_RNG.normal(size=(200, 600))).add_prefix("g")
    table = genes.assign(DEAD_at=MEASURED, status=TABLE["status"])
    assert "DEAD_at" in cohort_of(table).markers.names


@pytest.mark.parametrize("name", ["Red cell distribution width", "COD1", "Trail making TMT-A"])
def test_a_measurement_that_sounds_like_a_fate_or_a_kit_stays(name):
    assert use_of(name, MEASURED) == ("number", [])
