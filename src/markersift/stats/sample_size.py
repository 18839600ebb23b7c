"""How many patients a logistic model needs, by the criteria of Riley et al. (2019)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logit, ndtri

from markersift.core.errors import InputError


class SampleSize(NamedTuple):
    """The number of patients that is needed, overall and by each criterion."""

    n: int  # the largest of the three below
    for_shrinkage: int  # so that the coefficients need shrinking by no more than 10%
    for_optimism: int  # so that the apparent Nagelkerke R2 is no more than 0.05 too high
    for_prevalence: int  # so that the overall risk is known to 0.05
    r2: float  # Cox and Snell's


def _null_loss(prevalence: float) -> float:
    """Return the mean log-loss of a model with only an intercept."""
    return -prevalence * math.log(prevalence) - (1 - prevalence) * math.log1p(-prevalence)


def r2_from_auc(auc: float, prevalence: float) -> float:
    """Return Cox and Snell's R2, if the score is normal with one variance in both classes."""
    points, weights = np.polynomial.hermite_e.hermegauss(101)
    gap = math.sqrt(2) * ndtri(auc)
    # The log-odds at each Gauss-Hermite point, for scores that are N(0, 1) and N(gap, 1).
    controls = logit(prevalence) + gap * points - gap**2 / 2
    cases = logit(prevalence) + gap * (points + gap) - gap**2 / 2
    losses = (1 - prevalence) * np.logaddexp(0, controls) + prevalence * np.logaddexp(0, -cases)
    return -math.expm1(2 * (weights @ losses / weights.sum() - _null_loss(prevalence)))


def sample_size(
    parameters: int, prevalence: float, *, auc: float | None = None, r2: float | None = None
) -> SampleSize:
    """Return the number of patients that a logistic model needs.

    ``parameters`` counts all candidate parameters, not only the selected ones. Give either the
    ``auc`` or the Cox-Snell ``r2`` that the model is expected to reach.
    """
    if not 1 <= parameters <= 10**9:
        raise InputError(
            f"--parameters is {parameters}. Give the number of candidates, at least 1."
        )
    if not 0 < prevalence < 1:
        raise InputError(
            f"--prevalence is {prevalence}. Give a share between 0 and 1, such as 0.2."
        )
    if auc is not None and r2 is None:
        if not 0.501 <= auc < 1:
            raise InputError(
                f"--auc is {auc}. Give the AUC that you expect, from 0.501 to below 1."
            )
        r2 = r2_from_auc(auc, prevalence)
    elif auc is not None or r2 is None:
        raise InputError("Give either --auc or --r2: how well you expect the model to do.")
    max_r2 = -math.expm1(-2 * _null_loss(prevalence))
    if not 1e-12 < r2 < max_r2:
        raise InputError(
            f"--r2 is {r2}, but at a prevalence of {prevalence} Cox and Snell's R2 lies between 0 "
            f"and {max_r2:.3f}. If yours is Nagelkerke's, multiply it by {max_r2:.3f}."
        )

    def needed(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log1p(-r2 / shrinkage)))

    for_shrinkage = needed(0.9)
    for_optimism = needed(r2 / (r2 + 0.05 * max_r2))
    for_prevalence = math.ceil((1.96 / 0.05) ** 2 * prevalence * (1 - prevalence))
    return SampleSize(
        n=max(for_shrinkage, for_optimism, for_prevalence),
        for_shrinkage=for_shrinkage,
        for_optimism=for_optimism,
        for_prevalence=for_prevalence,
        r2=r2,
    )
