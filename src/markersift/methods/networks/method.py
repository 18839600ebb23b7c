"""Networks on ever fewer markers, each time keeping those that the last ones relied on most."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.core.exhibits import Table
from markersift.execution.seeds import child_seed
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.panels import PanelList, empty_panel
from markersift.methods.common.screen import Screen, screened_finding, strongest
from markersift.methods.logistic.method import univariate_screen
from markersift.methods.networks import training as trainers
from markersift.methods.networks.training import Trained
from markersift.methods.spec import NARROW, Method, Traits
from markersift.model.panel import Panel
from markersift.model.predictors.networks import Net, Networks, forward
from markersift.stats.columns import divisor

Form = Literal["backpropagation", "least-squares", "evidence"]

_AFTER_SCREEN = 20


@dataclass(frozen=True)
class Network(Method):
    form: Form
    max_size: int | None = None
    units: int | None = None  # by default log2 of the inputs, and at least 2 or 4
    starts: int | None = None  # by default 5 for the evidence form, and else 1
    screen: bool = False  # whether the paper's univariate screen comes first
    rate: float = 0.01
    epochs: int = 20_000
    max_rows: int | None = None

    @property
    def traits(self) -> Traits:
        return Traits(raw_scores=self.form != "evidence", max_rows=self.max_rows)

    def candidates(self, training: Training) -> Ints:
        """A screen would lose markers that matter only together, so it is for wide tables alone."""
        real = training.original or training
        strength = Screen(real.design, real.y).overall()
        if self.screen:
            strength[univariate_screen(real, "likelihood-ratio") >= 0.05] = -1
        strength[training.constraints.covariates] = np.inf
        narrow = np.count_nonzero(strength >= 0) <= NARROW
        return strongest(strength, NARROW if narrow else max(_AFTER_SCREEN, self.max_size or 0))

    def fit(self, training: Training, markers: Ints) -> tuple[Panel, list[Trained]]:
        design, n_classes = training.design, len(training.classes)
        encoding = design.encoding(design.columns_of(markers))
        x = encoding.apply(design.markers.values, design.rows)
        if not np.ptp(x, axis=0).any():
            return empty_panel(training), []
        mean, spread = x.mean(axis=0), x.std(axis=0)
        if self.form == "backpropagation":  # the paper scales to [-1, 1]
            mean, spread = (x.max(axis=0) + x.min(axis=0)) / 2, np.ptp(x, axis=0) / 2
        scale = 1 / divisor(mean, spread)
        inputs = np.vstack([((x - mean) * scale).T, np.ones(len(x))])
        # A product of two markers takes four tanh units with biases. The Bayesian net's decay makes
        # spare units harmless, so it starts with both.
        fewest, bias_sd = (2, 0.0) if self.form == "backpropagation" else (4, 1.0)
        units = max(fewest, round(np.log2(x.shape[1]))) if self.units is None else self.units

        nets, trained = [], []
        for target in range(n_classes == 2, n_classes):
            y = (training.y == target).astype(np.float64)
            for start in range(self.starts or (5 if self.form == "evidence" else 1)):
                rng = np.random.default_rng(child_seed(training.seed, start))
                weights = trainers.initial_weights(len(inputs), units, bias_sd, rng)
                if self.form == "backpropagation":
                    one = trainers.backpropagation(
                        inputs, y, weights, units, self.rate, self.epochs
                    )
                else:
                    train = trainers.evidence if self.form == "evidence" else trainers.least_squares
                    one = train(inputs, y, weights, units)
                trained.append(one)
                nets.append(Net(target=target, weights=one.weights, covariance=one.covariance))
        predictor = Networks(
            mean=mean,
            scale=scale,
            units=units,
            nets=nets,
        )
        return Panel(encoding, predictor, training.outcome.identity_link()), trained

    def narrowed(self, training: Training, sizes: list[int]) -> list[tuple[Panel, list[Trained]]]:
        """A fit for each of the falling sizes."""
        latest, fits = self.fit(training, self.candidates(training)), []
        for size in sizes:
            panel = latest[0]
            if len(panel.markers) > size:
                kept = np.isin(panel.markers, training.constraints.covariates)
                relied_on = np.where(kept, np.inf, reliance(training, panel))
                latest = self.fit(training, panel.markers[strongest(relied_on, size)])
            fits.append(latest)
        return fits

    def propose(self, training: Training) -> "NetworkProposal":
        cap = min(self.max_size or NARROW, len(training.design.markers.names))
        room = cap - len(training.constraints.covariates)
        sizes = [room, *(2**k for k in reversed(range(room.bit_length())) if 2**k < 0.75 * room)]
        sizes = [size + cap - room for size in sizes]
        return NetworkProposal(self, training, self.narrowed(training, sizes)[::-1])


def reliance(training: Training, panel: Panel) -> Floats:
    """How far the nets' outputs move, in mean square, when a marker is set to its mean.

    That is for each of its columns: on noise alone, a category of many levels moves them more.
    """
    predictor, design = panel.predictor, training.design
    if not isinstance(predictor, Networks):
        return np.zeros(0)
    inputs = predictor.inputs(panel.encoding.apply(design.markers.values, design.rows))

    def outputs(inputs: Floats) -> Floats:
        return np.array(
            [forward(net.weights, inputs, predictor.units)[0] for net in predictor.nets]
        )

    usual, means = outputs(inputs), inputs.mean(axis=1, keepdims=True)
    hidden = (np.append(panel.encoding.marker == j, False)[:, None] for j in panel.markers)
    return np.array(
        [
            np.mean((outputs(np.where(own, means, inputs)) - usual) ** 2) / own.sum()
            for own in hidden
        ]
    )


class NetworkProposal(PanelList):
    """Settings are 1, 2, 4, ... markers, up to the cap."""

    def __init__(
        self, method: Network, training: Training, fits: list[tuple[Panel, list[Trained]]]
    ) -> None:
        super().__init__(training, [panel for panel, _ in fits])
        self._method, self._trained = method, [trained for _, trained in fits]

    def describe(self, setting: int, tuning: Tuning) -> Description:
        panel, trained, training = self.panel(setting), self._trained[setting], self._training
        if not isinstance(panel.predictor, Networks):
            return Description()
        facts: dict[str, float | int] = {
            "hidden_units": panel.predictor.units,
            "weights": len(trained[0].weights),
        }
        caption = (
            f"Each net has {facts['hidden_units']} hidden units and {facts['weights']} weights."
        )
        if effective := [one.effective for one in trained if one.effective is not None]:
            facts["effective_parameters"] = float(np.mean(effective))
            caption += f" Its effective number of parameters is {np.mean(effective):.1f}."
        names, moves = training.design.markers.names, np.sqrt(reliance(training, panel))
        table = Table(
            name="reliance",
            title="What the network relies on",
            caption=f"{caption} The figure is the root mean square change in its output when the "
            "marker is set to its mean, for each of its columns.",
            columns=["Marker", "Change in the output"],
            rows=[[names[panel.markers[k]], moves[k]] for k in np.argsort(-moves, kind="stable")],
        )
        covered = len(self._method.candidates(training))
        return Description(
            [table], screened_finding("The network", covered, len(names), NARROW), facts
        )
