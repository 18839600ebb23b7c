"""The section on a study's several tables: whom each lacks, and what each adds."""

from markersift.core.exhibits import Row, Table
from markersift.report import sentences
from markersift.report.formatting import marker_list
from markersift.report.kinds import terms_of
from markersift.report.parts import Section, interval_cell
from markersift.results.study import Results


def tables_section(results: Results) -> Section | None:
    """Return the paired comparison with the search without each table, if there are several."""
    if not results.tables:
        return None
    statistic = terms_of(results).statistic
    rows: list[Row] = [
        [
            table.name,
            table.n_markers,
            table.n_lacking,
            marker_list(results.labels.names_of(table.markers), 15) if table.markers else "",
            interval_cell(table.concordance_without),
            interval_cell(table.concordance_gain),
        ]
        for table in results.tables
    ]
    exhibit = Table.with_intervals(
        name="tables",
        title="With and without each table",
        caption="The whole search was run again without each table's markers, apart from those "
        "of --keep, in the same folds. Tables with the same information add little. A row that a "
        "table lacks is included, with its values imputed.",
        columns=[
            "Table",
            "Candidate markers",
            "Rows that it lacks",
            "In the panel",
            f"{statistic} without it",
            f"Rise in {statistic} with it",
        ],
        rows=rows,
        decimals=2,
    )
    return Section("What each table adds", sentences.table_gains(results), [exhibit])
