"""Sentences that the header and a section both use, and that hold for any kind of outcome."""

from markersift.core.errors import counted
from markersift.evaluation.verdict import verdict
from markersift.report.formatting import listed, marker_list, price, with_ci, with_span
from markersift.report.kinds import terms_of
from markersift.report.kinds.shared import is_point_score
from markersift.results.common import Evaluation
from markersift.results.external import Comparison, ValidationResults
from markersift.results.matched import MatchedPerformance
from markersift.results.sites import Site
from markersift.results.study import AddedValue, Results


def group_sizes(results: Evaluation) -> list[str]:
    """Return each outcome group with its number of rows, as in ``case: 40``."""
    return [f"{group.name}: {group.n_rows:,}" for group in terms_of(results).groups]


def matched_sets(results: Evaluation) -> str | None:
    """Return the number of matched sets, as in "40 matched sets", or None for another design."""
    if not isinstance(results.performance, MatchedPerformance):
        return None
    return counted(results.performance.n_sets, "matched set")


def patients_are_presumed(results: Evaluation) -> bool:
    """Return whether rows were taken for one patient's on evidence, and not on the user's word."""
    if matched_sets(results):  # whose patients are not counted
        return False
    has_copies = results.finding("duplicate-rows") is not None
    has_groups = results.data.n_patients < results.data.n_samples
    return has_groups and (has_copies or results.data.patients_inferred)


def cohort_size(results: Evaluation) -> str:
    """Return the numbers of samples and of patients, as far as they are known."""
    data = results.data
    if sets := matched_sets(results):
        return f"{counted(data.n_samples, 'sample')} in {sets}"
    patients = counted(data.n_patients, "patient")
    if data.n_patients == data.n_samples:
        return patients
    if patients_are_presumed(results):
        return f"{counted(data.n_samples, 'record')}, presumed to be of {patients}"
    return f"{counted(data.n_samples, 'sample')} from {patients}"


def unit_of_analysis(results: Evaluation) -> str:
    """Return what one row of the table is called."""
    if results.data.n_patients == results.data.n_samples:
        return "patient"
    return "record" if patients_are_presumed(results) else "sample"


def offers_model(results: Evaluation) -> bool:
    """Return whether there is a panel that has shown a signal, and so may be presented for use."""
    return results.verdict == "signal" and bool(results.panel.markers)


def model_noun(results: Evaluation) -> str:
    """Return what a headline calls the model: a point score, or else a panel."""
    return "point score" if is_point_score(results) else "panel"


def panel_names(results: Evaluation, limit: int) -> str:
    """Return the first markers of the panel under their display names, and count the others."""
    return marker_list(results.labels.names_of(results.panel.markers), limit)


def discrimination(results: Evaluation, *, where: str) -> str:
    """Return a sentence that gives the headline statistic, without a full stop."""
    statistic = terms_of(results).headline_statistic
    return f"{where}, the {statistic} was {with_ci(results.performance.concordance)}"


def without_signal(results: Evaluation) -> str:
    """Return what an interval that reaches chance leaves open, after a space, or else nothing."""
    auc = results.performance.concordance
    # A model that is applied to its own cohort keeps its study's verdict in results.verdict,
    # whereas this sentence is about the interval that stands before it.
    if verdict(auc) == "signal":
        return ""
    return (
        " The confidence interval does not lie above 0.5, so this cohort gives no evidence that "
        f"the markers predict the outcome. It does not rule out "
        f"{terms_of(results).statistic_with_article} as high as {auc.high:.2f}."
    )


def permutation_test(results: Results) -> str | None:
    """Return the sentence on the permutation test, if there was one."""
    test = results.performance.permutation
    if test is None:
        return None
    reruns = counted(len(test.shuffled_concordances), "rerun")
    return (
        f"The permutation test gave p = {test.p:.3g}, from {reruns} of the whole study on permuted "
        "outcomes."
    )


