"""A vector of 16 float32 lanes as a Numba value.

Numba's own vectoriser gives up on ``exp`` and on short loops. These intrinsics emit portable LLVM
vector instructions instead, which become one AVX-512 register, two AVX2 or four NEON ones.

Vectors live in C-ordered arrays whose last axis has length ``LANES``, or a multiple of it.
Arithmetic operators, ``min`` and ``max`` work lane by lane and accept a scalar on either side. A
comparison gives 1.0 or 0.0 in each lane. Float64 arrays give float64 vectors, and so does an
operation on both kinds.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from markersift.kernels.jit import inlined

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


def _format_of(vector: Any) -> Any:
    """Return NumPy's description of the floating-point format of an LLVM vector."""
    return np.finfo(np.float32 if vector.type == _FLOATS else np.float64)


def _bits(llvm: Any, vector: Any) -> Any:
    """Emit the bits of each lane, as an integer."""
    return llvm.bitcast(vector, ir.VectorType(ir.IntType(_format_of(vector).bits), LANES))


def _call_llvm(llvm: Any, name: str, vector: Any) -> Any:
    """Emit a call of the LLVM intrinsic of this name."""
    signature = ir.FunctionType(vector.type, [vector.type])
    full_name = f"llvm.{name}.v{LANES}f{_format_of(vector).bits}"
    return llvm.call(cgutils.get_or_insert_function(llvm.module, signature, full_name), [vector])


