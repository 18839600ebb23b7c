"""The decorators behind every compiled function.

They reach into Numba's compiler and cache, which makes compiling three times as quick.
"""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit, types
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import lower_builtin, type_callable

from markersift.core.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, which lets them vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
}

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:8]


class _DiskCache(FunctionCache):
    """Numba's cache, which names its folder when that cannot be written."""

    def load_overload(self, sig: object, target_context: object) -> object:
        """Load the code for one signature, without first importing all that compiling needs."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: object, data: object) -> None:
        """Save the code that was compiled for one signature."""
        try:
            super().save_overload(sig, data)
        except OSError as error:
            raise InputError(
                f"{self.cache_path}: compiled code cannot be written ({error.strerror}). Free "
                "some space, or set NUMBA_CACHE_DIR to another folder, and run the same command "
                "again."
            ) from None


def kernel(function: Function) -> Function:
    """Compile an entry point on first use, and keep it on disk where a folder is writable."""
    # Numba names a cache file after the function and notices edits to that function's file
    # alone. With the digest in the name, an edit to a callee elsewhere recompiles it too.
    function.__qualname__ += f"_{_DIGEST}"
    compiled: Any = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _DiskCache(function)  # as cache=True does, which takes no other class
    return cast(Function, compiled)


class _FirstCompilation(event.Listener):
    """A listener that calls back when the first compilation starts."""

    def __init__(self, callback: Callable[[bool], None]) -> None:
        self._pending = [callback]

    def on_start(self, started: Any) -> None:
        """Call back, unless that has been done already."""
        while self._pending:
            self._pending.pop()(isinstance(started.data["dispatcher"]._cache, _DiskCache))

    def on_end(self, _: object) -> None:
        """Do nothing: Numba requires this method."""


def announcing(callback: Callable[[bool], None]) -> AbstractContextManager[object]:
    """Return a context that calls ``callback`` once, if an uncached kernel has to be compiled.

    The callback is told whether the code will be kept on disk.
    """
    return event.install_listener("numba:compile", _FirstCompilation(callback))


class _UnoptimisedCode(JITCodeLibrary):
    """LLVM code that only ever runs as part of a kernel, and is optimised there.

    Numba would optimise each function and turn it into machine code, and do so again within each
    of its callers, and within theirs.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _linkable(function: Function, *, inline: bool, allocates: bool) -> Function:
    """Make a function callable from compiled code, and compile it once for each signature."""

    @cache
    def compiled(argument_types: tuple[Any, ...]) -> Any:
        flags = Flags()
        cpu_target.options.parse_as_flags(
            flags, {**_OPTIONS, "nopython": True, "forceinline": inline, "_nrt": allocates}
        )
        flags.no_compile = flags.no_cpython_wrapper = True
        context = cpu_target.target_context
        code = _UnoptimisedCode(context.codegen(), function.__name__)
        typing = cpu_target.typing_context
        return compile_extra(typing, context, function, argument_types, None, flags, {}, code)

    @wraps(function)
    def signature_of(*argument_types: Any, **named_types: Any) -> Any:
        bound = inspect.signature(function).bind(*argument_types, **named_types)
        return compiled(tuple(map(types.unliteral, bound.args))).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callee = compiled(signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, arguments)

    type_callable(function)(lambda context: signature_of)
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function


def helper(function: Function) -> Function:
    """Make a function callable from kernels. It may neither allocate nor return an array.

    It then needs no reference counts, which are slow to compile and to run.
    """
    return _linkable(function, inline=False, allocates=False)


def inlined(function: Function) -> Function:
    """Make a helper that is always inlined, because it is too short to be worth a call."""
    return _linkable(function, inline=True, allocates=False)


def allocating(function: Function) -> Function:
    """Make a function that allocates arrays callable from kernels, and from others of its kind."""
    return _linkable(function, inline=False, allocates=True)
