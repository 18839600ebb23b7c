"""``model.json``: preprocessing steps, then a predictor, then a link."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_serializer, model_validator

from markersift.cohort.types import Markers
from markersift.core import schema
from markersift.core.arrays import Floats, Ints
from markersift.core.output import write_file
from markersift.core.schema import ConcordanceRecord, Content, Record, Vector
from markersift.model import file_format
from markersift.model.fingerprints import FINGERPRINTS, Fingerprints
from markersift.model.markers import Marker, encoding_of
from markersift.model.panel import Panel
from markersift.model.predictors.points import PointScore
from markersift.model.predictors.registry import SavedPredictor
from markersift.options.base import declared
from markersift.options.signatures import takes_options
from markersift.options.table import PredictOptions
from markersift.options.values import Proportion
from markersift.outcomes.base import OutcomeKind
from markersift.outcomes.class_link import ClassLink
from markersift.outcomes.continuous import ContinuousLink
from markersift.outcomes.matched import MatchedLink
from markersift.outcomes.survival import STATUS_NAMES, SurvivalLink
from markersift.preprocessing.steps.base import FittedStep
from markersift.preprocessing.steps.ratios import PanelRatios, Ratio
from markersift.preprocessing.steps.registry import STEPS, SavedStep
from markersift.tables.choices import Export
from markersift.tables.notation import Notation

if TYPE_CHECKING:
    import pandas as pd

    from markersift.tables.read import Source

Verdict = Literal["signal", "not_shown"]
_MOST_SHOWN_MARKERS = 60
_MOST_SHOWN_CHARACTERS = 1_000_000


class Development(ConcordanceRecord):
    """What the model's own study found."""

    n_samples: int
    concordance: tuple[float, float, float]  # held out, and its 95% limits
    apparent_concordance: float


class Derivation(NamedTuple):
    """The column that a marker is read from, and the steps that then change its values."""

    column: str
    steps: list[FittedStep]  # each restricted to this marker


def derivation_of(every_step: Sequence[FittedStep], marker: str) -> Derivation:
    """Return the column and those of the steps that give one marker."""
    steps: list[FittedStep] = []
    names = [marker]
    for step in reversed(every_step):
        if step.whole_sample:
            break
        own = step.restricted_to(names)
        if own is None:
            continue
        if own.changes_values and not set(names).isdisjoint(own.columns):
            steps.insert(0, own)
        names = own.inputs(names)
    return Derivation(names[0], steps)


