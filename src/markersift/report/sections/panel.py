"""The section on the panel's markers and their effects."""

from markersift.report import sentences
from markersift.report.formatting import marker_list
from markersift.report.kinds import kind_of
from markersift.report.parts import Block, Part, Section
from markersift.report.sections.distributions import distribution_charts
from markersift.results.study import Results


def panel_section(results: Results) -> Section:
    """Return the section on the panel. Without a signal it is folded, and opens with a warning."""
    kind = kind_of(results)
    description = f"The markers are {sentences.panel_names(results, 40)}."
    if not results.panel.markers:
        description = "No marker entered the final model."
    if results.model and results.model.ratios:
        terms = results.labels.names_of(results.model.marker_names)
        description += f" The equation takes {marker_list(terms, 40)}."
    description += sentences.panel_cost(results) + sentences.normalisers(results)
    effects = kind.effect_parts(results)
    if sentences.offers_model(results):
        description += f" {kind.sentences(results).decision_rule or ''}".rstrip()
        return Section("The panel", description, [*distribution_charts(results), *effects])
    warning = "A search selects markers even from pure noise. This is no finding, and not for use."
    parts: list[Part] = [Block("text", "", [description]), *effects]
    return Section("What the search selected", warning, parts, folded=True)
