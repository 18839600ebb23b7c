"""Which sections a study's report has, and in what order."""

from dataclasses import replace

from markersift.report.kinds import kind_of
from markersift.report.manuscript.checklist import study_checklist
from markersift.report.manuscript.statements import MethodsText
from markersift.report.parts import Section
from markersift.report.sections.added_value import added_value_section
from markersift.report.sections.front import front_section
from markersift.report.sections.holdout import holdout_sections
from markersift.report.sections.manuscript import manuscript_section
from markersift.report.sections.methods import comparison_section, method_sections
from markersift.report.sections.model_selection import model_selection_section
from markersift.report.sections.panel import panel_section
from markersift.report.sections.patients import patients_section
from markersift.report.sections.performance import study_performance_section
from markersift.report.sections.points import points_section
from markersift.report.sections.sites import sites_section
from markersift.report.sections.stability import stability_section
from markersift.report.sections.tables import tables_section
from markersift.report.sentences import offers_model
from markersift.results.study import Results


def study_sections(results: Results, methods: MethodsText) -> list[Section]:
    """Return the sections of a study's report, in order.

    Without a signal the model is not offered for use, and whatever names markers comes later and
    opens only on a click.
    """
    panel = panel_section(results)
    added_value = added_value_section(results)
    searched = results.finding("given-panel") is None
    front = front_section(results) if searched else None
    stability = stability_section(results) if searched else None
    patients = patients_section(results, preprocessing=results.preprocessing)

    sections: list[Section | None] = [study_performance_section(results), sites_section(results)]
    sections += [*holdout_sections(results), tables_section(results)]
    if offers_model(results):
        use = Section("Using the model", "", kind_of(results).model_parts(results))
        sections += [points_section(results), panel, added_value, use, front, stability, patients]
    else:
        sections += [added_value, patients]
        for section in (panel, front, stability):
            if section is not None:
                sections.append(replace(section, folded=True))
    sections += [
        model_selection_section(results),
        comparison_section(results),
        manuscript_section(results, methods, study_checklist(results, methods)),
        *method_sections(results),
    ]
    return [section for section in sections if section is not None]