def _broadcasting(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Return a code generator that broadcasts scalar arguments and hands vectors to ``emit``."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = signature.return_type
        vectors = []
        for value, kind in zip(args, signature.args, strict=True):
            if isinstance(kind, _VectorType):
                value = builder.fpext(value, result.llvm_type) if kind != result else value
            else:
                scalar = context.cast(builder, value, kind, result.dtype)
                first = builder.insert_element(ir.Constant(result.llvm_type, None), scalar, _INT(0))
                value = builder.shuffle_vector(first, first, ir.Constant(_INTS, None))
            vectors.append(value)
        return emit(builder, *vectors)

    return codegen


def _lanewise(arity: int, emit: Callable[..., Any], default_type: Any = _SINGLE) -> Any:
    """Return an intrinsic that works lane by lane, on vectors or scalars.

    Its result is float64 if any argument is a float64 vector, and else of ``default_type``.
    """

    def typed(*args: Any) -> Any:
        return (_DOUBLE if _DOUBLE in args else default_type)(*args), _broadcasting(emit)

    typers = (
        lambda context, a: typed(a),
        lambda context, a, b: typed(a, b),
        lambda context, a, b, c: typed(a, b, c),
    )
    return intrinsic(typers[arity - 1])


def _overload_operator(symbol: Any, emit: Callable[..., Any]) -> None:
    """Make a Python operator work lane by lane when either operand is a vector."""

    def result_type(a: Any, b: Any) -> Any:
        return next((kind for kind in (_DOUBLE, _SINGLE) if kind in (a, b)), None)

    type_callable(symbol)(lambda context: result_type)
    lower_builtin(symbol, _VectorType, _VectorType)(_broadcasting(emit))
    lower_builtin(symbol, _VectorType, types.Number)(_broadcasting(emit))
    lower_builtin(symbol, types.Number, _VectorType)(_broadcasting(emit))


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
_overload_operator(min, lambda llvm, a, b: llvm.select(llvm.fcmp_ordered("<", a, b), a, b))
_overload_operator(max, lambda llvm, a, b: llvm.select(llvm.fcmp_ordered(">", a, b), a, b))

# `splat` copies a scalar into every lane. `where(c, a, b)` is a where c is not zero, and else b.
splat = _lanewise(1, lambda llvm, a: a)
splat_double = _lanewise(1, lambda llvm, a: a, _DOUBLE)
absolute = _lanewise(1, lambda llvm, a: _call_llvm(llvm, "fabs", a))
where = _lanewise(
    3, lambda llvm, c, a, b: llvm.select(llvm.fcmp_ordered("!=", c, _constant_like(c, 0.0)), a, b)
)


def _with_bits(llvm: Any, vector: Any, kept: int, added: int) -> Any:
    """Emit the vector with only the bits of ``kept``, and those of ``added`` set."""
    bits = _bits(llvm, vector)
    bits = llvm.or_(llvm.and_(bits, _constant_like(bits, kept)), _constant_like(bits, added))
    return llvm.bitcast(bits, vector.type)


def _emit_mantissa(llvm: Any, vector: Any) -> Any:
    """Emit m, from 1 up to 2, for which each positive lane is m * 2^k."""
    number = _format_of(vector)
    return _with_bits(llvm, vector, 2**number.nmant - 1, (number.maxexp - 1) << number.nmant)


def _emit_exponent(llvm: Any, vector: Any) -> Any:
    """Emit the k of ``_emit_mantissa``."""
    number = _format_of(vector)
    bits = _bits(llvm, vector)
    biased = llvm.lshr(bits, _constant_like(bits, number.nmant))
    exponent = llvm.sub(biased, _constant_like(bits, number.maxexp - 1))
    return llvm.sitofp(llvm.trunc(exponent, _INTS), vector.type)


def _emit_power_of_two(llvm: Any, k: Any) -> Any:
    number = _format_of(k)
    exponent = llvm.sext(llvm.fptosi(k, _INTS), _bits(llvm, k).type)
    biased = llvm.add(exponent, _constant_like(exponent, number.maxexp - 1))
    return llvm.bitcast(llvm.shl(biased, _constant_like(biased, number.nmant)), k.type)


def _power_series(coefficient: Callable[[int], float], n_terms: dict[int, int]) -> Any:
    """Return an intrinsic that sums a power series, to ``n_terms`` for each number of bits."""

    def emit(llvm: Any, x: Any) -> Any:
        *lower, highest = range(n_terms[_format_of(x).bits])
        value = _constant_like(x, coefficient(highest))
        for power in reversed(lower):
            product = llvm.fmul(value, x, flags=("contract",))
            value = llvm.fadd(product, _constant_like(x, coefficient(power)), flags=("contract",))
        return value

    return _lanewise(1, emit)


clear_last_bit = _lanewise(1, lambda llvm, a: _with_bits(llvm, a, -2, 0))
set_last_bit = _lanewise(1, lambda llvm, a: _with_bits(llvm, a, -1, 1))
_mantissa = _lanewise(1, _emit_mantissa)
_exponent = _lanewise(1, _emit_exponent)
_round = _lanewise(1, lambda llvm, a: _call_llvm(llvm, "rint", a))
_power_of_two = _lanewise(1, _emit_power_of_two)
_exp_series = _power_series(lambda power: 1 / math.factorial(power), {32: 7, 64: 14})
_artanh_series = _power_series(lambda power: 2 / (2 * power + 1), {32: 5, 64: 16})


def _address(context: Any, builder: Any, array_type: Any, value: Any, indices: Any) -> Any:
    """Emit a pointer to a vector of an array, given one index or two. Bounds are not checked."""
    model = context.data_model_manager[array_type]
    start = model.get(builder, value, "data")
    if len(indices) == 2:
        stride = builder.extract_value(model.get(builder, value, "strides"), 0)
        offset = builder.mul(indices[0], stride)
        start = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [offset])
    pointer_type = _VECTOR_OF_DTYPE[array_type.dtype].llvm_type.as_pointer()
    return builder.gep(builder.bitcast(start, pointer_type), indices[-1:])


def _indexed(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Emit the ``_address`` for the arguments of ``load`` or ``store``."""
    is_pair = isinstance(signature.args[1], types.BaseTuple)
    indices = cgutils.unpack_tuple(builder, args[1]) if is_pair else [args[1]]
    return _address(context, builder, signature.args[0], args[0], indices)


def _index_type(index: Any) -> Any:
    return types.UniTuple(types.intp, 2) if isinstance(index, types.BaseTuple) else types.intp


@intrinsic
def load(context: Any, array: Any, index: Any) -> Any:
    """Return vector ``v`` of an array or, for the index ``(i, v)``, of ``array[i]``."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(
            _indexed(context, builder, signature, args),
            typ=signature.return_type.llvm_type,
            align=4,
        )

    return _VECTOR_OF_DTYPE[array.dtype](array, _index_type(index)), codegen


