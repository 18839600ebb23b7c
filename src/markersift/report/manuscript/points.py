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


def gaps_on_the_card(results: Results) -> str:
    """Return a sentence, after a space, on how a point score departs from the imputation."""
    if results.rounding is None or results.procedure.gap_filling == "median":
        return ""
    return (
        " That served the selection of markers only: in the point score, a missing value scored "
        "as the training median or most common category."
    )


def points_statement(results: Results) -> str:
    """Return the methods text on the point score, or nothing if the model is none."""
    if results.rounding is None:
        return ""
    return (
        "Within each training set, the panel was then converted to an integer point score. Numeric "
        f"markers were cut at up to {MOST_CUTS} round values in their own units. Cuts and points "
        "were chosen by stepwise weighted least squares, to approximate the panel's linear "
        "predictor after a partial Newton step towards the outcomes. The score's risks come from "
        "a regression of the outcome on the total, with the slope shrunk as the panel's was. The "
        "final model and its reported performance are those of the point score."
    )


def rounding_loss(results: Results) -> str:
    """Return the results text on the loss by rounding, or nothing if the model is not rounded."""
    rounding = results.rounding
    if rounding is None:
        return ""
    return (
        f"The unrounded panel's cross-validated {terms_of(results).statistic} was "
        f"{with_ci(rounding.concordance_unrounded)}, and the loss by rounding was "
        f"{with_ci(rounding.concordance_loss, 'z.3f')}."
    )
