"""Networks on ever fewer markers, each time keeping those that the last ones relied on most."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.execution.seeds import child_seed
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.panels import PanelList, empty_panel
from markersift.methods.common.screen import Screen, screened_finding, strongest
from markersift.methods.effort import Effort, Workload
from markersift.methods.logistic.screen import SIGNIFICANCE_LEVEL, univariate_screen
from markersift.methods.networks.exhibits import reliance_table
from markersift.methods.networks.reliance import reliance
from markersift.methods.networks.training import (
    Trained,
    backpropagation,
    evidence,
    initial_weights,
    least_squares,
)
from markersift.methods.spec import NARROW, Method, Traits
from markersift.model.panel import Panel
from markersift.model.predictors.networks import Net, Networks
from markersift.stats.columns import divisor

if TYPE_CHECKING:
    from markersift.methods.networks.spec import NetForm

_AFTER_SCREEN = 20  # the markers of a wide table that the first net gets
_SECONDS_PER_WEIGHT_ROW_EPOCH = 9e-11
# Training one Bayesian net takes a fixed time, and some for each product in one Hessian.
_SECONDS_PER_NET = {"evidence": 7e-4, "least-squares": 8e-3}
_SECONDS_PER_HESSIAN_PRODUCT = {"evidence": 1e-9, "least-squares": 2e-8}


class NetworkFit(NamedTuple):
    """A panel of nets, and what the training of each gave."""

    panel: Panel
    trained: list[Trained]  # empty if no column varies


@dataclass(frozen=True)
class Network(Method):
    """Nets with one tanh layer. Each of three or more classes has its own against the rest."""

    form: "Literal['backpropagation'] | NetForm"
    max_size: int | None = None
    units: int | None = None  # by default log2 of the inputs, and at least 2 or 4
    starts: int | None = None  # by default 5 for the evidence form, and else 1
    screen: bool = False  # whether the paper's univariate screen comes first
    rate: float = 0.01  # of backpropagation
    epochs: int = 20_000  # of backpropagation
    max_rows: int | None = None

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(raw_scores=self.form != "evidence", max_rows=self.max_rows)

    @property
    def n_starts(self) -> int:
        """The number of nets, each from its own random weights, that are averaged."""
        return self.starts or (5 if self.form == "evidence" else 1)

    def effort(self, work: Workload) -> Effort:
        """Return the time of training the nets on all candidates, and on each smaller size."""
        n_candidates = min(work.n_markers, self._most_candidates(work.n_markers))
        smaller = [size for size in self._sizes(work.n_markers, 0) if size < n_candidates]
        seconds = sum(
            self._seconds_per_net(work.n_rows, max(1, round(work.columns_of(size))))
            for size in (n_candidates, *smaller)
        )
        seconds *= self.n_starts * work.n_scores
        return Effort(2e-9 * work.n_cells + seconds, "--hidden-units")

    def propose(self, training: Training) -> "NetworkProposal":
        """Return nets on 1, 2, 4, ... markers, up to the limit on the size."""
        sizes = self._sizes(training.n_markers, len(training.constraints.covariates))
        return NetworkProposal(self, training, self.eliminate(training, sizes)[::-1])

    def candidates(self, training: Training) -> Ints:
        """Return the markers that the first net gets.

        A screen would lose markers that matter only together, so by default it is for wide tables.
        """
        real = training.original or training
        strength = Screen(real.design, real.y).overall()
        if self.screen:
            strength[univariate_screen(real, "likelihood-ratio") >= SIGNIFICANCE_LEVEL] = -1
        strength[training.constraints.covariates] = np.inf
        return strongest(strength, self._most_candidates(int(np.count_nonzero(strength >= 0))))

    def eliminate(self, training: Training, sizes: list[int]) -> list[NetworkFit]:
        """Return a fit for each of the falling sizes, on what the fit before relied on most."""
        latest = self.fit(training, self.candidates(training))
        fits = []
        for size in sizes:
            markers = latest.panel.markers
            if len(markers) > size:
                is_covariate = np.isin(markers, training.constraints.covariates)
                importance = np.where(is_covariate, np.inf, reliance(training, latest.panel))
                latest = self.fit(training, markers[strongest(importance, size)])
            fits.append(latest)
        return fits

    def fit(self, training: Training, markers: Ints) -> NetworkFit:
        """Return the nets on exactly these markers."""
        design = training.design
        encoding = design.encoding(design.columns_of(markers))
        x = encoding.apply(design.markers.values, design.rows)
        if not np.ptp(x, axis=0).any():
            return NetworkFit(empty_panel(training), [])
        centre, scale = self._scaling(x)
        inputs = np.vstack([((x - centre) * scale).T, np.ones(len(x))])
        n_units = self._n_units(x.shape[1])

        n_classes = len(training.classes)
        targets = [1] if n_classes == 2 else range(n_classes)
        nets = []
        trained = []
        for target in targets:
            y = (training.y == target).astype(np.float64)
            for start in range(self.n_starts):
                rng = np.random.default_rng(child_seed(training.seed, start))
                net = self._train(inputs, y, n_units, rng)
                trained.append(net)
                nets.append(Net(target=target, weights=net.weights, covariance=net.covariance))
        predictor = Networks(mean=centre, scale=scale, units=n_units, nets=nets)
        return NetworkFit(Panel(encoding, predictor, training.outcome.identity_link()), trained)

    def _train(self, inputs: Floats, y: Floats, n_units: int, rng: np.random.Generator) -> Trained:
        # A product of two markers takes tanh units with biases, so a Bayesian net starts with them.
        bias_sd = 0.0 if self.form == "backpropagation" else 1.0
        start = initial_weights(len(inputs), n_units, bias_sd, rng)
        if self.form == "backpropagation":
            return backpropagation(inputs, y, start, n_units, rate=self.rate, epochs=self.epochs)
        if self.form == "evidence":
            return evidence(inputs, y, start, n_units)
        return least_squares(inputs, y, start, n_units)

    def _scaling(self, x: Floats) -> tuple[Floats, Floats]:
        """Return each column's centre, and the factor that scales it."""
        if self.form == "backpropagation":  # the paper scales to [-1, 1]
            midrange = (x.max(axis=0) + x.min(axis=0)) / 2
            return midrange, 1 / divisor(midrange, np.ptp(x, axis=0) / 2)
        mean = x.mean(axis=0)
        return mean, 1 / divisor(mean, x.std(axis=0))

    def _n_units(self, n_inputs: int) -> int:
        if self.units is not None:
            return self.units
        # A product of two markers takes four units, and weight decay makes spare ones harmless.
        fewest = 2 if self.form == "backpropagation" else 4
        return max(fewest, round(np.log2(n_inputs)))

    def _most_candidates(self, n_markers: int) -> int:
        return NARROW if n_markers <= NARROW else max(_AFTER_SCREEN, self.max_size or 0)

    def _sizes(self, n_markers: int, n_covariates: int) -> list[int]:
        """Return the falling sizes: the limit, then the covariates plus each power of 2 below."""
        limit = min(self.max_size or NARROW, n_markers)
        room = limit - n_covariates
        powers = [2**exponent for exponent in reversed(range(room.bit_length()))]
        return [limit, *(n_covariates + power for power in powers if power < 0.75 * room)]

    def _seconds_per_net(self, n_rows: int, n_inputs: int) -> float:
        n_weights = self._n_units(n_inputs) * (n_inputs + 2) + 1
        if self.form == "backpropagation":
            return _SECONDS_PER_WEIGHT_ROW_EPOCH * n_weights * n_rows * self.epochs
        n_products = n_weights**2 * (n_rows + n_weights)  # to form the Hessian, and to factor it
        return _SECONDS_PER_NET[self.form] + _SECONDS_PER_HESSIAN_PRODUCT[self.form] * n_products


