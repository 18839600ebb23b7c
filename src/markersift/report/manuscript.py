"""The report's section for authors: a methods paragraph, and a pre-filled TRIPOD+AI checklist."""

import re

from markersift.core.exhibits import Cell, Table
from markersift.report import statements, words
from markersift.report.parts import Block, Section
from markersift.report.references import WORKS, Citations
from markersift.study.external.run import ValidationResults
from markersift.study.results import Evaluation, Results

# The item; D for development only and E for evaluation only; its topic; the statements that
# answer it; and, after those, what the authors must add.
_ITEMS = """\
1||Title||
2||Abstract||
3a||Setting in care, and why a model is needed||
3b||Intended patients, use and users||
3c||Known inequalities in health||
4||Objectives||
5a||Where the data come from||
5b||Dates of the data||
6a||Setting and centres||
6b||Who was eligible||
6c||Treatments||
7||Preparing and checking the data|preparation|Add what was done before this file was made.
8a||The outcome|outcome|Add its definition, and how and when it was assessed.
8b||Who assessed the outcome||
8c||Blinding of the outcome||
9a|D|Choice of candidate markers|predictors|Add how they were chosen.
9b||How and when markers were measured||
9c||Who assessed the markers||
10||Sample size|size|Add how the number of patients was decided.
11||Missing data|missing|Add why values were missing.
12a|D|How the data were divided|validation|
12b|D|How markers were handled|preparation|
12c|D|Building, tuning and internal validation|model validation final|
12d||Differences between centres||
12e||Measures of performance|measures|
12f|E|Updating the model|updating|
12g|E|How predictions were made|predictors software|
13||Class imbalance|imbalance|
14||Fairness||
15|D|The model's output and threshold|output|
16||How the two cohorts differ||
17||Ethical approval||
18a||Funding||
18b||Conflicts of interest||
18c||Protocol||
18d||Registration||
18e||Sharing the data||
18f||Sharing the code|software|Add where the files can be had.
19||Involvement of patients and the public||
20a||Flow of patients|participants|Add those who never reached this file.
20b||The patients' characteristics|baseline|Add demographics and dates that it lacks.
20c|E|Comparison with the development data|shift|Add demographics outside the panel.
21||Numbers in each analysis|participants|
22|D|The full model|specification|Add any limits on its use.
23a||Performance, with intervals|performance|
23b||Performance across centres||
24|E|Results of updating|updated|
25||Interpretation||
26||Limitations|limits|Discuss these and others.
27a|D|Poor or missing input in use|input|Add what users should then do.
27b|D|What users must do and know||
27c||Next steps||
"""


def methods_text(results: Evaluation) -> tuple[dict[str, str], list[str]]:
    """The statements by topic, in their order, and the works that they cite."""
    cite = Citations()
    if isinstance(results, Results):
        found = statements.of_study(results, cite)
    else:
        assert isinstance(results, ValidationResults)
        found = statements.of_validation(results, cite)
    return {topic: " ".join(text.split()) for topic, text in found.items()}, cite.works


def _pointers(results: Evaluation) -> dict[str, str]:
    performance, notes = results.performance, {one.code: one.message for one in results.findings}
    updated = getattr(results, "updating", None) is not None
    return {
        "size": notes.get("small-cohort", notes.get("few-events", "")),
        "baseline": "See tables/baseline.csv." if results.baseline else "",
        "shift": "See tables/shift.csv.",
        "specification": "model.json holds the whole model, and markersift predict applies it.",
        "performance": f"AUC {words.with_span(performance.auc)}, sensitivity "
        f"{words.with_span(performance.sensitivity)}, specificity "
        f"{words.with_span(performance.specificity)}. See tables/performance.csv"
        + (" and tables/subgroups.csv." if results.subgroups else ". --subgroup adds subgroups."),
        "updated": "See tables/recalibration.csv." if updated else "The model was not updated.",
        "limits": " ".join(one.message for one in words.to_watch(results)),
        "input": "A missing value counts as the study's typical one, and is noted. A patient who "
        "lacks more than half of the panel gets no prediction.",
    }


def _checklist(results: Evaluation, said: dict[str, str]) -> Table:
    skipped = "E" if isinstance(results, Results) else "D"
    rows: list[list[Cell]] = []
    for item, phase, topic, keys, to_add in (line.split("|") for line in _ITEMS.splitlines()):
        text = re.sub(
            r" \[\d+\]", "", " ".join(filter(None, (said.get(key) for key in keys.split())))
        )
        if phase != skipped:
            status = "For the authors" if not text else "Partly" if to_add else "Pre-filled"
            rows.append([item, topic, status, f"{text} {to_add}".strip() if text else ""])
    return Table(
        name="tripod-ai",
        title="TRIPOD+AI checklist",
        caption="markersift pre-fills what a program can know. The topics are shortened: check "
        f"each item against the statement itself. {WORKS['tripod']}",
        columns=["Item", "Topic", "Status", "Text"],
        rows=rows,
        folded=True,
    )


def for_the_manuscript(results: Evaluation) -> Section:
    said, works = methods_text(results)
    lead = (
        "Beside this page, methods.txt has this paragraph, figures/ has every figure as SVG and as "
        "300 dpi PNG, and tables/ has every table as CSV."
    )
    return Section(
        "For the manuscript",
        lead,
        [
            Block("text", "Methods", [" ".join(said.values())]),
            Block("references", "References", works),
            _checklist(results, said | _pointers(results)),
        ],
    )
