"""A small model of whole rows, from which blank cells are drawn given the cells around them.

Each row belongs to one of a few hidden *groups*. Within a group, categories are independent, and
numbers are a Gaussian copula: their normal scores are the group's means, plus a few shared
factors, plus noise. Groups capture clusters and whatever involves categories; factors capture
correlation, at a cost linear in the number of columns. Any cell can be left out exactly.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError

N_DRAWS = 32
N_QUANTILES = 64
_FEW_VALUES = 16
_SCORES = ndtri(np.arange(1, 2 * N_QUANTILES + 2) / (2 * N_QUANTILES + 2))


class _Chance(NamedTuple):
    """The random numbers of the draws. All rows share them."""

    group: Floats
    factors: Floats
    noise: Floats
    level: Floats


@dataclass(frozen=True, eq=False)
class Mixture:
    """See the module's description. "Numbers" and "categories" count those features alone.

    Attributes:
        n_levels: For each feature, its number of levels, or 0.
        shares: The probability of each group.
        quantiles: Numbers by quantiles.
        center, scale: What standardises each number's normal score, which ties would shrink.
        means: Groups by numbers.
        loadings: Numbers by factors.
        noise: The variance that the factors leave to each number.
        level_keys: The levels that the model knows, sorted, as `level_keys` makes them.
        level_chances: Groups by known levels. Those of one feature sum to 1.
        balanced: Whether a feature with few values takes each in as many draws as its chance deserves.
    """

    n_levels: Ints
    shares: Floats
    quantiles: Floats
    center: Floats
    scale: Floats
    means: Floats
    loadings: Floats
    noise: Floats
    level_keys: Ints
    level_chances: Floats
    balanced: bool = False

    def draw(self, values: Floats, hidden: Array) -> Floats:
        """Rows by draws by features: `values` with the `hidden` cells, which must be blank, filled in."""
        is_number = self.n_levels == 0
        group_chances, factor_means, factor_spread = self._posterior(values)
        thresholds = group_chances.cumsum(axis=1)[:, None, :-1]
        groups = (thresholds < self._chance.group[:, None]).sum(axis=2)
        each_row = np.arange(len(values))[:, None]
        factors = (factor_means[each_row, groups] + self._chance.factors) @ factor_spread

        completions = np.repeat(values[:, None, :], N_DRAWS, axis=1)
        rows, numbers = np.nonzero(hidden[:, is_number])
        explained = (self.loadings @ factors.mT)[rows, numbers] + self.means[groups[rows], numbers[:, None]]
        completions[rows, :, np.flatnonzero(is_number)[numbers]] = self._draw_numbers(numbers, explained)
        rows, categories = np.nonzero(hidden[:, ~is_number])
        completions[rows, :, np.flatnonzero(~is_number)[categories]] = self._draw_levels(
            categories, groups[rows]
        )
        for feature in np.flatnonzero(hidden.any(axis=0) & self.balanced).tolist():
            rows = np.flatnonzero(hidden[:, feature])
            spread = factor_spread[rows] if len(factor_spread) > 1 else factor_spread
            if few := self._few_values(feature, factor_means[rows], spread):
                options, up_to = few
                chances = (group_chances[rows, :, None] * up_to).sum(axis=1)
                completions[rows, :, feature] = _balance(completions[rows, :, feature], options, chances)
        return completions

    def chances(self, values: Floats, feature: int) -> tuple[Array, Floats] | None:
        """A blank feature's values, if they are few; and, rows by values, the chance of each."""
        group_chances, factor_means, factor_spread = self._posterior(values)
        if not (few := self._few_values(feature, factor_means, factor_spread)):
            return None
        options, up_to = few
        return options, np.diff((group_chances[:, :, None] * up_to).sum(axis=1), prepend=0).clip(min=0)

    def validate(self) -> None:
        n_groups, n_numbers = self.shares.size, np.count_nonzero(self.n_levels == 0)
        shapes = [
            (self.shares, (n_groups,)),
            (self.quantiles, (n_numbers, N_QUANTILES)),
            *((per_number, (n_numbers,)) for per_number in (self.center, self.scale, self.noise)),
            (self.means, (n_groups, n_numbers)),
            (self.loadings, (n_numbers, *(self.loadings.shape[-1:] or (0,)))),
            (self.level_chances, (n_groups, self.level_keys.size)),
        ]
        if not (
            n_groups > 0
            and all(
                part.dtype == float and part.shape == shape and np.isfinite(part).all()
                for part, shape in shapes
            )
            and all((part > 0).all() for part in (self.shares, self.scale, self.noise, self.level_chances))
            and all(part.dtype == np.int64 and part.ndim == 1 for part in (self.n_levels, self.level_keys))
            and self._levels_are_valid()
            and self._sizes_are_plausible()
        ):
            raise InputError("The parts of the model of blank cells do not fit together.")

    def _sizes_are_plausible(self) -> bool:
        """Standard scores are near 1. Far from it, a draw could overflow, or take another feature's level."""
        features, _ = split_keys(self.level_keys)
        return (
            all((np.abs(part) < 1e3).all() for part in (self.center, self.means, self.loadings, self.noise))
            and bool((self.noise > 1e-3).all() and (self.scale > 1e-12).all())
            and all(np.allclose(np.bincount(features, group), 1, rtol=0) for group in self.level_chances)
        )

    def _levels_are_valid(self) -> bool:
        sizes = self.n_levels[self.n_levels != 0]
        features, levels = split_keys(self.level_keys)
        in_order = (np.diff(self.level_keys) > 0).all()
        every_feature = np.array_equal(np.unique(features), np.arange(len(sizes)))
        return bool(in_order and every_feature and (levels < sizes[features]).all())

    def _posterior(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Given each row's known cells: each group's chance, and the factors' means and spread."""
        is_number = self.n_levels == 0
        log_odds, factor_means, factor_spread = self._weigh_numbers(values[:, is_number])
        log_odds += self._weigh_categories(values[:, ~is_number]) + np.log(self.shares)
        return softmax(log_odds, axis=1), factor_means, factor_spread

    def _weigh_numbers(self, numbers: Floats) -> tuple[Floats, Floats, Floats]:
        """Given each row's known numbers: each group's log likelihood, and the factors' distribution.

        In group g, the factors are `(means[g] + standard normal) @ spread`. By Woodbury's identity,
        only a matrix as small as the number of factors is inverted.
        """
        scores = np.nan_to_num((normal_scores(numbers, self.quantiles) - self.center) / self.scale)
        precision = (~np.isnan(numbers) / self.noise)[:, None, :]
        if (precision == precision[0]).all():  # All rows lack the same cells, so one inverse serves.
            precision = precision[:1]
        information = np.eye(self.loadings.shape[1]) + (self.loadings.T * precision) @ self.loadings
        spread = np.linalg.inv(np.linalg.cholesky(information))
        residuals = scores[:, None, :] - self.means
        weighted = residuals * precision
        means = weighted @ self.loadings @ spread.mT
        return 0.5 * (np.vecdot(means, means) - np.vecdot(weighted, residuals)), means, spread

    def _weigh_categories(self, categories: Floats) -> Floats:
        """Each group's log likelihood of each row's known categories."""
        keys = level_keys(categories)
        positions = self.level_keys[:-1].searchsorted(keys)
        known = self.level_keys[positions] == keys
        return np.einsum("rc,rcg->rg", known, self._log_chances[positions])  # type: ignore[no-any-return]

    def _few_values(self, feature: int, factor_means: Floats, spread: Floats) -> tuple[Array, Floats] | None:
        """The feature's values, if they are few; and in each group, the chance of each or a lower one."""
        is_number = self.n_levels == 0
        place = np.count_nonzero(is_number[:feature] == is_number[feature])
        if not is_number[feature]:
            start, stop = self.level_keys.searchsorted([place << 32, (place + 1) << 32])
            if stop - start > _FEW_VALUES:
                return None
            return split_keys(self.level_keys[start:stop])[1], self.level_chances[:, start:stop].cumsum(
                axis=1
            )
        options, counts = np.unique(self.quantiles[place], return_counts=True)
        if len(options) > _FEW_VALUES:
            return None
        along = spread @ self.loadings[place]
        means = self.means[:, place] + np.vecdot(factor_means, along[:, None, :])
        deviations = np.sqrt(self.noise[place] + np.vecdot(along, along))[:, None, None]
        return options, ndtr((ndtri(counts.cumsum() / N_QUANTILES) - means[:, :, None]) / deviations)

    def _draw_numbers(self, numbers: Array, explained: Floats) -> Floats:
        scores = explained + self._chance.noise[numbers] * np.sqrt(self.noise[numbers, None])
        ranks = np.minimum(ndtr(scores) * N_QUANTILES, N_QUANTILES - 1).astype(np.intp)
        return np.asarray(self.quantiles[numbers[:, None], ranks])

    def _draw_levels(self, categories: Array, groups: Array) -> Array:
        """Each group's chances for each feature sum to 1, so one running sum holds all distributions."""
        n_categories = len(self._chance.level)
        points = groups * n_categories + categories[:, None] + self._chance.level[categories]
        positions = self._running_chances.searchsorted(points) % max(1, len(self.level_keys))
        return split_keys(self.level_keys[positions])[1]

    @cached_property
    def _log_chances(self) -> Floats:
        return np.ascontiguousarray(np.log(self.level_chances).T)

    @cached_property
    def _running_chances(self) -> Floats:
        return self.level_chances.cumsum()

    @cached_property
    def _chance(self) -> _Chance:
        """A Latin hypercube: each variable takes the middle of each of N_DRAWS equally likely parts once."""
        generator = np.random.RandomState(0)  # Its stream is frozen, so saved models keep their answers.

        def uniform(n_variables: int) -> Floats:
            return (generator.rand(n_variables, N_DRAWS).argsort(axis=1) + 0.5) / N_DRAWS

        n_numbers, n_factors = self.loadings.shape
        n_categories = len(self.n_levels) - n_numbers
        return _Chance(
            uniform(1)[0], ndtri(uniform(n_factors)).T, ndtri(uniform(n_numbers)), uniform(n_categories)
        )


def _balance(drawn: Floats, options: Array, up_to: Floats) -> Floats:
    """Draws in the same order as those `drawn`, with each option in its due share of them.

    Left to chance, a yes or no would be off by several draws in 32, which is much of what asking is worth.
    """
    ranks = drawn.argsort(axis=1, kind="stable").argsort(axis=1)
    places = (up_to[:, None, :-1] < (ranks[:, :, None] + 0.5) / N_DRAWS).sum(axis=2)
    return np.asarray(options[places], np.float64)


def normal_scores(numbers: Floats, quantiles: Floats) -> Floats:
    """Where each number's rank among its feature's quantiles lies on a bell curve. Ties share a rank."""
    twice_rank = np.zeros(numbers.shape, dtype=np.uint8)
    for compare in (np.less, np.less_equal):
        twice_rank += compare(quantiles.T[:, None, :], numbers).sum(axis=0, dtype=np.uint8)
    return np.where(np.isnan(numbers), np.nan, _SCORES[twice_rank])


def level_keys(categories: Floats) -> Ints:
    """For each cell, one integer that stands for its feature and its level; -1 if it is blank."""
    keys = categories + np.arange(categories.shape[1]) * 2.0**32
    return np.where(np.isnan(keys), -1, keys).astype(np.int64)


def split_keys(keys: Ints) -> tuple[Ints, Ints]:
    """The features and the levels that `level_keys` joined."""
    return np.divmod(keys, 2**32)
