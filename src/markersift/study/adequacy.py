"""Whether a cohort is large enough: for a study, and for one fixed panel."""

from collections.abc import Iterator, Sequence

import numpy as np

from markersift.cohort.build import build_cohort
from markersift.cohort.types import Cohort
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.options.table import TableOptions
from markersift.preprocessing.design import Design
from markersift.stats.sample_curves import SampleCurves, sample_curves
from markersift.stats.sample_size import sample_size
from markersift.stats.splits import patients_per_class
from markersift.tables.missing import Missing
from markersift.tables.names import is_id_name
from markersift.tables.read import Source, read_table


def too_small(cohort: Cohort, auc: float, panel_parameters: int) -> Iterator[Finding]:
    """By Riley's two criteria against overfitting, for the two smallest classes."""
    markers, patients = (
        cohort.markers,
        np.sort(patients_per_class(cohort.outcome.codes, cohort.groups))[:2],
    )
    parameters = len(markers.names) + sum(len(levels) - 2 for levels in markers.levels.values())
    expected = float(np.clip(round(auc, 2), 0.7, 0.95))

    def needed(count: int) -> int:
        size = sample_size(count, patients[0] / patients.sum(), auc=expected)
        return max(size.for_shrinkage, size.for_optimism)

    if patients.sum() < needed(parameters):
        whose = (
            "The cohort has"
            if len(cohort.outcome.classes) == 2
            else "The two smallest classes have"
        )
        fixed = min(max(panel_parameters, 1), parameters)
        even = f", and {needed(fixed):,} for {fixed:,} fixed beforehand, as many as the panel has"
        yield Finding(
            code="small-cohort",
            message=f"{whose} {patients.sum():,} patients. At an AUC of {expected:.2f}, Riley's "
            f"criteria ask for {needed(parameters):,} to fit "
            f"{counted(parameters, 'candidate parameter')}{even if fixed < parameters else ''}. "
            "The estimate allows for this, but another cohort may well give another panel.",
        )


def panel_curves(
    source: Source, panel: Sequence[str], options: TableOptions, seed: int
) -> SampleCurves:
    """The curves of a logistic model of these columns. Each group gives one row, at random."""
    table = read_table(source, panel, options)
    wanted = {table.find(name, "--panel") for name in panel}
    others = (("--outcome", options.outcome), ("--group", options.group))
    used = wanted | {table.find(name, option) for option, name in others if name is not None}
    places = sorted(used | {k for k, name in enumerate(table.names) if is_id_name(name)})
    table = table.only(sorted({*places, 0}) if table.described else places)
    known = [item for item in options.missing if Missing(table, [item], strict=False).any()]
    cohort = build_cohort(
        table, options.model_copy(update={"allow": tuple(panel), "missing": known})
    )
    if cohort.outcome.positive is None:
        raise table.error(
            f"these methods need two classes, not {quoted(cohort.outcome.classes)}. Choose with "
            "--classes."
        )
    rng, rows = np.random.default_rng(seed), np.arange(len(cohort.ids))
    if cohort.groups is not None:
        rows = rng.permutation(rows)
        rows = np.sort(rows[np.unique(cohort.groups[rows], return_index=True)[1]])
    design, y = Design(cohort.markers, rows), cohort.outcome.codes[rows]
    if np.bincount(y, minlength=2).min() < 2 or len(y) < 2 * (len(design.x) + 1):
        raise table.error(
            f"{counted(len(y), 'patient')} are too few for {len(design.x) + 1} coefficients: the "
            "curves start at twice as many. Shorten --panel."
        )
    return sample_curves(design.x[:, : len(y)].T.astype(np.float64), y == 1, rng)
