"""GEO and GCT files, sample sheets, and RNA-seq counts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cohort_of, findings, series_matrix

from markersift import InputError, discover, inspect, load_model
from markersift.cohort.side_files.platform import read_probe_level
from markersift.options.table import ReadOptions
from markersift.tables.read import read_table

VALUES = np.random.default_rng(0).normal(8, 1, (5, 12)).round(2)
IDS = [f"GSM{k}" for k in range(12)]
STATUS = ["case"] * 6 + ["control"] * 6
MATRIX = pd.DataFrame(VALUES, [f"g{j}" for j in range(5)], IDS)
SHEET = pd.DataFrame({"sample": IDS, "status": STATUS, "age": [*range(40, 62, 2), 41]})
SERIES = series_matrix(MATRIX, [f"status: {s}" for s in STATUS])
BLOCK = MATRIX.assign(Description="na")[["Description", *IDS]].to_csv(sep="\t", index_label="NAME")
GCT = f"#1.2\n5\t12\n{BLOCK}"
CLS = "12 2 1\n# case control\n" + "0 " * 6 + "1 " * 6
GDS = (
    "^DATABASE = Geo\n"
    + "".join(
        f"^SUBSET = {label}\n!subset_description = {label}\n"
        f"!subset_sample_id = {','.join(ids)}\n!subset_type = status\n"
        for label, ids in (("control", IDS[6:]), ("case", IDS[:6]))
    )
    + f"!dataset_table_begin\n{BLOCK}!dataset_table_end\n"
)


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return save


def assert_whole(cohort):
    assert np.array_equal(cohort.markers.values, VALUES)
    assert (list(cohort.ids), cohort.outcome.codes.tolist()) == (IDS, [1] * 6 + [0] * 6)


def test_each_format_gives_the_matrix(save):
    assert_whole(cohort_of(save("s.txt", SERIES)))
    assert_whole(cohort_of(save("d.soft", GDS)))
    assert_whole(cohort_of(save("m.gct", GCT), "class", samples=save("m.cls", CLS)))
    assert_whole(cohort_of(save("m.gct", GCT), samples=save("s.csv", SHEET[::-1].to_csv())))
    head, body = BLOCK.split("\n", 1)
    newer = "\n".join(["#1.3", "5\t12\t1\t1", head, "\t".join(["status", "na", *STATUS]), body])
    assert_whole(cohort_of(save("m.gct", newer)))


def test_characteristics_are_read_by_key(save):
    ages = [f"age: {50 + k * k % 7}" for k in range(12)]
    sexes = ["Sex: f", "sex: m"] * 6
    status = [f"status: {s}" for s in STATUS]
    ages[2] = sexes[2]
    sexes[2] = status[2]
    status[2] = ""
    ages[3] = f"{ages[3]}; {sexes[3]}"
    sexes[3] = ""
    path = save("s.txt", series_matrix(MATRIX, ages, sexes, status))
    assert_whole(cohort_of(path))
    markers = cohort_of(path, covariates=["age", "sex"]).markers
    assert markers.names[:2] == ("age", "Sex")
    assert markers.values[0, :4] == pytest.approx([50, 51, np.nan, 52], nan_ok=True)
    assert markers.values[1].tolist() == [0, 1] * 6


def test_a_patient_id_among_the_characteristics_stops_the_run(save):
    patients = [f"patient id: {k % 6}" for k in range(12)]
    path = save("s.txt", series_matrix(MATRIX, [f"status: {s}" for s in STATUS], patients))
    with pytest.raises(InputError, match="--group 'patient id'"):
        cohort_of(path)
    assert cohort_of(path, group="patient id").groups.tolist() == list(range(6)) * 2


@pytest.mark.parametrize(
    ("name", "content", "classes", "message"),
    [
        ("s.txt", SERIES[:-60], None, "without a whole table"),
        ("s.txt", SERIES.replace('"g2"\t', '"g2"\t1\t'), None, "line 11 has 14 cells"),
        ("s.txt", SERIES.replace('\t"status: case"', "", 1), None, "line 6 describes 11 samples"),
        ("m.gct", GCT.replace("5\t12", "6\t12"), CLS, "announces 6 rows and 12 samples"),
        ("m.gct", GCT, CLS[:-2], "announces 12 samples and lists 11"),
        ("m.gct", GCT, CLS.replace("\n0", "\n1"), "programs differ"),
        ("m.gct", GCT, "#numeric\n#x\n1 2 3", "not a CLS file of classes"),
    ],
)
def test_faults_are_named(save, name, content, classes, message):
    options = {"samples": save("m.cls", classes), "outcome": "class"} if classes else {}
    with pytest.raises(InputError, match=message):
        cohort_of(save(name, content), **options)


@pytest.mark.parametrize("which", ["series", "gds", "gct", "cls", "matrix", "sheet"])
@given(st.floats(0, 1), st.integers(0, 400), st.text('\t"\n\r ,:;!^#=.-01\0', max_size=4))
def test_damaged_files_end_in_an_audit_or_a_message(tmp_path_factory, which, start, length, insert):
    files = {"series": SERIES, "gds": GDS, "gct": GCT, "cls": CLS}
    files |= {"matrix": MATRIX.to_csv(), "sheet": SHEET.to_csv(index=False)}
    at = int(start * len(files[which]))
    files[which] = files[which][:at] + insert + files[which][at + length :]
    folder = tmp_path_factory.getbasetemp()
    data, samples = {"cls": ("gct", "cls"), "sheet": ("matrix", "sheet")}.get(
        {"gct": "cls", "matrix": "sheet"}.get(which, which), (which, None)
    )
    for name in filter(None, (data, samples)):
        (folder / f"x.{name}").write_bytes(files[name].encode())
    outcome = "class" if data == "gct" else "status"
    try:
        audit = inspect(folder / f"x.{data}", outcome, samples=samples and folder / f"x.{samples}")
    except InputError as error:
        assert str(error).startswith(str(folder))
    else:
        assert sum(audit.classes.values()) == audit.n_samples <= 12


def test_a_sheet_is_joined_by_id_and_the_unmatched_are_listed():
    sheet = SHEET.replace({"GSM3": "GSM33", "GSM4": "gsm4 "}).sample(frac=1, random_state=0)
    audit = inspect(MATRIX.assign(Length=range(5), symbol="x"), "status", samples=sheet)
    assert audit.classes == {"control": 6, "case": 5}
    unmatched = [finding.ids for finding in audit.findings if finding.code == "unmatched-ids"]
    assert unmatched == [("GSM3",), ("GSM33",)]
    assert "'GSM33'" in str(audit)
    assert audit.n_markers == 5
    assert inspect(MATRIX, "status", samples=sheet, covariates="age").n_markers == 6


@pytest.mark.parametrize("ending", ["", ".CEL", ".cel.gz", ".bam", ".gz"])
@pytest.mark.parametrize("ids", [IDS, [f"{k}.0" for k in range(20, 32)]])
def test_sheets_and_probe_level_files_match_ids_alike(save, ids, ending):
    matrix = MATRIX.set_axis([id.lower() + ending for id in ids], axis=1)
    path = save("m.csv", matrix.to_csv())
    table = read_table(path, samples=SHEET.assign(sample=ids)[::-1])
    assert table.text(table.find("status", "")) == STATUS
    _, _, rows = read_probe_level(path, ids[::-1])
    assert rows.tolist() == list(range(12))[::-1]


def test_a_join_is_never_by_position_or_a_guess():
    with pytest.raises(InputError, match=r"names no sample.*never joined by their order"):
        inspect(MATRIX, "status", samples=SHEET.drop(columns="sample"))
    with pytest.raises(InputError, match="'GSM0' is in 'sample' on row 1 and on row 2"):
        inspect(MATRIX, "status", samples=SHEET.replace("GSM1", "GSM0"))
    numbered = MATRIX.set_axis(range(1, 13), axis=1)
    sheet = SHEET.assign(sample=range(12, 0, -1), ID=range(1, 13))
    with pytest.raises(InputError, match=r"'sample' and 'ID' both match.*--id"):
        inspect(numbered, "status", samples=sheet)
    table = read_table(numbered, [], ReadOptions(id="sample"), sheet)
    assert table.text(table.find("status", "")) == STATUS[::-1]


def sequenced(seed=0):
    """Counts (genes, samples) in which cases were sequenced three times as deep."""
    rng = np.random.default_rng(seed)
    case = np.arange(40) % 2
    means = np.random.default_rng(9).lognormal(3, 2, (600, 1)) * (1 + 2 * case)
    counts = rng.poisson(means * rng.gamma(8, 1 / 8, (600, 40)))
    ids = [f"s{k}" for k in range(40)]
    matrix = pd.DataFrame(counts, [f"gene{j}" for j in range(600)], ids)
    return matrix, pd.DataFrame({"id": ids, "status": case})


def test_sequencing_depth_is_no_signal():
    matrix, sheet = sequenced()
    options = {"samples": sheet, "method": "lasso", "repeats": 2}
    assert discover(matrix, "status", counts=False, **options).results.performance.auc.low > 0.8
    assert discover(matrix, "status", **options).verdict == "not_shown"


def test_a_model_of_counts_takes_one_new_sample(tmp_path):
    matrix, sheet = sequenced()
    sheet["status"] = np.arange(40) // 20  # which leaves the depth apart from the outcome
    matrix.iloc[:3] = (matrix.iloc[:3] + 20) * (1 + 3 * sheet["status"].to_numpy())
    matrix.loc["__no_feature"] = 10**6 + matrix.sum()
    study = discover(matrix, "status", samples=sheet, method="lasso", repeats=1, transform="none")
    model = load_model(study.save(tmp_path / "study"))
    genes = matrix.drop("__no_feature")
    cpm = np.log2(1 + genes / genes.sum() * 1e6).loc[model.marker_names]
    expected = 1 / (1 + np.exp(-model.predictor.coef[0] @ cpm - model.predictor.intercept))
    assert model.predict(matrix)["p_1"].tolist() == pytest.approx(expected.tolist())
    assert model.predict(7 * genes[["s5"]])["p_1"][0] == pytest.approx(expected["s5"])
    with pytest.raises(InputError, match="look like logarithms"):
        model.predict(np.log2(1 + genes))
    with pytest.raises(InputError, match="normalises whole arrays"):
        model.predict(genes.loc[model.marker_names].T)


def test_genotypes_and_intensities_are_not_counts():
    matrix, sheet = sequenced()
    for other in (matrix % 3, (matrix + 20).rename(lambda gene: f"{gene[4:]}_at"), matrix / np.pi):
        assert "counts" not in findings(inspect(other, "status", samples=sheet))


def test_row_numbers_never_join_two_tables():
    data = MATRIX.T.rename_axis("sample").reset_index()[::-1].reset_index(drop=True)
    for number in (
        lambda t: t.reset_index(names=""),
        lambda t: t.assign(No=range(1, 13)).iloc[:, ::-1],
    ):
        table = read_table(number(data), [], None, number(SHEET))
        assert dict(zip(table.text(0), table.text(table.find("status", "")), strict=True)) == dict(
            zip(IDS, STATUS, strict=True)
        )
    with pytest.raises(InputError, match="never joined by their order"):
        inspect(MATRIX.set_axis(range(1, 13), axis=1), samples=SHEET.assign(No=range(1, 13)))


def test_the_genes_names_are_never_a_samples_values():
    last = MATRIX.reset_index(names="gene").iloc[:, ::-1]
    assert read_table(last, [], None, SHEET).names[-5:] == list(MATRIX.index)
    with pytest.raises(InputError, match="no column of the genes' names"):
        inspect(MATRIX.reset_index(drop=True), samples=SHEET)


def test_a_matrix_and_its_sheet_keep_their_own_decimal_marks(save):
    matrix = save("m.csv", MATRIX.to_csv(float_format="%.3f"))
    sheet = save(
        "s.csv",
        SHEET.assign(age=1 + SHEET["age"] / 1000).to_csv(sep=";", decimal=",", float_format="%.3f"),
    )
    with pytest.raises(InputError, match="--decimal"):
        cohort_of(matrix, samples=sheet, covariates="age")
    values = cohort_of(matrix, samples=sheet, covariates="age", decimal=",").markers.values
    assert (values[0, 0], values[1:].tolist()) == (1.04, VALUES.tolist())


def test_counts_with_gaps_or_fractions_are_counts_and_other_depth_is_named():
    matrix, sheet = sequenced()
    chance = np.random.default_rng(0).random(matrix.shape)
    for counts in (matrix.mask(chance < 0.002), matrix + 0.3 * (chance < 0.2)):
        assert "600 columns" in findings(inspect(counts, "status", samples=sheet))["counts"]
    assert "sample-totals" in findings(inspect(matrix * np.pi, "status", samples=sheet))
    table = matrix.T.assign(status=sheet["status"].to_numpy(), label=sheet["status"].to_numpy())
    assert "'label'" in inspect(table, "status").stops[0].message
