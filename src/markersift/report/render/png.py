"""Pixels as a PNG file.

Pillow, with which Matplotlib saves, tries several filters on every row, and cannot be told not to.
That takes ten times as long as compressing the rows, and a chart's file gets no smaller by it.
"""

import struct

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_RGBA = 6  # the colour type
_NO_FILTER = b"\0"  # which begins each row
_METRES_PER_INCH = 0.0254


def png_bytes(pixels: NDArray[np.uint8], dpi: float) -> bytes:
    """Return the file of an image. ``pixels`` is RGBA, and has shape (height, width, 4)."""
    height, width, _ = pixels.shape
    per_metre = round(dpi / _METRES_PER_INCH)
    compressor = zlib_ng.compressobj(level=2)
    rows = [compressor.compress(_NO_FILTER + row.tobytes()) for row in pixels]
    chunks = (
        _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, _RGBA, 0, 0, 0)),
        _chunk(b"pHYs", struct.pack(">IIB", per_metre, per_metre, 1)),
        _chunk(b"IDAT", b"".join(rows) + compressor.flush()),
        _chunk(b"IEND", b""),
    )
    return _SIGNATURE + b"".join(chunks)


def _chunk(kind: bytes, content: bytes) -> bytes:
    checksum = zlib_ng.crc32(kind + content)
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", checksum)
