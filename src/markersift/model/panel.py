"""A fitted panel within one cohort."""

from dataclasses import dataclass, replace

from markersift.core.arrays import Floats, Ints
from markersift.model.predictors.base import Predictor
from markersift.outcomes.base import Link, Prediction
from markersift.preprocessing.encoding import Encoding


@dataclass(frozen=True)
class Panel:
    """From markers to columns, from those to scores, and from those to a prediction.

    Its methods take ``values`` (markers, all rows) as the preprocessing steps left them.
    """

    encoding: Encoding  # all the columns of the markers that must be measured
    predictor: Predictor
    link: Link

    @property
    def markers(self) -> Ints:
        """The indices of its markers, rising."""
        return self.encoding.markers

    def scores(self, values: Floats, rows: Ints) -> Floats:
        """Return the calibrated scores (rows, n_scores) of some rows."""
        return self.link.calibrate(self.predictor.scores(self.encoding.apply(values, rows)))

    def predict(self, values: Floats, rows: Ints) -> Prediction:
        """Return the prediction for some rows."""
        return self.predictor.predict(self.encoding.apply(values, rows), self.link)

    def recalibrated(self, calibration: Link) -> "Panel":
        """Return the panel with a further calibration. Every row keeps its side of a threshold."""
        predictor, link = self.predictor.absorb(self.link.followed_by(calibration))
        return replace(self, predictor=predictor, link=link)
