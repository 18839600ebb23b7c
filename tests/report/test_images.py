"""A chart's image files."""

import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from matplotlib import font_manager
from PIL import Image

from markersift.core.exhibits import Axis, Chart, Plot, Series
from markersift.report.render import figures
from markersift.report.render.png import png_bytes


def chart(label):
    series = Series(label="Line", x=[0.0, 1.0], y=[0.0, 1.0])
    plot = Plot(title="Title", x=Axis(label=label), y=Axis(label="Side"), series=[series])
    return Chart(name="line", title="", caption="", plots=[plot], narrow=True)


def pixels_of(content):
    with Image.open(io.BytesIO(content)) as image:
        return np.asarray(image)


@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(4))))
def test_pillow_reads_the_pixels_that_were_written(pixels):
    content = png_bytes(pixels, 300)
    Image.open(io.BytesIO(content)).verify()  # the checksums
    np.testing.assert_array_equal(pixels_of(content), pixels)


def test_the_png_is_what_matplotlib_would_save():
    saved = io.BytesIO()
    with figures._house_style():
        figures.figure(chart("Dose")).savefig(saved, format="png", dpi=300)
    ours = figures.images(chart("Dose"), ["png"])["png"]
    np.testing.assert_array_equal(pixels_of(ours), pixels_of(saved.getvalue()))


def test_further_fonts_are_used_only_for_letters_that_the_main_one_lacks(monkeypatch):
    assert "STIXGeneral" in font_manager.get_font_names()  # it comes with Matplotlib
    monkeypatch.setattr(figures, "_WIDE_FONTS", ("STIXGeneral",))
    assert b"STIXGeneral" in figures.images(chart("肌酐"), ["svg"])["svg"]
    assert b"STIXGeneral" not in figures.images(chart("µg ≥ 5"), ["svg"])["svg"]
