"""SomaScan, MaxQuant, DIA-NN, featureCounts, gene matrices and AnnData."""

import sys

import h5py
import numpy as np
import pandas as pd
import pytest
from exported import (
    adat,
    assert_measurements,
    cells_of,
    ids_of,
    in_rows,
    messages,
    plain,
    read,
    sheet,
    soma_samples,
    written,
)
from scipy import sparse
from support import cohort_of, findings

import markersift
from markersift import InputError
from markersift.tables import limits

RFU = (2 ** plain(names=[f"seq.1000{k}.{k + 1}" for k in range(4)]) * 10).round(1)
LFQ = (2 ** plain(names=[f"Q1000{k}" for k in range(6)]) * 1e4).round()


def saved(folder, text, name="soma.adat"):
    (folder / name).write_text(text, newline="")
    return folder / name


@pytest.mark.parametrize("separator", ["\t", ";"])
def test_an_adat_keeps_human_proteins_of_the_studys_samples(tmp_path, separator):
    samples = soma_samples(RFU)
    samples.loc[:2, "SampleType"] = ["Calibrator", "Buffer", "QC"]
    samples.loc[5, "RowCheck"] = "FLAG"
    types = ["Protein", "Protein", "Spuriomer", "Protein"]
    text = adat(samples, RFU, types, ["Human", "Human", "Human", "Mouse"])
    path = saved(tmp_path, text.replace("\t", separator))
    table = read(path)
    assert_measurements(table, RFU.iloc[3:, :2])
    assert table.names[:5] == ["SampleId", "PlateId", "SampleType", "Group", "RowCheck"]
    assert ids_of(table, "control-samples") == ["S01", "S02", "S03"]
    assert ids_of(table, "quality-flags") == ["S06"]
    assert table.scale == "amount"
    # A model that was learned from a table, which does not tell them apart, may need one.
    assert read(path, ["seq.10003.4"]).names[-1] == "seq.10003.4"


@pytest.mark.parametrize("spelling", ["seq.{}.{}", "{}-{}", "X{}.{}", "seq_{}_{}"])
def test_somascans_tables_name_reagents_as_its_adat_does(tmp_path, spelling):
    values = RFU.rename(columns=lambda name: spelling.format(*name.split(".")[1:]))
    frame = pd.concat([soma_samples(RFU), values.reset_index(drop=True)], axis=1)
    assert_measurements(read(written(tmp_path, frame)), RFU)


def test_an_adat_that_was_cut_says_where(tmp_path):
    text = adat(soma_samples(RFU), RFU)
    with pytest.raises(InputError, match=r"line 41 has \d+ cells.*cut short"):
        read(saved(tmp_path, text[:-20]))
    with pytest.raises(InputError, match="ends on line 5, before its samples"):
        read(saved(tmp_path, text[: text.index("!Name\tPlateId")]))


def test_a_somascan_sample_on_two_rows_stops_until_told(tmp_path):
    samples = soma_samples(RFU).replace({"SampleId": {"S30": "S01"}})
    path = saved(tmp_path, adat(samples, RFU))
    with pytest.raises(InputError, match=r"'S01' is on line 12 and on line 41.*--replicates"):
        read(path)
    expected = RFU.groupby(samples["SampleId"].to_numpy()).mean()
    assert_measurements(read(path, replicates="mean"), expected)
    assert len(read(path, visit="all").positions) == 30


def protein_groups():
    about = {"Protein IDs": [*LFQ.columns[:4], "CON__P02768", "REV__Q1"], "Peptides": range(6)}
    parts = [in_rows(LFQ * 0 + 3, about, "Peptides {}".format)]
    parts += [pd.DataFrame({"Intensity": LFQ.sum().to_numpy(), "iBAQ peptides": 12})]
    for quantity, factor in (("Intensity", 2), ("iBAQ", 3), ("LFQ intensity", 1)):
        parts.append(in_rows(LFQ * factor, {}, f"{quantity} {{}}".format))
    flags = {"Only identified by site": list("   +  "), "Potential contaminant": list("  + + ")}
    return pd.concat([*parts, pd.DataFrame(flags).replace(" ", "")], axis=1)


@pytest.mark.parametrize("mark", [" ", "."])
def test_maxquant_gives_the_lfq_intensities_of_real_proteins(tmp_path, mark):
    frame = protein_groups().rename(columns=lambda name: name.replace(" ", mark))
    path = written(tmp_path, frame, "proteinGroups.txt")
    table = read(path)
    assert_measurements(table, LFQ.iloc[:, :2])
    left_out = "1 reverse hit, 2 potential contaminants and 1 site-only identification"
    assert left_out in messages(table, "export")
    assert_measurements(read(path, quantity="ibaq"), LFQ.iloc[:, :2] * 3)


