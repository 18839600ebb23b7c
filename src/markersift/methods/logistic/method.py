"""A univariate logistic screen, and then one logistic regression on what passes it."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from markersift.core.arrays import Floats, Ints
from markersift.core.exhibits import Interval, Table
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.pairs import PanelFit, panel_of
from markersift.methods.common.panels import PanelList, empty_panel
from markersift.methods.common.screen import Screen, strongest
from markersift.methods.spec import Method
from markersift.model.panel import Panel
from markersift.stats.logistic import LogisticFit
from markersift.stats.roc import best_threshold
from markersift.stats.splits import patient_weights

if TYPE_CHECKING:
    from markersift.methods.logistic.spec import ScreenTest
_MOST_TESTED = 200  # on a wider table, the score test picks these
_MOST_LISTED = 60


class _Pairs:
    """The rows of each pair of classes, for some markers."""

    def __init__(self, training: Training, markers: Ints) -> None:
        design, y = training.design, training.y
        self.columns = design.columns_of(markers)
        self._marker = design.marker[self.columns]
        x = design.encoding(self.columns).apply(design.markers.values, design.rows)
        self.rows = {
            pair: np.isin(y, pair) for pair in combinations(range(len(training.classes)), 2)
        }
        self.x = {pair: x[rows] for pair, rows in self.rows.items()}
        self.weights = {
            pair: patient_weights(training.groups, rows) for pair, rows in self.rows.items()
        }
        self.positive = {pair: y[rows] == pair[1] for pair, rows in self.rows.items()}

    def places(self, markers: Ints | int) -> Ints:
        return np.flatnonzero((self._marker[:, None] == markers).any(axis=1))

    def fit(self, pair: tuple[int, int], places: Ints) -> LogisticFit:
        return LogisticFit(self.x[pair][:, places], self.positive[pair], self.weights[pair].mean())


def univariate_screen(training: Training, test: "ScreenTest") -> Floats:
    """Each marker's p-value, a category's levels together; 1 where it was not tested.

    Past two classes it is the least over the pairs, times their number.
    """
    p = np.ones(len(training.design.markers.names))
    tested = strongest(Screen(training.design, training.y).overall(), _MOST_TESTED)
    pairs = _Pairs(training, tested)
    for marker in tested:
        fits = [pairs.fit(pair, pairs.places(marker)) for pair in pairs.rows]
        least = min(fit.wald_p if test == "wald" else fit.likelihood_ratio_p for fit in fits)
        p[marker] = min(1.0, least * len(fits))
    return p


@dataclass(frozen=True)
class ScreenedLogistic(Method):
    max_size: int
    test: "ScreenTest" = "likelihood-ratio"

    def propose(self, training: Training) -> "LogisticProposal":
        return LogisticProposal(self, training)


class LogisticProposal(PanelList):
    """Setting k takes the k + 1 markers with the least p. The method's own choice is the last."""

    def __init__(self, method: ScreenedLogistic, training: Training) -> None:
        self._p = univariate_screen(training.original or training, method.test)
        self._order = np.argsort(self._p, kind="stable")
        kept, significant = (
            training.constraints.covariates,
            self._order[: np.count_nonzero(self._p < 0.05)],
        )
        passed = np.append(kept, training.constraints.without_covariates(significant))[
            : method.max_size
        ]
        pairs = _Pairs(training, passed)

        def panel(markers: Ints) -> Panel:
            places, fits = pairs.places(markers), []
            for pair, x in pairs.x.items():
                coef, intercept = pairs.fit(pair, places).equation()
                threshold = best_threshold(
                    pairs.positive[pair], expit(x[:, places] @ coef + intercept)
                )
                fits.append((pair, PanelFit(pairs.columns[places], coef, intercept, threshold)))
            return panel_of(training.design, fits)

        panels = [panel(passed[: max(size, len(kept))]) for size in range(1, len(passed) + 1)] or [
            empty_panel(training)
        ]
        n_settings = min(method.max_size, len(self._p), _MOST_TESTED + len(kept))
        super().__init__(training, panels + panels[-1:] * (n_settings - len(panels)))
        self.choice = len(self.sizes) - 1

    def describe(self, setting: int, tuning: Tuning) -> Description:
        training, chosen = self._training.original or self._training, self.panel(setting).markers
        design, classes = training.design, training.classes
        listed = self._order[: max(_MOST_LISTED, len(chosen))]
        listed = listed[(self._p[listed] < 1) | (len(self._p) <= _MOST_LISTED)]
        listed = np.append(listed, np.setdiff1d(chosen, listed))
        pairs, rows = _Pairs(training, listed), []
        for pair, weights in pairs.weights.items():
            adjusted = np.full((len(pairs.columns), 3), np.nan)
            if len(together := pairs.places(chosen)):
                adjusted[together] = pairs.fit(pair, together).estimates(weights)
            for marker in listed.tolist():
                places = pairs.places(marker)
                for place, alone in zip(
                    places, pairs.fit(pair, places).estimates(weights), strict=True
                ):
                    column, step = pairs.columns[place], design.sd[pairs.columns[place]]
                    rise = f"+{step:.3g}"
                    if marker in design.markers.levels:
                        levels, encoding = (
                            design.markers.levels[marker],
                            design.encoding(np.array([column])),
                        )
                        rise, step = (
                            f"{levels[int(encoding.level[0])]} vs {levels[int(encoding.fill[0])]}",
                            1,
                        )
                    ratios = np.exp(np.clip(np.append(alone, adjusted[place]) * step, -700, 700))
                    known = [None if np.isnan(ratio) else ratio for ratio in ratios]
                    cells = [Interval(*known[:3]), Interval(*known[3:])]
                    title = f"{classes[pair[1]]} vs {classes[pair[0]]}"
                    rows.append(
                        [title, design.markers.names[marker], rise, self._p[marker], *cells]
                    )
        table = Table.with_intervals(
            name="odds-ratios",
            title="Univariate and adjusted odds ratios",
            caption="For a rise of one standard deviation, with 95% intervals. Markers with p < "
            "0.05 on their own enter the model, as far as its size limit allows. The adjusted "
            "figures follow that selection on the same patients, so they overstate the effects and "
            "their intervals are too narrow.",
            columns=["Classes", "Marker", "For", "p", "Alone", "Adjusted"],
            rows=rows,
        )
        return Description([table], facts={"passed": int((self._p < 0.05).sum())})
