"""Tables of a variable given its parents, checked and made to sum to 1."""

import bisect
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.core.kernels import kernel
from prudent.networks.checks import ROUNDING, TOLERANCE, Variables, check_weights, row_states, spelled
from prudent.networks.factors import Factor
from prudent.networks.written import as_array


def conditionals(
    variables: Variables, families: Sequence[tuple[str, ...]], tables: Mapping[str, Any], are_weights: bool
) -> tuple[list[Factor], dict[str, list[int]]]:
    """A factor for each family (parents, then child), and each child's rows that held only zeros.

    Those rows are made uniform. The caller must check that their parents' states can't occur.
    """
    arrays = [as_array(repr(family[-1]), tables[family[-1]], family, variables) for family in families]
    if not arrays:
        return [], {}
    cells = np.concatenate(arrays, axis=None)
    starts = [0, *itertools.accumulate([array.size for array in arrays])]
    widths = [array.shape[-1] for array in arrays]
    layout = np.array(starts), np.array(widths), math.inf if are_weights else TOLERANCE + ROUNDING
    empty: dict[str, list[int]] = {}
    first = 0
    while (first := _normalize(cells, *layout, first)) < len(cells):
        table = bisect.bisect(starts, first) - 1
        family, row = families[table], cells[first : first + widths[table]]
        place = (first - starts[table]) // len(row)
        check_weights(repr(family[-1]), row)
        if row.any():
            raise wrong_sum(variables, family, place, sum(row.tolist()))
        empty.setdefault(family[-1], []).append(place)
        row[:] = 1 / len(row)
    cells.setflags(write=False)
    return [
        Factor(family, cells[start : start + array.size].reshape(array.shape))
        for family, start, array in zip(families, starts, arrays, strict=False)
    ], empty


@kernel
def _normalize(cells: Floats, starts: Ints, widths: Ints, tolerance: float, start: int) -> int:
    """Make the rows from cell `start` on sum to 1, up to one that can't. Returns where that one begins."""
    for table in range(len(widths)):
        for first in range(max(start, starts[table]), starts[table + 1], widths[table]):
            row, total = cells[first : first + widths[table]], 0.0
            for cell in row:
                total += cell if cell >= 0 else math.nan
            if not (0 < total < math.inf and abs(total - 1) <= tolerance):
                return first
            if abs(total - 1) > ROUNDING:
                for place in range(len(row)):
                    row[place] /= total
    return len(cells)


def wrong_sum(variables: Variables, family: Sequence[str], row: int, total: float) -> InputError:
    states = spelled(row_states(variables, family[:-1], row))
    return InputError(
        f"The probabilities of {family[-1]!r}{states and ' given '}{states} sum to {total:.6g}. "
        "Make them sum to 1."
    )
