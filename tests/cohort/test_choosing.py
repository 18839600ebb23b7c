"""--where, --complete-cases and --markers."""

import numpy as np
import pandas as pd
import pytest
from support import clinic, cohort_of, findings, frame, shifted

from markersift import InputError, discover, inspect, validate
from markersift.cohort.choosing_columns import matching

QUICK = {"method": "forward", "repeats": 1, "folds": 2, "stability_runs": 10}


def sites():
    table = clinic(n=150)
    table["site"] = np.array(["North", "south ", "East, far"])[np.arange(150) % 3]
    table.loc[0, "site"] = None
    return table


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("SITE = north", "site == 'North'"),
        ("site=North,South", "site in ['North', 'south ']"),
        (["site=North", "site==East, far"], "site in ['North', 'East, far']"),
        ({"site": ["North", "south"]}, "site in ['North', 'south ']"),
        ("site!=North", "site in ['south ', 'East, far']"),
        (["albumin>=40.5", "CRP<9"], "albumin >= 40.5 and CRP < 9"),
    ],
)
def test_where_keeps_the_rows_that_pandas_does(where, query):
    cohort = cohort_of(sites(), where=where)
    assert list(cohort.ids) == sites().query(query)["patient"].tolist()
    assert f"Left out {150 - len(cohort.ids)} rows not meeting" in findings(cohort)["where"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "sight=North"}, r"no column 'sight' \(--where\). Did you mean 'site'"),
        ({"where": "site=Nort"}, "no row has 'Nort' in 'site'.*Did you mean 'North'"),
        ({"where": "site"}, "has no value"),
        ({"where": "CRP>high"}, "needs a number"),
        ({"where": "site>3"}, "column 'site'.*--where needs numbers"),
        ({"where": "CRP>1e9"}, "no row is left after --where"),
        ({"where": "CRP>15"}, r"of 150 rows, after --where\).*'(case|control)'"),
        ({"where": "status=case"}, r"60 of 150 rows, after --where"),
        ({"markers": "albumen"}, r"matches 'albumen' \(--markers\). Did you mean 'albumin'"),
        ({"markers": "IL*"}, r"no column matches 'IL\*'"),
        ({"markers": ["CRP", "patient"]}, "'patient' is not among the markers"),
        ({"panel": ["CRP", "status"]}, "'status' is not among the markers"),
        ({"panel": "CRP", "markers": "CRP"}, "Give one"),
        ({"panel": "CRP", "method": "lasso"}, "takes no --method"),
        ({"panel": ["CRP", "grade"], "max_size": 1}, "more than --max-size"),
    ],
)
def test_a_fault_gets_one_message_with_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        discover(sites(), "status", **options)


def test_choosing_gives_the_study_of_a_table_that_was_cut_by_hand():
    table = sites().assign(os_months=np.arange(150) % 17 + 0.5, typo=["1.5", "x2", *range(148)])
    options = {"where": "site!=south", "markers": ["crp", "a*"], "complete_cases": True}
    chosen = discover(table, "status", **options, **QUICK)
    cut = table[table["site"].isin(["North", "East, far"])][["patient", "status", "CRP", "albumin"]]
    by_hand = discover(cut.dropna(), "status", **QUICK)
    assert chosen.heldout.equals(by_hand.heldout)
    assert chosen.results.data.left_out == {"Not eligible": 51, "A marker is missing": 2}
    assert "'platelets' and 'grade'" in findings(chosen.results)["not-chosen"]
    assert "Only rows with site!=south were eligible" in chosen._report.html
    uses = inspect(table, "status", **options).columns.set_index("name")["use"]
    assert uses[["CRP", "platelets", "os_months"]].tolist() == [
        "number",
        "not chosen",
        "not chosen",
    ]


def test_a_mistyped_number_is_no_gap_for_complete_cases():
    table = clinic().astype({"CRP": object})
    table.loc[9, "CRP"] = "about 4"
    audit = inspect(table, "status", markers=["CRP", "albumin"], complete_cases=True)
    assert ([stop.code for stop in audit.stops], audit.n_markers) == (["not-a-number"], 2)


def test_a_repeated_id_counts_whatever_the_markers():
    study = discover(pd.concat([clinic(), clinic(1)]), "status", markers="CRP", **QUICK)
    assert study.results.data.n_patients == 60


def test_counts_are_normalised_by_all_genes_before_some_are_chosen():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    means = rng.lognormal(2, 2, 600)
    means[10:20] = 500
    table = frame(rng.poisson(means * (1 + 2 * y[:, None])), y)
    study = discover(table, "status", markers="m1?", **QUICK | {"repeats": 3, "folds": 5})
    assert (study.results.data.n_markers, study.verdict) == (10, "not_shown")
    assert len(study.model.columns) > 500


def test_markers_are_chosen_after_the_steps_that_each_fold_learns(tmp_path):
    x, y = shifted(0, 40, 200, shift=3)
    annotation = tmp_path / "platform.txt"
    lines = ["ID\tGene symbol", *(f"m{j}\tG{j // 2}" for j in range(200))]
    annotation.write_text("\n".join(lines) + "\n")
    options = {"preprocess": "quantile", "annotation": annotation, "repeats": 1, "folds": 2}
    model = discover(frame(x + 9, y), "status", panel=["G0", "G7"], **options).model
    assert (model.marker_names, len(model.columns)) == (["G0", "G7"], 200)


def test_one_table_can_train_on_some_rows_and_validate_on_others():
    model = discover(sites(), "status", where="site=North", **QUICK).model
    chosen = validate(model, sites(), where="site!=North", complete_cases=True).results
    others = sites().query("site != 'North'").dropna(subset=["site", *model.marker_names])
    assert chosen.performance.auc == validate(model, others).results.performance.auc
    assert chosen.data.n_samples + sum(chosen.data.left_out.values()) == 150


def test_only_the_star_and_the_question_mark_are_special():
    names = ["IL-6 [pg]", "il-8", "IL-10", "a*b", "acb", "x" * 200]
    assert matching("il-?", names).nonzero()[0].tolist() == [1]
    assert matching("*[pg]", names).nonzero()[0].tolist() == [0]
    assert matching("a*b", names).nonzero()[0].tolist() == [3]
    assert not matching("*x" * 30 + "y", names).any()
