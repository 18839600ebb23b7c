"""How a panel of ratios is made from the markers of the cohort that it was fitted in."""

from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort.types import Markers
from markersift.core.arrays import Floats, Ints
from markersift.preprocessing.encoding import Encoding
from markersift.preprocessing.pipeline import Prepared
from markersift.preprocessing.steps.base import FittedStep
from markersift.preprocessing.steps.ratios import PanelRatios
from markersift.preprocessing.steps.registry import STEPS


@dataclass(frozen=True)
class RatioTerms:
    """The terms of an equation: the markers that enter as themselves, and then the ratios."""

    assays: Ints  # the cohort's markers that must be measured, rising
    names: tuple[str, ...]  # of those
    ratios: PanelRatios
    limits: tuple[FittedStep, ...]  # the step that winsorises the ratios, if there is one

    def markers(self, markers: Markers) -> Markers:
        """Return the terms, given all the cohort's markers."""
        return self._of_assays(markers.take(self.assays))

    def values(self, values: Floats) -> Floats:
        """Return the terms' values (terms, rows), given those of all the cohort's markers."""
        return self._of_assays(Markers(self.names, np.asarray(values[self.assays]))).values

    def _of_assays(self, markers: Markers) -> Markers:
        for step in (self.ratios, *self.limits):
            markers = step.apply(markers)
        return markers

    def needed_by(
        self, encoding: Encoding, markers: Markers
    ) -> tuple[Encoding, "RatioTerms | None"]:
        """Return the terms, without limits, that an encoding reads, after its version for them.

        If it reads no ratio there are no terms, and the new encoding reads the cohort's markers.
        """
        before = self.markers(markers)
        names = before.names_of(encoding.markers)
        ratios = self.ratios.restricted_to(names)
        fewer = None
        if ratios is not None:
            assays = np.sort(markers.indices(ratios.inputs(names)))
            fewer = RatioTerms(assays, tuple(markers.names_of(assays)), ratios, limits=())
        after = markers if fewer is None else fewer.markers(markers)
        place = dict(zip(encoding.markers.tolist(), after.indices(names).tolist(), strict=True))
        codes = {place[j]: own for j, own in encoding.codes.items() if j in place}
        marker = after.indices(before.names_of(encoding.marker))
        return replace(encoding, marker=marker, codes=codes), fewer

    def prepared(self, prepared: Prepared) -> Prepared:
        """Return the cohort as if preprocessing had left these terms as its only markers."""
        measuring = [step for step in prepared.steps if not STEPS[step.kind].in_equation]
        in_equation = [step for step in prepared.steps if STEPS[step.kind].in_equation]
        return replace(
            prepared,
            cohort=replace(prepared.cohort, markers=self.markers(prepared.cohort.markers)),
            steps=(*measuring, self.ratios, *in_equation, *self.limits),
            measured=self.ratios.apply(prepared.measured.take(self.assays)),
        )
