"""Each option is declared once, and every interface is made from that."""

import inspect

import pytest
import typer.main
from support import clinic

import markersift
from markersift import InputError, discover
from markersift.cli.commands import app
from markersift.options.base import declared
from markersift.options.running import RunOptions
from markersift.options.table import ExternalOptions, PredictOptions
from markersift.study.settings import RECORDS, Settings, study_options
from markersift.study.setup import set_up

INTERFACES = {
    "discover": (markersift.discover, [*study_options(), *declared([RunOptions])]),
    "predict": (markersift.Model.predict, declared([PredictOptions])),
    "validate": (markersift.validate, declared([ExternalOptions])),
}


@pytest.mark.parametrize("name", INTERFACES)
def test_the_command_and_the_function_offer_every_option_with_its_help(name):
    function, options = INTERFACES[name]
    typed = {one.name: one for one in typer.main.get_command(app).commands[name].params}
    parameters = inspect.signature(function).parameters
    for option in options:
        spelling = "table" if option.name == "tables" else option.name.replace("_", "-")
        assert typed[option.name].opts == ["--" + spelling]
        assert option.about.help in typed[option.name].help
        assert parameters[option.name].default == option.default
        assert f"\n{option.name} : " in function.__doc__


def test_the_help_shows_the_real_defaults():
    shown = {one.name: one.help for one in typer.main.get_command(app).commands["discover"].params}
    defaults = Settings.checked({}).flat()
    for name in ("folds", "repeats", "subset_size", "l1_ratio", "genome", "stability_runs"):
        assert shown[name].endswith(f"Default: {defaults[name]}.")


def test_no_two_records_declare_one_name_differently():
    first = {option.name: option.about for option in declared(RECORDS)}
    for record in RECORDS:
        assert all(option.about is first[option.name] for option in declared([record]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lasso", "genome": "all"}, "--genome is for --method pareto-knn, which does"),
        ({"method": "lasso", "hidden_units": 3}, "--hidden-units is for --method bp-net, bayes-"),
        ({"method": "lasso", "l1_ratio": 0.2}, "--l1-ratio is for --method sparse-ridge, elast"),
        ({"method": "bp-net", "net_form": "least-squares"}, "--net-form is for --method bayes-net"),
        ({"method": "lasso", "graph": "edges.csv"}, "--graph is for --method graph"),
        ({"screen_test": "wald"}, "--screen-test is for --method logistic"),
    ],
)
def test_an_option_of_another_method_is_refused_before_the_table_is_read(options, message):
    with pytest.raises(InputError, match=message):
        discover("absent.csv", "status", **options)


def test_so_is_one_of_a_method_that_auto_leaves_out_of_this_cohort():
    message = r"--rfe-runs is for --method lasso-rfe, which auto leaves out here\. It is for tables"
    with pytest.raises(InputError, match=message):
        discover(clinic(), "status", rfe_runs=5)
    settings = Settings.checked(
        {"outcome": "status", "rfe_runs": 5, "method": ["auto", "lasso-rfe"]}
    )
    assert set_up(clinic(), None, settings).procedure.methods["lasso-rfe"].runs == 5


def test_a_settings_file_cannot_hide_such_an_option(tmp_path):
    (tmp_path / "settings.toml").write_text('method = "lasso"\ngenome = "all"\n')
    with pytest.raises(InputError, match="--genome is for"):
        discover(clinic(), "status", settings=tmp_path / "settings.toml")


def test_a_studys_own_settings_can_be_given_back(study):
    settings = Settings.checked(study.results.settings)
    assert set_up(clinic(), None, settings).settings.flat() == study.results.settings


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_sizes": 3}, "'max_sizes' is not an option. Did you mean 'max_size'?"),
        ({"preprocess": "quantil"}, "--preprocess cannot be 'quantil'. Did you mean 'quantile'?"),
        ({"preprocess": "counts"}, "--preprocess cannot be 'counts'"),
        ({"max_hours": 0}, "--max-hours cannot be 0"),
        ({"max_hours": float("nan")}, "--max-hours cannot be nan"),
        ({"jobs": 1.5}, "--jobs cannot be 1.5"),
        ({"method": "exhaustive", "n_best": 0}, "--n-best cannot be 0"),
        ({"method": "covariates"}, "--method covariates needs some"),
    ],
)
def test_a_wrong_name_or_value_gets_one_message(options, message):
    with pytest.raises(InputError) as raised:
        discover(clinic(), "status", **options)
    assert message in str(raised.value)
