"""Recognising raw RNA-seq counts, and putting every sample on one scale."""

import re
from dataclasses import replace

import numpy as np
from scipy.stats import kruskal

from markersift.cohort.types import Cohort, Markers
from markersift.core.arrays import Floats, Ints
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.preprocessing.arrays.normalise import LARGEST_LOG, log_cpm
from markersift.tables.table import Table

_FEWEST_GENES = 500
NO_GENE = re.compile(r"(?i)age( .*|_.*)?|sex|gender|bmi|stage|grade|weight|height")
_TALLY = re.compile(r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:totals?|sum)")


def count_genes(markers: Markers, numeric: Ints, declared: bool | None) -> Ints | None:
    """Those of the numeric markers that are counts, or None if the table is not one of counts."""
    if declared is False or (declared is None and len(numeric) < _FEWEST_GENES):
        return None
    some = markers.values[numeric[:: max(1, len(numeric) // _FEWEST_GENES)]]
    # Programs that share reads between genes give some fractions, but scaled values are all so.
    if not declared and not (_like_reads(some) and np.mean(some[some > 0] % 1 == 0) > 0.3):
        return None
    genes = numeric[[not NO_GENE.fullmatch(markers.names[j]) for j in numeric]]
    if declared:
        return genes
    values = markers.values[genes]
    whole = ~((values < 0) | (values % 1 > 0)).any(axis=1)
    return genes[whole] if whole.mean() >= 0.99 else genes[~(values < 0).any(axis=1)]


def _like_reads(values: Floats) -> bool:
    """Genotypes and scores stay small, intensities are never 0, and logarithms may be negative."""
    large, negative = (test.any(axis=1).mean() for test in (values > LARGEST_LOG, values < 0))
    return bool(large > 0.05 and negative < 0.01 and (values == 0).any())


def uneven_totals(cohort: Cohort, numeric: Ints) -> Cohort:
    """For unscaled values that were not taken for counts: whether the classes differ in all."""
    some = cohort.markers.values[numeric[:: max(1, len(numeric) // _FEWEST_GENES)]]
    if len(numeric) < _FEWEST_GENES or not (some > LARGEST_LOG).any() or (some < 0).any():
        return cohort
    totals, y = np.nansum(some, axis=0), cohort.outcome.codes
    means = np.bincount(y, totals) / np.bincount(y)
    if (
        means.max() < 1.2 * means.min()
        or kruskal(*(totals[y == k] for k in np.unique(y)))[1] > 1e-3
    ):
        return cohort
    finding = Finding(
        code="sample-totals",
        message=f"The values of class '{cohort.outcome.classes[means.argmax()]}' are higher across "
        "the board, as after deeper sequencing or a brighter scan. A panel may measure only that.",
    )
    return replace(cohort, findings=(*cohort.findings, finding))


def without_tallies(table: Table, cohort: Cohort) -> Cohort:
    """HTSeq and STAR add rows for the reads that they gave to no gene, and people add totals."""
    markers = cohort.markers
    tallies = [name for name in markers.names if _TALLY.fullmatch(name)]
    if not tallies or len(markers.names) < (
        len(tallies) + 1 if table.unit == "sample" else _FEWEST_GENES
    ):
        return cohort
    kept = np.flatnonzero([name not in tallies for name in markers.names])
    finding = Finding(code="counts", message=f"Left out as no genes: {quoted(tallies)}.", remedy="")
    return replace(cohort, markers=markers.take(kept), findings=(*cohort.findings, finding))


def per_million(table: Table, cohort: Cohort, genes: Ints) -> Cohort:
    markers, values = cohort.markers, cohort.markers.values.copy()
    if len(genes) < 2:
        raise table.error("--counts needs the counts of many genes. Leave it out.")
    if (negative := values[genes] < 0).any():
        gene, row = np.argwhere(negative)[0]
        raise table.error(
            f"'{markers.names[genes[gene]]}' is negative in sample '{cohort.ids[row]}', so it is "
            "no count. Name it in --covariates, or leave out --counts."
        )
    totals = np.nansum(values[genes], axis=0)
    if not totals.all():
        raise table.error(f"sample '{cohort.ids[totals.argmin()]}' has no reads. Delete it.")
    values[genes] = log_cpm(values[genes])
    message = (
        f"Read {counted(len(genes), 'column')} as raw RNA-seq counts, of {totals.min():,.0f} to "
        f"{totals.max():,.0f} reads a sample. Each became log2(1 + count per million), so predict "
        "needs a new sample's counts of all these genes."
    )
    return replace(
        cohort,
        markers=replace(markers, values=values),
        findings=(*cohort.findings, Finding(code="counts", message=message)),
    )
