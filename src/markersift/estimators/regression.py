"""What the estimators of a continuous value and of a time to an event take and predict."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import validate_data

from markersift.core.arrays import Floats
from markersift.estimators.base import PanelEstimator
from markersift.outcomes.base import Outcome
from markersift.outcomes.continuous import PREDICTED, Continuous
from markersift.outcomes.partial_likelihood import SCORE
from markersift.outcomes.survival import Survival

_FEWEST_ROWS = 4  # two folds, each with a row from both halves of the outcome
_FEWEST_EVENTS = 2
_FEWEST_CENSORED = 10  # rows. A smaller stratum would lower the number of folds.
_FORMS_OF_Y = (
    "y must be two columns, of times and then of events (0 or 1), or a structured array with a "
    "boolean field of events and then a field of times."
)


class PanelRegressor(RegressorMixin, PanelEstimator):
    """A panel estimator of a continuous value."""

    def _validated(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Outcome]:
        x, values = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=_FEWEST_ROWS
        )
        values = values.astype(np.float64)
        # The halves go by rank, so that ties leave neither empty.
        ranks = np.argsort(np.argsort(values, kind="stable"))
        halves = 2 * ranks // len(ranks)
        return x, Continuous(name="y", values=values, strata=halves, strata_names=("low", "high"))

    def predict(self, X: ArrayLike) -> Floats:
        """Return each row's predicted value."""
        return self._predict(X).response[:, PREDICTED]


class PanelCox(PanelEstimator):
    """A panel estimator of a time to an event."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _validated(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Outcome]:
        x = validate_data(self, X, "no_validation", dtype=np.float64)
        outcome = _survival_of(y)
        check_consistent_length(x, outcome.time)
        if outcome.event.sum() < _FEWEST_EVENTS:
            raise ValueError(
                f"Cross-validation needs {_FEWEST_EVENTS} events; y has {outcome.event.sum():.0f}."
            )
        return x, outcome

    def predict(self, X: ArrayLike) -> Floats:
        """Return each row's risk score: its log hazard ratio against the mean training row."""
        return self._predict(X).response[:, SCORE]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return Harrell's C of the risk scores."""
        response = self._predict(X).response
        outcome = _survival_of(y)
        check_consistent_length(response, outcome.time)
        return float(outcome.concordance(response))


def _survival_of(y: ArrayLike) -> Survival:
    """Return the outcome of scikit-survival's structured array, or of columns (time, event)."""
    table = np.asarray(y)
    fields = table.dtype.names
    if fields is not None:
        if len(fields) != 2 or table.dtype[0].kind != "b":
            raise ValueError(_FORMS_OF_Y)
        table = np.column_stack([table[fields[1]], table[fields[0]]])
    if table.shape[1:] != (2,):
        raise ValueError(_FORMS_OF_Y)
    time, event = check_array(table, dtype=np.float64, input_name="y").T
    if not np.isin(event, (0, 1)).all():
        raise ValueError(f"y has an event of {event[~np.isin(event, (0, 1))][0]:g}. {_FORMS_OF_Y}")
    if time.min() < 0:
        raise ValueError(f"y has a time of {time.min():g}. Times must be 0 or more.")
    status = event.astype(np.int64)
    stratified = np.count_nonzero(status == 0) >= _FEWEST_CENSORED
    return Survival(
        name="event",
        time_name="time",
        time=time,
        status=status,
        horizon=float(time.max()) or 1.0,
        strata=status if stratified else np.zeros_like(status),
        strata_names=("censored", "event") if stratified else ("all",),
    )
