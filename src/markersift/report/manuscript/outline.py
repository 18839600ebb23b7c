"""The manuscript as a list of headings, paragraphs, notes for the authors, tables and figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from markersift.core.exhibits import Chart, Table
from markersift.report import sentences
from markersift.report.formatting import listed
from markersift.report.kinds import terms_of
from markersift.report.kinds.shared import is_point_score
from markersift.report.manuscript.results_text import (
    HOLDOUT,
    MODEL,
    PARTICIPANTS,
    PERFORMANCE,
    UPDATING,
    results_text,
)
from markersift.report.manuscript.statements import MethodsText
from markersift.report.parts import Block, Part
from markersift.report.severity import grave_findings
from markersift.results.external import ValidationResults
from markersift.results.study import Results

# The page's tables and figures that the manuscript has too, in order, each by its name and under
# the heading of the results that cites it. One that a report does not have is passed over.
EXHIBITS: list[tuple[str, Literal["table", "chart"], str]] = [
    (PARTICIPANTS, "chart", "flow"),
    (PARTICIPANTS, "table", "baseline"),
    (PARTICIPANTS, "table", "shift"),
    (MODEL, "table", "points-card"),
    (MODEL, "table", "points-risk"),
    (MODEL, "table", "equation"),
    (MODEL, "table", "ratios"),
    (MODEL, "table", "inputs"),
    (MODEL, "table", "odds-ratios"),
    (MODEL, "table", "hazard-ratios"),
    (MODEL, "table", "effects"),
    (MODEL, "chart", "odds-ratios"),
    (MODEL, "chart", "hazard-ratios"),
    (MODEL, "chart", "effects"),
    (MODEL, "chart", "shapes"),
    (PERFORMANCE, "table", "validated-card"),
    (PERFORMANCE, "table", "performance"),
    (PERFORMANCE, "table", "points-loss"),
    (PERFORMANCE, "table", "classes"),
    (PERFORMANCE, "table", "risk-groups"),
    (PERFORMANCE, "table", "added-value"),
    (PERFORMANCE, "table", "tables"),
    (PERFORMANCE, "table", "comparison"),
    (PERFORMANCE, "table", "subgroups"),
    (PERFORMANCE, "table", "sites"),
    (PERFORMANCE, "chart", "roc"),
    (PERFORMANCE, "chart", "risk-groups"),
    (PERFORMANCE, "chart", "calibration"),
    (PERFORMANCE, "chart", "decision-curve"),
    (PERFORMANCE, "chart", "forest"),
    (HOLDOUT, "chart", "holdout-flow"),
    (HOLDOUT, "table", "holdout-baseline"),
    (HOLDOUT, "table", "holdout-performance"),
    (HOLDOUT, "chart", "holdout-roc"),
    (HOLDOUT, "chart", "holdout-risk-groups"),
    (HOLDOUT, "chart", "holdout-calibration"),
    (UPDATING, "table", "recalibration"),
]
# What only the authors know, by the heading of the methods that it belongs under.
_TO_ADD = {
    "Participants": "Describe the source of the data, its dates and setting, the eligibility "
    "criteria and any treatments (TRIPOD+AI items 5 and 6).",
    "Outcome": "Define the outcome, and say how, when and by whom it was assessed, and with what "
    "blinding (item 8).",
    "Predictors": "Say how the markers were chosen, and how, when and in what units they were "
    "measured (item 9).",
    "Sample size": "Say how the number of patients was decided (item 10).",
    "Data preparation and missing data": "Add what was done before this data set was made, and why "
    "values were missing (items 7 and 11).",
    "Model development": "Give the rationale for this type of model, and any approach to fairness "
    "(items 12c and 14).",
}
_TABLE_FILE = re.compile(r"tables/([\w-]+)\.csv")
_CONFIRM_PATIENTS = (
    "The number of patients is not known from the data. Check whether these records are of the "
    "same patients, and correct the text and the flow diagram."
)


@dataclass(frozen=True)
class Text:
    """A paragraph. A note is for the authors, and a page opens with its heading."""

    style: Literal[
        "title", "heading", "page", "subheading", "body", "note", "equation", "reference"
    ]
    text: str


@dataclass(frozen=True)
class Numbered:
    """A table or a figure, with what the text calls it, such as ``Table 2``."""

    number: str
    exhibit: Table | Chart


Item = Text | Numbered
_ByName = dict[tuple[str, str], Table | Chart]  # by kind and name


def outline(
    results: Results | ValidationResults, methods: MethodsText, parts: Sequence[Part]
) -> list[Item]:
    """Return the manuscript, given the parts of the page."""
    exhibits: _ByName = {
        (part.kind, part.name): part for part in parts if not isinstance(part, Block)
    }
    cited = _numbered(results, exhibits)
    numbered = [one for under_heading in cited.values() for one in under_heading]
    items: list[Item] = [
        *_opening(results),
        *_methods(results, methods),
        Text("heading", "Results"),
    ]
    for heading, paragraph in results_text(results).items():
        items += [Text("subheading", heading), Text("body", paragraph + _see(cited[heading]))]
        if heading == MODEL:
            items += _equations(parts)
    items += _discussion(results)
    items.append(Text("heading", "References"))
    items += [Text("reference", f"{k}. {work}") for k, work in enumerate(methods.works, start=1)]
    items.append(Text("page", "Tables"))
    items += [one for one in numbered if isinstance(one.exhibit, Table)]
    items.append(Text("page", "Figures"))
    items += [one for one in numbered if isinstance(one.exhibit, Chart)]
    checklist = Numbered("Table S1", _citing_numbers(exhibits["table", "tripod-ai"], numbered))
    return [*items, Text("page", "Supplement"), checklist]


def _numbered(results: Results | ValidationResults, exhibits: _ByName) -> dict[str, list[Numbered]]:
    """Return the exhibits under each heading, numbered in the order in which they are cited."""
    cited: dict[str, list[Numbered]] = {heading: [] for heading in results_text(results)}
    counts = {"table": 0, "chart": 0}
    for heading, numbered in cited.items():
        if heading == MODEL and not sentences.offers_model(results):
            continue
        for under, kind, name in EXHIBITS:
            if under == heading and (kind, name) in exhibits:
                counts[kind] += 1
                noun = "Table" if kind == "table" else "Figure"
                exhibit = exhibits[kind, name]
                if heading == HOLDOUT:
                    title = f"{exhibit.title}, in the held-out cohort"
                    exhibit = exhibit.model_copy(update={"title": title})
                numbered.append(Numbered(f"{noun} {counts[kind]}", exhibit))
    return cited


def _citing_numbers(checklist: Table | Chart, numbered: list[Numbered]) -> Table:
    """Return the checklist with the manuscript's tables in place of the files that hold them."""
    assert isinstance(checklist, Table)
    numbers = {one.exhibit.name: one.number for one in numbered if isinstance(one.exhibit, Table)}
    rows = [
        [*others, _TABLE_FILE.sub(lambda file: numbers.get(file[1], file[0]), str(text))]
        for *others, text in checklist.rows
    ]
    return checklist.model_copy(update={"rows": rows})


