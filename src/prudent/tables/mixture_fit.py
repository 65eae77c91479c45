"""Fitting the model of rows: groups by stochastic EM, then factors for what the groups leave."""

import numpy as np
from scipy import sparse

from prudent.core.arrays import Array, Floats, Ints
from prudent.tables.mixture import N_QUANTILES, Mixture, level_keys, normal_scores, split_keys

# Few enough that each is an average over many rows, and none gives a row away.
ROWS_PER_GROUP, _MOST_GROUPS = 40, 24
_ROWS_PER_FACTOR, _MOST_FACTORS = 8, 32
FEWEST_IN_GROUP, _MOST_PATTERNS, _NEARLY_ALL = 8, 256, 0.85
_ROUNDS = 20
_PRIOR_ROWS = 1.0
_LEAST_NOISE = 0.01


def common_patterns(sample: Floats) -> Floats | None:
    """Rows by groups, if most rows are one of a few patterns. With a group for each, the model is exact."""
    if not sample.size or sample.shape[1] > _MOST_PATTERNS or np.isnan(sample).any():
        return None
    _, patterns, counts = np.unique(sample, axis=0, return_inverse=True, return_counts=True)
    is_common = (counts >= FEWEST_IN_GROUP)[patterns.ravel()]
    if is_common.mean() < _NEARLY_ALL or np.count_nonzero(counts >= FEWEST_IN_GROUP) > _MOST_PATTERNS:
        return None
    groups = np.where(is_common, patterns.ravel(), -1)
    if np.count_nonzero(~is_common) < FEWEST_IN_GROUP:  # A group of their own would give them away.
        groups[~is_common] = counts.argmax()
    return _one_hot(groups)


def fit_mixture(sample: Floats, n_levels: Ints, members: Floats | None = None) -> Mixture:
    """`members` is rows by groups. If it is not given, the groups are found."""
    numbers = sample[:, n_levels == 0]
    quantiles = _quantiles(numbers)
    scores, center, scale = _standardise(normal_scores(numbers, quantiles))
    keys, indicators = _indicators(sample[:, n_levels > 0])
    is_filled = ~np.isnan(numbers)
    members = _find_groups(scores, is_filled, indicators, keys) if members is None else members
    means = _shrunk_means(members, scores, is_filled)
    loadings, noise = _factors(
        (scores - members @ means) * is_filled, np.maximum(is_filled.mean(axis=0), 1e-9)
    )
    chances = _level_chances(members, indicators, keys)
    return Mixture(
        n_levels, members.mean(axis=0), quantiles, center, scale, means, loadings, noise, keys, chances, True
    )


def _quantiles(numbers: Floats) -> Floats:
    """Values that really occur, so that whole numbers are drawn whole."""
    n_filled = np.count_nonzero(~np.isnan(numbers), axis=0)
    ranks = np.outer(n_filled, (np.arange(N_QUANTILES) + 0.5) / N_QUANTILES).astype(np.intp)
    return np.nan_to_num(np.take_along_axis(np.sort(numbers.T, axis=1), ranks, axis=1))


