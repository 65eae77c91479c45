"""Array types, and the forms in which kernels take arrays."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]


def read_only(array: Array) -> Array:
    """A read-only view. Numba compiles again for each writability, so users' arrays all go in as this."""
    view = array.view()
    view.setflags(write=False)
    return view


class Strided(NamedTuple):
    """A matrix as flat cells and steps, so that one compiled kernel reads both C and Fortran order."""

    cells: Floats
    row_step: int
    column_step: int


def strided(matrix: Floats) -> Strided:
    """`matrix` as kernels take it; copied only if it is not contiguous."""
    n_rows, n_columns = matrix.shape
    is_by_column = matrix.flags.f_contiguous
    cells = matrix.ravel("F" if is_by_column else "C")  # A new view, so the user's array stays writable.
    cells.setflags(write=False)
    return Strided(cells, 1, n_rows) if is_by_column else Strided(cells, n_columns, 1)


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """An empty array that starts on a cache line, so that no vector of its cells straddles two."""
    spare = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, spare, -spare.ctypes.data % 64)
