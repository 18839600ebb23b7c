"""The sample-size curves of a fixed panel in a user's table."""

from collections.abc import Sequence

import numpy as np

from markersift.cohort.build import build_cohort
from markersift.core.errors import InputError
from markersift.evaluation.classes.sample_size import curves_of
from markersift.options.table import TableOptions
from markersift.stats.sample_curves import SampleCurves
from markersift.tables.missing import Missing
from markersift.tables.names import is_id_name
from markersift.tables.read import Source, read_table
from markersift.tables.table import Table


def panel_curves(
    source: Source, panel: Sequence[str], options: TableOptions, seed: int
) -> SampleCurves:
    """Return the curves of a logistic model of these columns."""
    table = _only_panel(read_table(source, panel, options), panel, options)
    # A code for a missing value may name a column that is no longer there.
    codes = [code for code in options.missing if Missing(table, [code], strict=False).any()]
    options = options.model_copy(update={"allow": tuple(panel), "missing": codes})
    cohort = build_cohort(table, options)
    try:
        return curves_of(cohort, np.random.default_rng(seed))
    except InputError as error:
        raise table.error(str(error)) from None


def _only_panel(table: Table, panel: Sequence[str], options: TableOptions) -> Table:
    """Return the panel's columns, with the outcome, the groups and the IDs."""
    columns = {table.find(name, "--panel") for name in panel}
    for option, name in (("--outcome", options.outcome), ("--group", options.group)):
        if name is not None:
            columns.add(table.find(name, option))
    columns.update(k for k, name in enumerate(table.names) if is_id_name(name))
    if table.n_descriptions:
        columns.add(0)
    return table.select_columns(sorted(columns))
