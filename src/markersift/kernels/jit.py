"""The decorators behind every compiled function."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, which lets them vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:8]


def kernel(function: Function) -> Function:
    """Compile an entry point on first use, and keep it on disk where a folder is writable."""
    # Numba names a cache file after the function and notices edits to that function's file
    # alone. With the digest in the name, an edit to a callee elsewhere recompiles it too.
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return cast(Function, njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(Function, njit(nogil=True, **_OPTIONS)(function))


class _FirstCompilation(event.Listener):
    """A listener that calls back when the first compilation starts."""

    def __init__(self, callback: Callable[[], None]) -> None:
        self._pending = [callback]

    def on_start(self, _: object) -> None:
        """Call back, unless that has been done already."""
        while self._pending:
            self._pending.pop()()

    def on_end(self, _: object) -> None:
        """Do nothing: Numba requires this method."""


def announcing(callback: Callable[[], None]) -> AbstractContextManager[object]:
    """Return a context that calls ``callback`` once, if an uncached kernel has to be compiled."""
    return event.install_listener("numba:compile", _FirstCompilation(callback))


def helper(function: Function) -> Function:
    """Make a function callable from kernels, without the cost of compiling a Python wrapper."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Make a helper that is always inlined, because it is too short to be worth a call."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))
