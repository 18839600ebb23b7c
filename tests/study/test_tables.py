"""--table: several tables of the same patients, from the join to the report and new patients."""

import numpy as np
import pandas as pd
import pytest
from support import OTHER_KINDS, clinic, findings

from markersift import InputError, discover, inspect, pick, validate
from markersift.options.table import ReadOptions
from markersift.results.files import load_results
from markersift.tables.read import read_table

QUICK = {"method": "forward", "repeats": 1, "folds": 2, "jobs": 1, "stability_runs": 10}


def noise(ids, prefix, width, seed=5):
    x = np.random.default_rng(seed).normal(size=(len(ids), width)).round(3)
    return pd.DataFrame(x, pd.Index(ids, name=ids.name)).add_prefix(prefix).reset_index()


def counts_of(table, prefix, seed, raised=1.0):
    """A matrix with a column for each patient, whose first gene is raised in the cases."""
    rng = np.random.default_rng(seed)
    means = rng.lognormal(3, 2, (300, 1)) * rng.lognormal(0, 0.3, len(table))
    means[0] = 200 * np.where(table["status"] == "case", raised, 1)
    genes = pd.Index([f"{prefix}{j}" for j in range(300)], name="gene")
    matrix = rng.poisson(means * rng.gamma(20, 1 / 20, means.shape))
    return pd.DataFrame(matrix, genes, table["patient"].tolist()).reset_index()


def test_rows_are_joined_by_id_and_a_lacking_one_stays(tmp_path):
    first = clinic()
    second = noise(first["patient"], "p", 3).assign(status=first["status"])
    given = second.drop([4, 9]).sample(frac=1, random_state=0)
    given.loc[99] = ["stranger", 0, 0, 0, "case"]
    given.to_csv(tmp_path / "p.csv", sep=";", decimal=",", index=False)
    table = read_table(first, options=ReadOptions(tables=[tmp_path / "p.csv"]))
    assert table.names == [*first.columns, "p0", "p1", "p2"]
    np.testing.assert_array_equal(
        table.cells.numbers[-1], second["p2"].mask(first.index.isin([4, 9]))
    )
    ids = {finding.code: finding.ids for finding in table.findings}
    assert ids["table-lacks"] == ("P1004", "P1009")
    assert ids["unmatched-ids"] == ("stranger",)


def test_the_samples_of_one_patient_share_a_row_of_a_further_table():
    first = pd.concat([clinic(), clinic(1)], ignore_index=True)
    second = noise(clinic()["patient"], "p", 2)
    table = read_table(first, options=ReadOptions(tables=[second[::-1]]))
    np.testing.assert_array_equal(table.cells.numbers[-1], np.tile(second["p1"], 2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(patient="X" + t["patient"]), "never joined by their order"),
        (lambda t: t.drop(columns="patient"), "never joined by their order"),
        (lambda t: t.assign(patient=t["patient"].mask(t.index > 4, "X" + t["patient"])), "only 5"),
        (lambda t: pd.concat([t, t[:1]]), "'P1000' is in 'patient' on row 1 and on row 61"),
        (lambda t: t.rename(columns={"p0": "CRP"}), "'CRP' is in an earlier table too"),
        (lambda t: t[["patient"]], "adds no column"),
        (lambda t: t[clinic()["status"] == "case"], "not recorded for 'control'"),
    ],
)
def test_refusals(change, message):
    first = clinic()
    with pytest.raises(InputError, match=message):
        discover(first, "status", tables=[change(noise(first["patient"], "p", 3))], **QUICK)


@pytest.mark.parametrize("kind", ["classes", *OTHER_KINDS])
def test_every_command_takes_the_tables(kind, tmp_path, run, monkeypatch):
    make, options = OTHER_KINDS.get(kind, (clinic, {"outcome": "status"}))
    id = "patient" if kind == "classes" else "id"
    monkeypatch.chdir(tmp_path)
    for seed, prefix in enumerate(("", "new_")):
        whole = make(seed, 120)
        first = noise(whole[id], "q", 4, seed + 7).join(whole[list(options.values())])
        first.to_csv(f"{prefix}first.csv", index=False)
        second = whole.drop(columns=list(options.values()), index=[0, 1, 2])
        second[[id, *second.columns.drop(id)]][::-1].to_csv(f"{prefix}a,b.csv", index=False)
    study = discover("first.csv", tables="a,b.csv", **options, **QUICK)
    idle, telling = study.results.tables
    assert (idle.n_markers, idle.n_lacking, telling.n_lacking) == (4, 0, 3)
    assert telling.concordance_gain.low > 0 > idle.concordance_gain.low
    alone = discover("first.csv", **options, **QUICK).results.performance.concordance
    assert telling.concordance_without.estimate == pytest.approx(alone.estimate, abs=0.03)
    assert "a,b.csv" in repr(study)

    folder = study.save(tmp_path / "study")
    assert "What each table adds" in (folder / "report.html").read_text("utf-8")
    assert "lacking 3 samples" in (folder / "methods.txt").read_text("utf-8")
    assert load_results(folder).to_json() == study.results.to_json()
    assert discover(settings=folder / "settings.toml").model.to_json() == study.model.to_json()
    assert "a,b.csv lacks 3 rows" in run("inspect", "first.csv", "--table", "a,b.csv")[1]

    new = ("study", "new_first.csv", "--out", "new.csv")
    assert "--table" in run("predict", *new)[2]
    assert run("predict", *new, "--table", "new_a,b.csv")[0] == 0
    merged = first.merge(second, how="left")
    expected = study.model.predict(merged).iloc[:, 1]
    np.testing.assert_allclose(pd.read_csv("new.csv").iloc[:, 1], expected, rtol=1e-5)
    assert validate(folder, "new_first.csv", tables=["new_a,b.csv"]).verdict == "signal"

    (tmp_path / "a,b.csv").rename("moved.csv")
    picking = ("pick", "study", "first.csv", "--size", 1, "--out", "one.json", "--table")
    assert run(*picking, "moved.csv")[0] == 0


