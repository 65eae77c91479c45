"""Eight numbers that a kernel works on as one, for loops too short for the compiler to vectorise.

Lanes of int64 or float64 take the usual operators, `min` and `max`. As in NumPy, a
plain number stands for itself in every lane, and a comparison gives lanes of Booleans. LLVM maps
them to whatever vector registers the processor has.

Lanes of float32 are sixteen wide. They take arithmetic, `min` and `max`, and a plain number that meets
them is rounded to float32.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models

N_LANES = 8
N_SINGLES = 16
Lanes: TypeAlias = Any

_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.width = N_SINGLES if dtype == types.float32 else N_LANES
        super().__init__(f"Lanes({dtype})")


@numba.extending.register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(
            manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.width)
        )


_FLOATS, _SINGLES, _INTS, _FLAGS = map(_LanesType, (types.float64, types.float32, types.int64, types.boolean))
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.extending.intrinsic


def _common(*kinds: Any) -> _LanesType:
    if _SINGLES in kinds:
        return _SINGLES
    dtypes = [getattr(kind, "dtype", kind) for kind in kinds]
    if any(isinstance(dtype, types.Float) for dtype in dtypes):
        return _FLOATS
    return _FLAGS if all(isinstance(dtype, types.Boolean) for dtype in dtypes) else _INTS


def _from_each(builder: Any, values: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(values[0].type, len(values)), None)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, _INDEX(lane))
    return vector


def _converted(context: Any, builder: Any, value: Any, kind: Any, wanted: _LanesType) -> Any:
    if not isinstance(kind, _LanesType):
        return _from_each(builder, [context.cast(builder, value, kind, wanted.dtype)] * wanted.width)
    if kind == wanted:
        return value
    convert = {_INTS: builder.sitofp, _FLAGS: builder.uitofp if wanted == _FLOATS else builder.zext}[kind]
    return convert(value, context.get_value_type(wanted))


def _cell(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """The number in every lane."""
    result = _SINGLES if number == types.float32 else _common(number)
    return result(number), lambda context, builder, _, args: _converted(
        context, builder, args[0], number, result
    )


@_intrinsic
def load(_: Any, cells: Any, start: Any) -> Any:
    """cells[start : start + N_LANES], of a contiguous int64 or float64 array; N_SINGLES of float32."""
    result = _LanesType(cells.dtype)

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = _cell(context, builder, cells, *args)
        vector = builder.bitcast(first, context.get_value_type(result).as_pointer())
        return builder.load(vector, align=cells.dtype.bitwidth // 8)

    return result(cells, types.int64), lower


@_intrinsic
def load_wide(_: Any, singles: Any, start: Any) -> Any:
    """singles[start : start + N_LANES], of a contiguous float32 array, as float64."""

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = _cell(context, builder, singles, *args)
        vector = builder.bitcast(first, ir.VectorType(ir.FloatType(), N_LANES).as_pointer())
        return builder.fpext(builder.load(vector, align=4), context.get_value_type(_FLOATS))

    return _FLOATS(singles, types.int64), lower


@_intrinsic
def store(_: Any, cells: Any, start: Any, lanes: Any) -> Any:
    """cells[start : start + N_LANES] = lanes."""

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        vector = _converted(context, builder, args[2], lanes, _LanesType(cells.dtype))
        first = _cell(context, builder, cells, *args[:2])
        builder.store(
            vector, builder.bitcast(first, vector.type.as_pointer()), align=cells.dtype.bitwidth // 8
        )
        return context.get_dummy_value()

    return types.void(cells, types.int64, lanes), lower


@_intrinsic
def gather(_: Any, cells: Any, indices: Any, start: Any) -> Any:
    """cells[indices[start : start + N_LANES]], for int64 indices."""
    result = _common(cells)

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = _cell(context, builder, indices, *args[1:])
        places = [builder.load(builder.gep(first, [_INDEX(lane)])) for lane in range(N_LANES)]
        found = [builder.load(_cell(context, builder, cells, args[0], place)) for place in places]
        return _from_each(builder, [context.cast(builder, one, cells.dtype, result.dtype) for one in found])

    return result(cells, indices, types.int64), lower


@_intrinsic
def where(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """As in NumPy, for lanes or plain numbers. It never branches, so the processor has nothing to guess."""
    lanes = _common(if_true, if_false)
    result = lanes if isinstance(condition, _LanesType) else lanes.dtype

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pairs = zip(args[1:], (if_true, if_false), strict=True)
        if result == lanes:
            return builder.select(args[0], *(_converted(context, builder, *pair, lanes) for pair in pairs))
        return builder.select(args[0], *(context.cast(builder, *pair, result) for pair in pairs))

    return result(condition, if_true, if_false), lower


@_intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend on lanes of floats, as one operation where the processor has one."""
    kinds, result = (left, right, addend), _common(left, right, addend)

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        vectors = [_converted(context, builder, *pair, result) for pair in zip(args, kinds, strict=True)]
        name, vector = f"llvm.fmuladd.v{result.width}f{result.dtype.bitwidth}", vectors[0].type
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector] * 3), name)
        return builder.call(function, vectors)

    return result(*kinds), lower


@_intrinsic
def doubled(_: Any, singles: Any, times: Any) -> Any:
    """singles * 2**times on float32 lanes, for whole numbers of times that leave a normal float."""

    def lower(_: Any, builder: Any, __: Any, args: Any) -> Any:
        words = ir.VectorType(_INDEX, N_SINGLES)
        exponents = builder.shl(builder.fptosi(args[1], words), words([23] * N_SINGLES))
        return builder.bitcast(builder.add(builder.bitcast(args[0], words), exponents), args[0].type)

    return singles(singles, times), lower


