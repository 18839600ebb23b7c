"""The cohort that ``markersift demo`` and the app's example study."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

CREDIT = "Wisconsin Diagnostic Breast Cancer cohort (Wolberg, Street and Mangasarian, 1995)."
OPTIONS = {"outcome": "diagnosis", "positive": "malignant"}


def table() -> "pd.DataFrame":
    """Return the 569 biopsies, which scikit-learn bundles."""
    from sklearn.datasets import load_breast_cancer

    cohort = load_breast_cancer(as_frame=True)
    return cohort.data.assign(diagnosis=cohort.target_names[cohort.target])
