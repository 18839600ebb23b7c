"""The page on which a study gets its outcome and options, and is started."""

from starlette.responses import Response

from markersift.app.checks import Check, check
from markersift.app.editing import key_of
from markersift.app.fields import by_topic, fields_of
from markersift.app.options import OF_KINDS
from markersift.app.pages.data import findings_of
from markersift.app.records import Form
from markersift.app.visit import Visit
from markersift.options.guide import KINDS


def show(visit: Visit) -> Response:
    """Show the questions for the outcome's kind, what stops the study, and the other options."""
    study = visit.study()
    form = study.setup
    found = check(form, visit.folder, timed=study.is_editable)
    columns = found.audit.columns["name"].tolist() if found.audit else []
    recognised = found.audit.outcome_kind if found.audit else None
    fields = fields_of(form, columns, _outcome_labels(form, found, columns))
    links = {flag: f"#option-{name}" for name in fields for flag in fields[name].option.flags}
    # What a kind cannot do without comes first.
    needed = [kind.needs for kind in KINDS.values() if kind.needs]
    return visit.page(
        "setup",
        study,
        form=form,
        check=found,
        findings=findings_of(found, form, visit),
        outcome=fields["outcome"],
        outcome_values=_outcome_values(found),
        kinds=KINDS,
        kind=form.kind or recognised or "classes",
        questions=[fields[name] for name in dict.fromkeys([*needed, *OF_KINDS])],
        topics=by_topic(fields, without=["outcome", *OF_KINDS]),
        links=links | {"--outcome-kind": "#kind"},
    )


def _outcome_values(found: Check) -> str:
    """Return the values of the outcome's column with their counts, as the Data page has them."""
    if found.audit is None:
        return ""
    columns = found.audit.columns
    return "".join(columns["values"][columns["use"] == "outcome"])


def _outcome_labels(form: Form, found: Check, columns: list[str]) -> list[str]:
    """Return the labels that the outcome's column holds, and any class that merging has made."""
    if found.audit is None:
        return []
    outcome = key_of(form.texts.get("outcome", ""))
    labels = list(found.audit.classes) if found.audit.positive else []
    for k, name in enumerate(columns):
        if key_of(name) == outcome and not (spread := found.audit.distribution(k)).binned:
            labels += spread.labels
    return labels


def save(visit: Visit) -> Response:
    """Keep the options, and start the study if that was asked for."""
    study = visit.save("discover")
    if not study.is_editable:
        return visit.go()
    if study.setup.error:
        return visit.go("setup")
    # A study starts only for the outcome whose check the user has seen.
    if visit.text("then") == "start" and visit.text("checked") == study.setup.texts.get("outcome"):
        return start(visit)
    return visit.go("setup#check" if visit.text("then") or visit.text("choice") else "setup")


def start(visit: Visit) -> Response:
    """Start or resume a study, or lead to what stops it."""
    checked = visit.study()
    if not checked.is_editable:
        return visit.go()
    found = check(checked.setup, visit.folder, timed=True)
    with visit.store.editing(visit.id) as study:
        if study.is_editable and found.estimate and study.setup == checked.setup:
            study.estimate = found.estimate
            visit.runs.submit(study)
    return visit.go("setup#check" if study.is_editable else "run")