@_intrinsic
def differing_bits(_: Any, singles: Any, other: Any) -> Any:
    """For each float32 lane, taken as 32 flags, how many differ from those of the float32 `other`."""

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        words = ir.VectorType(_INDEX, N_SINGLES)
        sides = args[0], _converted(context, builder, args[1], other, singles)
        signature, name = ir.FunctionType(words, [words]), f"llvm.ctpop.v{N_SINGLES}i32"
        count = cgutils.get_or_insert_function(builder.module, signature, name)
        differing = builder.xor(*(builder.bitcast(side, words) for side in sides))
        return builder.sitofp(builder.call(count, [differing]), args[0].type)

    return singles(singles, other), lower


@_intrinsic
def bits_set_in(_: Any, words: Any) -> Any:
    """For each int64 lane, how many of its bits are set."""

    def lower(_: Any, builder: Any, __: Any, args: Any) -> Any:
        name, signature = f"llvm.ctpop.v{N_LANES}i64", ir.FunctionType(args[0].type, [args[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)

    return words(words), lower


@_intrinsic
def any_of(_: Any, flags: Any) -> Any:
    byte = ir.IntType(N_LANES)
    return types.boolean(flags), lambda _, builder, __, args: cgutils.is_true(
        builder, builder.bitcast(args[0], byte)
    )


@_intrinsic
def reaching(_: Any, lanes: Any, floor: Any) -> Any:
    """A whole number with a bit set for each lane that is at least `floor`. NaN on either side is not."""

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        flags = _compare(builder, ">=", args[0], _converted(context, builder, args[1], floor, lanes))
        return builder.zext(builder.bitcast(flags, ir.IntType(lanes.width)), ir.IntType(64))

    return types.int64(lanes, floor), lower


def _folded(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """All the lanes combined into one number, half against half."""
    width = step = vector.type.count
    while step := step // 2:
        order = ir.VectorType(_INDEX, width)([lane ^ step for lane in range(width)])
        vector = combine(vector, builder.shuffle_vector(vector, vector, order))
    return builder.extract_element(vector, _INDEX(0))


@_intrinsic
def greatest(_: Any, lanes: Any) -> Any:
    return lanes.dtype(lanes), lambda _, builder, __, args: _folded(
        builder, args[0], lambda left, right: _extreme(">")(builder, left, right)
    )


@_intrinsic
def total_of(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""
    return lanes.dtype(lanes), lambda _, builder, __, args: _folded(
        builder, args[0], lambda left, right: _arithmetic("add")(builder, left, right)
    )


@_intrinsic
def square_root(_: Any, lanes: Any) -> Any:
    def lower(_: Any, builder: Any, __: Any, args: Any) -> Any:
        name, vector = f"llvm.sqrt.v{lanes.width}f{lanes.dtype.bitwidth}", args[0].type
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector]), name)
        return builder.call(function, args)

    return lanes(lanes), lower


@_intrinsic
def sum_of(_: Any, floats: Any) -> Any:
    def lower(_: Any, builder: Any, __: Any, args: Any) -> Any:
        vector, step = args[0], floats.width // 2
        while step:
            order = ir.VectorType(_INDEX, floats.width)([lane ^ step for lane in range(floats.width)])
            vector, step = builder.fadd(vector, builder.shuffle_vector(vector, vector, order)), step // 2
        return builder.extract_element(vector, _INDEX(0))

    return floats.dtype(floats), lower


def _compare(builder: Any, sign: str, left: Any, right: Any) -> Any:
    is_float = not isinstance(left.type.element, ir.IntType)
    return (builder.fcmp_ordered if is_float else builder.icmp_signed)(sign, left, right)


def _define(functions: list[Any], emit: Callable[..., Any], result: _LanesType | None = None) -> None:
    """Give functions of two numbers a meaning on lanes, where `emit` gets both as lanes of one type."""

    def operands(*kinds: Any) -> _LanesType:
        return _common(*kinds, types.float64) if result == _FLOATS else _common(*kinds)

    def typer(_: Any) -> Any:
        def signature(left: Any, right: Any) -> Any:
            if isinstance(left, _LanesType) or isinstance(right, _LanesType):
                return _FLAGS if result == _FLAGS else operands(left, right)
            return None

        return signature

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        both = operands(*signature.args)
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(_converted(context, builder, *pair, both) for pair in pairs))

    for function in functions:
        numba.extending.type_callable(function)(typer)
        for other in (_LanesType, types.Number):
            numba.extending.lower_builtin(function, _LanesType, other)(lower)
        numba.extending.lower_builtin(function, types.Number, _LanesType)(lower)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, name if isinstance(left.type.element, ir.IntType) else "f" + name)(
            left, right
        )

    return emit


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: _compare(builder, sign, left, right)


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.select(_compare(builder, sign, left, right), left, right)


_define([operator.add, operator.iadd], _arithmetic("add"))
_define([operator.sub, operator.isub], _arithmetic("sub"))
_define([operator.mul, operator.imul], _arithmetic("mul"))
_define([operator.truediv], _arithmetic("div"), _FLOATS)
_define([operator.and_, operator.iand], _arithmetic("and_"))
_define([operator.or_, operator.ior], _arithmetic("or_"))
_define([operator.rshift], _arithmetic("ashr"))
_define([min], _extreme("<"))
_define([max], _extreme(">"))
for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    _define([getattr(operator, _name)], _comparison(_sign), _FLAGS)
