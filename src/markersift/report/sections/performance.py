"""The sections on how well the model predicted patients that it had not seen."""

from markersift.core.exhibits import Interval, Row, Table
from markersift.report import sentences
from markersift.report.kinds import kind_of, terms_of
from markersift.report.parts import Block, Part, Section, interval_cell
from markersift.results.external import Comparison, ValidationResults
from markersift.results.study import Results


def study_performance_section(results: Results) -> Section:
    """Return the section on the performance of the whole procedure in the outer folds."""
    performance = results.performance
    extra_measures: list[Row] = [
        [
            f"Apparent {terms_of(results).statistic}",
            Interval(performance.concordance.apparent),
            "In the training patients, and so optimistic",
        ]
    ]
    test = performance.permutation
    if test is not None:
        source = f"From {len(test.shuffled_concordances):,} studies on permuted outcomes"
        extra_measures.append(["Permutation p", Interval(test.p), source])
    repeated = "marker selection and fitting were repeated without them, and the model was"
    if results.finding("given-panel"):
        repeated = "the panel was fitted again without them, and was"
    whom = "one site's patients" if results.sites else "some patients"
    lead = (
        f"The estimates come from nested cross-validation, with {results.selection.n_folds} outer "
        f"folds in all. In each, {whom} were held out, {repeated} then tested on "
        f"them.{sentences.within_blocks(results)}"
    )
    optimism = Block("text", "", [sentences.optimism(results)])
    parts = kind_of(results).study_performance(results, extra_measures)
    if test is not None:
        parts = list(map(_with_room_for_p, parts))
    return Section("Performance", lead, [optimism, *parts])


def _with_room_for_p(part: Part) -> Part:
    """Return the table of measures with enough decimals for a p-value, and other parts as given."""
    if isinstance(part, Table) and part.name == "performance":
        return part.model_copy(update={"decimals": max(part.decimals, 3)})
    return part


def validation_performance_section(results: ValidationResults) -> Section:
    """Return the section on the performance of a saved model in a new cohort."""
    in_development: list[Row] = []
    if results.development is not None:
        name = f"{terms_of(results).statistic} in development"
        figure = Interval(*results.development.concordance)
        in_development.append([name, figure, "Cross-validated, for comparison"])
    lead = "The model was applied as it was saved, with any threshold. Nothing was refitted."
    lead += sentences.within_blocks(results)
    parts = kind_of(results).validation_performance(results, in_development)
    return Section("Performance", lead, parts)


def paired_test_section(results: ValidationResults, comparison: Comparison) -> Section:
    """Return the section that tests a saved model against another score, on the same rows."""
    row: Row = [
        results.labels.name(comparison.name),
        interval_cell(comparison.concordance),
        interval_cell(comparison.difference),
        comparison.p,
    ]
    test = "DeLong's" if results.data.outcome_kind == "classes" else "By the influence function"
    table = Table.with_intervals(
        name="comparison",
        title="Paired comparison with another score",
        caption=f"{test}, on the {comparison.n_samples:,} rows that have both. A higher score is "
        "taken to mean a higher risk or value.",
        columns=["Against", f"Its {terms_of(results).statistic}", "Difference", "p"],
        rows=[row],
    )
    return Section("Comparison", sentences.paired_comparison(results, comparison), [table])