@intrinsic
def store(context: Any, array: Any, index: Any, vector: Any) -> Any:
    """Set the vector that ``load`` would return, in the precision of the array."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[2]
        if vector != _VECTOR_OF_DTYPE[array.dtype]:
            convert = builder.fptrunc if vector == _DOUBLE else builder.fpext
            value = convert(value, _VECTOR_OF_DTYPE[array.dtype].llvm_type)
        builder.store(value, _indexed(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.none(array, _index_type(index), vector), codegen


@intrinsic
def total(context: Any, vector: Any) -> Any:
    """Return the sum of the lanes of a vector."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[0]
        half = LANES // 2
        while half:
            upper = ir.Constant(_INTS, [(lane + half) % LANES for lane in range(LANES)])
            value = builder.fadd(value, builder.shuffle_vector(value, value, upper))
            half //= 2
        return builder.extract_element(value, _INT(0))

    return vector.dtype(vector), codegen


@intrinsic
def gather_rows(context: Any, source: Any, rows: Any, v: Any, out: Any) -> Any:
    """Set ``out[LANES * v + i, lane]`` to ``source[rows[lane], v, i]``, for each i and lane."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source_value, rows_value, v_value, out_value = args
        indices = context.make_array(rows)(context, builder, rows_value).data
        block = []
        for lane in range(LANES):
            row = builder.load(cgutils.gep(builder, indices, lane))
            address = _address(context, builder, source, source_value, [row, v_value])
            block.append(builder.load(address, typ=_FLOATS, align=4))
        # Interleaving the first half of the vectors with the second, four times, transposes them.
        half = LANES // 2
        low = [lane // 2 + LANES * (lane % 2) for lane in range(LANES)]
        masks = [ir.Constant(_INTS, [lane + shift for lane in low]) for shift in (0, half)]
        for _ in range(half.bit_length()):
            pairs = zip(block[:half], block[half:], strict=True)
            block = [builder.shuffle_vector(a, b, mask) for a, b in pairs for mask in masks]
        first = builder.mul(v_value, v_value.type(LANES))
        for i, vector in enumerate(block):
            index = builder.add(first, first.type(i))
            builder.store(vector, _address(context, builder, out, out_value, [index]), align=4)
        return context.get_dummy_value()

    return types.none(source, rows, types.intp, out), codegen


@inlined
def element(array: NDArray[Any], index: int) -> Vector:
    """Return a number from an array of one axis, or a vector from one of (vectors, LANES)."""
    if array.ndim == 1:
        return array[np.uint64(index)]
    return load(array, index)


@inlined
def set_element(array: NDArray[Any], index: int, value: Vector) -> None:
    """Set what ``element`` would return."""
    if array.ndim == 1:
        array[np.uint64(index)] = value
    else:
        store(array, index, value)


@inlined
def exp(x: Vector) -> Vector:
    """Return e**x to about 3e-7 of it for |x| < 80 in float32, or 3e-16 for |x| < 700 in float64.

    The rounding of x adds to that. With x = k ln 2 + r for a whole number k, it is 2^k times
    a Taylor polynomial in r.
    """
    k = _round(x * 1.4426950408889634)
    return _exp_series(x - k * 0.6931471805599453) * _power_of_two(k)


@inlined
def log1p(x: Vector) -> Vector:
    """Return ln(1 + x) for x >= 0, to about 2e-6 of the result in float32, or 3e-16 in float64.

    With 1 + x = 2^k (1 + f), it is k ln 2 + 2 artanh(f / (f + 2)), the last by its series.
    """
    small = x < 1.0
    fraction = where(small, x, _mantissa(x + 1.0) - 1.0)
    exponent = where(small, 0.0, _exponent(x + 1.0))
    s = fraction / (fraction + 2.0)
    return exponent * 0.6931471805599453 + s * _artanh_series(s * s)


def vectors(*shape: int, dtype: type = np.float32, zeroed: bool = True) -> NDArray[Any]:
    """Return zeros of shape ``(*shape, LANES)``, aligned so that no vector splits a cache line.

    Unless ``zeroed``, the values are arbitrary.
    """
    size = math.prod(shape) * LANES
    memory: NDArray[Any] = (np.zeros if zeroed else np.empty)(size + LANES, dtype)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(memory.data)) % 64 // memory.itemsize
    return memory[skip : skip + size].reshape(*shape, LANES)
