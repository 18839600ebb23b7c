"""Prices, and panels within a budget."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import findings, frame

from markersift import InputError, discover, pick
from markersift.cohort.side_files.costs import read_prices
from markersift.study import run

MARKERS = ["CRP", "ALT", "AST", "AST/ALT", "age"]
PRICES = """marker,price,assay,needs
CRP,4.5,,
ALT,12,liver,
ast,,Liver,
AST/ALT,,,AST;ALT
age,0,,
"""


@pytest.fixture
def read(tmp_path):
    def read(content, markers=MARKERS):
        (tmp_path / "costs.csv").write_text(content, "utf-8")
        return read_prices(tmp_path / "costs.csv", markers, ["site"], ())

    return read


@pytest.mark.parametrize(
    "content",
    [
        PRICES,
        PRICES.replace(";", "|").replace(",", ";").replace("4.5", "4,50 €"),
        "Prices for 2027\n\n"
        + PRICES.replace("marker,price", "Marker,Cost (USD)").replace("4.5", "$4.50"),
        PRICES.replace("age,0,,", "*,0,,\nsite,1,,"),
        PRICES.replace("ALT,12,liver", "ALT,,liver") + ",12,liver,\n",
    ],
)
def test_an_assay_is_paid_once_and_a_ratio_needs_its_parts(read, content):
    prices = read(content)
    panels = ([0], [1], [1, 2], [3], [0, 1, 2, 3, 4], [4])
    assert [prices.cost(np.array(panel)) for panel in panels] == [4.5, 12, 12, 12, 16.5, 0]
    assert prices.extra(np.array([1])).tolist() == [4.5, 0, 0, 0, 0]


def test_the_parts_of_a_ratio_need_not_be_markers(read):
    content = (
        "marker,price,needs\nNLR,1,neutrophils;lymphocytes\nneutrophils,2,\nlymphocytes,4,\n*,8,"
    )
    prices = read(content, ["NLR", "a", "b"])
    assert [prices.cost(np.array(panel)) for panel in ([0], [1, 2])] == [7, 16]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("CRP,", "CPR,", "line 2: 'CPR' is no marker.*Did you mean 'CRP'"),
        ("4.5", "-4.5", "line 2: the price -4.5 is negative"),
        ("4.5", "cheap", "line 2, column 'price': 'cheap' is not a number"),
        ("4.5", "", "line 2 has no price"),
        ("ast,,", "ast,9,", "costs 12 on line 3 and 9 on line 4"),
        ("age,0,,\n", "", "gives no price for 'age'"),
        ("age,0,,", "CRP,1,,", "'CRP' is on line 2 and line 6"),
        ("AST;ALT", "AST;GGT", "line 5 needs 'GGT', which has no row"),
        ("liver,\n", "liver,AST/ALT\n", "needs itself"),
        ("price", "euros", "needs a header with 'marker' and 'price'"),
    ],
)
def test_faults_are_named(read, old, new, message):
    with pytest.raises(InputError, match=rf"costs\.csv: .*{message}"):
        read(PRICES.replace(old, new))


@given(st.integers(0, len(PRICES)), st.integers(0, 30), st.text(',;"\n*-0.', max_size=3))
def test_a_damaged_file_ends_in_prices_or_a_message(tmp_path_factory, start, length, insert):
    path = tmp_path_factory.getbasetemp() / "costs.csv"
    path.write_text(PRICES[:start] + insert + PRICES[start + length :])
    try:
        prices = read_prices(path, MARKERS, [], ())
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert prices.cost(np.arange(5)) >= prices.extra(np.arange(0)).max() >= 0


@pytest.fixture
def priced(tmp_path):
    """m0 is strong and dear. m1 is its cheap twin, and m2 to m4 come from one cheap assay."""
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    x = rng.normal(size=(200, 30))
    x[:, [0, 2, 3, 4]] += np.outer(y, [1.5, 0.7, 0.7, 0.7])
    x[:, 1] = x[:, 0] + rng.normal(size=200) / 4
    rows = "marker,price,assay\nm0,100,\nm1,5,\nm2,6,kit\nm3,6,kit\nm4,6,kit\n*,10,\n"
    (tmp_path / "costs.csv").write_text(rows)
    return frame(x, y), {"costs": tmp_path / "costs.csv", "repeats": 1, "folds": 3}


def test_the_cheap_twin_is_recommended_and_the_front_is_by_cost(priced, tmp_path):
    table, options = priced
    study = discover(table, "status", **options)
    results = study.results
    assert (results.panel.markers, results.panel.cost) == (["m1", "m2", "m3", "m4"], 11)
    assert all(point.cost <= point.limit for point in results.front)
    shuffled = table.assign(status=table["status"].sample(frac=1, random_state=0).to_numpy())
    limits = {point.limit for point in discover(shuffled, "status", **options).results.front}
    assert len(limits) > 5  # the lowest may buy no panel here, and then have no point
    assert limits == {point.limit for point in results.front if point.limit >= min(limits)}
    assert pick(study, table, cost=results.front[0].limit).marker_names == results.front[0].markers
    (twin,) = results.replacements["m1"].substitutes
    assert (twin.marker, twin.cost) == ("m0", 106)
    assert "by panel cost" in (study.save(tmp_path / "s") / "report.html").read_text()


@pytest.mark.parametrize("method", ["auto", "lasso", "exhaustive", "pareto-knn", "stability"])
def test_no_panel_of_any_fold_passes_the_budget(priced, monkeypatch, method):
    table, options = priced
    seen = []
    validate = run.cross_validate_and_compare
    monkeypatch.setattr(
        run, "cross_validate_and_compare", lambda *a: seen.append(validate(*a)) or seen[-1]
    )
    if method == "pareto-knn":
        options["generations"] = 3
    results = discover(table, "status", method=method, budget=15, **options).results
    prices = read_prices(options["costs"], list(table.columns[:-1]), [], ())
    costs = [results.panel.cost, *map(prices.cost, seen[0].whole.panels)]
    assert max(costs) <= 15
    assert min(costs) > 0
    assert "'m0'" in findings(results)["over-budget"]


def test_a_budget_that_nothing_fits(priced):
    table, options = priced
    with pytest.raises(InputError, match="--budget 4 fits no panel: the cheapest, 'm1', costs 5"):
        discover(table, "status", budget=4, **options)
    with pytest.raises(InputError, match="fits none of the panels of ridge"):
        discover(table, "status", budget=15, method="ridge", **options)
    with pytest.raises(InputError, match="with the covariates of --keep, costs 105"):
        discover(table, "status", budget=50, keep="m0", **options)
