"""What the methods text says about sites and batches."""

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
