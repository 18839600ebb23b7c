"""The section for authors: a methods paragraph, its references and a reporting checklist."""

from markersift.core.exhibits import Table
from markersift.report.manuscript.statements import MethodsText
from markersift.report.parts import Block, Part, Section


def manuscript_section(methods: MethodsText, checklist: Table) -> Section:
    """Return the section with the text that authors can take into a paper."""
    lead = (
        "Beside this page, methods.txt has this paragraph, figures/ has every figure as SVG and as "
        "300 dpi PNG, and tables/ has every table as CSV."
    )
    parts: list[Part] = [
        Block("text", "Methods", [methods.paragraph]),
        Block("references", "References", methods.works),
        checklist,
    ]
    return Section("For the manuscript", lead, parts)
