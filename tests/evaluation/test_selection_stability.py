"""How often the folds select each marker, and which markers beat the decoys."""

import numpy as np
import pytest
from support import frame, shifted

from markersift import discover
from markersift.cohort.types import Markers
from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.selection_stability import over_folds


def test_selection_frequencies_by_hand():
    markers = Markers.from_matrix(np.zeros((6, 4)))
    held_out = HeldOut.empty(np.arange(6)[None] % 3, 2)
    held_out.panels.extend(np.array(panel) for panel in ([2], [0, 2], [0, 1, 2]))
    selection = over_folds(markers, held_out)
    assert list(selection.frequency) == markers.names_of(np.array([2, 0, 1]))
    assert list(selection.frequency.values()) == pytest.approx([1, 2 / 3, 1 / 3])
    assert selection.n_folds == 3
    assert selection.mean_size == pytest.approx(2)
    assert selection.stability == pytest.approx(1 / 3)


def test_the_stability_method_saves_the_markers_that_beat_the_decoys():
    table = frame(*shifted(0, 150, 40, shift=1.3))
    study = discover(table, "status", method="stability", repeats=1, stability_runs=30)
    assert {"m0", "m39"} <= set(study.model.marker_names) == set(study.results.decoys.selected)
    assert study.verdict == "signal"