def test_maxquant_without_lfq_needs_a_choice():
    frame = protein_groups().filter(regex="^(?!LFQ)")
    with pytest.raises(InputError, match=r"'Intensity' and 'iBAQ'.*--quantity"):
        read(frame)
    assert_measurements(read(frame.filter(regex="^(?!iBAQ)")), LFQ.iloc[:, :2] * 2)


def test_long_lists_of_evidence_and_trimmed_lines_are_read(tmp_path):
    frame = protein_groups().assign(**{"Evidence IDs": ["1;" * 70_000, *[""] * 5]})
    path = written(tmp_path, frame, "proteinGroups.txt")
    assert_measurements(read(path), LFQ.iloc[:, :2])
    trimmed = "".join(line.rstrip() + "\n" for line in path.read_text().splitlines())
    assert_measurements(read(saved(tmp_path, trimmed, "trimmed.txt")), LFQ.iloc[:, :2])
    with pytest.raises(InputError, match="cut short"):
        read(saved(tmp_path, trimmed[:-30], "cut.txt"))


def test_intensities_are_never_taken_for_counts():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(3, 2, 600) * rng.lognormal(0, 0.5, (30, 1)))
    wide = pd.DataFrame(counts, LFQ.index, [f"Q{k}" for k in range(600)])
    options = {"samples": sheet(wide), "outcome": "group"}
    assert "counts" in findings(
        markersift.inspect(in_rows(wide, {"gene": wide.columns}), **options)
    )
    export = in_rows(wide, {"Protein IDs": wide.columns}, "LFQ intensity {}".format)
    assert "counts" not in findings(markersift.inspect(export, **options))
    assert "counts" in findings(markersift.inspect(export, counts=True, **options))


@pytest.mark.parametrize(
    "about",
    [
        {"Protein.Ids": "P1;P2", "Protein.Names": "A_HUMAN", "Genes": 412768},
        {"Protein.Names": "", "Genes": "", "N.Sequences": 7, "N.Proteotypic.Sequences": 5},
    ],
    ids=["version 1.8", "version 2"],
)
def test_diann_gives_its_runs_without_contaminants(tmp_path, about):
    wide = LFQ.rename(columns={"Q10005": "cRAP-P00761"}).mask(LFQ < 3e5)
    frame = in_rows(wide, {"Protein.Group": wide.columns, **about}, r"D:\raw\{}.raw".format)
    path = written(tmp_path, frame, "report.pg_matrix.tsv")
    assert_measurements(read(path), wide.iloc[:, :5].rename(index=r"D:\raw\{}.raw".format))
    assert_measurements(read(path, samples=written(tmp_path, sheet(wide))), wide.iloc[:, :5])


def test_diann_as_a_user_may_save_it(tmp_path):
    frame = in_rows(LFQ.map("{:,.1f}".format), {"Protein.Group": LFQ.columns, "Genes": "ALB"})
    path = written(tmp_path, frame[[*LFQ.index, "Genes", "Protein.Group"]], "pg.tsv")
    cohort = cohort_of(path, "group", samples=written(tmp_path, sheet(LFQ)))
    np.testing.assert_array_equal(cohort.markers.values, LFQ.T)


def test_dianns_main_report_points_to_its_matrix():
    report = pd.DataFrame({"Run": ["a"], "Protein.Group": "P1", "Precursor.Id": "K2", "Q.Value": 0})
    with pytest.raises(InputError, match=r"report\.pg_matrix\.tsv"):
        read(report)


def test_featurecounts_states_that_even_a_few_genes_are_counts(tmp_path):
    wide = (plain() * 10).round()
    about = {"Geneid": wide.columns, "Chr": "1;1", "Start": 10, "End": 90, "Strand": "+"}
    frame = in_rows(wide, about | {"Length": 81, "gene_name": "A"}, "/bam/{}.sorted.bam".format)
    text = '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "g.gtf"\n'
    path = saved(tmp_path, text + frame.to_csv(sep="\t", index=False), "counts.txt")
    samples = written(tmp_path, sheet(wide))
    assert_measurements(read(path, samples=samples), wide)
    assert "counts" in findings(markersift.inspect(path, samples=samples, outcome="group"))


@pytest.mark.parametrize(
    ("about", "names"),
    [
        (
            {"Hugo_Symbol": ["A", "B", "B", ""], "Entrez_Gene_Id": [5, 7, 9, 11]},
            ["A", "B (7)", "B (9)", "11"],
        ),
        ({"gene": ["A", "B", "B", "C"]}, ["A", "B (no. 1)", "B (no. 2)", "C"]),
    ],
)
def test_repeated_gene_symbols_are_told_apart(tmp_path, about, names):
    table = read(in_rows(plain(), about), samples=written(tmp_path, sheet(plain())))
    assert_measurements(table, plain().set_axis(names, axis=1))
    assert names[1] in messages(table, "repeated-names")


