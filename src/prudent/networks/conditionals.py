"""Tables of a variable given its parents, checked and made to sum to 1."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from prudent.core.errors import InputError
from prudent.networks.checks import (
    ROUNDING,
    TOLERANCE,
    Variables,
    packed,
    row_states,
    spelled,
)
from prudent.networks.factors import Factor
from prudent.networks.written import as_array


def conditionals(
    variables: Variables, families: Sequence[tuple[str, ...]], tables: Mapping[str, Any], are_weights: bool
) -> tuple[list[Factor], dict[str, list[int]]]:
    """A factor for each family (parents, then child), and each child's rows that held only zeros.

    Those rows are made uniform. The caller must check that their parents' states can't occur.
    """
    owners = [repr(family[-1]) for family in families]
    arrays = [
        as_array(owner, tables[family[-1]], family, variables)
        for owner, family in zip(owners, families, strict=True)
    ]
    if not arrays:
        return [], {}
    cells, starts = packed(owners, arrays)
    widths = np.array([array.shape[-1] for array in arrays])
    lengths = widths.repeat((starts[1:] - starts[:-1]) // widths)
    firsts = lengths.cumsum() - lengths
    with np.errstate(over="ignore"):
        sums = np.add.reduceat(cells, firsts)
    errors = np.abs(sums - 1)
    empty: dict[str, list[int]] = {}
    if errors.max() > ROUNDING:
        is_suspect = (sums == 0) | np.isinf(sums) if are_weights else errors > TOLERANCE + ROUNDING
        for row in np.flatnonzero(is_suspect):
            table = np.searchsorted(starts, firsts[row], "right") - 1
            own_row = int((firsts[row] - starts[table]) // widths[table])
            if sums[row] > 0:
                raise wrong_sum(variables, families[table], own_row, sums[row])
            empty.setdefault(families[table][-1], []).append(own_row)
            cells[firsts[row] : firsts[row] + lengths[row]], sums[row] = 1, lengths[row]
        cells /= np.where(errors > ROUNDING, sums, 1).repeat(lengths)
    cells.setflags(write=False)
    return [
        Factor(family, cells[start : start + array.size].reshape(array.shape))
        for family, start, array in zip(families, starts.tolist(), arrays, strict=False)
    ], empty


def wrong_sum(variables: Variables, family: Sequence[str], row: int, total: float) -> InputError:
    states = spelled(row_states(variables, family[:-1], row))
    return InputError(
        f"The probabilities of {family[-1]!r}{states and ' given '}{states} sum to {total:.6g}. "
        "Make them sum to 1."
    )
