"""The methods text says what was run, and is written from records and not from messages."""

import re

import numpy as np
import pytest
from support import clinic

from markersift import discover, validate
from markersift.core.findings import REMEDIES, Finding
from markersift.report.manuscript.statements import study_methods, validation_methods
from markersift.report.render.page import Report


def test_the_methods_paragraph_tells_what_was_run(saved):
    text, _, works = (saved / "methods.txt").read_text("utf-8").partition("\n\n")
    assert "5 folds, 2 repeats" in text
    assert "Missing values were imputed" in text
    assert set(re.findall(r"\[\d+\]", text)) == set(re.findall(r"^\[\d+\]", works, re.M))
    other = discover(clinic().dropna(), "status", method="scad", repeats=1, resample="smote")
    page = Report(other.results).html
    assert all(said in page for said in ("SCAD-penalised", "by SMOTE", "No marker had missing"))
    assert not any(said in page for said in ("an exhaustive search", "compliant"))
    status = other.tables["tripod-ai"].set_index("Item")["Status"]
    assert (status["17"], status["13"]) == ("For the authors", "Partly")


@pytest.mark.parametrize(
    ("methods", "sentence"),
    [
        (["lasso-rfe"], ". Training classes were balanced by"),
        (["lasso", "lasso-rfe"], "support vector machine, training classes were balanced by"),
    ],
)
def test_a_resampled_method_is_named_only_where_others_were_not_resampled(methods, sentence):
    balancing = {"rfe_protocol": "paper", "rfe_runs": 2}  # the published protocol resamples
    study = discover(clinic(), "status", method=methods, repeats=1, folds=2, **balancing)
    assert sentence in study_methods(study.results).paragraph


def untidy_clinic(seed):
    """Return a table with gaps, values below a detection limit, and two classes to merge."""
    table = clinic(seed).astype({"CRP": object})
    table.loc[[0, 1], "CRP"] = "<0.5"
    table.loc[(table["status"] == "case") & (np.arange(60) % 2 == 0), "status"] = "relapse"
    return table


@pytest.fixture(scope="module")
def untidy():
    """The results of a study and of a validation, each with the function that writes its text."""
    merge = {"ill": ["case", "relapse"]}
    study = discover(untidy_clinic(0), "status", method="ridge", merge=merge, repeats=1, folds=2)
    validation = validate(study.model, untidy_clinic(1))
    return {
        "study": (study.results, study_methods),
        "validation": (validation.results, validation_methods),
    }


@pytest.mark.parametrize("kind", ["study", "validation"])
def test_rewording_the_findings_changes_only_the_note_on_merged_classes(untidy, kind):
    results, methods_of = untidy[kind]
    assert results.finding("detection-limit")
    # The findings that this cohort does not raise are added, so that every code is reworded.
    absent = [code for code in REMEDIES if results.finding(code) is None]
    every = [*results.findings, *(Finding(code=code, message=f"On {code}.") for code in absent)]
    reworded = [finding.model_copy(update={"message": "In other words."}) for finding in every]
    before = results.model_copy(update={"findings": every})
    after = results.model_copy(update={"findings": reworded})

    text = methods_of(before).with_references()
    note = before.finding("merged-classes").message
    assert text.count(note) == 1
    assert "below a detection limit were set to half of it" in text
    assert "Missing values were imputed" in text
    assert methods_of(after).with_references() == text.replace(note, "In other words.")
