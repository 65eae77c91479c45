"""Dealing rows into folds for cross-validation."""

import numpy as np

from prudent.core.arrays import Array, Ints


def deal_folds(groups: Ints, strata: Array, n_folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold. The rows of a group stay together, and each stratum is spread evenly.

    Groups are shuffled, sorted by stratum and dealt like cards, so a class with fewer rows
    than there are folds needs no special care.

    Args:
        groups: Each row's group, numbered from 0 without gaps.
        strata: Each row's stratum. A group counts under that of its first row.
    """
    _, first_rows = np.unique(groups, return_index=True)
    shuffled = rng.permutation(len(first_rows))
    deck = shuffled[np.argsort(strata[first_rows[shuffled]], kind="stable")]
    fold_of_group = np.empty(len(deck), np.int64)
    fold_of_group[deck] = np.arange(len(deck)) % n_folds
    return fold_of_group[groups]
