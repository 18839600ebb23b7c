"""Recognising raw RNA-seq counts, and putting every sample on one scale."""

import re
from dataclasses import replace

import numpy as np

from markersift.arrays import Ints
from markersift.cohort.table import Table
from markersift.cohort.types import Cohort, Markers
from markersift.errors import counted, quoted
from markersift.findings import Finding
from markersift.preprocessing.arrays.normalise import LARGEST_LOG, log_cpm

_FEWEST_GENES = 500
_NO_GENE = re.compile(r"(?i)age( .*|_.*)?|sex|gender|bmi|stage|grade|weight|height")
_TALLY = re.compile(r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)")  # of HTSeq and STAR


def count_genes(markers: Markers, numeric: Ints, declared: bool | None) -> Ints | None:
    """Those of the numeric markers that are counts, or None if the table is not one of counts."""
    if declared is False or (declared is None and len(numeric) < _FEWEST_GENES):
        return None
    if not declared and (markers.values[numeric[:_FEWEST_GENES]] % 1 > 0).any(axis=1).mean() > 0.5:
        return None
    genes = numeric[[not _NO_GENE.fullmatch(markers.names[j]) for j in numeric]]
    if declared:
        return genes
    values = markers.values[genes]
    whole = ((values >= 0) & (values % 1 == 0)).all(axis=1)
    # Genotypes and scores stay small, and intensities are never 0.
    sequenced = whole.mean() >= 0.99 and np.mean(values.max(axis=1) > LARGEST_LOG) > 0.05
    return genes[whole] if sequenced and (values == 0).any() else None


def without_tallies(cohort: Cohort) -> Cohort:
    """Aligners add rows for the reads that they gave to no gene."""
    markers = cohort.markers
    tallies = [name for name in markers.names if _TALLY.fullmatch(name)]
    if not tallies or len(markers.names) < _FEWEST_GENES:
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
