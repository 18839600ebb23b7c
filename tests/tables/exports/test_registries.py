"""REDCap, TCGA and cBioPortal."""

import io

import pandas as pd
import pytest
from exported import cells_of, messages, plain, read, sheet, written
from support import cohort_of

from markersift import InputError
from markersift.options.table import TableOptions
from markersift.tables.read import read_table

REPEATING = """\
record_id,redcap_repeat_instrument,redcap_repeat_instance,age,intake_complete,day,crp,labs_complete
1,,,50,2,,,
1,labs,2,,,2020-01-02,30,2
1,labs,1,,,2020-01-01,10,2
2,,,60,0,,,
2,labs,1,,,2020-02-01,5,1
"""
EVENTS = """\
record_id,redcap_event_name,sex,sign___1,intake_complete,crp,labs_complete,died,end_complete
1,baseline_arm_1,0,1,2,10,2,,
1,week_4_arm_1,,0,0,30,2,1,2
2,baseline_arm_2,1,0,2,,0,,
2,week_4_arm_2,,0,0,7,2,0,2
"""
LABELLED = """\
Record ID,Event Name,Sex,Signs (choice=Fever),Complete?,Level,Complete?,Level,Complete?
1,Baseline (Arm 1: Drug),Male,Checked,Complete,10,Complete,,
1,Week 4 (Arm 1: Drug),,Unchecked,Incomplete,,,3,Unverified
"""


@pytest.fixture
def rows_of(tmp_path):
    def rows_of(text, **options):
        (tmp_path / "export.csv").write_text(text)
        table = read_table(tmp_path / "export.csv", (), TableOptions(**options))
        return cells_of(table).to_dict("list"), table

    return rows_of


def test_repeated_instances_stop_until_a_rule_is_chosen(rows_of):
    with pytest.raises(InputError, match=r"record '1' has 'day' on line 4 and on line 3.*--replic"):
        rows_of(REPEATING)
    assert rows_of(REPEATING, replicates="first")[0]["crp"] == ["10", "5"]
    assert rows_of(REPEATING, replicates="last")[0]["crp"] == ["30", "5"]
    cells, table = rows_of(REPEATING, replicates="mean")
    assert cells == {"age": ["50", "60"], "crp": ["20", "5"]}
    assert "'day'" in messages(table, "export-metadata")
    with pytest.raises(InputError, match="Only plain numbers have a mean"):
        rows_of(REPEATING.replace(",30,", ",<3,"), replicates="mean")


def test_a_field_that_is_dropped_needs_no_rule(rows_of):
    cells, table = rows_of(REPEATING, drop=["day", "crp"])
    assert cells["age"] == ["50", "60"]
    assert table.exports[0].dropped == ("day", "crp")


def test_instances_may_be_rows_of_their_patient(rows_of):
    cells, table = rows_of(REPEATING, visit="all")
    assert table.text(0) == ["1", "1", "2"]
    assert (cells["age"], cells["crp"]) == (["50", "50", "60"], ["10", "30", "5"])


def test_several_events_stop_until_they_are_chosen(rows_of):
    with pytest.raises(InputError, match=r"'crp' on line 2 and on line 3.*'week_4'.*--visit"):
        rows_of(EVENTS)
    with pytest.raises(InputError, match="--visit"):
        rows_of(EVENTS, replicates="mean")
    cells, _ = rows_of(EVENTS, visit=["baseline", "week_4"])
    assert (cells["crp (baseline)"], cells["crp (week_4)"]) == (["10", ""], ["30", "7"])
    cells, _ = rows_of(EVENTS, group="record_id")
    assert (cells["crp"], cells["died"]) == (["10", "30", "", "7"], ["1", "1", "0", "0"])


def test_a_later_event_gives_the_outcome_but_no_marker_and_fills_no_gap(rows_of):
    cells, table = rows_of(EVENTS, visit="baseline_arm_1")
    assert table.names[: table.n_descriptions] == ["record_id", "crp (week_4)", "died"]
    assert table.names[table.n_descriptions :] == ["sex", "sign___1", "crp"]
    assert (cells["crp"], cells["sign___1"], cells["died"]) == (["10", ""], ["1", "0"], ["1", "0"])


