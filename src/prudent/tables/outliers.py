"""Rows whose cells are each ordinary, but not together.

There are two tests, both on binned cells. The numbers' normal scores may lie far from the training
cloud, by Mahalanobis's distance. Or two cells may be a pair that training all but lacked, though each
is common. Both limits are set by scoring each training row as if it had been left out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import kernel, unsigned
from prudent.core.threads import spans
from prudent.tables.histograms import BLANK_BIN, N_BINS

FEWEST_ROWS = 50
_MOST_FEATURES = 64
_ORDINARY = 0.998  # The share of training rows that each test must pass.
_SLACK = 1.2  # That share's limit rests on a few rows.
_RIDGE = 0.01
_LEAST_RARITY = 10  # A strange pair is at least this much rarer than chance would make it.
_COARSE_BINS = 8
_SIDE = N_BINS + 1
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Outliers:
    """Features are counted as the rows of the bins that it is given.

    Attributes:
        numbers: The features that the distance is over.
        scores: Numbers by bins: normal scores of mean 0, and 0 for a blank.
        whitening: A lower triangle that makes the scores uncorrelated.
        limit: The greatest ordinary squared distance.
        pairs: Pairs of features.
        strange: Pairs by bins by bins: which cells don't go together.
    """

    numbers: Ints
    scores: Floats
    whitening: Floats
    limit: float
    pairs: Ints
    strange: Array

    @classmethod
    def learn(cls, bins: Array, is_number: Array) -> "Outliers":
        shares = np.array([np.bincount(cells, minlength=_SIDE)[:N_BINS] for cells in bins], np.float64)
        shares = shares.reshape(-1, N_BINS) / np.maximum(1, (bins != BLANK_BIN).sum(axis=1, keepdims=True))
        varies = np.count_nonzero(shares, axis=1) > 1
        numbers = np.flatnonzero(varies & is_number)[:_MOST_FEATURES]
        scores = _normal_scores(shares[numbers])
        cloud = np.take_along_axis(scores, bins[numbers], axis=1)
        covariance = cloud @ cloud.T / bins.shape[1] + _RIDGE * np.eye(len(numbers))
        whitening = np.tril(np.linalg.inv(np.linalg.cholesky(covariance)))
        distances = _distances_without_blanks(cloud, bins[numbers] == BLANK_BIN, whitening)
        if_left_out = distances / np.maximum(1 - distances / bins.shape[1], 1e-3)  # Sherman and Morrison.
        limit = _SLACK * float(np.quantile(if_left_out, _ORDINARY, method="higher"))
        paired = np.flatnonzero(varies)[:_MOST_FEATURES]
        pairs, strange = _strange_pairs(bins[paired], _coarse_bins(shares[paired], is_number[paired]))
        return cls(numbers, scores, whitening, limit, paired[pairs], strange)

    def find(self, bins: Array) -> Iterator[tuple[int, int, int]]:
        """Each outlier's row, and the two features that most make it one."""
        distances, odd_pairs = self._judge(bins)
        for row in np.flatnonzero(odd_pairs >= 0).tolist():
            first, second = self.pairs[odd_pairs[row]].tolist()
            yield row, first, second
        rows = np.flatnonzero((distances > self.limit) & (odd_pairs < 0))
        if len(self.numbers) < 2 or not len(rows):
            return
        cells = bins[:, rows][self.numbers]
        cloud = np.take_along_axis(self.scores, cells, axis=1)
        is_far = _distances_without_blanks(cloud, cells == BLANK_BIN, self.whitening) > self.limit
        parts = cloud * (self.whitening.T @ self.whitening @ cloud)
        greatest = np.sort(self.numbers[np.argsort(-parts[:, is_far], axis=0)[:2]], axis=0)
        yield from zip(rows[is_far].tolist(), *greatest.tolist(), strict=True)

    def is_valid(self, n_features: int) -> bool:
        n_numbers, n_pairs = self.numbers.size, self.pairs.size // 2
        shapes = [
            part.shape for part in (self.numbers, self.scores, self.whitening, self.pairs, self.strange)
        ]
        return (
            shapes
            == [(n_numbers,), (n_numbers, _SIDE), (n_numbers,) * 2, (n_pairs, 2), (n_pairs, _SIDE, _SIDE)]
            and self.strange.dtype == bool
            and all(((part >= 0) & (part < n_features)).all() for part in (self.numbers, self.pairs))
            and all((np.abs(part) < 1e4).all() for part in (self.scores, self.whitening))
            and bool((self.whitening.diagonal() > 1e-3).all())
        )

    def _judge(self, bins: Array) -> tuple[Array, Ints]:
        """Each row's squared distance with blanks at the mean, and its last strange pair or -1."""
        distances, odd_pairs = np.zeros(bins.shape[1], np.float32), np.full(bins.shape[1], -1)
        scores, whitening = (np.array(part, np.float32, order="C") for part in (self.scores, self.whitening))
        scratch = np.zeros((len(self.numbers), _BLOCK), np.float32), np.empty(_BLOCK, np.float32)
        _measure(bins, np.array(self.numbers), scores, whitening, *scratch, distances)
        _look_up(bins, np.array(self.pairs, order="C"), np.array(self.strange, order="C"), odd_pairs)
        return distances, odd_pairs


