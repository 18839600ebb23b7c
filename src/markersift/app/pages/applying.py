"""The pages that use a finished study: another point of its front, predictions and validations."""

import csv
import secrets
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.responses import Response

import markersift
from markersift.app.fields import by_topic, fields_of
from markersift.app.messages import with_own_names
from markersift.app.options import arguments
from markersift.app.pages.downloads import files_under, names_patients
from markersift.app.records import Form, Output, Study, Upload
from markersift.app.store import RESULT
from markersift.app.visit import Visit
from markersift.core.errors import InputError, counted, quoted

if TYPE_CHECKING:
    from markersift.results.study import FrontPoint

_OWN_MODEL = f"{RESULT}/model.json"
_MOST_ROWS_SHOWN = 100
_JOINED = ("samples", "tables")  # always in sight, since they stay when the table is replaced
# Where each command writes. {} stands for a name that no earlier run has.
_TARGETS = {"predict": "predictions/{}/predictions.csv", "validate": "validations/{}"}


def _models(study: Study, folder: Path) -> dict[str, str]:
    """Return the name of each model that the study has given rise to, by its path."""
    models = {_OWN_MODEL: "The study's model"}
    for output in study.outputs:
        if output.command == "pick":
            models[output.path] = output.title
        elif (folder / output.path / "model.json").is_file():
            models[f"{output.path}/model.json"] = f"Recalibrated on {output.title}"
    return models


def _given(form: Form, models: Collection[str]) -> list[str]:
    """Return the model, the table and the options that a form gives its command."""
    if form.table is None:
        raise InputError("Add a table of patients first.")
    return [form.model if form.model in models else _OWN_MODEL, form.table.path, *arguments(form)]


def show(command: str, visit: Visit) -> Response:
    """Show the form of ``predict`` or ``validate``, and what its runs gave, the latest first."""
    study = visit.study()
    if study.phase != "finished":
        return visit.go()
    form = study.form(command)
    fields = fields_of(form)
    outputs = [output for output in reversed(study.outputs) if output.command == command]
    models = _models(study, visit.folder)
    is_current = False
    with suppress(InputError):
        is_current = bool(outputs) and outputs[0].given == _given(form, models)
    return visit.page(
        command,
        study,
        form=form,
        models=models,
        needed=quoted(markersift.load_model(visit.folder / _OWN_MODEL).assays, 15),
        joined=[fields[name] for name in _JOINED],
        topics=by_topic(fields, without=_JOINED),
        links={flag: f"#option-{name}" for name in fields for flag in fields[name].option.flags},
        outputs=[(output, _downloads(visit.folder, output)) for output in outputs],
        is_current=is_current,
        rows=_first_rows(visit.folder / outputs[0].path) if is_current else [],
        most_rows=_MOST_ROWS_SHOWN,
    )


def _downloads(folder: Path, output: Output) -> list[tuple[str, bool]]:
    """Return the path of each of an output's main files, and whether it names patients."""
    paths = files_under(folder, output.path)
    main = [path for path in paths if "/" not in path.removeprefix(f"{output.path}/")]
    return [(path, names_patients(path)) for path in main]


def _first_rows(path: Path) -> list[list[str]]:
    """Return the header and the first rows of a file of predictions, with shorter numbers."""
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = islice(csv.reader(file), 1 + _MOST_ROWS_SHOWN)
    return [header, *([id, *map(_shortened, cells)] for id, *cells in rows)]


def _shortened(cell: str) -> str:
    try:
        number = float(cell)
    except ValueError:
        return cell
    if len(cell.partition(".")[2]) <= 3:
        return cell
    return f"{number:.4g}" if abs(number) < 1000 else f"{number:.0f}"


def run(command: str, visit: Visit) -> Response:
    """Keep the form of ``predict`` or ``validate``, and run the command if that was asked for."""
    study = visit.save(command)
    form = study.form(command)
    if study.phase != "finished" or form.error or visit.text("then") != "run":
        return visit.go(command)
    models = _models(study, visit.folder)
    target = _TARGETS[command].format(secrets.token_hex(4))
    try:
        words = _given(form, models)
    except InputError as error:
        return _failed(visit, command, str(error))
    assert form.table is not None
    model = words[0]
    title = form.table.name if model == _OWN_MODEL else f"{form.table.name} ({models[model]})"
    known = [*form.uploads, Upload(name=models[model], path=model)]
    output = Output(command=command, title=title, path=target, message="", given=words)
    return _produce(visit, output, form, known)


def _produce(visit: Visit, output: Output, form: Form, known: list[Upload]) -> Response:
    """Run the command of an output, and keep either the output or the command's message."""
    command = output.command
    try:
        said = visit.runs.run(visit.id, [command, *output.given, f"--out={output.path}"], form)
    except InputError as error:
        return _failed(visit, command, with_own_names(str(error), visit.folder, known))
    written = Upload(name=Path(output.path).name, path=output.path)
    output.message = with_own_names(said, visit.folder, [*known, written])
    with visit.store.editing(visit.id) as study:
        study.outputs = [*(one for one in study.outputs if one.path != output.path), output]
        study.form(command).error = ""
    return visit.go(f"{command}#result")


def _failed(visit: Visit, command: str, message: str) -> Response:
    with visit.store.editing(visit.id) as study:
        study.form(command).error = message
    return visit.go(command)


def _front(folder: Path) -> "tuple[dict[str, FrontPoint], str]":
    """Return the points that can be picked, by the argument that names each; and their measure."""
    results = markersift.load_results(folder / RESULT)
    assert results.kind == "study"
    points: dict[str, FrontPoint] = {}
    for point in results.front:
        name = f"size={len(point.markers)}" if point.cost is None else f"cost={point.limit!r}"
        points.setdefault(name, point)
    return points, "AUC" if results.data.outcome_kind == "classes" else "concordance"


def show_front(visit: Visit) -> Response:
    """Show the smaller and larger panels, and the models that were saved from them."""
    study = visit.study()
    if study.phase != "finished":
        return visit.go()
    points, measure = _front(visit.folder)
    outputs = [output for output in reversed(study.outputs) if output.command == "pick"]
    return visit.page(
        "pick", study, form=study.pick, points=points, measure=measure, outputs=outputs, links={}
    )


def pick(visit: Visit) -> Response:
    """Save a point of the front, in the study's folder, where a model knows its own patients."""
    study = visit.study()
    name = visit.text("point")
    point = _front(visit.folder)[0].get(name) if study.phase == "finished" else None
    if point is None or study.setup.table is None:
        return visit.go("pick")
    title = f"The panel of {counted(len(point.markers), 'marker')}"
    if point.cost is not None:
        title += f" that costs {point.cost:g}"
    path = f"{RESULT}/model-{name.replace('=', '-')}.json"
    words = [RESULT, study.setup.table.path, f"--{name}", "--force"]
    output = Output(command="pick", title=title, path=path, message="", given=words)
    return _produce(visit, output, study.setup, study.setup.uploads)
