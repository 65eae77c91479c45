"""What the training rows looked like, kept so that new rows can be held against them."""

from dataclasses import dataclass

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.tables.histograms import BLANK_BIN, N_BINS, Binned, bin_cells, edges_for
from prudent.tables.mixture import Mixture, split_keys
from prudent.tables.mixture_fit import FEWEST_IN_GROUP, ROWS_PER_GROUP
from prudent.tables.outliers import FEWEST_ROWS, Outliers
from prudent.tables.ranges import MARGIN, margin_for
from prudent.tables.schema import Schema

_MOST_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Profile:
    """It describes the features that stand for a whole column, and not a date's parts or a text's words.

    Attributes:
        edges: Those features by the edges of their bins.
        shares: Those features by bins: the shares of the filled cells, then that of blanks (NaN if unknown).
        n_rows: How many rows the shares rest on.
        margin: How far beyond the training range, as a part of it, ordinary rows go.
    """

    edges: Floats
    shares: Floats
    n_rows: int
    margin: float = MARGIN
    outliers: Outliers | None = None

    @classmethod
    def learn(cls, schema: Schema, values: Floats) -> "Profile":
        features, n_levels = schema.whole_features, schema.n_levels
        sample = values
        if len(values) > _MOST_ROWS:
            sample = values[np.random.default_rng(0).choice(len(values), _MOST_ROWS, replace=False)]
        edges = np.reshape([edges_for(sample[:, at], n_levels[at]) for at in features], (-1, N_BINS - 1))
        bins, counts, _ = _binned(schema, features, edges, sample)
        is_number = n_levels[features] == 0
        for at in np.flatnonzero(~is_number):
            counts[at] += _if_left_out(values[:, features[at]], sample[:, features[at]])
        outliers = Outliers.learn(bins, is_number) if len(sample) >= FEWEST_ROWS else None
        margin = margin_for((values[:, at] for at in features[is_number]), len(values))
        return cls(edges, shares_of(counts), len(sample), margin, outliers)

    @classmethod
    def derive(cls, schema: Schema, mixture: Mixture) -> "Profile":
        """For a model that kept no profile: a rougher one, from its model of blank cells."""
        is_number, features = mixture.n_levels == 0, schema.whole_features
        edges = np.tile(edges_for(np.empty(0), n_levels=1), (len(is_number), 1))
        counts = np.zeros((len(is_number), N_BINS + 1))
        for at, quantiles in zip(np.flatnonzero(is_number), mixture.quantiles, strict=True):
            edges[at] = edges_for(quantiles, n_levels=0)
            counts[at] = np.bincount(edges[at].searchsorted(quantiles), minlength=N_BINS + 1)
        categories, levels = split_keys(mixture.level_keys)
        places = np.flatnonzero(~is_number)[categories], np.minimum(levels, N_BINS - 1)
        np.add.at(counts, places, mixture.shares @ mixture.level_chances)
        shares = shares_of(counts)
        shares[schema.has_blanks, BLANK_BIN] = np.nan
        # The mixture's rows were not counted, but there were at least about this many.
        n_rows = np.clip(
            FEWEST_IN_GROUP / mixture.shares.min(), ROWS_PER_GROUP, ROWS_PER_GROUP * len(mixture.shares)
        )
        return cls(edges[features], shares[features], int(n_rows))

    def bin(self, schema: Schema, values: Floats) -> Binned:
        return _binned(schema, schema.whole_features, self.edges, values)

    def is_valid(self, schema: Schema) -> bool:
        n_features = len(schema.whole_features)
        return (
            (self.edges.shape, self.shares.shape) == ((n_features, N_BINS - 1), (n_features, N_BINS + 1))
            and bool(((self.shares >= 0) & (self.shares <= 1)).all())
            and 0 < self.n_rows <= _MOST_ROWS
            and MARGIN <= self.margin < 1e3
            and (self.outliers is None or self.outliers.is_valid(n_features))
        )


def shares_of(counts: Floats | Ints) -> Floats:
    """Each bin's share of the filled cells, and then the blanks' share of all."""
    filled = counts[:, :N_BINS].sum(axis=1, keepdims=True)
    totals = np.where(np.arange(N_BINS + 1) == BLANK_BIN, counts.sum(axis=1, keepdims=True), filled)
    return np.asarray(counts / np.where(totals > 0, totals, 1))


def _if_left_out(levels: Floats, sampled: Floats) -> Ints:
    """A change to the counts. Left out, a category's only row would be unseen, and so blank (Good-Turing)."""
    totals = np.bincount(levels[~np.isnan(levels)].astype(np.intp))
    known = sampled[~np.isnan(sampled)].astype(np.intp)
    lost = np.bincount(np.minimum(known[totals[known] == 1], N_BINS - 1), minlength=N_BINS)
    return np.append(-lost, lost.sum())


def _binned(schema: Schema, features: Ints, edges: Floats, values: Floats) -> Binned:
    return bin_cells(values, features, edges, schema.low[features], schema.high[features])
