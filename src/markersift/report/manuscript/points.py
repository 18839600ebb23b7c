"""The sentences on a point score."""

from markersift.report.formatting import listed, with_ci
from markersift.report.kinds import terms_of
from markersift.results.study import Results, Rounding
from markersift.stats.integer_points import MOST_CUTS


def without_points(results: Results, rounding: Rounding) -> str:
    """Return the sentence that names the panel's markers that are not on the card."""
    names = results.labels.names_of(rounding.without_points)
    return (
        f"Of the unrounded panel, {listed(names)} earned no points and "
        f"{'is' if len(names) == 1 else 'are'} not in the score."
    )


def points_statement(results: Results) -> dict[str, str]:
    """Return the methods text on the point score under its topic, if the model is one."""
    rounding = results.rounding
    if rounding is None:
        return {}
    text = (
        "Within each training set, the panel was then converted to an integer point score. Numeric "
        f"markers were cut at up to {MOST_CUTS} round values in their own units. Cuts and points "
        "were chosen by stepwise weighted least squares, to approximate the panel's linear "
        "predictor after a partial Newton step towards the outcomes. A missing value scored as the "
        "training median or most common category. The outcome was regressed on the total, with "
        "the slope shrunk as the panel's was. The saved model and its reported performance are "
        "those of the point score. The unrounded panel's cross-validated "
        f"{terms_of(results).statistic} was "
        f"{with_ci(rounding.concordance_unrounded)}, and the loss by rounding was "
        f"{with_ci(rounding.concordance_loss, 'z.3f')}."
    )
    if rounding.without_points:
        text += f" {without_points(results, rounding)}"
    return {"points": text}
