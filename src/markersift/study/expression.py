"""The expression steps that settle the cohort before any fold is drawn, and what they found.

None of them uses the outcome. The steps that learn from other arrays what a model will use are
only set up here, and are fitted in each fold.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from markersift.cohort.groups import join_groups
from markersift.cohort.outcome.classes import require_patients
from markersift.cohort.side_files.platform import read_annotation, read_probe_level
from markersift.cohort.types import Cohort
from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.errors import counted, quoted
from markersift.core.exhibits import Axis, Chart, Exhibit, Plot, Series
from markersift.core.findings import Finding
from markersift.preprocessing.arrays import quality
from markersift.preprocessing.arrays.normalise import LARGEST_LOG, Quantiles, log_transform
from markersift.preprocessing.arrays.steps import ArraySteps, Prepared
from markersift.study.counts import (
    NO_GENE,
    count_genes,
    per_million,
    uneven_totals,
    without_tallies,
)
from markersift.study.settings import Settings
from markersift.tables.table import Table

_FEWEST_PROBES = 100


@dataclass(frozen=True)
class Arrays:
    cohort: Cohort
    steps: ArraySteps | None = None
    exhibits: tuple[Exhibit, ...] = ()


def _noting(cohort: Cohort, code: str, message: str, rows: Bools | Ints | None = None) -> Cohort:
    ids = () if rows is None else tuple(np.array(cohort.ids, object)[rows])
    return replace(
        cohort, findings=(*cohort.findings, Finding(code=code, message=message, ids=ids))
    )


def set_up_arrays(table: Table, cohort: Cohort, settings: Settings) -> Arrays:
    steps = settings.steps - {"repeats"}
    cohort = without_tallies(table, cohort)
    markers = cohort.markers
    others = {table.names[table.find(name, "--covariates")] for name in settings.covariates}
    others.update(table.names[: table.described])
    kept = (table.names[k] for name in settings.keep if (k := table.look_up(name)) is not None)
    others.update(filter(NO_GENE.fullmatch, kept))
    probes = np.flatnonzero(
        [n not in others and j not in markers.levels for j, n in enumerate(markers.names)]
    )
    counted_genes = count_genes(markers, probes, settings.counts)
    counts = counted_genes is not None
    if counted_genes is not None:
        probes, steps = counted_genes, steps - {"log"}
        cohort = per_million(table, cohort, probes)
    elif "quantile" not in steps:
        cohort = uneven_totals(cohort, probes)
    if not (counts or steps or settings.annotation or settings.probe_level):
        return Arrays(cohort)
    if steps - {"log"} and len(probes) < _FEWEST_PROBES:
        raise table.error(
            f"has {counted(len(probes), 'expression value')} for each sample, and comparing or "
            f"normalising whole arrays needs {_FEWEST_PROBES}. Use --preprocess log, or neither."
        )

    if settings.probe_level is not None:
        cohort = _without_failed_arrays(cohort, Path(settings.probe_level))
    elif "quality" in steps:
        message = "NUSE is unavailable: it needs probe-level intensities."
        cohort = _noting(cohort, "nuse-unavailable", message)

    values = cohort.markers.values.copy()
    known = np.nan_to_num(values[probes])
    linear = bool(
        known.max(initial=0) > LARGEST_LOG or (known.min(initial=0) >= 0 and not (known % 1).any())
    )
    log = "log" in steps and (linear or "log" in settings.preprocess)
    if log:
        values[probes] = log_transform(values[probes])
        cohort = replace(cohort, markers=replace(markers, values=values))
    if "log" in steps:
        done = "became log2(1 + x)" if log else "look like logarithms already, and were left so"
        cohort = _noting(cohort, "log-transform", f"The expression values {done}.")

    exhibits: tuple[Exhibit, ...] = ()
    if "duplicates" in steps:
        cohort, chart = _grouping_twins(cohort, values[probes])
        exhibits = (chart,)
    require_patients(table, cohort.outcome, cohort.groups)

    genes, gene_of = None, None
    if settings.annotation is not None:
        genes, gene_of = read_annotation(
            Path(settings.annotation), [markers.names[j] for j in probes]
        )
        if clashes := set(genes) & set(np.delete(np.array(markers.names, object), probes)):
            raise table.error(
                f"{quoted(sorted(clashes))} is a covariate and a gene. Rename the column."
            )
        cohort = _noting(
            cohort,
            "probes-collapsed",
            f"{counted(int((gene_of >= 0).sum()), 'probe')} became {counted(len(genes), 'gene')}, "
            "each by its most variable probe in the training rows. Left out "
            f"{(gene_of < 0).sum():,} with no gene or with several.",
        )
    quantiles = Quantiles(values[probes]) if "quantile" in steps else None
    return Arrays(
        cohort,
        ArraySteps(probes, log or counts, counts, "quality" in steps, quantiles, genes, gene_of),
        exhibits,
    )


def _without_failed_arrays(cohort: Cohort, path: Path) -> Cohort:
    intensities, probe_set, rows = read_probe_level(path, cohort.ids)
    logs = np.log2(intensities)
    quantiles = Quantiles(logs)  # as in RMA, the arrays are normalised before the fit
    normalised = quantiles.normalised(quantiles.reference(np.arange(len(rows))))
    medians = np.median(quality.nuse(normalised, probe_set), axis=0)
    failed = rows[medians > quality.NUSE_LIMIT]
    message = (
        f"NUSE was computed for {len(rows):,} of {counted(len(cohort.ids), 'array')}. The highest "
        f"median is {medians.max():.3f}. Left out {len(failed):,} above {quality.NUSE_LIMIT}."
    )
    cohort = _noting(cohort, "nuse", message, failed)
    return cohort.take(np.delete(np.arange(len(cohort.ids)), failed))


def _grouping_twins(cohort: Cohort, values: Floats) -> tuple[Cohort, Chart]:
    values = values[~np.isnan(values).all(axis=1)]
    twin_of = quality.near_duplicates(values)
    twins = np.bincount(twin_of)[twin_of] > 1
    if twins.any():
        groups = twin_of if cohort.groups is None else join_groups(cohort.groups, twin_of)
        message = (
            f"{counted(int(twins.sum()), 'sample')} correlate above {quality.TWIN_CORRELATION} "
            "with another, once each gene is centred. Such samples were kept in one fold."
        )
        cohort = _noting(replace(cohort, groups=groups), "near-duplicates", message, twins)
    scores, shares = quality.principal_components(values)
    classes = enumerate(cohort.outcome.classes)
    kinds = {label: (cohort.outcome.codes == k) & ~twins for k, label in classes}
    series = [
        Series(label=label, style="points", x=scores[rows, 0], y=scores[rows, 1])
        for label, rows in [*kinds.items(), ("Near-duplicates", twins)]
        if rows.any()
    ]
    x, y = (
        Axis(label=f"Component {k + 1} ({share:.0%} of the variance)")
        for k, share in enumerate(shares)
    )
    caption = "Each point is a sample, before any normalisation. Clusters may be batches."
    plots = [Plot(x=x, y=y, series=series)]
    return cohort, Chart(name="pca", title="Principal components", caption=caption, plots=plots)


def findings_of_fit(prepared: Prepared) -> Iterator[Finding]:
    """What the in-fold steps did when they were fitted to all rows."""
    dropped = np.delete(np.array(prepared.cohort.ids, object), prepared.rows)
    if len(dropped):
        yield Finding(
            code="array-quality",
            message=f"{counted(len(dropped), 'array')} of outlying level or spread did not train "
            "the model. Each fold made its own check; held-out arrays were predicted all the same.",
            ids=tuple(dropped),
        )
    if prepared.reference is not None:
        yield Finding(
            code="whole-arrays",
            message="The model normalises each sample against its training arrays, so a new sample "
            f"needs all {len(prepared.reference):,} probes, and not only the panel.",
        )
