"""A published equation that a user types into a file."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from support import clinic

from markersift import InputError, load_model, validate
from markersift.api.redrawing import redraw

HEAD = 'outcome = "status"\npositive = "case"\nnegative = "control"\nintercept = 2\n'
TERMS = """
threshold = 0.3

[coefficients]
albumin = -0.1
"log2(crp + 1)" = 0.8
"(albumin - 40)^2" = 0.01
"ln(CRP) * log10(platelets)" = 0.05
"grade = low" = 0
"[grade = mid]" = 0.4
"grade=High" = 1.1
"grade = high * platelets" = -1e-4
"""


def written(folder, text):
    (folder / "equation.toml").write_text(text, "utf-8-sig")
    return folder / "equation.toml"


def by_hand(table):
    return expit(
        2
        - 0.1 * table["albumin"]
        + 0.8 * np.log2(table["CRP"] + 1)
        + 0.01 * (table["albumin"] - 40) ** 2
        + 0.05 * np.log(table["CRP"].where(table["CRP"] > 0)) * np.log10(table["platelets"])
        + table["grade"].map({"low": 0, "mid": 0.4, "high": 1.1})
        - 1e-4 * (table["grade"] == "high") * table["platelets"]
    )


def test_predict_computes_the_equation_and_never_guesses_a_value(run, tmp_path):
    table = clinic()
    table.loc[8, "CRP"] = 0
    table.loc[9, "grade"] = "severe"
    table.to_csv(tmp_path / "new.csv", index=False)
    file = written(tmp_path, HEAD + TERMS)
    status, said, _ = run("predict", file, tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    predicted = pd.read_csv(tmp_path / "out.csv")
    expected = by_hand(table)
    assert (status, "no signal" in said, "No prediction for 5 rows" in said) == (0, False, True)
    assert predicted["p_case"].to_numpy() == pytest.approx(expected.to_numpy(), nan_ok=True)
    assert (predicted["predicted"] == "case").equals(expected > 0.3)
    assert "logarithm of 0" in predicted["note"][8]
    assert "needs 'albumin'" in predicted["note"][3]


def test_validate_measures_it_and_can_recalibrate_it(tmp_path):
    table = clinic(n=120)
    validation = validate(written(tmp_path, HEAD + TERMS), table, recalibrate=True, prevalence=0.1)
    complete = table.dropna()
    expected = roc_auc_score(complete["status"] == "case", by_hand(complete))
    assert validation.results.performance.auc.estimate == pytest.approx(expected)
    folder = validation.save(tmp_path / "validation")
    assert "not derived from these patients" in redraw(folder).read_text("utf-8")
    updated = load_model(folder)
    assert updated.predict(complete)["p_case"].mean() == pytest.approx(
        (complete["status"] == "case").mean()
    )
    assert validate(updated, table).results.own_cohort


def test_a_name_may_hold_signs_and_brackets(tmp_path):
    terms = '[coefficients]\n"ln(CA19-9)" = 1\n"IL-6 (pg/ml)" = 1\n"age>=65" = 1\n"AST/ALT" = 1\n'
    assert load_model(written(tmp_path, HEAD + terms)).columns == [
        "CA19-9",
        "IL-6 (pg/ml)",
        "age>=65",
        "AST/ALT",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD, "'coefficients' is missing"),
        (HEAD.replace("intercept", "intersept") + TERMS, "Did you mean 'intercept'"),
        ("[coefficients]\nage = 1\n" + HEAD, "'outcome' is missing. It belongs above"),
        (HEAD + "[coefficients]\nage = 1\nthreshold = 0.2", "'threshold' belongs above"),
        (HEAD + "[coefficients]\nage = 0,5", "is not TOML.*line 6"),
        (HEAD + "[coefficients]\nage = 'high'", "'age' cannot be 'high'"),
        (HEAD + "[coefficients]\nage = nan", "'age' cannot be nan"),
        (HEAD + "[coefficients]\nCA19.9 = 1", "has a full stop"),
        (HEAD + '[coefficients]\n"log(age)" = 1', "does not say its base"),
        (HEAD + '[coefficients]\n"sex = male" = 1', "give the reference the coefficient 0"),
        (HEAD + '[coefficients]\nsex = 1\n"sex = male" = 1', "both as a number and as a category"),
        (HEAD + '[coefficients]\n"a * b" = 1\n"B * a" = 1', "are the same term"),
        ("Intercept = 5\n" + HEAD + TERMS, "'intercept' is given twice"),
        (HEAD + '[coefficients]\n"" = 1', "a term is empty"),
        (HEAD + "threshold = 30\n[coefficients]\nage = 1", "'threshold' cannot be 30"),
        (HEAD.replace("control", "Case") + TERMS, "are the same class"),
    ],
)
def test_a_fault_gets_one_message_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"equation.toml: .*{message}"):
        load_model(written(tmp_path, text))


def test_a_misspelt_marker_gets_the_nearest_column(tmp_path):
    model = load_model(written(tmp_path, HEAD + "[coefficients]\nalbumen = 1"))
    with pytest.raises(InputError, match="Did you mean 'albumin'"):
        model.predict(clinic())


def test_spaces_around_signs_do_not_matter(tmp_path):
    tight = TERMS.replace(" + ", "+").replace(" - ", "-").replace(" * ", "*").replace("^", "**")
    predicted = load_model(written(tmp_path, HEAD + tight)).predict(clinic())["p_case"]
    assert predicted.to_numpy() == pytest.approx(by_hand(clinic()).to_numpy(), nan_ok=True)
    assert load_model(written(tmp_path, HEAD + '[coefficients]\n"B*27" = 1')).columns == ["B*27"]