def test_each_table_of_counts_is_scaled_by_its_own_totals():
    first = clinic(n=80)[["patient", "status", "platelets"]]
    rna = counts_of(first, "gene", 1, raised=3).drop(columns=["P1003", "P1007"])
    taxa = counts_of(first, "otu", 2)
    study = discover(first, "status", tables=[rna, taxa], max_size=1, **QUICK)
    notes = [one.message for one in study.results.findings if one.code == "counts"]
    assert [note[:26] for note in notes] == [f"table {k}: Read 300 columns " for k in (2, 3)]
    assert study.model.marker_names == ["gene0"]
    assert set(study.model.columns) == set(rna["gene"])
    risks = study.model.predict(first, tables=[rna])["p_case"]
    assert np.flatnonzero(risks.isna()).tolist() == [3, 7]
    assert study.results.data.n_patients == 80
    with pytest.raises(InputError, match="was a DataFrame"):
        pick(study, first, 1)
    assert pick(study, first, 1, tables=[rna, taxa], jobs=1).marker_names == ["gene0"]
    with pytest.raises(InputError, match="not the tables of this study"):
        pick(study, first, 1, tables=[taxa, rna], jobs=1)


def test_arrays_are_normalised_table_by_table(tmp_path):
    first = clinic()
    one = noise(first["patient"], "a", 120, 1).drop([0, 1, 2, 3])
    other = noise(first["patient"], "b", 110, 2)
    other.iloc[:, 1:] = 2 ** (other.iloc[:, 1:] + 8)
    probes = one.columns[1:]
    genes = pd.DataFrame({"ID": probes, "Gene Symbol": [f"G{j // 2}" for j in range(120)]})
    genes.to_csv(tmp_path / "platform.txt", sep="\t", index=False)
    options = {"expression": True, "annotation": tmp_path / "platform.txt", **QUICK}
    study = discover(
        first,
        "status",
        tables=[one, other],
        panel=["CRP", "G0", "b0"],
        **options | {"method": None},
    )
    steps = [(step.kind, len(step.columns)) for step in study.model.measuring_steps]
    assert steps == [("log", 110), ("quantile", 120), ("quantile", 110), ("genes", 3)]
    assert [table.markers for table in study.results.tables] == [["CRP"], ["G0"], ["b0"]]
    assert {"pca-1", "pca-2"} <= set(study.figure_names)
    assert study.model.predict(first, tables=[one, other])["p_case"].notna().all()


def test_a_narrow_table_does_not_drown():
    first = noise(pd.Series([f"P{k}" for k in range(120)], name="id"), "c", 6)
    first["status"] = np.arange(120) % 2
    first[["c0", "c1", "c2"]] += 0.6 * first[["status"]].to_numpy()
    wide = noise(first["id"], "p", 3000, 6)
    options = {"max_size": 3, **QUICK}
    together = discover(first.merge(wide), "status", **options).results.front[-1].markers
    apart = discover(first, "status", tables=[wide], **options).results.front[-1].markers
    assert sum(name[0] == "c" for name in apart) >= 2 > sum(name[0] == "c" for name in together)


def test_a_narrow_table_is_audited_beside_a_wide_one():
    first = clinic()
    wide = noise(first["patient"], "p", 300).assign(status=first["status"])
    leak = (first["status"] == "case") * 5 + np.random.default_rng(0).random(60)
    narrow = first.drop(columns="status").assign(score=leak)
    with pytest.raises(InputError, match="'score'"):
        discover(wide, "status", tables=[narrow], **QUICK)


def test_lacking_a_table_may_go_with_the_outcome():
    first = clinic(n=120)
    lacks = (first["status"] == "control") & (first.index % 3 > 0)
    wide = noise(first["patient"], "p", 300)[~lacks]
    with pytest.raises(InputError, match="could predict it from the gaps alone"):
        discover(first, "status", tables=[wide], **QUICK)
    assert not inspect(first, "status", tables=[wide], complete_cases=True).stops
    only_cases = noise(first["patient"], "p", 300)[first["status"] == "case"]
    with pytest.raises(InputError, match="no patient of the class 'control' has a value in"):
        discover(first, "status", tables=[only_cases], **QUICK)


def test_held_out_rows_of_a_further_table_decide_nothing():
    first = clinic(n=120).assign(part=["early", "early", "late"] * 40)
    rna = counts_of(first, "gene", 1, raised=2)
    changed = rna.copy()
    late = first["patient"][first["part"] == "late"]
    changed[late] = counts_of(first, "gene", 2)[late]
    one, other = (
        discover(first, "status", tables=[table], holdout="part=late", **QUICK)
        for table in (rna, changed)
    )
    assert "gene0" in one.model.marker_names
    assert one.model.to_json() == other.model.to_json()
    assert one.results.holdout.data.n_samples == 40
    assert "joined" in findings(one.results)


def test_a_patient_that_the_table_of_the_batches_lacks_is_named_as_such(tmp_path):
    first = clinic()
    second = noise(first["patient"], "p", 3).assign(plate=np.arange(len(first)) % 2)
    path = tmp_path / "p.csv"
    second.drop(4).to_csv(path, index=False)
    with pytest.raises(InputError, match=r"is not in p\.csv, which holds 'plate'"):
        inspect(first, "status", tables=[path], batch="plate")
    second.assign(plate=second["plate"].mask(second.index == 4)).to_csv(path, index=False)
    with pytest.raises(InputError, match="has no value in 'plate'"):
        inspect(first, "status", tables=[path], batch="plate")
