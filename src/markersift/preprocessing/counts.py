"""Recognising a table of raw RNA-seq counts, and the rows in it that are no genes."""

import re
from dataclasses import replace

import numpy as np
from scipy.stats import kruskal

from markersift.cohort.types import Cohort, Markers
from markersift.core.arrays import Floats, Ints
from markersift.core.errors import quoted
from markersift.core.findings import Finding
from markersift.stats.normalisation import LARGEST_LOG
from markersift.tables.table import Table

_FEWEST_GENES = 500
CLINICAL_NAME = re.compile(r"(?i)age( .*|_.*)?|sex|gender|bmi|stage|grade|weight|height")
_TALLY = re.compile(r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:totals?|sum)")


def count_genes(markers: Markers, numeric: Ints, declared: bool | None) -> Ints | None:
    """Return those of the numeric markers that are counts, or None if the table has no counts.

    ``declared`` is what the user said, or None if the values are to decide.
    """
    if declared is False:
        return None
    if declared is None and not _look_like_counts(markers, numeric):
        return None
    genes = numeric[[not CLINICAL_NAME.fullmatch(markers.names[j]) for j in numeric]]
    if declared:
        return genes
    values = markers.values[genes]
    negative = (values < 0).any(axis=1)
    whole = ~negative & ~(values % 1 > 0).any(axis=1)
    return genes[whole] if whole.mean() >= 0.99 else genes[~negative]


def _sample_of(markers: Markers, numeric: Ints) -> Floats:
    """Return the values of some hundreds of these markers, evenly spaced."""
    return markers.values[numeric[:: max(1, len(numeric) // _FEWEST_GENES)]]


def _look_like_counts(markers: Markers, numeric: Ints) -> bool:
    if len(numeric) < _FEWEST_GENES:
        return False
    values = _sample_of(markers, numeric)
    # Genotypes and scores stay small, logarithms may be negative, and intensities are never 0.
    large = (values > LARGEST_LOG).any(axis=1).mean()
    negative = (values < 0).any(axis=1).mean()
    if not (large > 0.05 and negative < 0.01 and (values == 0).any()):
        return False
    # Programs that share reads between genes give some fractions, but scaled values are all so.
    return bool(np.mean(values[values > 0] % 1 == 0) > 0.3)


def with_totals_finding(cohort: Cohort, numeric: Ints) -> Cohort:
    """Add a finding if unscaled values are higher throughout in one stratum of the outcome."""
    values = _sample_of(cohort.markers, numeric)
    if len(numeric) < _FEWEST_GENES or not (values > LARGEST_LOG).any() or (values < 0).any():
        return cohort
    outcome = cohort.outcome
    totals = np.nansum(values, axis=0)
    means = np.bincount(outcome.strata, totals) / np.bincount(outcome.strata)
    if means.max() < 1.2 * means.min():
        return cohort
    by_stratum = [totals[outcome.strata == k] for k in np.unique(outcome.strata)]
    if kruskal(*by_stratum).pvalue > 1e-3:
        return cohort
    message = (
        f"The values of {outcome.stratum_term} '{outcome.strata_names[means.argmax()]}' are higher "
        "across the board, as after deeper sequencing or a brighter scan. A panel may measure "
        "only that."
    )
    return cohort.with_findings(Finding(code="sample-totals", message=message))


def without_tallies(table: Table, cohort: Cohort) -> Cohort:
    """Leave out totals, and the rows in which HTSeq and STAR count reads of no gene."""
    markers = cohort.markers
    tallies = [name for name in markers.names if _TALLY.fullmatch(name)]
    fewest_markers = len(tallies) + 1 if table.unit == "sample" else _FEWEST_GENES
    if not tallies or len(markers.names) < fewest_markers:
        return cohort
    genes = np.flatnonzero([name not in tallies for name in markers.names])
    finding = Finding(code="counts", message=f"Left out as no genes: {quoted(tallies)}.", remedy="")
    return replace(cohort, markers=markers.take(genes)).with_findings(finding)
