"""A vector of 16 float32 lanes as a Numba value.

Numba's own vectoriser gives up on ``exp`` and on short loops. These intrinsics emit portable LLVM
vector instructions instead, which become one AVX-512 register, two AVX2 or four NEON ones.

Vectors live in C-ordered float32 arrays whose last axis has length ``LANES``. Arithmetic operators
work lane by lane and accept a scalar on either side. A comparison gives 1.0 or 0.0 in each lane.
Float64 arrays give float64 vectors, with the operators, ``minimum``, ``maximum`` and ``where``.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from markersift.kernels.jit import helper

LANES = 16
Vector = Any  # exists only inside compiled code

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(_INT, LANES)


class _VectorType(types.Type):
    """The Numba type of a vector."""

    def __init__(self, dtype: Any, llvm_type: Any) -> None:
        super().__init__(name=f"{dtype}x{LANES}")
        self.dtype = dtype
        self.llvm_type = llvm_type


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    """The data model that tells Numba to hold a vector as one LLVM value."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.llvm_type)


_SINGLE = _VectorType(types.float32, _FLOATS)
_DOUBLE = _VectorType(types.float64, ir.VectorType(ir.DoubleType(), LANES))
_VECTOR_OF_DTYPE = {types.float32: _SINGLE, types.float64: _DOUBLE}


def _constant_like(vector: Any, value: float) -> Any:
    return ir.Constant(vector.type, [value] * LANES)


def _constant_ints(value: int) -> Any:
    return ir.Constant(_INTS, [value] * LANES)


def _call_llvm(builder: Any, name: str, *args: Any) -> Any:
    """Emit a call of the LLVM intrinsic of this name, on float32 vectors."""
    signature = ir.FunctionType(_FLOATS, [_FLOATS] * len(args))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args)


def _lanewise(arity: int, emit: Callable[..., Any], default_type: Any = _SINGLE) -> Any:
    """Return an intrinsic that broadcasts its scalar arguments and hands the vectors to ``emit``.

    Its result is float64 if any argument is a float64 vector, and else of ``default_type``.
    """

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = signature.return_type
        vectors = []
        for value, kind in zip(args, signature.args, strict=True):
            if kind != result:
                scalar = context.cast(builder, value, kind, result.dtype)
                first = builder.insert_element(ir.Constant(result.llvm_type, None), scalar, _INT(0))
                value = builder.shuffle_vector(first, first, _constant_ints(0))
            vectors.append(value)
        return emit(builder, *vectors)

    def typed(*args: Any) -> Any:
        return (_DOUBLE if _DOUBLE in args else default_type)(*args), codegen

    typers = (
        lambda context, a: typed(a),
        lambda context, a, b: typed(a, b),
        lambda context, a, b, c: typed(a, b, c),
    )
    return intrinsic(typers[arity - 1])


def _overload_operator(symbol: Any, emit: Callable[..., Any]) -> None:
    """Make a Python operator work lane by lane when either operand is a vector."""
    operation = _lanewise(2, emit)

    @overload(symbol)
    def _(a, b):  # type: ignore[no-untyped-def]  # Numba wants the lambda's exact signature
        return (lambda a, b: operation(a, b)) if {a, b} & {_SINGLE, _DOUBLE} else None


def _comparison(sign: str) -> Callable[..., Any]:
    """Return an emitter that gives 1.0 in the lanes where the comparison holds, and else 0.0."""
    return lambda llvm, a, b: llvm.select(
        llvm.fcmp_ordered(sign, a, b), _constant_like(a, 1.0), _constant_like(a, 0.0)
    )


_overload_operator(operator.add, lambda llvm, a, b: llvm.fadd(a, b, flags=("contract",)))
_overload_operator(operator.sub, lambda llvm, a, b: llvm.fsub(a, b, flags=("contract",)))
_overload_operator(operator.mul, lambda llvm, a, b: llvm.fmul(a, b, flags=("contract",)))
_overload_operator(operator.truediv, lambda llvm, a, b: llvm.fdiv(a, b))
_overload_operator(operator.lt, _comparison("<"))
_overload_operator(operator.eq, _comparison("=="))

# `splat` copies a scalar into every lane. `where(c, a, b)` is a where c is not zero, and else b.
splat = _lanewise(1, lambda llvm, a: a)
splat_double = _lanewise(1, lambda llvm, a: a, _DOUBLE)
absolute = _lanewise(1, lambda llvm, a: _call_llvm(llvm, "fabs", a))
minimum = _lanewise(2, lambda llvm, a, b: llvm.select(llvm.fcmp_ordered("<", a, b), a, b))
maximum = _lanewise(2, lambda llvm, a, b: llvm.select(llvm.fcmp_ordered(">", a, b), a, b))
where = _lanewise(
    3, lambda llvm, c, a, b: llvm.select(llvm.fcmp_ordered("!=", c, _constant_like(c, 0.0)), a, b)
)


