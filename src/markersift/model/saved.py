"""``model.json``: a panel by marker names, with all that applying it takes and no patient rows."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from markersift.core import schema
from markersift.core.output import write_file
from markersift.core.schema import Record, Vector
from markersift.model.panel import Panel, Predictor
from markersift.preprocessing.encoding import Encoding

if TYPE_CHECKING:
    import pandas as pd

    from markersift.tables.read import Source

Verdict = Literal["signal", "not_shown"]


class NumericMarker(Record):
    kind: Literal["numeric"] = "numeric"
    name: str
    probe: str | None = None  # the column to read, where a probe stands for the gene in `name`
    unit: str | None = None
    fill: float
    usual: tuple[float, float]  # a value outside gets a note
    mean: float
    sd: NonNegativeFloat


class CategoricalMarker(Record):
    kind: Literal["categorical"] = "categorical"
    name: str
    levels: list[str] = Field(min_length=2)  # the reference, then one for each column
    shares: list[float]  # of each, in the study

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.shares) != len(self.levels):
            raise ValueError("the shares do not match the levels")
        return self


Marker = Annotated[NumericMarker | CategoricalMarker, Field(discriminator="kind")]


class Arrays(Record):
    """What is done to a sample's expression values before the panel is read from them."""

    probes: list[str]  # all that were studied if `whole`, else those of the panel
    counts: bool  # raw counts, to be divided by their sum first
    log: bool
    reference: Vector | None  # for quantile normalisation

    @property
    def whole(self) -> bool:
        return self.counts or self.reference is not None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.reference is not None and len(self.reference) != len(self.probes):
            raise ValueError("the reference does not match the probes")
        return self


class Development(Record):
    """What the model's own study found."""

    n_samples: int
    auc: tuple[float, float, float]  # held out, and its limits
    apparent_auc: float


class Model(Record):
    """A panel that can be applied to new patients. ``markersift.load_model`` reads one."""

    format: Literal[1]
    markersift: str
    method: str
    verdict: Verdict
    chosen_after_validation: bool = False
    recalibrated: list[str] = Field(default_factory=list)  # a digest of each cohort that did so
    development: Development
    outcome: str
    classes: list[str] = Field(min_length=2)  # of two, the second is the positive one
    labels: dict[str, str | None]  # as the study had them, each with its class or None
    class_shares: Vector  # in the study, which the probabilities refer to
    prevalence: Annotated[float, Field(gt=0, lt=1)] | None  # in the population, if it was stated
    id_column: str | None
    missing: list[str]
    arrays: Arrays | None
    markers: list[Marker]
    predictor: Predictor

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for names in (self.classes, self.marker_names):
            if len(set(names)) < len(names):
                raise ValueError("a class or a marker is listed twice")
        if not set(self.labels.values()) <= {*self.classes, None}:
            raise ValueError("a label is given a class that the model does not have")
        if len(self.class_shares) != len(self.classes) or self.class_shares.min() <= 0:
            raise ValueError("the classes' shares do not match the classes")
        if not self.predictor.fits(len(self.panel().encoding.marker), len(self.classes)):
            raise ValueError("the predictor does not match the markers and classes")
        return self

    @property
    def marker_names(self) -> list[str]:
        return [marker.name for marker in self.markers]

    @property
    def marker_columns(self) -> list[str]:
        return [getattr(marker, "probe", None) or marker.name for marker in self.markers]

    @property
    def columns(self) -> list[str]:
        """Every column that a new table must have."""
        return list(
            dict.fromkeys(self.marker_columns + (self.arrays.probes if self.arrays else []))
        )

    def panel(self) -> Panel:
        """The panel, for values of this model's markers in their order."""
        columns: list[tuple[float, float, float]] = []
        for j, marker in enumerate(self.markers):
            if isinstance(marker, NumericMarker):
                columns.append((j, np.nan, marker.fill))
            else:
                columns.extend((j, level, 0.0) for level in range(1, len(marker.levels)))
        source, level, fill = np.reshape(columns, (-1, 3)).T
        return Panel(Encoding(source.astype(np.int64), level, fill), self.predictor)

    def predict(self, table: "Source", **options: Any) -> "pd.DataFrame":
        """Predict for each row of a DataFrame or a file, matching the panel's columns by name.

        ``options`` are those of ``markersift predict``: ``id``, ``missing``, ``sheet``,
        ``samples``, ``samples_sheet``, ``encoding``, ``decimal`` and ``prevalence``. Returns
        ``id``, ``p_<label>`` for each class, ``predicted`` and ``note``, in row order.
        """
        from markersift.model.apply import apply_model, prediction_table
        from markersift.options.table import PredictOptions, checked_options
        from markersift.tables.read import read_table, without_frame

        options, samples = without_frame(options)
        checked = checked_options(PredictOptions, options)
        read = read_table(table, self.columns, checked, samples)
        return prediction_table(self, read, apply_model(self, read, checked), checked.prevalence)

    def save(self, path: str | PathLike[str]) -> None:
        write_file(Path(path), self.to_json().encode())


def load_model(path: str | PathLike[str]) -> Model:
    """Read a ``model.json``, or the one in a study's folder."""
    path = Path(path)
    return schema.load(Model, path / "model.json" if path.is_dir() else path, "model.json")
