"""Machine operations that numba lacks, for use inside kernels. LLVM picks each machine's own instructions."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 64
_WORDS = ir.VectorType(ir.IntType(32), LANES)

# An intrinsic is given the types of its arguments, and returns its signature and a function that emits its LLVM IR.
Context: TypeAlias = Any  # numba exports no name for these two
Signature: TypeAlias = Any
Values: TypeAlias = Sequence[ir.Value]
Definition: TypeAlias = tuple[Signature, Callable[[Context, ir.IRBuilder, Signature, Values], ir.Value]]


def _intrinsic(definition: Callable[..., Definition]) -> Callable[..., int]:
    return cast(Callable[..., int], intrinsic(definition))


@_intrinsic
def lowest_bit(_: object, bits: types.Type) -> Definition:
    """The position of the lowest set bit of a 64-bit integer that is not zero."""

    def generate(context: Context, builder: ir.IRBuilder, signature: Signature, arguments: Values) -> ir.Value:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 1))

    return types.int64(types.int64), generate


@_intrinsic
def count_bits(_: object, bits: types.Type) -> Definition:
    """The number of set bits of a 64-bit integer."""

    def generate(context: Context, builder: ir.IRBuilder, signature: Signature, arguments: Values) -> ir.Value:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@_intrinsic
def float_bits(_: object, value: types.Type) -> Definition:
    """The bits of a float32. Positive floats sort as these integers do."""

    def generate(context: Context, builder: ir.IRBuilder, signature: Signature, arguments: Values) -> ir.Value:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(32)), ir.IntType(64))

    return types.int64(types.float32), generate


def _lanes_at(
    context: Context, builder: ir.IRBuilder, array_type: types.Array, array: ir.Value, start: ir.Value
) -> ir.Value:
    """A pointer to LANES values of a contiguous array, as one vector."""
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(ir.IntType(array_type.dtype.bitwidth), LANES)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _in_every_lane(builder: ir.IRBuilder, value: ir.Value, vector: ir.VectorType) -> ir.Value:
    first = builder.insert_element(ir.Constant(vector, None), value, ir.Constant(ir.IntType(32), 0))
    return builder.shuffle_vector(first, first, ir.Constant(_WORDS, None))


@_intrinsic
def at_least(_: object, values: types.Type, start: types.Type, limit: types.Type) -> Definition:
    """A mask whose bit i says that `values[start + i] >= limit`, for LANES unsigned values. `limit` fits their type."""

    def generate(context: Context, builder: ir.IRBuilder, signature: Signature, arguments: Values) -> ir.Value:
        loaded = builder.load(_lanes_at(context, builder, signature.args[0], *arguments[:2]), align=1)
        reached = builder.icmp_unsigned(">=", loaded, _in_every_lane(builder, arguments[2], loaded.type))
        return builder.bitcast(reached, ir.IntType(LANES))

    return types.int64(values, types.int64, values.dtype), generate


@_intrinsic
def add_scaled(
    _: object, sums: types.Type, values: types.Type, start: types.Type, multiplier: types.Type, cap: types.Type
) -> Definition:
    """Add `min(value * multiplier // 256 + (value > 0), cap)` to unsigned sums, for LANES bytes from `start`."""

    def generate(context: Context, builder: ir.IRBuilder, signature: Signature, arguments: Values) -> ir.Value:
        target, source = (_lanes_at(context, builder, signature.args[n], arguments[n], arguments[2]) for n in (0, 1))
        totals = builder.load(target, align=1)
        vector, bits = totals.type, totals.type.element.width
        loaded = builder.zext(builder.load(source, align=1), vector)
        multipliers, caps = (_in_every_lane(builder, argument, vector) for argument in arguments[3:])

        def smaller(one: ir.Value, other: ir.Value) -> ir.Value:
            return builder.select(builder.icmp_unsigned("<", one, other), one, other)

        if bits == 16:  # written as the high half of a product, which is one instruction
            wide = builder.zext(builder.shl(loaded, vector([8] * LANES)), _WORDS)
            product = builder.mul(wide, builder.zext(multipliers, _WORDS))
            scaled = builder.trunc(builder.lshr(product, _WORDS([16] * LANES)), vector)
        else:
            scaled = builder.lshr(builder.mul(loaded, multipliers), vector([8] * LANES))
        rounded_up = builder.add(scaled, smaller(loaded, vector([1] * LANES)))
        builder.store(builder.add(totals, smaller(rounded_up, caps)), target, align=1)
        return context.get_dummy_value()

    return types.none(sums, values, types.int64, sums.dtype, sums.dtype), generate


@_intrinsic
def prefetch(_: object, array: types.Type, row: types.Type) -> Definition:
    """Start to fetch `array[row]` from memory, so that several cache misses overlap."""

    def generate(context: Context, builder: ir.IRBuilder, signature: Signature, arguments: Values) -> ir.Value:
        view = context.make_array(signature.args[0])(context, builder, arguments[0])
        byte_pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        offset = builder.mul(arguments[1], builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, byte_pointer), [offset])
        declaration = ir.FunctionType(ir.VoidType(), [byte_pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte_pointer], declaration)
        builder.call(function, [address, word(0), word(3), word(1)])  # to read; keep in every cache; data
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@_intrinsic
def choose(_: object, condition: types.Type, if_true: types.Type, if_false: types.Type) -> Definition:
    """One of two integers, without a branch: for a condition that no processor could predict."""

    def generate(context: Context, builder: ir.IRBuilder, signature: Signature, arguments: Values) -> ir.Value:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


@_intrinsic
def dot_bytes(_: object, values: types.Type, start: types.Type, other_start: types.Type) -> Definition:
    """The dot product of two stretches of LANES unsigned bytes in one array."""

    def generate(context: Context, builder: ir.IRBuilder, signature: Signature, arguments: Values) -> ir.Value:
        pointers = (_lanes_at(context, builder, signature.args[0], arguments[0], place) for place in arguments[1:])
        products = builder.mul(*(builder.zext(builder.load(pointer, align=1), _WORDS) for pointer in pointers))
        declaration = ir.FunctionType(ir.IntType(32), [_WORDS])
        total = builder.module.declare_intrinsic(f"llvm.vector.reduce.add.v{LANES}i32", (), declaration)
        return builder.zext(builder.call(total, [products]), ir.IntType(64))

    return types.int64(types.uint8[::1], types.int64, types.int64), generate
