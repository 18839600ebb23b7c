"""The section on what the markers add to the covariates."""

from markersift.core.exhibits import Row, Table
from markersift.report import sentences
from markersift.report.kinds import terms_of
from markersift.report.parts import Section, interval_cell
from markersift.results.study import Results


def added_value_section(results: Results) -> Section | None:
    """Return the paired comparison with the covariates alone, or None without covariates."""
    added = results.added_value
    if added is None:
        return None
    statistic = terms_of(results).statistic
    rows: list[Row] = [
        [f"{statistic} of the covariates alone", interval_cell(added.concordance_alone)],
        [f"{statistic} of the whole procedure", interval_cell(added.concordance_with_markers)],
        [f"Rise in {statistic}", interval_cell(added.concordance_gain)],
        [f"Fall in {terms_of(results).squared_error}", interval_cell(added.brier_gain)],
    ]
    table = Table.with_intervals(
        name="added-value",
        title="Performance with and without the markers",
        caption="The differences are paired: both models are scored on the same "
        f"{added.n_samples:,} rows, in cross-validation.",
        columns=["Measure", "Estimate"],
        rows=rows,
    )
    return Section("Added value of the markers", sentences.added_value(results, added), [table])
