"""Testing a bagged model for free: each row is predicted by the members that never drew it."""

from abc import abstractmethod

import numpy as np
from sklearn.metrics import r2_score

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.learners.base import Classifier, Learner, Regressor
from prudent.learners.training import Training
from prudent.learners.trees.base import is_count
from prudent.learners.trees.sample import bootstrap


def sample_size(max_samples: float | None, n_rows: int) -> int:
    wanted = 1.0 if max_samples is None else max_samples
    return max(1, int(wanted if is_count(wanted) else wanted * n_rows))


def times_drawn(seed: int, n_draws: int, n_rows: int) -> Array:
    """A member's bootstrap sample. It follows from the seed, so it need not be kept."""
    counts = np.empty(n_rows, np.uint32)
    bootstrap(seed, n_draws, counts)
    return counts


class Bagged(Learner):
    """The mean of members that each learned from a bootstrap sample.

    Attributes:
        oob_score_: With `oob_score`, the out-of-bag accuracy or R².
        oob_error_: With `oob_score`, the out-of-bag share of mistakes, or root mean squared error.
    """

    @abstractmethod
    def _predict_by_member(self, index: int, values: Floats) -> Floats:
        """What `predict_rows` would give if there were only this member."""

    def _out_of_bag(self) -> Floats:
        self._fitted_schema()
        if "out_of_bag_" not in vars(self):
            raise AttributeError("Out-of-bag predictions need a fit with oob_score=True.")
        return self.out_of_bag_

    def _score_out_of_bag(self, training: Training, seeds: Ints, n_draws: int, deadline: Deadline) -> None:
        """A row that every member drew gets NaN, and is not scored."""
        n_rows = len(training.target)
        sums, n_members = np.zeros((n_rows, max(1, training.n_classes))), np.zeros((n_rows, 1))
        for index, seed in enumerate(seeds.tolist()):
            deadline.check()
            rows = np.flatnonzero(times_drawn(seed, n_draws, n_rows) == 0)
            if len(rows):
                sums[rows] += self._predict_by_member(index, training.values[rows])
                n_members[rows] += 1
        predicted = sums / np.where(n_members > 0, n_members, np.nan)
        self.oob_score_, self.oob_error_ = _score_and_error(training, np.flatnonzero(n_members), predicted)
        self.out_of_bag_: Floats = training.by_given_row(predicted)


class BaggedClassifier(Classifier, Bagged):
    @property
    def oob_decision_function_(self) -> Floats:
        """With `oob_score`, each training row's out-of-bag probabilities, or NaN."""
        return self._public_probabilities(self._out_of_bag().copy())


class BaggedRegressor(Regressor, Bagged):
    @property
    def oob_prediction_(self) -> Floats:
        """With `oob_score`, each training row's out-of-bag prediction, or NaN."""
        return self._out_of_bag()[:, 0]


def _score_and_error(training: Training, rows: Ints, predicted: Floats) -> tuple[float, float]:
    if len(rows) < 2:
        return np.nan, np.nan
    truth, predicted, weights = training.target[rows], predicted[rows], training.relative_weights()[rows]
    if training.n_classes:
        accuracy = float(np.average(predicted.argmax(axis=1) == truth, weights=weights))
        return accuracy, 1 - accuracy
    squared_error = np.average((predicted[:, 0] - truth) ** 2, weights=weights)
    return float(r2_score(truth, predicted, sample_weight=weights)), float(np.sqrt(squared_error))