def _middles(shares: Floats) -> Floats:
    return np.asarray(shares.cumsum(axis=1) - shares / 2)


def _normal_scores(shares: Floats) -> Floats:
    """Left unscaled, so that the rare side of a lopsided feature is not by itself far away."""
    scores = ndtri(np.clip(_middles(shares), 1e-3, 1 - 1e-3))
    return np.pad(np.asarray(scores - np.vecdot(scores, shares)[:, None], np.float64), [(0, 0), (0, 1)])


def _distances_without_blanks(cloud: Floats, is_blank: Array, whitening: Floats) -> Floats:
    """Squared distances over the known cells alone: the least that any filling of the blanks gives."""
    precision = whitening.T @ whitening
    slopes = precision @ cloud
    distances: Floats = (cloud * slopes).sum(axis=0)
    n_blanks = is_blank.sum(axis=0)
    for count in np.unique(n_blanks[n_blanks > 0]):
        alike = np.flatnonzero(n_blanks == count)
        for start, stop in spans(len(alike), 1024):
            rows = alike[start:stop]
            blanks = np.nonzero(is_blank[:, rows].T)[1].reshape(len(rows), count)
            slope = slopes[blanks, rows[:, None]]
            steps = np.linalg.solve(precision[blanks[:, :, None], blanks[:, None, :]], slope[:, :, None])
            distances[rows] -= np.vecdot(slope, steps[:, :, 0])
    return distances


def _coarse_bins(shares: Floats, is_number: Array) -> Ints:
    """Features by bins. Numbers are merged into a few groups, so that each pair of them has many rows."""
    merged = np.minimum(_middles(shares) * _COARSE_BINS, _COARSE_BINS - 1).astype(np.int64)
    groups = np.where(is_number[:, None], merged, np.arange(N_BINS))
    return np.pad(groups, [(0, 0), (0, 1)], constant_values=BLANK_BIN)


def _strange_pairs(bins: Array, coarse: Ints) -> tuple[Ints, Array]:
    """Each feature is paired with the one that rules out most of what chance would allow."""
    groups = np.take_along_axis(coarse, bins, axis=1)
    tables = {}
    for first, cells in enumerate(groups):
        codes = cells * _SIDE + groups + _SIDE**2 * np.arange(len(groups))[:, None]
        seen = np.bincount(codes.ravel(), minlength=len(groups) * _SIDE**2).reshape(-1, _SIDE, _SIDE)
        seen[first] = seen[:, BLANK_BIN] = seen[:, :, BLANK_BIN] = 0
        totals = np.maximum(1, seen.sum(axis=(1, 2), keepdims=True))
        by_chance = seen.sum(axis=2, keepdims=True) * seen.sum(axis=1, keepdims=True) / totals
        ruled_out = (by_chance * (by_chance > _LEAST_RARITY * (seen + 1))).sum(axis=(1, 2))
        second = int(ruled_out.argmax())
        if ruled_out[second] and (second, first) not in tables:
            tables[first, second] = by_chance[second], seen[second]
    if_left_out = np.zeros(bins.shape[1])
    for (first, second), (by_chance, seen) in tables.items():
        if_left_out = np.maximum(
            if_left_out, (by_chance / np.maximum(seen, 1))[groups[first], groups[second]]
        )
    limit = max(_LEAST_RARITY, np.quantile(if_left_out, _ORDINARY, method="higher"))
    strange = [
        (by_chance > limit * (seen + 1))[np.ix_(coarse[first], coarse[second])]
        for (first, second), (by_chance, seen) in tables.items()
    ]
    return np.array([*tables], np.int64).reshape(-1, 2), np.array(strange, bool).reshape(-1, _SIDE, _SIDE)


@kernel
def _measure(
    bins: Array, numbers: Ints, scores: Array, whitening: Array, cloud: Array, along: Array, distances: Array
) -> None:
    for start in range(0, len(distances), _BLOCK):
        totals = distances[start : start + _BLOCK]
        for axis in range(len(numbers)):
            cells, of_bin, scored = bins[numbers[axis], start:], scores[axis], cloud[axis]
            for row in range(len(totals)):
                scored[row] = of_bin[unsigned(cells[row])]
            along[:] = 0
            for number in range(axis + 1):
                weight, scored = whitening[axis, number], cloud[number]
                for row in range(len(along)):
                    along[row] += weight * scored[row]
            for row in range(len(totals)):
                totals[row] += along[row] * along[row]


@kernel
def _look_up(bins: Array, pairs: Ints, strange: Array, odd_pairs: Ints) -> None:
    for pair in range(len(pairs)):
        firsts, seconds, table = bins[pairs[pair, 0]], bins[pairs[pair, 1]], strange[pair]
        for row in range(len(odd_pairs)):
            if table[unsigned(firsts[row]), unsigned(seconds[row])]:
                odd_pairs[row] = pair
