"""Machine operations that numba lacks, for use inside kernels. LLVM picks each machine's own instructions."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 64


def _intrinsic(definition: Callable[..., Any]) -> Callable[..., int]:
    return cast(Callable[..., int], intrinsic(definition))


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit of a 64-bit integer that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 1))

    return types.int64(types.int64), generate


@_intrinsic
def float_bits(_: Any, value: Any) -> Any:
    """The bits of a float32. Positive floats sort as these integers do."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(32)), ir.IntType(64))

    return types.int64(types.float32), generate


@_intrinsic
def at_least(_: Any, values: Any, start: Any, limit: Any) -> Any:
    """A mask whose bit i says that `values[start + i] >= limit`, for LANES values of a contiguous int32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), LANES)
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        loaded = builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer()), align=4)
        first = builder.insert_element(ir.Constant(vector, None), arguments[2], ir.Constant(ir.IntType(32), 0))
        limits = builder.shuffle_vector(first, first, ir.Constant(vector, None))
        return builder.bitcast(builder.icmp_signed(">=", loaded, limits), ir.IntType(LANES))

    return types.int64(types.int32[::1], types.int64, types.int32), generate


@_intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start to fetch `array[row]` from memory, so that several cache misses overlap."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(signature.args[0])(context, builder, arguments[0])
        byte_pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        offset = builder.mul(arguments[1], builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, byte_pointer), [offset])
        declaration = ir.FunctionType(ir.VoidType(), [byte_pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte_pointer], declaration)
        builder.call(function, [address, word(0), word(3), word(1)])  # to read; keep in every cache; data
        return context.get_dummy_value()

    return types.none(array, types.int64), generate