class NetworkProposal(PanelList):
    """Settings are 1, 2, 4, ... markers, up to the limit on the size."""

    def __init__(self, method: Network, training: Training, fits: list[NetworkFit]) -> None:
        super().__init__(training, [fit.panel for fit in fits])
        self._method = method
        self._fits = fits

    def describe(self, setting: int, tuning: Tuning) -> Description:
        """Return the nets' size, what they rely on, and whether a screen came first."""
        panel, trained = self._fits[setting]
        if not isinstance(panel.predictor, Networks):
            return Description()
        training = self._training
        n_units = panel.predictor.units
        n_weights = len(trained[0].weights)
        facts: dict[str, float | int] = {"hidden_units": n_units, "weights": n_weights}
        effective = mean_effective_parameters(trained)
        if effective is not None:
            facts["effective_parameters"] = effective
        table = reliance_table(
            training, panel, n_units=n_units, n_weights=n_weights, effective=effective
        )
        n_covered = len(self._method.candidates(training))
        findings = screened_finding("The network", n_covered, training.n_markers, NARROW)
        return Description([table], findings, facts)


def mean_effective_parameters(trained: list[Trained]) -> float | None:
    """Return the nets' mean effective number of parameters, or None if none is Bayesian."""
    counts = [net.effective_parameters for net in trained if net.effective_parameters is not None]
    return float(np.mean(counts)) if counts else None
