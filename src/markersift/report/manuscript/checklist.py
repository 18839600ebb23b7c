"""The TRIPOD+AI checklist, pre-filled with what a program can know."""

import re
import tomllib
from functools import cache
from importlib import resources
from typing import Literal

from markersift.core.errors import counted
from markersift.core.exhibits import Cell, Table
from markersift.core.schema import Record
from markersift.report.kinds import kind_of
from markersift.report.manuscript.blocks import comparison_statement
from markersift.report.manuscript.cohort import group_counts
from markersift.report.manuscript.statements import MethodsText
from markersift.report.references import WORKS
from markersift.report.sentences import offers_model, unit_of_analysis
from markersift.report.severity import grave_findings
from markersift.results.common import Evaluation
from markersift.results.external import ValidationResults
from markersift.results.study import Results

_Phase = Literal["development", "evaluation"]
FOR_THE_AUTHORS = "For the authors:"
_CITATION_MARK = re.compile(r" \[\d+\]")


class _Item(Record):
    """One item of ``tripod_ai.toml``, which explains the fields."""

    number: str
    topic: str
    only_for: _Phase | None = None
    answered_by: tuple[str, ...] = ()
    authors_add: str = ""


def study_checklist(results: Results, methods: MethodsText) -> Table:
    """Return the checklist for the development of a model."""
    answers = methods.statements | _common_answers(results)
    to_add = {} if results.finding("missing-values") else {"11": ""}
    if results.holdout is not None:
        figures = kind_of(results).sentences(results.holdout).performance_statement
        answers["performance"] += (
            f" In the held-out cohort: {figures}. See tables/holdout-performance.csv."
        )
    if results.data.outcome_kind != "classes":
        answers["imbalance"] = "Not applicable: no method for class imbalance was used."
    elif results.procedure.resampling:
        answers["imbalance"] += f" {answers['recalibration']}"
        to_add["13"] = "Add why the classes were balanced."
    if offers_model(results):
        answers["specification"] = (
            "model.json holds the whole model, and markersift predict applies it."
        )
        answers["input"] = (
            "A missing value is imputed as in development, and is noted. A patient who lacks more "
            "than half of the panel gets no prediction."
        )
        if results.rounding is not None:
            answers["specification"] = "See tables/points-card.csv and tables/points-risk.csv."
            answers["input"] = (
                "A missing value takes the card's line 'No value'. A patient who lacks more than "
                "half of the markers gets no total."
            )
    else:
        answers["specification"] = answers["input"] = "Not applicable: no model is proposed."
        to_add |= {"22": "", "27a": ""}
    return _checklist("development", answers, to_add)


def validation_checklist(results: ValidationResults, methods: MethodsText) -> Table:
    """Return the checklist for the evaluation of a model on a new cohort."""
    answers = methods.statements | _common_answers(results)
    answers["shift"] = "See tables/shift.csv." if results.shifts else ""
    answers["imbalance"] = "Not applicable: no method for class imbalance was used."
    size = counted(results.data.n_samples, unit_of_analysis(results))
    answers["numbers"] = f"The model was evaluated on {size}{group_counts(results)}."
    if results.updating is None:
        answers["updated"] = "The model was not updated."
    else:
        answers["updated"] = "See tables/recalibration.csv."
        answers["numbers"] += " It was updated on the same."
    return _checklist("evaluation", answers, {} if any(results.missing.values()) else {"11": ""})


def _common_answers(results: Evaluation) -> dict[str, str]:
    """Return the answers, by key, that both checklists need beyond the methods paragraph."""
    figures = kind_of(results).sentences(results).performance_statement
    if results.subgroups:
        performance = f"{figures}. See tables/performance.csv and tables/subgroups.csv."
    else:
        performance = f"{figures}. See tables/performance.csv."
    size = results.finding("small-cohort") or results.finding("few-events")
    return {
        "adequacy": "" if size is None else size.message,
        "baseline": "See tables/baseline.csv." if results.baseline else "",
        "performance": performance,
        "clusters": comparison_statement(results),
        "sites": "See tables/sites.csv." if results.sites else "",
        "limits": " ".join(finding.message for finding in grave_findings(results.findings)),
    }


@cache
def _items() -> tuple[_Item, ...]:
    file = resources.files("markersift.report.manuscript") / "tripod_ai.toml"
    entries = tomllib.loads(file.read_text("utf-8"))["item"]
    return tuple(_Item.model_validate(entry) for entry in entries)


def _checklist(phase: _Phase, answers: dict[str, str], to_add: dict[str, str]) -> Table:
    """Return the checklist. ``to_add`` replaces what the authors must add to some items."""
    items = [
        item.model_copy(update={"authors_add": to_add.get(item.number, item.authors_add)})
        for item in _items()
        if item.only_for in (None, phase)
    ]
    return Table(
        name="tripod-ai",
        title="TRIPOD+AI checklist",
        caption="markersift pre-fills what a program can know. The topics are shortened: check "
        f"each item against the statement itself. {WORKS['tripod']}",
        columns=["Item", "Topic", "Status", "Text"],
        rows=[_row(item, answers) for item in items],
        folded=True,
    )


def _row(item: _Item, answers: dict[str, str]) -> list[Cell]:
    known = [answers[key] for key in item.answered_by if answers.get(key)]
    text = _CITATION_MARK.sub("", " ".join(known))
    if not text:
        return [item.number, item.topic, "For the authors", ""]
    addition = item.authors_add and f"{FOR_THE_AUTHORS} {item.authors_add}"
    status = "Partly" if item.authors_add else "Pre-filled"
    return [item.number, item.topic, status, f"{text} {addition}".strip()]
