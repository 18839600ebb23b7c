"""The digests by which a saved model knows its patients."""

from zlib import crc32

import numpy as np

from markersift.cohort.types import Markers
from markersift.model.fingerprints import Fingerprints


def test_a_digest_is_that_of_a_values_first_digits_or_of_its_label_and_0_for_a_gap():
    values = np.array([[1.234567, -0.0, np.nan, 2e20], [0, 1, np.nan, 0]])
    markers = Markers(("x", "smoker"), values, {1: ("No", "Yes")})
    found = Fingerprints.of("y", ["P1", "p 2", "3.0", "s4.bam"], markers, {})
    assert found.ids == list(map(crc32, [b"p1", b"p 2", b"3", b"s4"]))
    assert found.markers["x"] == [crc32(b"1.2346"), crc32(b"0"), 0, crc32(b"2e+20")]
    assert found.markers["smoker"] == [crc32(b"no"), crc32(b"yes"), 0, crc32(b"no")]
    assert found.rough["x"][0] == crc32(b"1.2")
