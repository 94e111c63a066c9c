"""Kernels use these short SIMD vectors, which LLVM maps to the processor's own.

Rows have 8 to 200 numbers. The automatic vectoriser spends most of so short a loop on its remainder.
Positions count elements from the start of a C-contiguous array, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_intrinsic: Callable[[Callable[..., Any]], Any] = intrinsic


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    position = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [position]), context.get_value_type(vector).as_pointer())


def _broadcast(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(
        blank, context.cast(builder, value, given, vector.dtype), ir.IntType(32)(0)
    )
    return builder.shuffle_vector(
        first, blank, ir.Constant(ir.VectorType(ir.IntType(32), vector.lanes), None)
    )


def _loader(lanes: int) -> Any:
    def load(_: Any, array: Any, position: Any) -> Any:
        vector = Vector(array.dtype, lanes)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, signature, values, vector), align=4)

        return vector(array, position), emit

    return _intrinsic(load)


def _zeros(lanes: int) -> Any:
    def zeros(_: Any, like: Any) -> Any:
        vector = Vector(like.dtype, lanes)
        return vector(like), lambda context, *_: ir.Constant(context.get_value_type(vector), None)

    return _intrinsic(zeros)


def _lanewise(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """Make an operation on each lane of two vectors, of which the second may be a number."""

    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return combine(builder, values[0], _broadcast(context, builder, values[1], right, left))

        return left(left, right), emit

    return _intrinsic(apply)


def _define_operator(symbol: Any, instruction: str) -> None:
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Vector) else None)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
load4, load8, load16 = _loader(4), _loader(8), _loader(16)
zeros4, zeros8, zeros16 = _zeros(4), _zeros(8), _zeros(16)
larger = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


@_intrinsic
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=4)

    return types.void(array, position, vector), emit


@_intrinsic
def total(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, lanes = values[0], vector.lanes
        while lanes := lanes // 2:
            picks = ir.VectorType(ir.IntType(32), lanes)
            low, high = (picks(list(range(start, start + lanes))) for start in (0, lanes))
            value = builder.fadd(*(builder.shuffle_vector(value, value, half) for half in (low, high)))
        return builder.extract_element(value, ir.IntType(32)(0))

    return vector.dtype(vector), emit


@_intrinsic
def at_least(_: Any, left: Any, right: Any) -> Any:
    """Return one bit for each lane, set where left ≥ right."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">=", *values), ir.IntType(left.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), emit


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, signature, values: builder.cttz(values[0], cgutils.true_bit)