def test_fields_of_different_events_stop_although_none_repeats(tmp_path):
    export = pd.read_csv(io.StringIO(EVENTS))
    export.loc[1, "crp"] = None  # record 1 has it at baseline, and record 2 at week 4
    with pytest.raises(InputError, match=r"several events, as in 'crp'.*--visit"):
        read(export, ["died"])
    export = export.drop(columns="crp").assign(redcap_data_access_group="north")
    assert cells_of(read(export, ["died"]))["died"].tolist() == ["1", "0"]
    with pytest.raises(InputError, match="several events, as in 'died'"):
        read(export, ["sex"])


def test_no_other_event_stands_in_for_the_one_that_a_model_learned():
    export = pd.read_csv(io.StringIO(EVENTS))
    learned = read(export, ["died"], visit="baseline").exports
    second = cells_of(read_table(export[2:], ["crp"], learned=learned))
    assert (second["crp"].tolist(), second["died"].tolist()) == ([""], ["0"])
    with pytest.raises(InputError, match=r"from the visit 'baseline'.*has 'week_4'.*--visit"):
        read_table(export[3:], ["crp"], learned=learned)


def test_a_column_named_complete_does_not_make_a_redcap_export():
    assert not read(plain().assign(**{"Complete?": "yes"})).exports


def test_an_export_with_labels_is_read_alike(rows_of):
    assert rows_of(LABELLED, visit=["Baseline", "Week 4"])[0] == {
        "Sex": ["Male"],
        "Signs (choice=Fever)": ["Checked"],
        "Level (no. 1)": ["10"],
        "Level (no. 2)": ["3"],
    }


def test_redcap_serves_as_a_sample_sheet(tmp_path):
    wide = plain()
    ids = pd.DataFrame({"record_id": wide.index})
    first = ids.assign(redcap_event_name="baseline_arm_1", bmi=wide["TNF"].to_numpy() * 4)
    last = ids.assign(redcap_event_name="end_arm_1", bmi=20, group=sheet(wide)["group"])
    path = written(tmp_path, pd.concat([first, last]))
    cohort = cohort_of(wide, "group", samples=path, visit="baseline", covariates="bmi")
    assert cohort.markers.names == ("bmi", *wide)
    assert cohort.markers.values[0].tolist() == first["bmi"].tolist()


PATIENTS = "TCGA-01\tAlive\t61\nTCGA-02\tDead\t[Not Available]\n"
BIOTAB = (
    "bcr_patient_barcode\tvital_status\tage_at_diagnosis\n"
    "bcr_patient_barcode\tvital_status\tage_at_initial_dx\n"
    "CDE_ID:2003301\tCDE_ID:5\tCDE_ID:\n"
)
CBIOPORTAL = (
    "#Patient\tStatus\tAge\n#Its ID\tAlive, or dead\tIn years\n#STRING\tSTRING\tNUMBER\n#1\t1\t1\n"
    "PATIENT_ID\tvital_status\tage_at_diagnosis\n"
)


@pytest.mark.parametrize("header", [BIOTAB, CBIOPORTAL], ids=["TCGA biotab", "cBioPortal"])
@pytest.mark.parametrize("expected", [(), ("vital_status",)])
def test_further_header_rows_are_no_patients(tmp_path, header, expected):
    (tmp_path / "clinical.txt").write_text(header + PATIENTS)
    as_frame = pd.read_csv(io.StringIO(header + PATIENTS), sep="\t")
    for source in (tmp_path / "clinical.txt", as_frame):
        table = read(source, expected)
        assert table.exports
        assert table.text(0) == ["TCGA-01", "TCGA-02"]
        assert table.names[1:] == ["vital_status", "age_at_diagnosis"]


def test_the_follow_up_of_a_biotab_is_no_marker(tmp_path):
    names = ["bcr_patient_barcode", "vital_status", "last_contact_days_to", "weight"]
    rows = [[f"ZZ-{k}", ["Alive", "Dead"][k % 2], 9 + k * k, 60 + k % 7] for k in range(20)]
    path = written(tmp_path, pd.DataFrame([names, ["CDE_ID:"] * 4, *rows], columns=names))
    assert cohort_of(path, "vital_status").markers.names == ("weight",)
    survival = cohort_of(path, "vital_status", time="last_contact_days_to")
    assert (survival.markers.names, len(survival.ids)) == (("weight",), 20)


def test_a_list_of_mutations_is_no_gene_matrix():
    about = {"Hugo_Symbol": ["TP53", "KRAS"], "Entrez_Gene_Id": [7157, 3845], "Center": ["a", "b"]}
    assert not read(pd.DataFrame(about)).exports
