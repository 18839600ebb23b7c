"""A panel's markers as a model saves them: by name, with rounded summaries and no patient's row."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from markersift.cohort.types import Markers
from markersift.core.arrays import Floats
from markersift.core.schema import Record
from markersift.preprocessing.encoding import Encoding
from markersift.stats.rounding import round_to_scale


class NumericMarker(Record):
    """A numeric marker. Its figures are of the values as the preprocessing steps leave them."""

    kind: Literal["numeric"] = "numeric"
    name: str
    unit: str | None = None
    fill: float  # stands in for a missing value
    usual: tuple[float, float]  # a value outside gets a note
    mean: float
    sd: NonNegativeFloat


class CategoricalMarker(Record):
    """A categorical marker."""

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


def saved_markers(markers: Markers, encoding: Encoding) -> list[Marker]:
    """Return the records of the markers that an encoding reads."""
    saved: list[Marker] = []
    for j in encoding.markers.tolist():
        name = markers.names[j]
        values = markers.values[j]
        columns = encoding.marker == j
        fill = encoding.fill[columns][0]
        if j in markers.levels:
            codes = (fill, *encoding.level[columns])
            known = values[np.isin(values, codes)]
            levels = [markers.levels[j][int(code)] for code in codes]
            shares = [np.mean(known == code) for code in codes]
            saved.append(CategoricalMarker(name=name, levels=levels, shares=shares))
        else:
            sd = np.nanstd(values)
            numeric = NumericMarker(
                name=name,
                unit=markers.units.get(name),
                fill=round_to_scale(fill, sd / 10),
                usual=usual_range(values),
                mean=np.nanmean(values),
                sd=sd,
            )
            saved.append(numeric)
    return saved


def encoding_of(markers: Sequence[Marker]) -> Encoding:
    """Return the encoding for values of these saved markers, in their order."""
    columns: list[tuple[float, float, float]] = []
    for j, marker in enumerate(markers):
        if isinstance(marker, NumericMarker):
            columns.append((j, np.nan, marker.fill))
        else:
            columns.extend((j, level, 0.0) for level in range(1, len(marker.levels)))
    marker_of, level, fill = np.reshape(columns, (-1, 3)).T
    return Encoding(marker_of.astype(np.int64), level, fill)


def usual_range(values: Floats) -> tuple[float, float]:
    """Return limits well beyond the extremes, rounded so that neither is a patient's value.

    A positive marker's are widened on the log scale, where a change of unit is a shift.
    """
    least = np.nanmin(values)
    most = np.nanmax(values)
    span = most - least
    low = least - span / 2
    high = most + span / 2
    if least > 0:
        ratio = np.sqrt(most / least)
        low = least / ratio
        high = min(most * ratio, most + 2 * span)
    elif least == 0 and len(np.unique(values[~np.isnan(values)])) > 2:
        high = most + 2 * span
    magnitude = np.log10(max(abs(low), abs(high)) / max(span, 1e-300))
    digits = max(2, 2 + int(np.ceil(magnitude)))
    return float(f"{low:.{digits}g}"), float(f"{high:.{digits}g}")
