"""``--ratios``: which markers are the parts of ratios, and how a model makes its ratios."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from markersift.cohort.types import Markers
from markersift.core.arrays import Floats
from markersift.core.errors import InputError, counted, quoted
from markersift.core.schema import Record
from markersift.preprocessing.counts import CLINICAL_NAME
from markersift.preprocessing.steps.base import FittedStep, Notes, Setup, Step
from markersift.stats.normalisation import LARGEST_LOG
from markersift.tables.labels import match_label

Form = Literal["ratio", "difference", "order"]
_NAMES = {"ratio": "ln({}/{})", "difference": "({} \N{MINUS SIGN} {})", "order": "[{} > {}]"}
_MOST_NEGATIVE = 0.25  # the share of concentrations that subtracting a blank may leave below 0
_SOME_NEGATIVE = 0.05
_RATIO_NAME = re.compile(r"ln\(.+/.+\)|\(.+ \N{MINUS SIGN} .+\)|\[.+ > .+\]")
_FEWEST_OF_AN_ARRAY = 50
_LARGEST_CODE = 5


class Ratio(Record):
    """One comparison of two markers within a sample.

    Its ``form`` is their log ratio, the difference of values that are logarithms already, or
    their order: 1 if the numerator is the higher, 0 if it is the lower, and a half for a tie.
    """

    numerator: str
    denominator: str
    form: Form
    # The log ratio if only the numerator is 0 or less, and if only the denominator is.
    if_zero: tuple[float, float] | None = None

    @property
    def name(self) -> str:
        """The name of the marker that it makes."""
        return _NAMES[self.form].format(self.numerator, self.denominator)

    def values(self, above: Floats, below: Floats) -> Floats:
        """Return its value for these numerators and denominators, or NaN where it has none."""
        if self.form == "difference":
            return above - below
        if self.form == "order":
            return (np.sign(above - below) + 1) / 2
        low, high = self.if_zero or (np.nan, np.nan)
        logs = np.log(np.where(above > 0, above, np.nan)) - np.log(
            np.where(below > 0, below, np.nan)
        )
        logs[(above <= 0) & (below > 0)] = low
        logs[(above > 0) & (below <= 0)] = high
        return np.asarray(logs)


def _parts_of(ratios: Sequence[Ratio]) -> list[str]:
    return list(dict.fromkeys(name for one in ratios for name in (one.numerator, one.denominator)))


class PanelRatios(FittedStep):
    """Replaces ``columns`` by the ``ratios`` that are made of them, after the other markers."""

    in_calculator = True

    ratios: list[Ratio] = Field(min_length=1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.columns != _parts_of(self.ratios):
            raise ValueError("the ratios do not match the columns")
        return self

    @classmethod
    def of(cls, ratios: Sequence[Ratio]) -> Self:
        """Return the record of these ratios."""
        return cls(kind=Ratios.name, columns=_parts_of(ratios), ratios=list(ratios))

    def apply(self, markers: Markers) -> Markers:
        """Return the markers that are no parts, and then the ratios."""
        values = [
            ratio.values(*markers.values[markers.indices([ratio.numerator, ratio.denominator])])
            for ratio in self.ratios
        ]
        others = markers.take(
            np.delete(np.arange(len(markers.names)), markers.indices(self.columns))
        )
        changed = np.zeros(len(others.names), bool) if others.changed is None else others.changed
        return replace(
            others,
            names=(*others.names, *(ratio.name for ratio in self.ratios)),
            values=np.vstack([others.values, *values]),
            changed=np.append(changed, np.ones(len(values), bool)),
        )

    def apply_to_new(self, markers: Markers, notes: Notes) -> Markers:
        """Remark on the values that have no logarithm, and apply the step."""
        if self.ratios[0].form == "ratio":
            for k, row in np.argwhere(markers.values[markers.indices(self.columns)] <= 0).tolist():
                notes[row].append(f"'{self.columns[k]}' is 0 or less, and counts as not detected")
        return self.apply(markers)

    def inputs(self, outputs: Sequence[str]) -> list[str]:
        """Return the outputs that are no ratios, and the parts."""
        made = {ratio.name for ratio in self.ratios}
        return list(dict.fromkeys([*(name for name in outputs if name not in made), *self.columns]))

    def restricted_to(self, outputs: Sequence[str]) -> Self | None:
        """Return the record of these ratios alone, or None if none of the outputs is one."""
        kept = [ratio for ratio in self.ratios if ratio.name in outputs]
        return self.of(kept) if kept else None

    def abridged(self) -> Self:
        """Return the record as it is, since it has only the panel."""
        return self


@dataclass(frozen=True)
class Ratios(Step):
    """Sets the parts of ratios apart. The methods choose the pairs, so no fold fits this step."""

    name = "ratios"
    description = (
        "Assays entered only in pairs, compared within each sample, and pairs were chosen from the "
        "training patients. Where pairs entered as log ratios, one with an undetected part was set "
        "to its lower or upper limit, and any winsorising applied to the ratio and not to its "
        "parts. A pair with a missing part counted as missing. A panel's size counted assays. "
        "Any clinical markers entered as themselves."
    )
    record = PanelRatios
    by_name = False

    clinical: frozenset[str]  # the markers that enter as themselves
    logged: bool  # whether the parts are logarithms already

    @classmethod
    def set_up(cls, setup: Setup) -> Self | None:
        """Return the step if ``--ratios`` was given, and say how the table was understood."""
        if not setup.options.ratios:
            if setup.options.logged is not None:
                raise InputError("--logged is for --ratios. Add that, or leave --logged out.")
            return None
        markers = setup.cohort.markers
        parts = _measurements(setup)
        values = markers.values[markers.indices(parts)]
        logged = bool(parts) and _are_logarithms(setup, values)
        if not logged:
            # A change or a score is often negative, and is no amount.
            is_amount = (values < 0).mean(axis=1) <= _MOST_NEGATIVE
            parts = list(compress(parts, is_amount))
        if len(parts) < 2:
            raise setup.table.error(
                f"--ratios needs two measurements, and found {counted(len(parts), 'measurement')}. "
                "Covariates, categories, grades and signed values are no parts of a ratio. Leave "
                "--ratios out or, for logarithms, give --logged."
            )
        clinical = frozenset(markers.names).difference(parts)
        if taken := [name for name in markers.names if _RATIO_NAME.fullmatch(name)]:
            raise setup.table.error(
                f"{quoted(taken)} is named like a term of --ratios. Rename it, or --drop it."
            )
        scale = "logarithms, and subtracted" if logged else "amounts, and compared"
        message = f"{counted(len(parts), 'column')} were taken as {scale} within each sample."
        if clinical:
            message += f" These enter as themselves: {quoted(sorted(clinical))}."
        setup.note("ratios", message)
        return cls(parts, clinical, logged)


def _measurements(setup: Setup) -> list[str]:
    """Return the measurements that a dilution would change: no covariate, grade, titre or code."""
    markers = setup.cohort.markers
    kept = {match_label(name, markers.names) for name in setup.columns.keep}
    indices = markers.indices(setup.probes)
    values = np.nan_to_num(markers.values[indices])
    is_code = np.asarray((abs(values) <= _LARGEST_CODE).all(axis=1))
    is_code[is_code] = ~(values[is_code] % 1).any(axis=1)
    ordered = {name for name, one in markers.notations.items() if one.scale != "number"}
    return [
        name
        for name, j, coded in zip(setup.probes, indices.tolist(), is_code.tolist(), strict=True)
        if not (coded or j in kept or name in ordered or CLINICAL_NAME.fullmatch(name))
    ]


def _are_logarithms(setup: Setup, values: Floats) -> bool:
    """Return whether the parts are logarithms, and refuse options that contradict each other."""
    before = {step.name for step in setup.steps}
    if "log" in before and "quantile" not in before:
        raise InputError(
            "--ratios takes its own logarithms, and log2(1 + x) would not cancel a dilution. Leave "
            "out --preprocess log."
        )
    if before & {"log", "counts"}:
        if setup.options.logged is not None:
            raise InputError(
                "These values are normalised to logarithms before any ratio is made. Leave out "
                "--logged and --no-logged."
            )
        return True
    if setup.options.logged is not None:
        return setup.options.logged
    if setup.scale is not None:
        return setup.scale == "log"
    known = values[~np.isnan(values)]
    if known.max() > LARGEST_LOG:
        return False
    if np.mean((values < 0).mean(axis=1) > _SOME_NEGATIVE) > 1 / 3:
        return True
    return bool(len(values) >= _FEWEST_OF_AN_ARRAY and np.median(known) > 2)


STEP = Ratios
