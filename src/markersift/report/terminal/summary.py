"""The result of a study or a validation in plain words, for the terminal."""

import re
import textwrap

from markersift.report.header import header_of
from markersift.report.terminal.notes import WIDTH, bullets, finding_text
from markersift.results.external import ValidationResults
from markersift.results.study import Results

_NEGATIVE = re.compile("\N{MINUS SIGN}(?=[0-9])")  # a sign that some consoles lack


def summary(results: Results | ValidationResults) -> str:
    """Return the report's header and every finding, wrapped for the terminal."""
    header = header_of(results)
    paragraphs = []
    if header.missing_markers is not None:
        paragraphs += [header.missing_markers, ""]
    paragraphs += [f"{header.headline}. {header.interpretation}", ""]
    if header.holdout is not None:
        paragraphs += [header.holdout, ""]
    if header.panel is not None:
        paragraphs += header.panel.paragraphs
    if header.calibration is not None:
        paragraphs.append(header.calibration)
    paragraphs += [*header.cautions, *header.details]
    paragraphs.append(f"Cohort: {header.cohort}")
    paragraphs = [_NEGATIVE.sub("-", text) for text in paragraphs]
    lines = [textwrap.fill(text, WIDTH, break_on_hyphens=False) for text in paragraphs]
    lines += bullets("To note:", map(finding_text, results.all_findings()))
    return "\n".join(lines)