def _standardise(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Scores of mean 0 and variance 1, with blanks at 0; and the center and scale that made them so."""
    n_filled = np.maximum(1, np.count_nonzero(~np.isnan(scores), axis=0))
    center = np.nansum(scores, axis=0) / n_filled
    centered = np.nan_to_num(scores - center)
    scale = np.sqrt(np.square(centered).sum(axis=0) / n_filled)
    scale[scale < 1e-9] = 1.0
    return centered / scale, center, scale


def _indicators(categories: Floats) -> tuple[Ints, sparse.csr_array]:
    """The keys of the levels present (each feature's first among them), and which rows have each."""
    cells = level_keys(categories)
    rows, features = np.nonzero(cells >= 0)
    keys = np.union1d(cells[rows, features], level_keys(np.zeros((1, categories.shape[1]))))
    positions = keys.searchsorted(cells[rows, features])
    return keys, sparse.csr_array((np.ones(len(rows)), (rows, positions)), shape=(len(cells), len(keys)))


def _find_groups(scores: Floats, is_filled: Array, indicators: sparse.csr_array, keys: Ints) -> Floats:
    """Rows by groups, with a 1 for each row's group. Each round draws it anew, given the groups so far."""
    generator = np.random.RandomState(0)
    n_rows = len(scores)
    members = _one_hot(generator.randint(np.clip(n_rows // ROWS_PER_GROUP, 1, _MOST_GROUPS), size=n_rows))
    filled, n_filled = is_filled.astype(np.float64), np.maximum(1, is_filled.sum(axis=0))
    squares = np.square(scores).sum(axis=0)
    for _ in range(_ROUNDS):
        sizes, counts = members.sum(axis=0), np.maximum(1, members.T @ filled)
        means = members.T @ scores / counts
        variances = (squares - (counts * np.square(means)).sum(axis=0)) / n_filled
        weighted = means / np.maximum(variances, 10 * _LEAST_NOISE)
        log_odds = scores @ weighted.T - 0.5 * filled @ (weighted * means).T + np.log(sizes)
        log_odds += indicators @ np.log(_level_chances(members, indicators, keys)).T
        log_odds[:, sizes < min(sizes.max(), FEWEST_IN_GROUP)] = -np.inf
        members = _one_hot((log_odds + generator.gumbel(size=log_odds.shape)).argmax(axis=1))
    return members


def _one_hot(groups: Array) -> Floats:
    return np.equal.outer(groups, np.unique(groups)).astype(np.float64)  # type: ignore[no-any-return]


def _level_chances(members: Floats, indicators: sparse.csr_array, keys: Ints) -> Floats:
    """Each group's frequencies, pulled toward those of all rows: the more so, the more levels there are."""
    features, _ = split_keys(keys)
    counts = (indicators.T @ members).T
    overall = counts.sum(axis=0) + 0.01
    n_known = np.bincount(features)[features]
    counts += _PRIOR_ROWS * np.sqrt(n_known) * overall / np.bincount(features, overall)[features]
    return np.array([group / np.bincount(features, group)[features] for group in counts])


def _shrunk_means(members: Floats, scores: Floats, is_filled: Array) -> Floats:
    """The groups' means, less the part of their spread that chance explains (James and Stein)."""
    sizes = np.maximum(members.T @ is_filled, 1e-9)
    means = members.T @ scores / sizes
    between = (sizes * np.square(means)).sum(axis=0)
    within = (np.square(scores - members @ means) * is_filled).sum(axis=0) / sizes.sum(axis=0)
    by_chance = (len(sizes) - 1) * within
    return np.asarray(means * np.maximum(0, 1 - by_chance / np.maximum(between, 1e-12)))


def _factors(residuals: Floats, filled_shares: Floats) -> tuple[Floats, Floats]:
    """Loadings and noise by probabilistic PCA, keeping the directions that stand out from chance.

    Blanks are 0, which shrinks a number's variance and its covariances by its share of filled cells.
    """
    n_rows, n_numbers = residuals.shape
    if n_numbers == 0:
        return np.zeros((0, 0)), np.zeros(0)
    spread = np.sqrt(np.maximum(np.square(residuals).mean(axis=0), _LEAST_NOISE))
    _, singular, directions = np.linalg.svd(residuals / spread, full_matrices=False)
    variances = np.square(singular) / n_rows
    chance = (
        1 + np.sqrt(n_numbers / n_rows)
    ) ** 2  # The top eigenvalue of pure noise (Marchenko and Pastur).
    rank = min(_MOST_FACTORS, n_numbers - 1, n_rows // _ROWS_PER_FACTOR)
    while rank and variances[rank - 1] <= chance * variances[rank:].sum() / (n_numbers - rank):
        rank -= 1
    explained = variances[:rank] - variances[rank:].sum() / (n_numbers - rank)
    loadings = directions[:rank].T * np.sqrt(explained) * spread[:, None]
    variance, loadings = np.minimum(np.square(spread) / filled_shares, 2), loadings / filled_shares[:, None]
    loadings /= np.sqrt(np.maximum(1, np.square(loadings).sum(axis=1) / variance))[:, None]
    return loadings, np.maximum(variance - np.square(loadings).sum(axis=1), _LEAST_NOISE)