def panel_cost(results: Evaluation) -> str:
    """Return the panel's cost as a sentence with a leading space, or nothing without prices."""
    if results.panel.cost is None:
        return ""
    return f" It costs {price(results.panel.cost)}."


def normalisers(results: Evaluation) -> str:
    """Return a sentence, after a space, on the columns that only normalise the panel, if any."""
    if not results.panel.normalisers:
        return ""
    others = counted(len(results.panel.normalisers), "further column")
    return f" A new sample also needs {others}, only to be normalised."


def within_blocks(results: Evaluation) -> str:
    """Return a sentence, after a space, on which figures are within sites or batches, if any."""
    if not results.compared_within:
        return ""
    if matched_sets(results):
        return f" Each matched set lies within a {block_name(results)}."
    return (
        f" The {terms_of(results).statistic} compares patients only within a "
        f"{block_name(results)}. Calibration, errors and rates are over all patients."
    )


def block_name(results: Evaluation) -> str:
    """Return what patients are compared within, such as a site, with its column."""
    names = results.labels.names_of(dict.fromkeys(results.compared_within.values()))
    columns = " and ".join(f"'{name}'" for name in names)
    return f"{' and '.join(results.compared_within)} ({columns})"


def site_name(results: Evaluation, site: Site) -> str:
    """Return the name under which a site is shown."""
    return results.labels.value(results.compared_within.get("site", ""), site.name)


def sites_and_batches(results: Evaluation) -> list[str]:
    """Return a paragraph on what was compared and on each site's figure, if there are any."""
    text = within_blocks(results).strip()
    each = [
        f"{site_name(results, site)} {with_span(site.concordance, '.2f')}"
        for site in results.sites
        if site.concordance is not None
    ]
    if each:
        text += f" By site: {marker_list(each, 8)}."
    return [text] if text else []


def optimism(results: Results) -> str:
    """Return a warning that sets the apparent concordance against the held-out one."""
    auc = results.performance.concordance
    statistic = terms_of(results).statistic
    return (
        f"The apparent {statistic}, in the patients that the model was fitted to, was "
        f"{auc.apparent:.2f}, against {auc.estimate:.2f} in cross-validation. An apparent "
        f"{statistic} is optimistic, so report the cross-validated one."
    )


def added_value(results: Results, added: AddedValue) -> str:
    """Say whether the markers were shown to add anything to the covariates."""
    names = results.labels.names_of(added.covariates)
    covariates = listed(names) if len(names) <= 8 else marker_list(names, 8)
    if added.concordance_gain.high == added.concordance_gain.low:
        return f"No fold selected a marker in addition to {covariates}."
    conclusion = "add" if added.concordance_gain.low > 0 else "were not shown to add anything"
    alone = added.concordance_alone.estimate
    subject = "The markers"
    if added.n_samples < results.data.n_samples:
        subject = f"In the {added.n_samples:,} rows with the covariates measured, the markers"
    return (
        f"{subject} {conclusion} to {covariates}, which alone give "
        f"{terms_of(results).statistic_with_article} of {alone:.2f}: the paired difference is "
        f"{with_ci(added.concordance_gain, '+.3f')}."
    )


def paired_comparison(results: ValidationResults, comparison: Comparison) -> str:
    """Say whether the model did better or worse than the score that it was compared with."""
    difference = comparison.difference
    if difference.low > 0:
        relation = "better than"
    elif difference.high < 0:
        relation = "worse than"
    else:
        relation = "not shown to differ from"
    return (
        f"The model is {relation} '{results.labels.name(comparison.name)}': the difference in "
        f"{terms_of(results).statistic} is {with_ci(difference, '+.3f')}."
    )


def table_gains(results: Results) -> str:
    """Return what each of several tables adds to the others, or nothing if none was compared."""
    gains = [
        f"{table.name} {with_span(table.concordance_gain, 'z.2f')}"
        for table in results.tables
        if table.concordance_gain is not None
    ]
    if not gains:
        return ""
    statistic = terms_of(results).statistic
    return f"The rise in {statistic} from adding each table to the others: {'; '.join(gains)}."
