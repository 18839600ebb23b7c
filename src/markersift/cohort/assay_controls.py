"""Rows of pooled quality controls, blanks and calibrators, which are not patients."""

import re
from collections.abc import Collection

import numpy as np
import scipy

from markersift.cohort.patients.stems import codes_of
from markersift.core.arrays import Bools, Floats, Ints
from markersift.tables.labels import label_key, read_labels
from markersift.tables.names import is_id_name, name_words
from markersift.tables.table import Table

_CONTROL = re.compile(
    r"\b([a-z]{0,2}qcs?|quality control|pool(ed|s)?|qc ?pool|pool ?qc|[a-z]*blanks?|blk"
    r"|calibrator|buffer|solvent|ntc|no template( control)?|nist|srm|ltr|plate control"
    r"|system suitability|conditioning|standard curve)\d*\b"
)
_FEWEST_ALIKE = 5  # rows, which their values alone show to be of one material
_FEWEST_COLUMNS = 6
_MOST_SPREAD = 0.33  # of one material's replicates, as a share of that of the patients
_MOST_KINDS = 12  # of sample that one column may name
_FLAG_NAME = re.compile(r"(?i)(is.?)?(qc|blank|pool|calibrator|reference)(.?sample|.?flag)?")
_DIGITS = re.compile(r"\d+")
_TYPE_NAME = re.compile(r"((sample|injection|specimen|well) ?)(type|role|class|category)|type")


def assay_control_rows(table: Table, outcome_column: int, named: Collection[str]) -> Bools:
    """Return the rows that their outcome, their sample type or their name shows to be controls.

    A class that the user has ``named`` is one of patients. So are the rows whose names look like
    those of controls but that have several classes among them, as those of a site "QC" would.
    """
    outcome = read_labels(table.text(outcome_column))
    is_named = np.isin([*map(label_key, outcome.levels), ""], list(map(label_key, named)))
    rows = _matching(table, outcome_column) & ~is_named[outcome.codes]
    kinds = (
        [np.where(is_named[outcome.codes], -1, outcome.codes)] if len(outcome.levels) > 2 else []
    )
    has_words = np.asarray(table.cells.words.any(axis=1))
    for column in range(table.n_descriptions or len(table.names)):
        name = table.names[column]
        if column == outcome_column:
            continue
        if _FLAG_NAME.fullmatch(name):
            kinds.append(read_labels(table.text(column)).codes)
        if not has_words[column]:
            continue
        if _TYPE_NAME.fullmatch(name_words(name)):
            matches = _matching(table, column)
        elif column == 0 or is_id_name(name):
            matches = _matching(table, column) & ~rows
            if len(set(outcome.codes[matches].tolist()) - {-1}) > 1:
                continue
        else:
            continue
        kinds.append(codes_of([_DIGITS.sub("", cell) for cell in table.text(column)]))
        if 2 * matches.sum() < len(matches):
            rows |= matches
    for codes in kinds:
        rows |= _of_one_material(table, np.where(rows, -1, codes), outcome.codes)
    return rows


def _matching(table: Table, column: int) -> Bools:
    cells = table.text(column)
    controls = {cell for cell in set(cells) if _CONTROL.search(name_words(cell))}
    return np.array([cell in controls for cell in cells])


def _of_one_material(table: Table, kinds: Ints, y: Ints) -> Bools:
    """Return the rows of each kind whose values vary far less than those of any class of patients.

    Such rows measure one material again and again, whatever it is called. A kind of -1 is none.
    """
    found = np.zeros(len(kinds), bool)
    sizes = np.bincount(kinds + 1)[1:]
    candidates = np.flatnonzero((sizes >= _FEWEST_ALIKE) & (2 * sizes < len(kinds)))
    if not 0 < len(candidates) <= _MOST_KINDS:
        return found
    values = _measurements(table)
    for kind in candidates.tolist():
        own = kinds == kind
        others = [(y == k) & ~own & (kinds >= 0) for k in np.unique(y)]
        spreads = [
            scipy.stats.iqr(values[:, rows], 1) for rows in others if rows.sum() >= _FEWEST_ALIKE
        ]
        if len(values) < _FEWEST_COLUMNS or not spreads or len(np.unique(y[own])) > 1:
            continue
        own_spread = scipy.stats.iqr(values[:, own], 1)
        if np.mean(own_spread < _MOST_SPREAD * np.min(spreads, axis=0)) > 0.7:
            found |= own
    return found


def _measurements(table: Table) -> Floats:
    """Return some complete columns of many values, as logarithms where they are skewed."""
    values = table.cells.numbers[:: max(1, len(table.names) // 200)]
    values = values[~np.isnan(values).any(axis=1)]
    values = values[(np.diff(np.sort(values), axis=1) > 0).mean(axis=1) > 0.3]
    if not len(values):
        return values
    low, middle, high = np.percentile(values, [5, 50, 95], axis=1)
    is_skewed = (values.min(axis=1) > 0) & (high - middle > 1.5 * (middle - low))
    values[is_skewed] = np.log(values[is_skewed])
    return values
