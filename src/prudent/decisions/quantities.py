"""Choosing a quantity, when too much and too little may cost differently."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.core.threads import spans
from prudent.stats.costs import Costs

_N_QUANTILES = 200
_LEVELS = (np.arange(_N_QUANTILES) + 0.5) / _N_QUANTILES
_ROWS_PER_BAND, _MOST_BANDS = 250, 12
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Errors:
    """How outcomes fall around predictions. Errors often grow with the prediction, so it has bands.

    Attributes:
        centers: The middle prediction of each band, rising.
        quantiles: Bands by equally likely values of outcome less prediction.
        mean_squares: For each band.
    """

    centers: Floats
    quantiles: Floats
    mean_squares: Floats

    @classmethod
    def learn(cls, predicted: Floats, outcomes: Floats, weights: Floats) -> "Errors":
        """From predictions for rows that the model had not seen."""
        n_bands = np.clip(len(predicted) // _ROWS_PER_BAND, 1, _MOST_BANDS)
        cuts = np.quantile(predicted, np.arange(1, n_bands) / n_bands, method="lower")
        band_of_row, errors = cuts.searchsorted(predicted), outcomes - predicted
        bands = [band_of_row == band for band in np.unique(band_of_row)]
        return cls(
            np.array([np.median(predicted[rows]) for rows in bands]),
            np.array([_quantile(errors[rows], _LEVELS, weights[rows]) for rows in bands]),
            np.array([np.average(errors[rows] ** 2, weights=weights[rows]) for rows in bands]),
        )

    @classmethod
    def bell_curve(cls, rmse: float) -> "Errors":
        """For a model that kept nothing but the size of its errors."""
        return cls(np.zeros(1), rmse * ndtri(_LEVELS)[None], np.array([rmse**2]))

    def at(self, predicted: Floats, by_band: Floats) -> Floats:
        return np.asarray(np.interp(predicted, self.centers, by_band))

    def outcomes(self, predicted: Floats) -> Floats:
        """A new last axis of equally likely outcomes."""
        place = self.at(predicted, np.arange(len(self.centers), dtype=np.float64))[..., None]
        below, above = (self.quantiles[ends(place[..., 0]).astype(np.intp)] for ends in (np.floor, np.ceil))
        return np.asarray(predicted[..., None] + below + place % 1 * (above - below))

    def validate(self) -> None:
        n_bands, parts = self.centers.size, (self.centers, self.quantiles, self.mean_squares)
        shapes = [(n_bands,), (n_bands, _N_QUANTILES), (n_bands,)]
        if not (n_bands and [p.shape for p in parts] == shapes and all(np.isfinite(p).all() for p in parts)):
            raise InputError("The parts of the model of errors do not fit together.")


class QuantityPolicy:
    """With no costs the loss is squared error, and the action is the prediction.

    With costs, one more unit pays until the chance of being too high reaches too_low / (too_high +
    too_low). So the action is that quantile of the outcome. Predictions are rows by one column.
    """

    def __init__(self, costs: Costs, errors: Errors | None) -> None:
        if for_classes := costs.given().keys() - {"too_high", "too_low", "per"}:
            name = min(for_classes).replace("table", "A table of costs")
            raise InputError(
                f"{name} is for classes, but this model predicts a quantity. Use too_high, too_low."
            )
        if costs.is_for_quantity and errors is None:
            raise InputError(
                "Costs need the model's errors on new rows. Fit it with learn, which keeps them."
            )
        self.costs, self._errors = costs, errors or Errors.bell_curve(np.nan)
        self._too_high, self._too_low = costs.too_high or 1.0, costs.too_low or 1.0
        self._level = self._too_low / (self._too_high + self._too_low)

    def choose(self, drawn: Floats) -> tuple[Floats, Floats]:
        """Each row's action, and its risk for one unit. `drawn` is rows by equally likely predictions."""
        errors = self._errors
        if not self.costs.is_for_quantity:
            return drawn.mean(axis=1), errors.at(drawn, errors.mean_squares).mean(axis=1) + drawn.var(axis=1)
        if drawn.shape[1] == 1:
            offsets, risks = self._best_for(errors.quantiles)
            return drawn[:, 0] + errors.at(drawn[:, 0], offsets), errors.at(drawn[:, 0], risks)
        actions, risks = np.empty((2, len(drawn)))
        for start, stop in spans(len(drawn), 64):
            outcomes = errors.outcomes(drawn[start:stop]).reshape(stop - start, -1)
            actions[start:stop], risks[start:stop] = self._best_for(outcomes)
        return actions, risks

    def incurred(self, predicted: Floats, outcomes: Array, amounts: Floats) -> Floats:
        return self._loss(self.choose(predicted)[0] - outcomes) * amounts

    def incurred_ignoring_costs(self, predicted: Floats, outcomes: Array, amounts: Floats) -> Floats:
        return self._loss(predicted[:, 0] - outcomes) * amounts

    def best_single(self, outcomes: Array, amounts: Floats, weights: Floats) -> tuple[str, Floats]:
        stakes = weights * amounts if amounts.any() else weights
        is_linear = self.costs.is_for_quantity
        best = _quantile(outcomes, self._level, stakes) if is_linear else np.average(outcomes, weights=stakes)
        return f"{best:.6g}", self._loss(best - outcomes) * amounts

    def most_worth(self, predicted: Floats, amounts: Floats) -> Floats:
        return np.full(len(predicted), np.inf)

    def worth(self, answered: Floats, predicted: Floats | None, amounts: Floats) -> Floats:
        """The risk of one action for all the answers, less that of an action for each."""
        drawn = answered[:, :, 0]
        if not self.costs.is_for_quantity:
            return np.asarray((drawn - drawn[:, :1]).var(axis=1) * amounts)
        without = self.choose(drawn)[1]
        saving = without - self.choose(drawn.reshape(-1, 1))[1].reshape(drawn.shape).mean(axis=1)
        return np.where(saving > _ROUNDING * without, saving, 0.0) * amounts

    def support(self, predicted: Floats, otherwise: Floats, amounts: Floats) -> Floats:
        return np.abs(predicted - otherwise)[:, 0]

    def _best_for(self, outcomes: Floats) -> tuple[Floats, Floats]:
        """The best action for each row of equally likely outcomes, and its mean loss."""
        actions = np.quantile(outcomes, self._level, axis=1, method="inverted_cdf")
        return actions, self._loss(actions[:, None] - outcomes).mean(axis=1)

    def _loss(self, excess: Floats) -> Floats:
        if not self.costs.is_for_quantity:
            return np.square(excess)
        return np.maximum(self._too_high * excess, -self._too_low * excess)


def _quantile(values: Floats, levels: Floats | float, weights: Floats) -> Floats:
    return np.asarray(np.quantile(values, levels, weights=weights, method="inverted_cdf"))