class Model(Record):
    """A panel that can be applied to new patients. ``markersift.load_model`` reads one."""

    format: Literal[2]
    markersift: str
    method: str
    verdict: Verdict | None  # None for an equation that a user typed, as are its study's figures
    chosen_after_validation: bool = False
    recalibrated: list[str] = Field(default_factory=list)  # a digest of each cohort that did so
    development: Development | None
    outcome: str
    time: str | None = None  # the column of the follow-up time, for a time to an event
    time_unit: str | None = None  # if the study's table stated it
    matched: str | None = None  # the column of the sets, for a matched design
    classes: list[str]  # of two, the second is the positive one. Other kinds of outcome have none.
    labels: dict[str, str | None]  # as the study had them, each with its class or None
    class_shares: Vector | None  # in the study, which the probabilities refer to
    prevalence: Proportion | None  # in the population, if it was stated
    id_column: str | None
    missing: list[str]
    notations: dict[str, Notation] = Field(default_factory=dict)  # by column, unless plain
    exports: list[Export] = Field(default_factory=list)  # how the study's exports were read
    steps: list[SavedStep]
    markers: list[Marker]
    predictor: SavedPredictor
    link: ClassLink | SurvivalLink | ContinuousLink | MatchedLink
    # Those of the patients that it has learned from, or their file. They are not in model.json.
    _fingerprints: Fingerprints | Path | None = PrivateAttr(default=None)

    @model_validator(mode="before")
    @classmethod
    def _from_file(cls, content: Any) -> Any:
        return file_format.read(content)

    @model_serializer(mode="wrap")
    def _to_file(self, serialise: Callable[[Self], Content]) -> Content:
        return file_format.written(serialise(self), type(self.predictor))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for names in (self.classes, self.marker_names):
            if len(set(names)) < len(names):
                raise ValueError("a class or a marker is listed twice")
        if (self.matched is None) == isinstance(self.link, MatchedLink):
            raise ValueError("the link does not match the outcome")
        if isinstance(self.link, ClassLink | MatchedLink):
            self._check_classes(self.link)
        elif self.classes or (self.time is None) == isinstance(self.link, SurvivalLink):
            raise ValueError("the link does not match the outcome")
        elif not set(self.labels.values()) <= set(STATUS_NAMES):
            raise ValueError("a label is given a status that a follow-up cannot end in")
        if not self.predictor.has_shape(len(self.panel().encoding.marker), len(self.link.offset)):
            raise ValueError("the predictor does not match the markers and classes")
        if isinstance(self.predictor, PointScore):
            self._check_items(self.predictor)
        try:
            self._inputs()
        except KeyError as error:
            raise ValueError(f"the steps do not give the marker {error}") from None
        return self

    def _check_items(self, score: PointScore) -> None:
        levels = [len(one.levels) if one.kind == "categorical" else 0 for one in self.markers]
        if levels != [0 if item.cuts else len(item.points) for item in score.items]:
            raise ValueError("the points do not match the markers")

    def _check_classes(self, link: ClassLink | MatchedLink) -> None:
        if not set(self.labels.values()) <= {*self.classes, None}:
            raise ValueError("a label is given a class that the model does not have")
        if isinstance(link, MatchedLink):
            if len(self.classes) != 2 or len(link.shift) != 1:
                raise ValueError("matched sets need two classes, and one score")
            return
        shares = self.class_shares
        if shares is not None and (len(shares) != len(self.classes) or shares.min() <= 0):
            raise ValueError("the classes' shares do not match the classes")
        needs_threshold = len(self.classes) == 2 and not self.predictor.gives_labels
        if (
            not 2 <= len(self.classes) == len(link.shift)
            or (link.threshold is None) == needs_threshold
        ):
            raise ValueError("the predictor does not match the markers and classes")

    @property
    def outcome_kind(self) -> OutcomeKind:
        """The kind of outcome that it predicts."""
        return self.link.kind

    def to_json(self) -> str:
        """Return the text of ``model.json``."""
        return self.to_json_for(self.outcome_kind)

    @property
    def marker_names(self) -> list[str]:
        """The names of the panel's markers."""
        return [marker.name for marker in self.markers]

    @property
    def ratios(self) -> dict[str, Ratio]:
        """Those of the markers that compare two assays, by name."""
        steps = (step for step in self.steps if isinstance(step, PanelRatios))
        return {ratio.name: ratio for step in steps for ratio in step.ratios}

    @property
    def assays(self) -> list[str]:
        """What must be measured: the markers, with each ratio replaced by its parts."""
        ratios = list(self.ratios.values())
        return PanelRatios.of(ratios).inputs(self.marker_names) if ratios else self.marker_names

    @property
    def columns(self) -> list[str]:
        """Every column that a new table must have."""
        return self._inputs()

    @property
    def normalisers(self) -> list[str]:
        """The columns that a new table must have only so that the panel can be normalised."""
        if not self.whole_sample:
            return []
        own = {self.derivation(name).column for name in self.assays}
        return [column for column in self.columns if column not in own]

    @property
    def whole_sample(self) -> bool:
        """Whether a step needs all of a sample's values, and not only the panel's."""
        return any(step.whole_sample for step in self.steps)

    @property
    def apparent_concordance(self) -> float | None:
        """Its concordance on the rows that it was fitted to, if a study fitted it."""
        return None if self.development is None else self.development.apparent_concordance

    @property
    def why_refused(self) -> str:
        """What sets apart the rows that get no prediction, to follow "3 rows"."""
        if self.development is None:
            return "lacking a value that the equation can use"
        if any(step.kind == "batch" for step in self.steps):
            return "lacking most of the panel, having an impossible value, or in a small new batch"
        return "lacking most of the panel, or having an impossible value"

    @property
    def fingerprints(self) -> Fingerprints | None:
        """Those of the patients that it has learned from, unless it has left their folder."""
        if not isinstance(self._fingerprints, Path):
            return self._fingerprints
        if not self._fingerprints.is_file():
            return None
        found: Fingerprints = schema.load(Fingerprints, self._fingerprints, FINGERPRINTS.name)
        return found if found.outcome == self.outcome else None

    def knowing(self, fingerprints: Fingerprints | Path | None) -> Self:
        """Return the model with the fingerprints of its patients, or with their file."""
        model = self.model_copy()
        model._fingerprints = fingerprints
        return model

    @property
    def measuring_steps(self) -> list[FittedStep]:
        """The steps that give the markers as measured, such as the normalisation of arrays."""
        return [step for step in self.steps if not STEPS[step.kind].in_equation]

    def entering(self, measured: Markers) -> Floats:
        """Return the values that enter ``panel()``, given the panel's markers as measured."""
        for step in self.steps:
            if STEPS[step.kind].in_equation:
                measured = step.apply(measured)
        return measured.values

    def term_values(self, marker: str, measured: Floats) -> Floats:
        """Return what the equation's own steps make of some values of one numeric marker."""
        markers = Markers((marker,), measured[None])
        for step in self.steps:
            own = step.restricted_to([marker]) if STEPS[step.kind].in_equation else None
            markers = markers if own is None else own.apply(markers)
        return markers.values[0]

    def _inputs(self) -> list[str]:
        names = self.marker_names
        for step in reversed(self.steps):
            names = step.inputs(names)
        return names

    def derivation(self, marker: str) -> Derivation:
        """Return how one marker comes from a table or, after a whole sample's steps, from those."""
        return derivation_of(self.steps, marker)

    def panel(self) -> Panel:
        """Return the panel, for values of this model's markers in their order."""
        return Panel(encoding_of(self.markers), self.predictor, self.link)

    def for_report(self) -> Self | None:
        """Return the copy that a report may hold, or None if it has patients' rows or is large."""
        if self.predictor.stores_rows or len(self.markers) > _MOST_SHOWN_MARKERS:
            return None
        shown = self
        if self.whole_sample:
            steps = [
                step if STEPS[step.kind].in_equation else step.abridged() for step in self.steps
            ]
            shown = self.model_copy(update={"steps": steps})
        return shown if len(shown.model_dump_json()) <= _MOST_SHOWN_CHARACTERS else None

    def recalibrated_as(self, panel: Panel, strata: Ints, digest: str) -> Self:
        """Return the model with the panel that a new cohort, of this digest, has recalibrated."""
        update = {
            "predictor": panel.predictor,
            "link": panel.link,
            "class_shares": np.bincount(strata) / len(strata)
            if self.outcome_kind == "classes"
            else None,
            "recalibrated": [*self.recalibrated, digest],
        }
        return self.model_copy(update=update)

    @takes_options(declared([PredictOptions]))
    def predict(self, table: "Source", **options: Any) -> "pd.DataFrame":
        """Predict for each row of a DataFrame or a file, matching the panel's columns by name.

        Returns ``id``, ``p_<label>`` for each class, ``predicted`` and ``note``, in row order.
        For a time to an event, ``score``, ``risk`` and ``risk_group`` stand between the first and
        the last; for a continuous outcome ``predicted``, ``low`` and ``high``; and for matched sets
        ``score``. A point score has its total, ``points``, after ``id``.
        The rows of a DataFrame keep its index, so a column can be assigned back to it.
        """
        from markersift.model.predictions import predict_table  # which imports pandas

        return predict_table(self, table, options)

    def card(self) -> "pd.DataFrame":
        """Return a point score's card: the ``points`` of each ``marker`` for each ``value``."""
        import pandas as pd

        from markersift.model.card import card_lines

        return pd.DataFrame(card_lines(self), columns=["marker", "value", "points"])

    def risk_table(self) -> "pd.DataFrame":
        """Return what ``predict`` gives for each total that a point score can reach."""
        import pandas as pd

        from markersift.model.card import risk_table

        return pd.DataFrame(risk_table(self))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a JSON file."""
        write_file(Path(path), self.to_json().encode())


def load_model(path: str | PathLike[str]) -> Model:
    """Read a ``model.json``, the one in a study's folder, or an equation typed in a TOML file."""
    path = Path(path)
    if path.suffix.casefold() == ".toml":
        from markersift.model.typed import read_equation  # which imports the readers of text

        return Model(**read_equation(path))
    path = path / "model.json" if path.is_dir() else path
    model: Model = schema.load(Model, path, "model.json")
    return model.knowing(path.absolute().parent / FINGERPRINTS)
