"""The steps for expression arrays, from a study's table to its model's predictions."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import findings, shifted

from markersift import InputError, discover, load_model

QUICK = {"method": "lasso", "repeats": 1}


def arrays(n=48, seed=0):
    """Intensities of 150 genes with two probes each. Gene 0's second probe carries the outcome."""
    x, y = shifted(seed, n, p=300, shift=0)
    x[:, 1] = 2 * x[:, 1] + 6 * y
    means = np.random.default_rng(1).uniform(5, 12, 300)
    table = pd.DataFrame(2 ** (means + 0.3 * x)).add_prefix("probe")
    return table.assign(sample=[f"S{k}" for k in range(n)], status=y, age=30.0 + np.arange(n) % 7)


@pytest.fixture
def annotation(tmp_path):
    genes = [f"G{j // 2}" for j in range(298)] + ["", "G1 /// G2"]
    path = tmp_path / "platform.txt"
    path.write_text("ID\tGene symbol\n" + "".join(f"probe{j}\t{g}\n" for j, g in enumerate(genes)))
    return path


def test_the_whole_pipeline_from_table_to_prediction(annotation, tmp_path):
    table = arrays()
    probes = table.columns[:300]
    table.loc[5, probes] *= 2 ** np.random.default_rng(0).normal(0, 2, 300)  # a bad array
    twin = table.loc[[7]].assign(sample="twin")
    twin[probes] *= 1.01
    table = pd.concat([table, table.loc[[3]], twin], ignore_index=True)
    options = {"expression": True, "annotation": annotation, "covariates": "age"}
    study = discover(table, "status", **options, **QUICK)

    ids = {finding.code: finding.ids for finding in study.results.findings}
    assert ids["repeated-samples"] == ("S3",)
    assert ids["near-duplicates"] == ("S7", "twin")
    assert "S5" in ids["array-quality"]
    assert {"nuse-unavailable", "log-transform", "whole-arrays"} < set(ids)
    assert "298 probes became 149 genes" in findings(study.results)["probes-collapsed"]
    assert (study.results.data.n_samples, study.results.data.n_markers) == (49, 150)
    assert study.heldout.query("id in ['S7', 'twin']")["fold"].nunique() == 1

    folder = study.save(tmp_path / "study")
    assert (folder / "figures/pca.svg").exists()
    model = load_model(folder)
    steps = {step.kind: step for step in model.steps}
    assert list(steps) == ["log", "quantile", "genes", "transform"]
    reference = steps["quantile"].reference
    saved = json.loads((folder / "model.json").read_text())
    assert saved["steps"][1]["reference"] == reference.tolist()
    assert dict(zip(steps["genes"].names, steps["genes"].columns, strict=True))["G0"] == "probe1"
    new = arrays(20, seed=5)
    columns = [steps["genes"].inputs([name])[0] for name in model.marker_names]
    assert dict(zip(model.marker_names, columns, strict=True))["G0"] == "probe1"
    ranks = new[probes].rank(axis=1).astype(int) - 1
    values = new.assign(**{name: reference[ranks[name]] for name in probes})
    limits = steps["transform"]
    values = values[columns].set_axis(model.marker_names, axis=1)
    values[limits.columns] = values[limits.columns].clip(limits.low, limits.high, axis=1)
    for name, offset in limits.logarithms().items():
        values[name] = np.log(values[name] + offset)
    by_hand = expit(values @ model.predictor.coef[0] + model.predictor.intercept)
    assert model.predict(new)["p_1"].to_numpy() == pytest.approx(by_hand)
    trained = table[:48].query("sample not in @ids['array-quality']")
    logs = np.log2(1 + pd.concat([trained, twin])[probes].to_numpy())
    assert reference == pytest.approx(np.sort(logs).mean(axis=0))

    with pytest.raises(InputError, match="normalises whole arrays, so give all 300 probes"):
        model.predict(new[columns])
    new.loc[0, probes[100:]] = np.nan
    assert "too much of the array is missing" in model.predict(new)["note"][0]


def test_a_model_with_only_the_log_needs_only_its_panel():
    table = arrays().drop(columns="age")
    model = discover(table, "status", preprocess="log", **QUICK).model
    logs = table.assign(**np.log2(1 + table.iloc[:, :300]))
    on_logs = discover(logs, "status", **QUICK).model.predict(logs)
    assert model.predict(table[["sample", *model.marker_names]]).equals(on_logs)
    again = discover(logs, "status", expression=True, **QUICK)
    assert "logarithms already" in findings(again.results)["log-transform"]


def test_only_a_samples_id_marks_a_row_as_a_repeat():
    table = (
        arrays().drop(columns="sample").sort_values("status").assign(batch_id=np.arange(48) // 4)
    )
    mixed = table.assign(batch_id=np.arange(48) % 12)
    assert discover(mixed, "status", expression=True, **QUICK).results.data.n_samples == 48
    with pytest.raises(InputError, match="'batch_id' looks like a site or a batch"):
        discover(table, "status", expression=True)


def test_small_counts_are_not_taken_for_logarithms():
    table = arrays().drop(columns="age")
    table.iloc[:, :300] = np.random.default_rng(0).poisson(5, (48, 300))
    model = discover(table, "status", expression=True, **QUICK).model
    assert "log" in [step.kind for step in model.steps]


def test_refusals():
    table = arrays()
    with pytest.raises(InputError, match="'S3' has one outcome on row 4 and another on row 49"):
        discover(
            pd.concat([table, table.loc[[3]].assign(status=1 - table["status"][3])]),
            "status",
            expression=True,
        )
    with pytest.raises(InputError, match="has 11 expression values"):
        discover(table.iloc[:, 290:], "status", preprocess="quantile")


def test_a_noisy_array_fails_nuse_and_is_left_out(tmp_path):
    table = arrays()
    rng = np.random.default_rng(2)
    noise = rng.normal(size=(440, 48)) * np.where(np.arange(48) == 9, 0.8, 0.2)
    level = pd.DataFrame(
        2 ** (rng.uniform(5, 12, (440, 1)) + noise), columns=table["sample"] + ".CEL"
    )
    level.assign(probeset=np.arange(440) // 11).to_csv(tmp_path / "pm.csv", index=False)
    study = discover(table, "status", probe_level=tmp_path / "pm.csv", **QUICK)
    assert [f.ids for f in study.results.findings if f.code == "nuse"] == [("S9",)]
    assert "S9" not in set(study.heldout["id"])
