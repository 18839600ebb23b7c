"""What the methods text says about sites, batches and what sets were matched on."""

from markersift.report.formatting import listed
from markersift.report.kinds import terms_of
from markersift.report.sentences import block_name, matched_sets, within_blocks
from markersift.results.common import Evaluation


def centring_statement(results: Evaluation) -> str:
    """Say how the search was kept from markers that name a site or a batch, if it had any."""
    if not results.compared_within or matched_sets(results):
        return ""
    return f"In each training set, markers were centred within each {block_name(results)}."


def comparison_statement(results: Evaluation) -> str:
    """Say within what patients were compared, and how the sites were pooled."""
    if not results.compared_within:
        return ""
    statistic = terms_of(results).statistic
    text = (
        f"For the {statistic}, patients were compared only within a {block_name(results)}, each of "
        "which was weighted by its comparable pairs over its patients."
    )
    if matched_sets(results):
        text = within_blocks(results).strip()
    if results.site_summary is not None and results.site_summary.concordance is not None:
        text += (
            f" The sites' figures were pooled by random-effects meta-analysis (REML, with "
            f"Hartung-Knapp intervals), the {statistic} on the logit scale."
        )
    return text


def covariates_statement(results: Evaluation, covariates: list[str]) -> str:
    """Say, after a space, which covariates every model had, and which only the matching holds."""
    absent = [name for name in covariates if name not in results.panel.markers]
    matched_on = absent if matched_sets(results) else []
    included = [name for name in covariates if name not in matched_on]
    text = ""
    if included:
        text += f" Every model included {listed(results.labels.names_of(included))}, unpenalised."
    if matched_on:
        names = listed(results.labels.names_of(matched_on))
        text += f" The matching adjusted for {names}, for which no effect could be estimated."
    return text
