"""The loss of a net on rows that it does not learn from."""

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.learners.neural.network import Network
from prudent.learners.neural.steps import Examples

_NEWTON_STEPS = 2
_LEAST_SHARPNESS = 0.05


class Validation:
    """A net grows too sure of itself long before it stops learning which class is likelier. Stopping then
    would waste that, so with `tempering` it is judged, and kept, with its scores shrunk as far as helps."""

    def __init__(self, network: Network, examples: Examples, loss: str, tempering: bool) -> None:
        self._network, self._net, self._places = network, network.new_net(), network.places()
        self._examples, self._loss = examples, loss
        self._shares = examples.importance / examples.importance.sum(dtype=float)
        self._tempering, self._sharpness = tempering, 1.0

    def judge(self, weights: Array) -> tuple[float, Array]:
        """The mean loss, and the weights that have it."""
        self._net.weights[self._places] = weights
        outputs = self._network.outputs(self._examples.table, 1, self._net)
        if self._loss != "log_loss":
            errors = np.abs(outputs[:, 0] - self._examples.target)
            return self._mean(errors**2 / 2 if self._loss == "squared_error" else errors), weights
        scores = np.vstack([np.zeros((int(outputs.shape[1] == 1), len(outputs))), outputs.T])
        scores = np.ascontiguousarray(scores - scores.max(axis=0), np.float32)
        right = scores[self._examples.target.astype(np.int64), np.arange(len(outputs))]
        if self._tempering:
            self._temper(scores, right)
            weights = weights.copy()
            self._network.matrices(weights)[-1] *= self._sharpness
        return self._mean(
            np.log(np.exp(self._sharpness * scores).sum(axis=0)) - self._sharpness * right
        ), weights

    def _temper(self, scores: Array, right: Array) -> None:
        """The best factor changes little between iterations, so Newton's method starts from the last."""
        for _ in range(_NEWTON_STEPS):
            chances = np.exp(self._sharpness * scores)
            chances /= chances.sum(axis=0)
            expected = (chances * scores).sum(axis=0)
            slope, bend = (
                self._mean(expected - right),
                self._mean((chances * (scores - expected) ** 2).sum(axis=0)),
            )
            factor = min(max(1 - slope / (self._sharpness * bend + 1e-12), 0.7), 1.4)
            self._sharpness = min(max(self._sharpness * factor, _LEAST_SHARPNESS), 1.0)

    def _mean(self, by_row: Floats) -> float:
        return float((self._shares * by_row).sum())
