"""95% intervals for a mean loss that hold at any number of independent groups. The loss must have limits."""

import math

import numpy as np

from prudent.core.arrays import Floats
from prudent.stats.estimates import Truth
from prudent.stats.intervals import Estimate, bounded_interval, exact_interval


def exact_share(hits: Floats, truth: Truth) -> Estimate:
    """For losses of 0 or 1. Rows, or sets of copies, of one weight are coin flips."""
    weights, sizes, by_group = (np.bincount(truth.groups, each) for each in (truth.weights, None, hits))
    if weights.min() == weights.max() and ((by_group == 0) | (by_group == sizes)).all():
        return exact_interval(int(np.count_nonzero(by_group)), len(sizes))
    return exact_mean(hits, truth, 0.0, 1.0)


def exact_mean(row_losses: Floats, truth: Truth, least: float, most: float) -> Estimate:
    """Hoeffding's interval, in both of its forms. They bound the same chance, so the narrower holds."""
    if most == least:
        return Estimate(least, least, least)
    weights, share = (
        np.bincount(truth.groups, truth.weights),
        truth.mean((row_losses - least) / (most - least)),
    )
    by_entropy = bounded_interval(share, float(weights.sum() / weights.max()))
    reach = math.sqrt(math.log(2 / 0.05) / (2 * truth.count()))
    ends = max(by_entropy.low, share - reach), min(by_entropy.high, share + reach)
    return Estimate(*(least + (most - least) * each for each in (share, *ends)))
