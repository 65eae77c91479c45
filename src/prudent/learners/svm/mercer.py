"""Mercer's condition: a function is a dot product in some space only if its Gram matrices could be."""

from typing import Any

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import InputError

_ROUNDING = 1e-6  # Relative to the matrix's size. It allows for values that were once float32.


def satisfies_mercer(gram: Any) -> bool:
    """Whether a kernel's Gram matrix is symmetric and positive semi-definite, to rounding.

    >>> x = np.array([[1.0], [2.0], [4.0]])
    >>> satisfies_mercer((1 + x @ x.T) ** 2), satisfies_mercer(abs(x - x.T))
    (True, False)
    """
    try:
        matrix = np.asarray(gram, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("A Gram matrix must be a square array of numbers.") from None
    if matrix.ndim != 2 or not 0 < matrix.shape[0] == matrix.shape[1] or not np.isfinite(matrix).all():
        raise InputError(f"A Gram matrix must be square and finite. This one has the shape {matrix.shape}.")
    return mercer_fault(matrix) is None


def mercer_fault(gram: Floats) -> str | None:
    """How a square matrix breaks the condition, if it does."""
    if np.abs(gram - gram.T).max() > _ROUNDING * np.abs(gram).max():
        return "is not symmetric"
    eigenvalues = np.linalg.eigvalsh(gram)
    if eigenvalues[0] < -_ROUNDING * eigenvalues[-1]:
        return f"has the negative eigenvalue {eigenvalues[0]:.3g}"
    return None
