"""The best interval of a line."""

import numpy as np

from prudent.core.arrays import Array


def best_run(gains: Array) -> tuple[float, int, int]:
    """The greatest sum of neighbouring gains, with its first and last place. The widest wins a tie.

    The best run that ends at a place starts where the sum so far was least.
    """
    sums = np.concatenate([[0.0], gains.cumsum()])
    best_ending_at = sums[1:] - np.minimum.accumulate(sums[:-1])
    last = len(gains) - 1 - int(best_ending_at[::-1].argmax())
    return float(best_ending_at[last]), int(sums[: last + 1].argmin()), last
