"""The loss to expect from whichever candidate wins, without the luck that helped it win.

The best of several cross-validated scores is too good, since part of its lead is chance. So we
replay the choice: pick the winner on a bootstrap sample of the out-of-fold losses, and score it
on the rows that the sample left out. No model is fitted again. This is bootstrap bias-corrected
cross-validation (Tsamardinos, Greasidou and Borboudakis, 2018).

The left-out scores vary about 1.3 times as much as a mean of all rows would. We keep that
slack: folds share training rows, so their losses are not as independent as they look.
"""

import numpy as np

from prudent.core.arrays import Floats, Ints

_REPLAYS = 1_000
_MOST_BLOCKS = 1_000  # Beyond this, groups are resampled in random blocks: as good, and far cheaper.


class Replays:
    """Bootstrap samples of the rows, in which a group is drawn whole. Needs two groups or more.

    Losses are given as a matrix of candidates by rows.
    """

    def __init__(self, groups: Ints, weights: Floats, rng: np.random.Generator) -> None:
        n_groups = int(groups.max()) + 1
        n_blocks = min(n_groups, _MOST_BLOCKS)
        self._blocks = (rng.permutation(n_groups) % n_blocks)[groups]
        self._weights = weights
        self._block_weights = np.bincount(self._blocks, weights)
        drawn = rng.multinomial(n_blocks, np.full(n_blocks, 1 / n_blocks), size=_REPLAYS)
        self._drawn = drawn[(drawn == 0).any(axis=1)].astype(np.float64)
        self._left_out = (self._drawn == 0).astype(np.float64)

    def winners(self, losses: Floats) -> Ints:
        """For each replay, the candidate with the least loss on the rows drawn."""
        return np.asarray((self._drawn @ self._block_totals(losses)).argmin(axis=1))

    def corrected_mean(self, losses: Floats, chosen: int, winners: Ints) -> tuple[float, float]:
        """The `chosen` candidate's mean loss plus what choosing it flattered, and the standard error."""
        left_out_weights = self._left_out @ self._block_weights
        left_out_means = self._left_out @ self._block_totals(losses) / left_out_weights[:, None]
        replayed = left_out_means[np.arange(len(winners)), winners]
        flattery = max(np.mean(replayed - left_out_means[:, chosen]), 0.0)
        return float(np.average(losses[chosen], weights=self._weights) + flattery), float(replayed.std())

    def _block_totals(self, losses: Floats) -> Floats:
        return np.column_stack([np.bincount(self._blocks, row * self._weights) for row in losses])


def effective_count(groups: Ints, weights: Floats) -> float:
    """How many independent cases of equal weight these rows are worth (Kish's formula)."""
    totals = np.bincount(groups, weights / weights.max())
    return float(totals.sum() ** 2 / np.square(totals).sum())
