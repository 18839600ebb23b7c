"""The first two principal components of some arrays."""

from markersift.core.arrays import Floats
from markersift.stats.array_quality import centred_by_gene


def principal_components(values: Floats) -> tuple[Floats, Floats]:
    """Return the scores (arrays, 2) of the first two components, and their shares of the variance.

    ``values`` has shape (genes, arrays).
    """
    from sklearn.utils.extmath import randomized_svd

    centred = centred_by_gene(values).T
    left_vectors, singular_values, _ = randomized_svd(centred, n_components=2, random_state=0)
    return left_vectors * singular_values, singular_values**2 / (centred**2).sum()
