"""The first two principal components of some arrays."""

from markersift.core.arrays import Floats
from markersift.stats.array_quality import centred_by_gene


def principal_components(values: Floats) -> tuple[Floats, Floats]:
    """(arrays, 2), and the share of the variance in each."""
    from sklearn.utils.extmath import randomized_svd

    z = centred_by_gene(values).T
    left, singular, _ = randomized_svd(z, 2, random_state=0)
    return left * singular, singular**2 / (z**2).sum()