def _on_bits(emit: Callable[..., Any]) -> Any:
    """Return an intrinsic that applies ``emit`` to the bits of each lane, as a 32-bit integer."""
    return _lanewise(1, lambda llvm, a: llvm.bitcast(emit(llvm, llvm.bitcast(a, _INTS)), _FLOATS))


clear_last_bit = _on_bits(lambda llvm, bits: llvm.and_(bits, _constant_ints(-2)))
set_last_bit = _on_bits(lambda llvm, bits: llvm.or_(bits, _constant_ints(1)))
_mantissa = _on_bits(
    lambda llvm, bits: llvm.or_(
        llvm.and_(bits, _constant_ints(2**23 - 1)), _constant_ints(127 << 23)
    )
)
_biased_exponent = _lanewise(
    1, lambda llvm, a: llvm.sitofp(llvm.lshr(llvm.bitcast(a, _INTS), _constant_ints(23)), _FLOATS)
)
_round = _lanewise(1, lambda llvm, a: _call_llvm(llvm, "rint", a))
_power_of_two = _lanewise(
    1,
    lambda llvm, k: llvm.bitcast(
        llvm.shl(llvm.add(llvm.fptosi(k, _INTS), _constant_ints(127)), _constant_ints(23)), _FLOATS
    ),
)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Emit a pointer to the vector ``array[index]``. Bounds are not checked."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    if isinstance(index_type, types.BaseTuple):
        outer, inner = cgutils.unpack_tuple(builder, args[1])
        index = builder.add(builder.mul(outer, builder.extract_value(array.shape, 1)), inner)
    else:
        index = args[1]
    pointer_type = _VECTOR_OF_DTYPE[array_type.dtype].llvm_type.as_pointer()
    return builder.gep(builder.bitcast(array.data, pointer_type), [index])


def _index_type(index: Any) -> Any:
    return types.UniTuple(types.intp, 2) if isinstance(index, types.BaseTuple) else types.intp


@intrinsic
def load(context: Any, array: Any, index: Any) -> Any:
    """Return the vector ``array[index]``, for an index ``i`` or ``(i, j)``."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(
            _address(context, builder, signature, args),
            typ=signature.return_type.llvm_type,
            align=4,
        )

    return _VECTOR_OF_DTYPE[array.dtype](array, _index_type(index)), codegen


@intrinsic
def store(context: Any, array: Any, index: Any, vector: Any) -> Any:
    """Set ``array[index]`` to the vector."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.none(array, _index_type(index), _VECTOR_OF_DTYPE[array.dtype]), codegen


@intrinsic
def total(context: Any, vector: Any) -> Any:
    """Return the sum of the lanes of a float32 vector."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[0]
        half = LANES // 2
        while half:
            upper = ir.Constant(_INTS, [(lane + half) % LANES for lane in range(LANES)])
            value = builder.fadd(value, builder.shuffle_vector(value, value, upper))
            half //= 2
        return builder.extract_element(value, _INT(0))

    return types.float32(_SINGLE), codegen


@helper
def exp(x: Vector) -> Vector:
    """Return e**x for -80 < x < 80, to about 3e-7 of the result plus float32's rounding of x.

    With x = k ln 2 + r for a whole number k, it is 2^k times a Taylor polynomial in r.
    """
    k = _round(x * 1.4426950408889634)
    r = x - k * 0.6931471805599453
    tail = 1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720)))
    return (1.0 + r * (1.0 + r * (0.5 + r * tail))) * _power_of_two(k)


@helper
def log1p(x: Vector) -> Vector:
    """Return ln(1 + x) for x >= 0, to about 2e-6 of the result.

    With 1 + x = 2^k (1 + f), it is k ln 2 + 2 artanh(f / (f + 2)), the last by its series.
    """
    small = x < 1.0
    fraction = where(small, x, _mantissa(x + 1.0) - 1.0)
    exponent = where(small, 0.0, _biased_exponent(x + 1.0) - 127.0)
    s = fraction / (fraction + 2.0)
    q = s * s
    series = 2.0 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * (2 / 9))))
    return exponent * 0.6931471805599453 + s * series


def vectors(*shape: int, dtype: type = np.float32) -> NDArray[Any]:
    """Return zeros of shape ``(*shape, LANES)``, aligned so that no vector splits a cache line."""
    size = math.prod(shape) * LANES
    memory: NDArray[Any] = np.zeros(size + LANES, dtype)
    skip = -memory.__array_interface__["data"][0] % 64 // memory.itemsize
    return memory[skip : skip + size].reshape(*shape, LANES)
