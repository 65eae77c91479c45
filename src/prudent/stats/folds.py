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


def time_blocks(times: Array, n_blocks: int) -> Ints:
    """Each row's block, numbered from 0 without gaps. Blocks are of like size, and never part equal times."""
    ordered = np.sort(times)
    middle_ranks = (ordered.searchsorted(times, "left") + ordered.searchsorted(times, "right")) // 2
    return np.unique(np.minimum(middle_ranks * n_blocks // len(times), n_blocks - 1), return_inverse=True)[1]


def forward_folds(times: Array, n_folds: int, first_share: float = 0.5) -> list[tuple[Ints, Ints]]:
    """For each fold, the rows to learn from and the later rows to score.

    The earliest `first_share` of the rows are never scored. Few distinct times give fewer folds,
    and a single one gives none.
    """
    n_unscored = max(1, round(n_folds * first_share / (1 - first_share)))
    blocks = time_blocks(times, n_unscored + n_folds)
    n_blocks = int(blocks.max()) + 1
    scored = range(max(1, n_blocks - n_folds), n_blocks)
    return [(np.flatnonzero(blocks < block), np.flatnonzero(blocks == block)) for block in scored]
