"""Single machine operations that Numba has no name for. Only kernels can call them.

Each is portable LLVM: on a processor without the instruction, LLVM writes out the equivalent.
"""

import sys
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types

WORD = ir.IntType(64)
LANE = ir.IntType(32)
COMPARED_AT_ONCE = 16


def _instruction(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Turn `emit(builder, *arguments)` into an intrinsic. An array arrives as a pointer to its cells."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            def lowered(kind: Any, value: Any) -> Any:
                if isinstance(kind, types.Array):
                    return context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Integer):
                    return context.cast(builder, value, kind, types.int64)
                return value

            values = map(lowered, signature.args[0], cgutils.unpack_tuple(builder, packed[0]))
            emitted = emit(builder, *values)
            return context.get_dummy_value() if result is types.void else emitted

        def typed(_: Any, *arguments: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), lower

        typed.__name__ = typed.__qualname__ = emit.__name__
        return numba.extending.intrinsic(typed)  # type: ignore[no-any-return]

    return define


def _vector_at(builder: Any, cells: Any, index: Any, length: int) -> Any:
    return builder.bitcast(builder.gep(cells, [index]), ir.VectorType(WORD, length).as_pointer())


def _vector_of(builder: Any, words: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(WORD, len(words)), None)
    for lane, word in enumerate(words):
        vector = builder.insert_element(vector, word, LANE(lane))
    return vector


@_instruction(types.int64)
def add_pair(builder: Any, cells: Any, row: Any, first: Any, second: Any) -> Any:
    """cells[row] += (first, second) as one addition, on two int64 columns. Returns the old cells[row, 0]."""
    pair = _vector_at(builder, cells, builder.add(row, row), 2)
    before = builder.load(pair, align=8)
    builder.store(builder.add(before, _vector_of(builder, [first, second])), pair, align=8)
    return builder.extract_element(before, LANE(0))


@_instruction(types.int64)
def count_below(builder: Any, keys: Any, start: Any, length: Any, key: Any) -> Any:
    """How many of keys[start : start + length] are below `key`. Reads COMPARED_AT_ONCE int64 keys."""
    window = builder.load(_vector_at(builder, keys, start, COMPARED_AT_ONCE), align=8)
    below = builder.icmp_signed("<", window, _vector_of(builder, [key] * COMPARED_AT_ONCE))
    bits = builder.zext(builder.bitcast(below, ir.IntType(COMPARED_AT_ONCE)), WORD)
    return builder.ctpop(builder.and_(bits, builder.sub(builder.shl(WORD(1), length), WORD(1))))


@_instruction(types.int64)
def lowest_set_bit(builder: Any, word: Any) -> Any:
    return builder.cttz(word, ir.IntType(1)(1))


@_instruction(types.int64)
def count_bits(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_instruction(types.int64)
def bits_of(builder: Any, number: Any) -> Any:
    """The bits of a float64. Among positive numbers they have the same order as the numbers."""
    return builder.bitcast(number, WORD)


@_instruction(types.float64)
def float_from(builder: Any, bits: Any) -> Any:
    return builder.bitcast(bits, ir.DoubleType())


@_instruction(types.int64)
def word_at(builder: Any, data: Any, index: Any) -> Any:
    """The eight bytes from this index of a uint8 array."""
    return builder.load(builder.bitcast(builder.gep(data, [index]), WORD.as_pointer()), align=1)


@_instruction(types.void)
def prefetch(builder: Any, cells: Any, index: Any) -> None:
    """Start loading the cell at this flat index into the cache."""
    address = builder.bitcast(builder.gep(cells, [index]), cgutils.voidptr_t)
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, LANE, LANE, LANE])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    for_reading, keep_near, as_data = LANE(0), LANE(3), LANE(1)
    builder.call(function, [address, for_reading, keep_near, as_data])


@_instruction(types.int64)
def atomic_read(builder: Any, cells: Any, index: Any) -> Any:
    return builder.load_atomic(builder.gep(cells, [index]), "acquire", 8)


@_instruction(types.int64)
def atomic_add(builder: Any, cells: Any, index: Any, amount: Any) -> Any:
    """Add to a cell, and return what it held."""
    return builder.atomic_rmw("add", builder.gep(cells, [index]), amount, "acq_rel")


@_instruction(types.int64)
def atomic_max(builder: Any, cells: Any, index: Any, floor: Any) -> Any:
    """Raise a cell to at least `floor`, and return what it held."""
    return builder.atomic_rmw("max", builder.gep(cells, [index]), floor, "acq_rel")


@_instruction(types.void)
def yield_core(builder: Any) -> None:
    """Let another thread have this core."""
    name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
    builder.call(cgutils.get_or_insert_function(builder.module, ir.FunctionType(LANE, []), name), [])


def _flat(_: Any, array: Any) -> Any:
    """A contiguous array as one dimension. Numba's own reshape calls into C, too slow for a hot loop."""
    result = array.copy(ndim=1)

    def lower(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        old, new = (
            context.make_array(array)(context, builder, arguments[0]),
            context.make_array(result)(context, builder),
        )
        size = old.itemsize
        context.populate_array(
            new, data=old.data, shape=[old.nitems], strides=[size], itemsize=size, meminfo=None
        )
        return new._getvalue()

    return (result(array), lower) if array.layout == "C" else None


flat: Callable[[Any], Any] = numba.extending.intrinsic(_flat)
