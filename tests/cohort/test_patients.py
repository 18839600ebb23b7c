"""Rows of one patient are found by a column, by names or by values, and others are left alone."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.sparse.csgraph import connected_components
from support import cohort_of, findings, frame

from markersift import InputError, inspect
from markersift.cohort.groups import join_groups
from markersift.stats.likeness import Profiles, intraclass_correlation, lookalikes


def repeated(seed=0, noise=1.0, p=20, rows=3, n=30):
    """Noise with several rows a patient. Returns the table, and each row's patient and visit."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(n), rows)
    visit = pd.Series(who).groupby(who).cumcount().to_numpy() + 1
    x = rng.normal(size=(n, p))[who] + noise * rng.normal(size=(len(who), p))
    order = rng.permutation(len(who))
    return frame(x, who % 2).iloc[order].reset_index(drop=True), who[order], visit[order]


def same_partition(groups, who):
    return len(set(groups)) == len(set(who)) == len(set(zip(groups, who, strict=True)))


@pytest.mark.parametrize(
    "pattern",
    [
        "P{0:02}_rep{1}",
        "{0}.{1}",
        "K{0}{2}",
        "V{1}-{0:03}",
        "TCGA-A{0}-10{0}-0{1}A-11R",
        "serum of patient {0}, draw {1}",
        "{3}_S{0}_{1}",
    ],
)
def test_names_that_share_a_stem(pattern):
    table, who, visit = repeated()
    names = [
        pattern.format(k, v, "abc"[v - 1], 7 * k + v + 500) for k, v in zip(who, visit, strict=True)
    ]
    cohort = cohort_of(table.assign(sample=names))
    assert same_partition(cohort.groups, who)
    assert "30 patients, judging by the names in 'sample'" in findings(cohort)["repeated-patients"]


def test_a_column_of_patients_needs_no_option():
    table, who, _ = repeated(noise=9)
    assert same_partition(cohort_of(table.assign(Subject=who + 100)).groups, who)
    with pytest.raises(InputError, match="--group 'Subject'"):
        cohort_of(table.assign(Subject=who + 100), independent=True)
    alike, who, _ = repeated()
    assert same_partition(cohort_of(alike.assign(x=[f"k{k}" for k in who])).groups, who)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("p", [12, 400])
def test_replicates_of_uneven_number_are_found_by_their_values(seed, p):
    rows = np.random.default_rng(seed).integers(1, 5, 30)
    table, who, _ = repeated(seed, noise=0.1, p=p, rows=rows)
    table.iloc[::7, 0] = np.nan
    groups = cohort_of(table).groups
    assert all(len(set(groups[who == k])) == 1 for k in range(30))
    assert 29 <= len(set(groups)) <= 30
    assert cohort_of(table, independent=True).groups is None


def test_visits_are_found_by_the_values_that_they_repeat():
    table, who, _ = repeated(noise=9, p=5, n=40)
    rng = np.random.default_rng(1)
    table["height"] = rng.normal(170, 9, 40).round(1)[who]
    table["weight"] = rng.normal(80, 12, 40).round(1)[who]
    assert same_partition(cohort_of(table).groups, who)


@pytest.mark.parametrize("seed", range(8))
def test_independent_patients_are_not_joined(seed):
    rng = np.random.default_rng(seed)
    n = (40, 300)[seed % 2]
    y = np.sort(rng.integers(2, size=n))
    site = rng.integers(4, size=n)
    x = rng.normal(size=(n, 10)) + 1.5 * rng.normal(size=(4, 10))[site] + y[:, None]
    names = [
        f"{'AB'[k]}{s}_{row % 25}_{row}" for row, (k, s) in enumerate(zip(y, site, strict=True))
    ]
    for values in (x, x.round(), np.maximum(x - 1, 0).round(1)):
        assert "repeated-patients" not in findings(inspect(frame(values, y, id=names), "status"))


def test_too_few_patients_says_how_they_were_found():
    table, who, visit = repeated(noise=0.1, n=8, rows=5)
    names = [f"M{k}_rep{v}" for k, v in zip(who, visit, strict=True)]
    with pytest.raises(InputError, match=r"4 independent patients.*names in 'id'.*--independent"):
        cohort_of(table.assign(id=names))


def test_the_intraclass_correlation_is_that_of_an_analysis_of_variance():
    table, who, _ = repeated(n=400, p=1)
    data = pd.DataFrame({"x": table["m0"], "who": who})
    between, within = sm.stats.anova_lm(sm.formula.ols("x ~ C(who)", data).fit())["mean_sq"]
    found = intraclass_correlation(table[["m0"]].to_numpy(), who, 0 * who)
    assert found.estimate == pytest.approx((between - within) / (between + 2 * within), abs=0.005)


def test_lookalikes_do_not_depend_on_order_or_units():
    table, who, _ = repeated(noise=0.2)
    values = table.drop(columns="status").to_numpy().T
    assert same_partition(lookalikes(Profiles.of(np.exp(3 * values)[:, ::-1])), who[::-1])


@pytest.mark.parametrize("seed", range(5))
def test_single_rows_that_are_joined_are_numbered_as_the_components_of_their_graph(seed):
    codes = np.random.default_rng(seed).integers(40, size=30)
    _, expected = connected_components(codes[:, None] == codes)
    assert join_groups(np.arange(30), codes).tolist() == expected.tolist()
