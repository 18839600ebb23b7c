"""How the panel's markers in a new cohort differ from those that the model was fitted to."""

import hashlib

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.model.apply import Applied
from markersift.model.fingerprints import Overlap
from markersift.model.markers import CategoricalMarker
from markersift.model.saved import Model
from markersift.results.common import FEWEST_VALUES
from markersift.results.external import Shift
from markersift.stats.rounding import shareable_moments

_MUCH_MISSING = 0.2
_TOO_MISSING = 0.8  # the few values that are left say little of the cohort
_LARGE_SHIFT = 0.5  # standard deviations
_OFTEN_OUTSIDE = 0.05


class CovariateShift:
    """The comparison of a new cohort's markers with the summaries that the model saved."""

    def __init__(self, model: Model, applied: Applied, overlap: Overlap | None) -> None:
        values = applied.markers.values
        self._model = model
        self._applied = applied
        self._n_developed = 0 if model.development is None else model.development.n_samples
        shares = np.isnan(values).mean(axis=1).tolist()
        self.missing: dict[str, float] = dict(zip(model.marker_names, shares, strict=True))
        self.shifts = _shifts(model, values)
        self._sizes = [one.standardised for one in self.shifts if one.standardised is not None]
        self.own_cohort = overlap is not None or self._is_own_cohort()

    def _is_own_cohort(self) -> bool:
        """Return whether just these rows fitted or recalibrated the model, by the model alone."""
        refused = self._applied.refused
        same_size = self._n_developed == len(refused)
        same_means = bool(self._sizes) and all(abs(size) < 1e-6 for size in self._sizes)
        if same_size and same_means:
            return True
        return digest(self._applied.markers.values[:, ~refused]) in self._model.recalibrated

    def _may_overlap(self) -> bool:
        """Return whether the means are far nearer the study's than sampling error allows."""
        if len(self._model.markers) <= 2 or not self._sizes:
            return False
        variance = 1 / len(self._applied.refused) + 1 / self._n_developed
        return bool(np.mean(np.square(self._sizes)) < variance / 50)

    def findings(self) -> list[Finding]:
        """Return what users should know of the overlap, the gaps and the shifts."""
        messages = {}
        if self.own_cohort:
            messages["own-cohort"] = (
                "The model has learned from these patients, or from many of them, so every figure "
                "here is optimistic."
            )
        elif self._may_overlap():
            messages["possible-overlap"] = (
                "The markers' means are so near the study's that these may be its patients."
            )
        lacking = [
            f"'{name}' ({share:.0%})"
            for name, share in self._applied.assay_gaps.items()
            if share >= _MUCH_MISSING
        ]
        if lacking:
            messages["panel-missing"] = (
                f"Much of {counted(len(lacking), 'panel marker')} is missing here: "
                f"{', '.join(lacking[:12])}. "
            )
            if self._n_developed:
                messages["panel-missing"] += (
                    "A gap is filled in, so this tests less than the whole panel."
                )
            else:
                messages["panel-missing"] += "Those rows are left out."
        if outside := [one.marker for one in self.shifts if one.outside >= _OFTEN_OUTSIDE]:
            messages["outside-range"] = (
                f"Many values of {quoted(outside)} are far outside the study's range."
            )
        moved = dict.fromkeys(
            one.marker
            for one in self.shifts
            if self.missing[one.marker] < _TOO_MISSING
            and abs(one.standardised or 0) >= _LARGE_SHIFT
        )
        if moved:
            messages["marker-shift"] = (
                "These differ from the study by half a standard deviation or more: "
                f"{quoted(moved)}."
            )
        return [Finding(code=code, message=message) for code, message in messages.items()]


def _shifts(model: Model, values: Floats) -> list[Shift]:
    shifts = []
    for marker, own in zip(model.markers, values, strict=True):
        known = own[~np.isnan(own)]
        if isinstance(marker, CategoricalMarker):
            for code, (level, share) in enumerate(
                zip(marker.levels, marker.shares or [], strict=False)
            ):
                indicator = (known == code).astype(np.float64)
                sd = np.sqrt(share * (1 - share))
                shifts.append(_shift(marker.name, indicator, mean=share, sd=sd, level=level))
        elif marker.mean is not None and marker.sd is not None:
            outside = np.count_nonzero(marker.is_unusual(known)) / max(len(known), 1)
            shifts.append(
                _shift(marker.name, known, mean=marker.mean, sd=marker.sd, outside=outside)
            )
    return shifts


def _shift(
    marker: str,
    values: Floats,
    *,
    mean: float,
    sd: float,
    level: str | None = None,
    outside: float = 0.0,
) -> Shift:
    now = shareable_moments(values)[0] if len(values) >= FEWEST_VALUES else None
    return Shift(
        marker=marker,
        level=level,
        before=mean,
        spread=sd,
        now=now,
        standardised=None if now is None or not sd else (now - mean) / sd,
        outside=outside,
    )


def digest(values: Floats) -> str:
    """Return a digest of a panel's values in a cohort, whatever the order of its rows."""
    text = (f"{value + 0.0:.5g}" for value in np.sort(values, axis=1).ravel())
    return hashlib.sha256(" ".join(text).encode()).hexdigest()