def _see(numbered: list[Numbered]) -> str:
    return f" See {listed([one.number for one in numbered])}." if numbered else ""


def _opening(results: Results | ValidationResults) -> list[Text]:
    target = terms_of(results).target
    model = "point score" if is_point_score(results) else "model"
    title = f"External validation of a {model} to predict {target}"
    if isinstance(results, Results):
        validation = "internal validation" if results.holdout is None else "validation"
        title = f"Development and {validation} of a {model} to predict {target}"
        if not sentences.offers_model(results):
            title = f"A cross-validated search for markers that predict {target}"
    return [
        Text("title", title),
        Text(
            "note",
            "This is a draft. Highlighted text marks what only you know, and must go before "
            "submission. Check the rest, and each reference against its source. Add the target "
            "population to the title, and the authors and their affiliations below it.",
        ),
        Text("heading", "Abstract"),
        Text("note", "Summarise the study, following TRIPOD+AI for Abstracts (item 2)."),
        # LibreOffice would leave a heading alone at the foot of a first page that is full.
        Text("page", "Introduction"),
        Text(
            "note", "Give the clinical context, the intended use and the objectives (items 3, 4)."
        ),
    ]


def _methods(results: Results | ValidationResults, methods: MethodsText) -> list[Text]:
    items = [Text("heading", "Methods")]
    for heading, paragraph in methods.by_heading().items():
        items += [Text("subheading", heading), Text("body", paragraph)]
        if heading == "Participants" and sentences.patients_are_presumed(results):
            items.append(Text("note", _CONFIRM_PATIENTS))
        if heading in _TO_ADD:
            items.append(Text("note", _TO_ADD[heading]))
    return items


def _equations(parts: Sequence[Part]) -> list[Text]:
    items = []
    for part in parts:
        if isinstance(part, Block) and part.kind == "equation":
            items += [Text("equation", line) for line in part.content]
            items.append(Text("body", part.caption))
    return items


def _discussion(results: Results | ValidationResults) -> list[Text]:
    limitations = [finding.message for finding in grave_findings(results.all_findings())]
    return [
        Text("heading", "Discussion"),
        Text(
            "note",
            "Interpret the results, and discuss the limitations, the use of the model in care and "
            "the next steps (items 25 to 27).",
        ),
        *(Text("note", f"Address this limitation. {message}") for message in limitations),
        Text("heading", "Declarations"),
        Text(
            "note",
            "State the ethical approval, funding, conflicts of interest, protocol, registration, "
            "sharing of data and code, and the involvement of patients (items 17 to 19).",
        ),
    ]
