"""Numbers that stand for categories."""

import numpy as np
from numpy.typing import ArrayLike

from markersift.core.arrays import Floats


def nearest_code(values: Floats, codes: ArrayLike) -> Floats:
    """Return the code that is nearest to each value, the lower of two. A NaN stays one."""
    rising = np.sort(codes)
    nearest = rising[np.searchsorted((rising[1:] + rising[:-1]) / 2, values)]
    return np.where(np.isnan(values), np.nan, nearest)
