"""The section for authors: the methods and results, their references and a checklist."""

from markersift.core.exhibits import Table
from markersift.report.manuscript.results_text import results_text
from markersift.report.manuscript.statements import MethodsText
from markersift.report.parts import Block, Part, Section
from markersift.results.external import ValidationResults
from markersift.results.study import Results


def manuscript_section(
    results: Results | ValidationResults, methods: MethodsText, checklist: Table
) -> Section:
    """Return the section with the text that authors can take into a paper."""
    lead = (
        "Beside this page, manuscript.docx has this text with its tables and figures, and marks "
        "what only the authors know. figures/ has every figure as SVG and as 300 dpi PNG, and "
        "tables/ has every table as CSV."
    )
    parts: list[Part] = [
        Block("text", "Methods", list(methods.by_heading().values())),
        Block("text", "Results", list(results_text(results).values())),
        Block("references", "References", methods.works),
        checklist,
    ]
    return Section("For the manuscript", lead, parts)
