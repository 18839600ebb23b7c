"""From the option records to fields, and from what is typed to the API and the command."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.datastructures import FormData
from support import clinic, matched_table, sited_table, timed_table

import markersift
from markersift import InputError
from markersift.api.file_names import NAMES_VARIABLE
from markersift.api.interface import OPTIONS
from markersift.app import editing
from markersift.app.fields import fields_of
from markersift.app.messages import linked, own_names, with_own_names
from markersift.app.options import arguments, keywords, offered
from markersift.app.records import Form, Upload
from markersift.cli import discover
from markersift.options import guide
from markersift.options.values import list_text, parse_list


def changed(form, **fields):
    """Apply fields, each given as what it was and what it is."""
    sent = []
    for name, (was, now) in fields.items():
        field = name.replace("_", ":", 1)
        sent += [(field, now), (f"was:{field}", was)]
    editing.apply_texts(form, FormData(sent))
    return keywords(form, Path())


def test_the_set_up_page_has_every_option_but_the_cluster(app):
    page = app.get(f"{app.new_study(outcome='status')}/setup").text
    shown = re.findall(r' id="option-(\w+)"', page)
    every = [option.name for option in OPTIONS["discover"]]
    assert sorted(shown) == sorted(set(every) - {"scheduler", "outcome_kind"})


def test_the_guide_names_only_real_options():
    asked = [name for kind in guide.KINDS.values() for name in (*kind.asks, *kind.implies)]
    named = {*asked, *guide.OF_ONE_OUTCOME, *guide.ROLES, *guide.LABELS, *guide.ACTIONS}
    assert named <= {option.name for option in OPTIONS["discover"]}


@pytest.mark.parametrize("switch", ["yes", "no"])
def test_the_check_and_the_command_get_the_same_options(switch, run, monkeypatch):
    form = Form(command="discover")
    for name, field in fields_of(form).items():
        if field.option.is_file:
            form.files[name] = [Upload(name="own", path=name)]
        elif field.option.value_type in (int, float):
            form.texts[name] = "3"
        elif field.option.value_type is bool:
            form.texts[name] = switch if field.menu else "yes"
        else:
            form.texts[name] = '--out=a, "b,c"=1' + "\nd=2" * field.option.is_list
    got = {}
    monkeypatch.setattr(discover, "_study", lambda data, out, force, **given: got.update(given))
    assert run("discover", "data.csv", "--out=study", *arguments(form))[0] == 0
    assert got.pop("settings") is None
    assert got == keywords(form, Path())
    assert got.keys() == offered("discover").keys()


@pytest.mark.parametrize("text", ["/a/model.json", "../b/study", "a\\..\\..", "C:m", "\\\\a\\b"])
def test_a_comparator_is_a_column_or_an_upload_and_never_a_path(text):
    with pytest.raises(InputError, match="--compare cannot be a path"):
        arguments(Form(command="validate", texts={"compare": text}))
    form = Form(command="validate", texts={"compare": "PSA/age"})
    assert arguments(form) == ["--compare=PSA/age"]


@given(st.lists(st.text('ab ,"=é', min_size=1).map(str.strip).filter(bool)))
def test_any_names_survive_a_list(names):
    assert parse_list([list_text(names)]) == names


def test_a_page_that_is_out_of_date_undoes_nothing():
    form = Form(command="discover", texts={"drop": "a,b", "seed": "1"})
    options = changed(form, option_drop=("a", "a"), option_seed=("1", "2"))
    assert options == {"drop": ["a", "b"], "seed": 2}


def test_a_list_that_two_tabs_edit_keeps_the_changes_of_both():
    form = Form(command="discover", texts={"drop": "a,b,c"})
    changed(form, role_1=(":d", "drop:d"), role_2=("drop:a", ":a"))
    assert changed(form, option_drop=("a,b,c", "a, c, e")) == {"drop": ["c", "d", "e"]}


def test_roles_move_a_column_between_options():
    form = Form(command="discover", texts={"drop": "Age, other"})
    options = changed(form, role_1=("drop:age", "keep:age"), role_2=(":a, b: c", "drop:a, b: c"))
    assert options == {"drop": ["other", "a, b: c"], "keep": ["age"]}
    assert changed(form, role_3=(":days", "time:days"))["time"] == "days"
    assert form.kind == "survival"
    assert "time" not in changed(form, role_3=("time:days", ":days"))


def test_a_kind_gives_only_its_own_answers_and_forgets_none():
    form = Form(command="discover", texts={"outcome": "y"})
    changed(form, option_time=("", "days"), option_positive=("", "1"))
    options = changed(form, kind=("survival", "continuous"))
    assert options == {"outcome": "y", "outcome_kind": "continuous"}
    options = changed(form, kind=("continuous", "survival"))
    assert options == {"outcome": "y", "time": "days", "positive": "1"}
    assert changed(form, option_outcome=("y", "z")) == {"outcome": "z", "time": "days"}


def test_messages_call_files_by_the_user_s_names(tmp_path):
    uploads = [
        Upload(name="samples.csv", path="uploads/a1/data.csv"),
        Upload(name="my \\1 sheet", path="uploads/b2/samples"),
    ]
    message = (
        f"{tmp_path}/uploads/a1/data.csv: 3 samples of data.csv are not in uploads/b2/samples."
    )
    shown = with_own_names(message, tmp_path, uploads)
    assert shown == "samples.csv: 3 samples of samples.csv are not in my \\1 sheet."
    assert linked("<b> --drop, --other", {"--drop": "#d"}) == (
        '&lt;b&gt; <a class="flag" href="#d">--drop</a>, --other'
    )


def test_results_call_copies_by_the_user_s_names(tmp_path, monkeypatch):
    table = clinic(n=100).assign(site=["A", "B"] * 50)
    table.drop(columns="CRP").to_csv(tmp_path / "data.csv", index=False)
    table[["patient", "CRP"]].to_csv(tmp_path / "table-2.csv", index=False)
    uploads = [Upload(name="own.csv", path=name) for name in ("data.csv", "table-2.csv")]
    monkeypatch.setenv(NAMES_VARIABLE, json.dumps(own_names(uploads)))
    monkeypatch.chdir(tmp_path)
    quick = {"folds": 2, "repeats": 1, "max_size": 1, "method": "forward", "jobs": 1}
    results = markersift.discover(
        "data.csv", "status", tables=["table-2.csv"], holdout="site=B", **quick
    ).results
    assert results.data.file == results.holdout.data.file == "own.csv"
    assert [one.name for one in results.tables] == ["own.csv", "own.csv (table-2)"]
    assert results.finding("joined").message.startswith("Joined own.csv (table-2) by")
    assert list(results.settings["tables"]) == ["table-2.csv"]  # which ``pick`` reads again


@pytest.mark.parametrize("roles", [("time:days", "matched:pair"), ("matched:pair", "time:days")])
def test_one_role_does_not_silently_undo_another(roles):
    form = Form(command="discover")
    for role in roles:
        options = changed(form, role_1=(":", role))
    assert options == {"time": "days", "matched": "pair"}
    assert changed(form, kind=("classes", "survival")) == {"time": "days"}


def test_the_check_of_a_time_to_an_event_shows_the_outcome_s_own_labels(app):
    table = timed_table().assign(died=["relapse", "censored", "other"] * 50)
    study = app.new_study(table, outcome="died", time="days", competing="other")
    assert "holds censored (50), other (50), relapse (50)" in app.text(f"{study}/setup")


def with_cell(table, column, value, rows=(7,)):
    table = table.astype({column: object})
    table.loc[list(rows), column] = value
    return table


def long_table():
    wide = clinic().drop(columns="grade")
    long = wide.melt(["patient", "status"], var_name="analyte").dropna()
    return pd.concat([long, long[:1].assign(value=5.5)])


STATUS = {"outcome": "status"}
TIMED = {"outcome": "died", "time": "days"}
IS_CASE = 1 * (clinic()["status"] == "case")
STOPS = {
    "leak": (clinic().assign(code=IS_CASE), STATUS, 2),
    "word": (with_cell(clinic(), "CRP", "haemolysed, twice"), STATUS, 5),
    "follow-up": (timed_table().rename(columns={"days": "follow-up"}), {"outcome": "died"}, 3),
    "codes 1 and 2": (clinic().assign(status=IS_CASE + 1), STATUS, 2),
    "rare class": (with_cell(clinic(), "status", "other"), STATUS, 1),
    "code for unknown": (
        with_cell(clinic().assign(status=IS_CASE), "status", 9, range(6)),
        STATUS,
        2,
    ),
    "event 1 or 2": (timed_table().assign(died=lambda table: table["died"] + 1), TIMED, 2),
    "repeated ID": (clinic().assign(chart_no=400_000 + 997 * (np.arange(60) % 59)), STATUS, 3),
    "sets": (
        matched_table().assign(pair=np.arange(120) // 2).rename(columns={"pair": "chart_no"}),
        STATUS | {"independent": "yes"},
        4,
    ),
    "site": (sited_table("classes")[0], {"outcome": "y"}, 2),
    "replicates": (long_table(), STATUS | {"long": "patient,analyte,value"}, 3),
}


@pytest.mark.parametrize("name", STOPS)
def test_each_button_settles_its_stop(app, name):
    table, options, n_buttons = STOPS[name]
    original = app.new_study(table, **options)
    page = app.get(f"{original}/setup").text
    choices = [html.unescape(one) for one in re.findall(r'name="choice" value="([^"]*)"', page)]
    assert len(choices) == n_buttons
    assert "Start the study" not in page
    assert app.post(f"{original}/resume").url.endswith("/setup#check")
    for choice in choices:
        study = app.post(f"{original}/copy").url.removeprefix(app.origin)
        after = app.post(study, choice=choice).text
        assert "Start the study" in after, json.loads(choice)


def test_a_kind_that_lacks_its_column_does_not_start_as_another(app):
    study = app.new_study(matched_table(), outcome="status", drop="pair")
    assert "Start the study" in app.text(f"{study}/setup")
    app.post(f"{study}/setup", {"kind": "matched"}, then="start", checked="status")
    assert "needs one more column. Choose it in --matched." in app.text(f"{study}/")


def test_a_study_does_not_start_for_an_outcome_that_was_not_checked(app):
    study = app.new_study(outcome="status")
    answer = app.post(f"{study}/setup", {"option:outcome": "CRP"}, then="start", checked="status")
    assert answer.url.endswith("/setup#check")


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("folds", "many", "--folds cannot be 'many'. It must be a whole number."),
        ("folds", "1", "--folds cannot be 1."),
        ("drop", "albumen", "cohort.csv: no column 'albumen' (--drop). Did you mean 'albumin'?"),
        ("neighbours", "3", "--neighbours"),
        ("max_hours", "1e-9", "This study would take"),
    ],
)
def test_a_wrong_option_is_explained_and_stays_in_its_field(app, option, text, message):
    study = app.new_study(outcome="status", method="lasso", **{option: text})
    page = app.get(f"{study}/setup").text
    (problem,) = re.findall(r'role="alert">(.*?)</div>', page, re.S)
    assert message in html.unescape(re.sub(r"<[^>]*>", "", problem))
    assert re.search(f'id="option-{option}"[^>]* value="{text}"', page)
    assert '<option value="status" selected>' in page
    assert "Start the study" not in page


def test_a_sample_sheet_and_further_tables_are_joined_and_can_be_removed(app):
    table = clinic()
    study = app.new_study(table[["patient", "CRP"]], outcome="status")
    assert "no column 'status'" in app.text(f"{study}/setup")

    def part(column):
        return (f"own {column}.csv", table[["patient", column]].to_csv(index=False))

    files = [("file:samples", part("status"))]
    files += [("file:tables", part("albumin")), ("file:tables", part("platelets"))]
    page = app.post(f"{study}/data", files=files).text
    assert "3 candidate markers" in page
    assert "Joined own platelets.csv" in page
    assert "Start the study" in app.text(f"{study}/setup")
    (path,) = re.findall(r'value="([^"]*)" aria-label="Remove own albumin', page)
    assert "2 candidate markers" in app.post(f"{study}/data", remove=path).text
    assert not (app.folder(study) / path).exists()


def test_an_outcome_that_is_not_among_the_columns_can_be_typed(app, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"note": ["a", "b"], "page": [1, 2]}).to_excel(book, sheet_name="Notes")
        clinic().to_excel(book, sheet_name="Data", index=False)
    files = {"file:data": ("book.xlsx", (tmp_path / "book.xlsx").read_bytes())}
    study = app.post("/studies", files=files).url.removeprefix(app.origin).removesuffix("/data")
    assert '<option value="status"' not in app.get(f"{study}/setup").text
    assert "Start the study" in app.post(f"{study}/setup", {"unlisted:outcome": "status"}).text


def test_a_wide_table_is_paged_and_searched(app):
    values = np.random.default_rng(0).normal(size=(20, 2000)).round(2)
    table = pd.DataFrame(values).add_prefix("gene ").assign(status=["case", "control"] * 10)
    study = app.new_study(table)
    assert app.get(f"{study}/data").text.count("<svg") == 50
    assert "2,001 columns, page 41 of 41" in app.text(f"{study}/data?page=99")
    assert "11 columns." in app.text(f"{study}/data?search=GENE+199")
    assert app.get(f"{study}/columns?search=stat").json() == ["status"]
    assert "gene 1999" not in app.get(f"{study}/setup").text


def test_the_example_is_ready_to_start(app):
    study = app.post("/example").url.removeprefix(app.origin).removesuffix("/data")
    page = app.text(f"{study}/setup")
    assert "malignant in 212 rows (the class whose risk is predicted)" in page
    (upload,) = app.folder(study).glob("uploads/*/*")
    assert f"Estimated time: {markersift.estimate_time(upload, 'diagnosis')}." in page
