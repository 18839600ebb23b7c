"""Which methods a study runs."""

import pytest
from support import cohort_from, shifted

from markersift.methods.auto import may_run, roster
from markersift.methods.constraints import Constraints
from markersift.methods.registry import METHODS
from markersift.methods.spec import StudyContext
from markersift.study.settings import Settings

ALWAYS = {"forward", "exhaustive", "lasso", "ridge", "single"}


def roster_of(named, n_rows, n_markers, **options):
    settings = Settings.checked(options)
    context = StudyContext(
        cohort=cohort_from(*shifted(0, n_rows, n_markers)),
        constraints=Constraints(),
        table=settings.table,
        panel=settings.panel,
        search=settings.search,
    )
    return roster(named, settings.by_method, context)


@pytest.mark.parametrize(
    ("n_rows", "n_markers", "further"),
    [
        (60, 8, set()),
        (80, 8, {"bayes-net"}),
        (100, 8, {"bayes-net", "pareto-knn"}),
        (402, 8, {"bayes-net"}),
        (200, 50, {"larger-panel"}),
        (200, 51, {"graph", "lasso-rfe", "larger-panel"}),
    ],
)
def test_auto_runs_what_suits_the_table_and_gives_a_reason_for_the_rest(n_rows, n_markers, further):
    chosen = roster_of(["auto"], n_rows, n_markers)
    assert set(chosen.methods) == ALWAYS | further
    assert set(chosen.methods) <= set(may_run(["auto"]))
    assert set(chosen.left_out) == set(METHODS) - set(chosen.methods) - {"covariates"}
    assert all(reason.endswith(".") for reason in chosen.left_out.values())


def test_a_named_method_runs_although_auto_would_leave_it_out():
    chosen = roster_of(["auto", "lasso-rfe"], 60, 8)
    assert set(chosen.methods) == ALWAYS | {"lasso-rfe"}
    assert "lasso-rfe" not in chosen.left_out


def test_without_auto_only_the_named_methods_run_and_the_covariates_if_there_are_any():
    assert list(roster_of(["lasso"], 60, 8).methods) == ["lasso"]
    chosen = roster_of(["lasso"], 60, 8, keep=["x0"])
    assert list(chosen.methods) == ["lasso", "covariates"]
    assert chosen.left_out == {}


def test_only_what_was_asked_for_may_replace_the_default():
    assert roster_of(["auto"], 60, 8).asked_for == set()
    assert roster_of(["auto", "lasso"], 60, 8).asked_for == {"lasso"}
    weighted = roster_of(["auto"], 60, 8, penalty_weights={"x3": 0})
    assert weighted.asked_for == {"sparse-ridge"}
    assert (
        next(name for name, one in weighted.methods.items() if one.traits.default) == "sparse-ridge"
    )
