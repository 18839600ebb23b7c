"""Who was analysed and how their table was read, in sentences for a paper."""

from collections.abc import Collection

from markersift.core.errors import counted, quoted
from markersift.report import sentences
from markersift.report.formatting import listed
from markersift.report.kinds import terms_of
from markersift.results.common import Evaluation
from markersift.results.study import Results
from markersift.tables.missing import column_and_code
from markersift.tables.table import name_key

# What the audit did to the table, by the code of the finding that says so.
_AUDIT_STEPS = {
    "merged-spellings": "Spellings of a label that differed in case or spacing were merged.",
    "ordered-values": "Titres entered as log2 of the dilution, and grades by their order.",
    "rare-categories": "Rare categories were pooled.",
    "detection-limit": "Values below a detection limit were set to half of it, and those above one "
    "to the limit.",
    "thinned-counts": "Because sequencing depth differed with the outcome, counts were first "
    "thinned to a common depth by binomial sampling.",
}
_UNUSED_COLUMNS = {
    "identifier": "identifiers",
    "date-column": "dates",
    "free-text": "free text",
    "technical-column": "technical information",
    "constant-column": "a single value",
}


def group_counts(results: Evaluation, share: float = 1.0) -> str:
    """Return the number in each outcome group, or in such a share of each, after a space.

    The halves of a continuous outcome only divide the tables, so they are not counted.
    """
    if results.data.outcome_kind == "continuous":
        return ""
    groups = terms_of(results).groups
    each = listed([f"{share * group.n_rows:,.0f} '{group.name}'" for group in groups])
    return f" ({each})"


def participants(results: Evaluation) -> str:
    """Say how many were analysed and left out, and how rows of one patient were recognised."""
    data = results.data
    unit = sentences.unit_of_analysis(results)
    text = f"We analysed {counted(data.n_samples, unit)}{group_counts(results)}"
    if sets := sentences.matched_sets(results):
        text += f" in {sets}"
    elif unit == "sample":
        text += f" from {counted(data.n_patients, 'patient')}"
    if data.left_out:
        exclusions = [f"{count:,} ({reason.lower()})" for reason, count in data.left_out.items()]
        text += f", after leaving out {listed(exclusions)}"
    if results.conditions:
        text += f". Only rows with {listed(results.conditions)} were eligible"
    return f"{text}. {_presumed_patients(results)}"


def _presumed_patients(results: Evaluation) -> str:
    if not sentences.patients_are_presumed(results):
        return ""
    signs = []
    if results.finding("duplicate-rows"):
        signs.append("were identical in every marker")
    if results.data.patients_inferred:
        signs.append("had names or values that suggested repeated samples")
    return (
        f"Some records {' or '.join(signs)}. As a precaution, such records were treated as one "
        f"patient's, which left {results.data.n_patients:,} independent units."
    )


def unused_columns(results: Evaluation) -> str:
    """Say which columns were not candidates, by the user's choice or by the audit."""
    text = ""
    if dropped := results.reading.dropped:
        text = f"We excluded {quoted(results.labels.names_of(dropped), 12)} from the candidates."
    if kinds := [what for code, what in _UNUSED_COLUMNS.items() if results.finding(code)]:
        text += f" Columns that held {listed(kinds)} were not candidates."
    return text


def reading_steps(results: Evaluation) -> str:
    """Say what was done to the cells before anything was learned from them."""
    steps = [text for code, text in _AUDIT_STEPS.items() if results.finding(code)]
    if categorical := results.reading.categorical:
        names = quoted(results.labels.names_of(categorical), 12)
        steps.append(f"The codes of {names} were treated as categories.")
    return " ".join(steps)


def missing_code_clauses(results: Evaluation, among: Collection[str] | None = None) -> list[str]:
    """Return each declared code for no value with its column, of all columns or ``among`` some."""
    keys = None if among is None else set(map(name_key, among))
    clauses = []
    for column, code in map(column_and_code, results.reading.missing_codes):
        if column is None:
            clauses.append(f"'{code}' in any marker")
        elif keys is None or name_key(column) in keys:
            clauses.append(f"'{code}' in '{results.labels.name(column)}'")
    return clauses


def missing_codes(results: Evaluation) -> str:
    """Say which values were declared to stand for a missing one."""
    clauses = missing_code_clauses(results)
    return f"We treated {listed(clauses)} as missing." if clauses else ""


def numbers_in_each_analysis(results: Results) -> str:
    """Say how many patients and outcomes went into fitting, tuning and evaluation."""
    n_rows = results.data.n_samples
    unit = sentences.unit_of_analysis(results)
    n_folds = results.selection.n_folds / results.procedure.repeats
    share = 1 - 1 / n_folds
    return (
        f"The final model was tuned and fitted on all {counted(n_rows, unit)}"
        f"{group_counts(results)}. In cross-validation, each model was tuned and fitted on "
        f"{share * n_rows:,.0f} on average{group_counts(results, share)}, and tested on the "
        f"others, so that all {n_rows:,} were evaluated."
    )
