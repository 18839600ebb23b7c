"""Recognising a table of raw sequencing counts, and the rows in it that are no genes."""

import re
from dataclasses import replace

import numpy as np
import scipy

from markersift.cohort.types import Cohort, Markers
from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.errors import quoted
from markersift.core.findings import Finding
from markersift.stats.normalisation import LARGEST_LOG
from markersift.tables.table import Table

_FEWEST_GENES = 500  # of a whole transcriptome
_FEWEST_COUNTS = 4
_CLINICAL_PANEL = 20  # so many whole-number columns are seldom laboratory values
_LEAST_BACKGROUND = 10  # of an array, whose intensities are never lower
_LEAST_DEPTH_SD = 0.15  # of its logarithm
_LARGEST_TYPICAL_COUNT = 20_000  # a table with a higher median holds intensities
_SEQUENCED_NAME = re.compile(r"(?i)otu|asv|mir|mimat|let-?7|ens[a-z]*[gt]\d|gene|tax|[a-z]__|read")
# Cells, cytokines and intensities also rise together, but by no sequencing depth.
_MEASURED_NAME = re.compile(
    r"(?i)wbc|rbc|cyte|phil|platelet|(cd\d+|nk|cell)s?.count|^il.?\d|tnf|ifn|csf|^m.?z|/.?l\b|mfi"
    r"|intensit|area"
)
CLINICAL_NAME = re.compile(r"(?i)age( .*|_.*)?|sex|gender|bmi|stage|grade|weight|height")
_TALLY = re.compile(r"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:totals?|sum)")


def count_genes(
    markers: Markers, numeric: Ints, declared: bool | None, *, is_matrix: bool
) -> Ints | None:
    """Return those of the numeric markers that are counts, or None if the table has no counts.

    ``declared`` is what the user said, or None if the values are to decide. ``is_matrix`` says that
    the file had a column for each sample, as a clinical table never has.
    """
    if declared is False:
        return None
    genes = numeric[[not CLINICAL_NAME.fullmatch(markers.names[j]) for j in numeric]]
    if declared:
        return genes
    if len(genes) < _FEWEST_COUNTS or np.mean(_sample_of(markers, genes) % 1 == 0) < 0.3:
        return None
    values = markers.values[genes]
    negative = (values < 0).any(axis=1)
    whole = ~negative & ~(values % 1 > 0).any(axis=1)
    some_names = markers.names_of(genes[:_FEWEST_GENES])
    are_named_so = bool(np.mean([bool(_SEQUENCED_NAME.search(name)) for name in some_names]) > 0.5)
    if len(genes) >= _FEWEST_GENES:
        has_background = not are_named_so and np.nanmin(values) > _LEAST_BACKGROUND
        if has_background or not _many_look_like_counts(_sample_of(markers, genes)):
            return None
        return genes[whole] if whole.mean() >= 0.99 else genes[~negative]
    if whole.mean() < 0.8 or whole.sum() < _FEWEST_COUNTS:
        return None
    are_measured = np.mean([bool(_MEASURED_NAME.search(name)) for name in some_names]) > 0.4
    if are_measured and not (is_matrix or are_named_so):
        return None
    is_omics = bool(is_matrix or are_named_so or whole.sum() >= _CLINICAL_PANEL)
    return genes[whole] if _few_look_like_counts(values[whole], is_omics=is_omics) else None


