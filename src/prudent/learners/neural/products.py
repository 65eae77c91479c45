"""Products of small float32 matrices.

BLAS first copies its operands into a layout of its own, which at these sizes costs nearly as much as the
product. Ours reads them where they are. It also adds each cell's terms in one fixed order, so a cell is the
same to the last bit whichever other cells, or threads, are computed beside it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target

from prudent.core.arrays import Array
from prudent.core.kernels import subroutine, unsigned
from prudent.core.lanes import N_SINGLES, load, multiply_add, spread, store

# The tile of the product that stays in registers, in rows and in vectors of 16 columns.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]
TILE_ROWS, _TILE_VECTORS = (8, 3) if "+avx512f" in _FEATURES else (4, 1)

OVERHANG = 4 * N_SINGLES

_INDEX, _WORD = ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(ir.FloatType(), N_SINGLES)
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.extending.intrinsic


class Matrix(NamedTuple):
    """Cell (i, j) is cells[first + i * row_step + j * column_step]."""

    cells: Array
    first: int
    row_step: int
    column_step: int


@subroutine
def multiply(
    left: Matrix, right: Matrix, out: Matrix, n_rows: int, n_terms: int, n_columns: int, times_old: bool
) -> None:
    """out = left @ right, or with `times_old`, out *= left @ right.

    `right` and `out` have a column step of 1, and room for `n_columns` rounded up to a multiple of 16.
    """
    for column in range(0, n_columns, _TILE_VECTORS * N_SINGLES):
        n_vectors = min(_TILE_VECTORS, (n_columns - column + N_SINGLES - 1) // N_SINGLES)
        for row in range(0, n_rows, TILE_ROWS):
            _tile(left, right, out, row, n_rows - 1, column, n_vectors, n_terms, times_old)


@subroutine
def multiply_one(row: Matrix, right: Matrix, out: Array, start: int, n_terms: int, n_columns: int) -> None:
    """out[start:] = row @ right, to the same bits as `multiply`. It reads and writes an OVERHANG too far."""
    for column in range(0, n_columns, OVERHANG):
        first = second = third = fourth = spread(np.float32(0))
        for term in range(n_terms):
            number = row.cells[unsigned(row.first + term * row.column_step)]
            at = right.first + term * right.row_step + column
            first = multiply_add(number, load(right.cells, at), first)
            second = multiply_add(number, load(right.cells, at + N_SINGLES), second)
            third = multiply_add(number, load(right.cells, at + 2 * N_SINGLES), third)
            fourth = multiply_add(number, load(right.cells, at + 3 * N_SINGLES), fourth)
        for index, sums in enumerate((first, second, third, fourth)):
            store(out, start + column + index * N_SINGLES, sums)


@subroutine
def transpose(source: Matrix, out: Matrix, n_rows: int, n_columns: int) -> None:
    """out = source.T, with both sizes rounded up to multiples of 16."""
    for row in range(0, n_rows, N_SINGLES):
        for column in range(0, n_columns, N_SINGLES):
            _transpose_square(source, out, row, column)


class _Cells:
    """Writes the instructions that reach into a Matrix."""

    def __init__(self, context: Any, builder: Any, kind: Any, matrix: Any) -> None:
        cells, first, self.row_step, self.column_step = cgutils.unpack_tuple(builder, matrix)
        self.builder = builder
        self.first = builder.gep(context.make_array(kind[0])(context, builder, cells).data, [first])

    def number(self, row: Any, column: Any) -> Any:
        start = self.builder.gep(self.first, [self.builder.mul(row, self.row_step)])
        return self.builder.gep(start, [self.builder.mul(column, self.column_step)])

    def vector(self, row: Any, column: Any, index: int = 0) -> Any:
        start = self.builder.gep(self.first, [self.builder.add(self.builder.mul(row, self.row_step), column)])
        return self.builder.gep(self.builder.bitcast(start, _VECTOR.as_pointer()), [_WORD(index)])


@_intrinsic
def _tile(_: Any, *kinds: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, packed: Any) -> Any:
        *matrices, first, last, column, n_vectors, n_terms, times_old = cgutils.unpack_tuple(
            builder, packed[0]
        )
        left, right, out = (_Cells(context, builder, kinds[0], matrix) for matrix in matrices)
        # A tile that overhangs the last row computes that row again.
        rows = [builder.add(first, _WORD(offset)) for offset in range(TILE_ROWS)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        for width in range(1, _TILE_VECTORS + 1):
            with builder.if_then(builder.icmp_signed("==", n_vectors, _WORD(width))):
                sums = _add_terms(builder, left, right, rows, column, width, n_terms)
                places = [out.vector(row, column, index) for row in rows for index in range(width)]
                with builder.if_then(times_old):
                    for total, place in zip(sums, places, strict=True):
                        builder.store(builder.fmul(builder.load(total), builder.load(place, align=4)), total)
                for total, place in zip(sums, places, strict=True):
                    builder.store(builder.load(total), place, align=4)
        return context.get_dummy_value()

    return types.void(types.StarArgTuple.from_types(kinds)), lower


def _add_terms(
    builder: Any, left: _Cells, right: _Cells, rows: list[Any], column: Any, width: int, n_terms: Any
) -> list[Any]:
    """The inner loop: each number of `left` meets `width` vectors of `right`."""
    signature = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
    multiply_add = cgutils.get_or_insert_function(builder.module, signature, "llvm.fmuladd.v16f32")
    sums = [cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in range(len(rows) * width)]
    with cgutils.for_range(builder, n_terms) as term:
        vectors = [builder.load(right.vector(term.index, column, index), align=4) for index in range(width)]
        for place, row in enumerate(rows):
            number = builder.insert_element(
                _VECTOR(None), builder.load(left.number(row, term.index)), _INDEX(0)
            )
            number = _shuffled(builder, number, number, [0] * N_SINGLES)
            for total, vector in zip(sums[place * width :], vectors, strict=False):
                builder.store(builder.call(multiply_add, [number, vector, builder.load(total)]), total)
    return sums


@_intrinsic
def _transpose_square(_: Any, source: Any, out: Any, row: Any, column: Any) -> Any:
    """Four perfect shuffles of 16 vectors leave them transposed."""
    half = N_SINGLES // 2
    orders = [[start + lane // 2 + lane % 2 * N_SINGLES for lane in range(N_SINGLES)] for start in (0, half)]

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        read, written = (_Cells(context, builder, source, matrix) for matrix in args[:2])
        row, column = args[2:]
        places = [read.vector(builder.add(row, _WORD(index)), column) for index in range(N_SINGLES)]
        vectors = [builder.load(place, align=4) for place in places]
        for _ in range(4):
            pairs = zip(vectors[:half], vectors[half:], strict=True)
            vectors = [_shuffled(builder, *pair, order) for pair in pairs for order in orders]
        for index, vector in enumerate(vectors):
            builder.store(vector, written.vector(builder.add(column, _WORD(index)), row), align=4)
        return context.get_dummy_value()

    return types.void(source, out, types.int64, types.int64), lower


def _shuffled(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, N_SINGLES)(order))