def h5ad(path, wide, obs, compressed=None):
    """Write the layout that anndata 0.8 and later do."""

    def add_frame(group, index, columns):
        group.attrs.update({"_index": "_index", "column-order": list(columns)})
        group["_index"] = list(index)
        for name, values in columns.items():
            if values.dtype == "Int64":
                group[f"{name}/values"] = values.fillna(0).to_numpy(int)
                group[f"{name}/mask"] = values.isna().to_numpy()
            else:
                group[f"{name}/codes"] = values.astype("category").cat.codes.to_numpy()
                group[f"{name}/categories"] = list(values.astype("category").cat.categories)

    with h5py.File(path, "w") as file:
        add_frame(file.create_group("obs"), wide.index, dict(obs.items()))
        add_frame(file.create_group("var"), wide.columns, {})
        file["layers/doubled"] = 2 * wide.to_numpy()
        if compressed is None:
            file["X"] = wide.to_numpy(np.float32)
        else:
            matrix = sparse.csr_array(wide.to_numpy()).asformat(compressed)
            for part in ("data", "indices", "indptr"):
                file[f"X/{part}"] = getattr(matrix, part)
            file["X"].attrs.update({"encoding-type": f"{compressed}_matrix", "shape": wide.shape})
    return path


@pytest.mark.parametrize("compressed", [None, "csr", "csc"])
def test_anndata_gives_its_matrix_with_obs_as_descriptions(tmp_path, compressed):
    wide = plain().mask(plain() < 5, 0)
    obs = sheet(wide)[["group"]].assign(age=pd.array([None, *range(50, 79)], "Int64"))
    obs.loc[1, "group"] = None
    path = h5ad(tmp_path / "a.h5ad", wide, obs, compressed)
    table = read(path)
    assert_measurements(table, wide)
    assert cells_of(table).iloc[:2, :2].to_numpy().tolist() == [["control", ""], ["", "50"]]
    assert_measurements(read(path, quantity="doubled"), 2 * wide)


def test_the_cells_of_one_patient_are_its_repeated_rows(tmp_path):
    wide = plain(n=120)
    obs = sheet(wide)[["group"]].assign(donor_id=[f"D{k % 12}" for k in range(120)])
    audit = markersift.inspect(h5ad(tmp_path / "a.h5ad", wide, obs), outcome="group")
    assert "120 rows are of 12 patients" in findings(audit)["repeated-patients"]
    assert not audit.stops


def test_anndata_that_cannot_be_read_says_why(tmp_path, monkeypatch):
    path = h5ad(tmp_path / "a.h5ad", plain(), sheet(plain())[["group"]], "csr")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="120 cells"):
        patch.setattr(limits, "MOST_CELLS", 100)
        read(path)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="truncated file"):
        read(path)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r'pip install "\.\[omics\]"'):
        read(path)


def test_a_matrix_with_both_zeros_and_gaps_has_its_undetected_values_in_one_form():
    mixed = LFQ.copy()
    mixed.iloc[:2, 0] = [0, np.nan]
    diann = in_rows(mixed, {"Protein.Group": LFQ.columns, "Genes": LFQ.columns})
    assert_measurements(read(diann), mixed.mask(mixed == 0))
    maxquant = in_rows(mixed, {"Protein IDs": LFQ.columns}, "LFQ intensity {}".format)
    assert_measurements(read(maxquant), mixed.fillna(0))


def test_a_somascan_table_with_the_names_of_targets_loses_its_metadata():
    named = RFU.set_axis(["CRP", "IL6", "IL6", "OSM"], axis=1)
    samples = soma_samples(named).drop(columns="Group")
    samples.loc[0, "SampleType"] = "Calibrator"
    table = read(pd.concat([samples, named.reset_index(drop=True)], axis=1))
    apart = ["CRP", "IL6 (no. 1)", "IL6 (no. 2)", "OSM"]
    assert_measurements(table, named[1:].set_axis(apart, axis=1))
    assert table.plates == ("PlateId",)


def test_an_adat_is_read_from_a_workbook_unless_a_seq_id_became_a_date(tmp_path):
    text = adat(soma_samples(RFU), RFU)
    cells = pd.DataFrame([dict(enumerate(line.split("\t"))) for line in text.splitlines()])
    assert_measurements(read(written(tmp_path, cells, "adat.xlsx", header=False)), RFU)
    (tmp_path / "a.adat").write_text(text.replace("10001-2", "Dec-82"))
    with pytest.raises(InputError, match="SeqId 'Dec-82'"):
        read(tmp_path / "a.adat")