def _sample_of(markers: Markers, numeric: Ints) -> Floats:
    """Return the values of some hundreds of these markers, evenly spaced."""
    return markers.values[numeric[:: max(1, len(numeric) // _FEWEST_GENES)]]


def _many_look_like_counts(values: Floats) -> bool:
    """Return whether a sample of the many genes of a table (genes, samples) is of counts."""
    # Logarithms may be negative. Programs that share reads between genes give some fractions, but
    # scaled values are all so.
    if (values < 0).any(axis=1).mean() >= 0.01 or not _reach_high(values):
        return False
    if np.mean(values[values > 0] % 1 == 0) <= 0.3 or _zeros_stand_apart(values):
        return False
    return bool((values == 0).any()) or _share_a_depth(values)


def _few_look_like_counts(values: Floats, *, is_omics: bool) -> bool:
    """Return whether the whole numbers of a narrow table (columns, samples) are counts.

    A few laboratory values may rise together too, so a clinical table needs both kinds of evidence.
    """
    if not _reach_high(values) or _zeros_stand_apart(values):
        return False
    evidence = (_fall_from_one(values) and _differ_in_abundance(values), _share_a_depth(values))
    return any(evidence) if is_omics else all(evidence)


def _reach_high(values: Floats) -> bool:
    """Return whether many columns have large values, as genotypes and scores never do."""
    return bool(
        (values > LARGEST_LOG).any(axis=1).mean() > 0.05 and _is_graded(values).mean() > 0.3
    )


def _is_graded(values: Floats) -> Bools:
    return np.fmax.reduce(values, axis=1) > 5


def _fall_from_one(values: Floats) -> bool:
    """Return whether 1 and 2 are far more common than 8 to 12, as for rarely counted genes."""
    n_lowest = np.count_nonzero((values > 0) & (values <= 2))
    n_higher = np.count_nonzero((values >= 8) & (values <= 12))
    return bool(n_lowest >= 10 and n_higher and n_lowest / 2 > 1.5 * n_higher / 5)


def _zeros_stand_apart(values: Floats) -> bool:
    """Return whether zeros are common and small counts are not: 0 then means "not detected"."""
    n_zeros = np.count_nonzero(values == 0)
    n_small = np.count_nonzero((values > 0) & (values <= 5))
    return bool(n_small < 0.15 * n_zeros) and not _fall_from_one(values)


def _differ_in_abundance(values: Floats) -> bool:
    return bool(np.log(np.nanmean(values, axis=1)).std() > 0.7)


def _share_a_depth(values: Floats) -> bool:
    """Return whether one factor for each sample multiplies all the abundant columns alike.

    On the log scale, the factor's variance is then the covariance of any two columns.
    """
    logs = np.log1p(values[np.nanmedian(values, axis=1) >= 5].clip(0))
    n_columns, n_samples = logs.shape
    if n_columns < 3 or np.nanmedian(values) > _LARGEST_TYPICAL_COUNT:
        return False
    logs = np.nan_to_num(logs - np.nanmean(logs, axis=1, keepdims=True))
    mean_of_others = (logs.sum(axis=0) - logs) / (n_columns - 1)
    covariances = (logs * mean_of_others).mean(axis=1)
    variance = covariances.mean()
    chance = logs.var() * np.sqrt(2 / n_samples) / (n_columns - 1)
    is_uniform = np.mean(covariances > 0.3 * variance) >= 0.85
    return bool(variance > max(_LEAST_DEPTH_SD**2, 4 * chance) and is_uniform)


def stratum_with_higher_totals(totals: Floats, strata: Ints, alpha: float) -> int | None:
    """Return the stratum whose samples have the highest totals, if they differ at this level."""
    means = np.bincount(strata, totals) / np.bincount(strata)
    if means.max() < 1.2 * means.min():
        return None
    by_stratum = [totals[strata == k] for k in np.unique(strata)]
    return int(means.argmax()) if scipy.stats.kruskal(*by_stratum).pvalue <= alpha else None


def with_totals_finding(cohort: Cohort, numeric: Ints) -> Cohort:
    """Add a finding if unscaled values are higher throughout in one stratum of the outcome."""
    values = _sample_of(cohort.markers, numeric)
    if len(numeric) < _FEWEST_GENES or not (values > LARGEST_LOG).any() or (values < 0).any():
        return cohort
    outcome = cohort.outcome
    higher = stratum_with_higher_totals(np.nansum(values, axis=0), outcome.strata, 1e-3)
    if higher is None:
        return cohort
    message = (
        f"The values of {outcome.stratum_term} '{outcome.strata_names[higher]}' are higher "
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
