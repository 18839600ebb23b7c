"""For every kind of outcome, sites and batches neither leak nor pass for a signal."""

import numpy as np
import pandas as pd
import pytest
from support import sited_table

from markersift import InputError, discover, inspect, load_model, load_results, pick, validate
from markersift.study.settings import Settings
from markersift.study.setup import set_up

QUICK = {"method": "forward", "repeats": 1, "jobs": 1, "stability_runs": 10}
OPTIONS = [{"site": "site"}, {"batch": "site"}, {"site": "site", "batch": "site"}]
every_kind = pytest.mark.parametrize("kind", ["classes", "survival", "continuous"])
every_option = pytest.mark.parametrize("options", OPTIONS, ids="+".join)


@every_kind
@every_option
def test_a_site_is_no_signal(kind, options):
    cohorts = (sited_table(kind, seed, effect=0, tie=1) for seed in range(5))
    studies = [discover(table, **named, **options, **QUICK) for table, named in cohorts]
    # One cohort in 40 is a signal by chance. Without the options they all are, at about 0.75.
    assert sum(study.verdict == "signal" for study in studies) <= 1
    estimates = [study.results.performance.concordance.estimate for study in studies]
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.07)


@every_kind
def test_without_either_option_the_study_stops_and_names_them(kind):
    table, named = sited_table(kind, effect=0, tie=1)
    with pytest.raises(InputError, match=r"--site 'site'.*--batch 'site'"):
        discover(table, **named, **QUICK)
    assert discover(table.drop(columns="site"), **named, **QUICK).verdict == "signal"
    dropped = discover(table, **named, drop="site", **QUICK).results
    assert dropped.verdict == "not_shown"
    assert dropped.compared_within == {"stratum": "site"}
    for options in OPTIONS:
        audit = inspect(table.assign(hospital=table["site"] + "H"), **named, **options)
        assert not audit.stops
        assert audit.columns.set_index("name")["use"]["site"] == " and ".join(options)


@every_kind
@every_option
def test_a_real_signal_is_found_saved_picked_and_validated(kind, options, tmp_path):
    table, named = sited_table(kind)
    table["ward"] = table["site"].map({"A": "red", "B": "blue", "C": "green"})
    study = discover(table, **named, **options, **QUICK, allow="ward")
    assert study.verdict == "signal"
    assert set(study.results.front[1].markers) == {"m0", "m1"}
    assert "ward" not in study.results.selection.frequency
    assert pick(study, table, size=1).marker_names == study.results.front[0].markers

    folder = study.save(tmp_path / "study")
    assert load_results(folder).sites == study.results.sites
    assert len(study.results.sites) == 3 * ("site" in options)
    methods = (folder / "methods.txt").read_text()
    assert ("ComBat" in methods) == ("batch" in options)
    assert ("left out each of 3 sites" in methods) == ("site" in options)
    assert (folder / "figures" / "forest.svg").exists() == ("site" in options)
    assert all(f'{name} = "site"' in (folder / "settings.toml").read_text() for name in options)

    new, _ = sited_table(kind, 1, sizes=(150, 150, 150))
    model = load_model(folder)
    pd.testing.assert_frame_equal(model.predict(new), study.model.predict(new))
    results = validate(model, new, site="site").results
    assert [site.n_samples for site in results.sites] == [150] * 3
    assert results.site_summary.concordance.estimate == pytest.approx(
        study.results.performance.concordance.estimate, abs=0.07
    )


@every_kind
@every_option
@pytest.mark.parametrize("sizes", [(50, 50, 50), (40, 40, 40, 40)], ids=["three", "four"])
def test_nothing_is_learned_from_held_out_rows(kind, options, sizes):
    rng = np.random.default_rng(0)
    table, named = sited_table(kind, sizes=sizes, tie=0.4)
    held_out = table["site"] == "B" if "site" in options else table.index % 4 == 0
    changed = table.copy()
    markers = list(table.filter(regex=r"m\d"))
    changed.loc[held_out, markers] = 5 + 3 * rng.normal(size=(held_out.sum(), len(markers)))
    outcome = [name for name in ("y", "days") if name in table]
    changed.loc[held_out, outcome] = table.loc[held_out, outcome].to_numpy()[::-1]
    rows = np.flatnonzero(~held_out)

    def learned(source):
        study = set_up(source, None, Settings.checked(named | options | {"method": "forward"}))
        fitted = study.procedure.fit(study.cohort, rows, np.random.SeedSequence(0))
        records = [*fitted.prepared.steps, fitted.panel.predictor, fitted.panel.link]
        losses = fitted.methods["forward"].tuning.losses
        return [record.model_dump() for record in records], losses.tolist()

    assert learned(changed) == learned(table)


@every_kind
@pytest.mark.parametrize("options", [{"markers": "m*"}, {"panel": ["m2", "m3"]}], ids=str)
def test_a_site_that_is_not_among_the_chosen_markers_is_no_signal(kind, options):
    table, named = sited_table(kind, effect=0, tie=1)
    method = {"method": "given-panel"} if "panel" in options else {}
    results = discover(table, **named, **options, **QUICK | method).results
    assert results.verdict == "not_shown"
    assert results.compared_within == {"stratum": "site"}


def test_held_out_rows_are_compared_within_a_dropped_site_too():
    table, named = sited_table("classes", sizes=(100, 100, 100), effect=0, tie=1)
    table["part"] = ["early", "late"] * 150
    options = {"drop": "site", "holdout": "part=late", "panel": "m2", "method": "given-panel"}
    study = discover(table, **named, **QUICK | options)
    pooled = validate(study.model, table[table["part"] == "late"]).results
    assert abs(pooled.performance.auc.estimate - 0.5) > 0.2
    held_out = study.results.holdout
    assert held_out.compared_within == {"stratum": "site"}
    assert held_out.performance.auc.estimate == pytest.approx(0.5, abs=0.12)
