"""Which sections the report of an external validation has, and in what order."""

from markersift.report.kinds import kind_of
from markersift.report.manuscript.checklist import validation_checklist
from markersift.report.manuscript.statements import MethodsText
from markersift.report.parts import Section
from markersift.report.sections.manuscript import manuscript_section
from markersift.report.sections.new_cohort import missingness_section, shift_section
from markersift.report.sections.patients import patients_section
from markersift.report.sections.performance import (
    paired_test_section,
    validation_performance_section,
)
from markersift.report.sections.points import validated_card_section
from markersift.report.sections.sites import sites_section
from markersift.results.external import ValidationResults


def validation_sections(results: ValidationResults, methods: MethodsText) -> list[Section]:
    """Return the sections of a validation's report, in order."""
    sections = [missingness_section(results), validation_performance_section(results)]
    if (card := validated_card_section(results)) is not None:
        sections.append(card)
    if (sites := sites_section(results)) is not None:
        sections.append(sites)
    if results.comparison is not None:
        sections.append(paired_test_section(results, results.comparison))
    if results.shifts:
        sections.append(shift_section(results))
    if results.updating is not None:
        sections.append(kind_of(results).recalibration_section(results, results.updating))
    sections.append(patients_section(results))
    sections.append(manuscript_section(results, methods, validation_checklist(results, methods)))
    return sections
