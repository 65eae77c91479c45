"""The loss to expect from whichever candidate wins, without the luck that helped it win.

The best of several cross-validated scores is too good, since part of its lead is chance. So we
replay the choice: pick the winner on a bootstrap sample of the out-of-fold losses, and score it
on the rows that the sample left out. No model is fitted again. This is bootstrap bias-corrected
cross-validation (Tsamardinos, Greasidou and Borboudakis, 2018).

The left-out scores vary about 1.3 times as much as a mean of all rows would. We keep that
slack: folds share training rows, so their losses are not as independent as they look.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from prudent.core.arrays import Floats, Ints

_REPLAYS = 1_000
_MOST_BLOCKS = 400  # Beyond this, groups are resampled in random blocks: as good, and far cheaper.


class Replays:
    """Bootstrap samples of the rows, in which a group is drawn whole. Needs two groups or more.

    Losses are given for each candidate, and within that for each row.
    """

    def __init__(self, groups: Ints, weights: Floats, rng: np.random.Generator) -> None:
        n_groups = int(groups.max()) + 1
        n_blocks = min(n_groups, _MOST_BLOCKS)
        self._blocks = (rng.permutation(n_groups) % n_blocks)[groups]
        self._weights, self._total_weight = weights, weights.sum()
        draws = rng.integers(n_blocks, size=(_REPLAYS, n_blocks)) + n_blocks * np.arange(_REPLAYS)[:, None]
        drawn = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        self._drawn = drawn[(drawn == 0).any(axis=1)].astype(np.float64)
        self._left_out = (self._drawn == 0).astype(np.float64)
        self._left_out /= (self._left_out @ np.bincount(self._blocks, weights))[:, None]

    def winners(self, losses: Iterable[Floats]) -> Ints:
        """For each replay, the candidate with the least loss on the rows drawn."""
        return np.asarray((self._drawn @ self._block_totals(losses)).argmin(axis=1))

    def corrected_mean(
        self, losses: Floats | Sequence[Floats], chosen: int, winners: Ints, rows: Ints | slice = slice(None)
    ) -> tuple[float, float]:
        """The `chosen` candidate's mean loss plus what choosing it flattered, and the standard error.

        With `rows`, the losses are of those alone, and so is the mean.
        """
        weights = self._weights[rows]
        mean, share = float(np.average(losses[chosen], weights=weights)), weights.sum() / self._total_weight
        deviations = self._left_out @ self._block_totals((row - mean for row in losses), rows) / share
        replayed = deviations[np.arange(len(winners)), winners]
        return mean + max(float(np.mean(replayed - deviations[:, chosen])), 0.0), float(replayed.std())

    def _block_totals(self, losses: Iterable[Floats], rows: Ints | slice = slice(None)) -> Floats:
        blocks, weights, n_blocks = self._blocks[rows], self._weights[rows], self._drawn.shape[1]
        return np.column_stack([np.bincount(blocks, row * weights, n_blocks) for row in losses])


def effective_count(groups: Ints, weights: Floats) -> float:
    """How many independent cases of equal weight these rows are worth (Kish's formula)."""
    totals = np.bincount(groups, weights / weights.max())
    return float(totals.sum() ** 2 / np.square(totals).sum())
