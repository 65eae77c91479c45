"""Locally weighted learning: for each row asked about, a model is fitted to its neighbours alone."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import map_in_threads, spans, thread_count
from prudent.learners.base import Classifier, Regressor, seed_from
from prudent.learners.members import CLASSIFIER, REGRESSOR, fit_member, seeded
from prudent.learners.neighbors.base import InstanceLearner
from prudent.learners.neighbors.logits import chances_at
from prudent.learners.neighbors.lowess import LEAST_WEIGHT
from prudent.learners.neighbors.patches import padded
from prudent.learners.neighbors.planes import planes_at
from prudent.learners.parameters import RANDOM_STATE, Rule, one_of, real, whole
from prudent.learners.training import Training

_NEIGHBORS_PER_COLUMN = 20
_MOST_BY_DEFAULT = 500
_COST_OF_AN_ESTIMATOR = 1 << 13  # In neighbours found.
_CURVE_ROWS_PER_BATCH = 1 << 20


@dataclass(eq=False, repr=False)
class _Local(InstanceLearner):
    estimator: Any = None
    n_neighbors: float | None = None
    _: KW_ONLY
    weights: str = "tricube"
    metric: Any = "euclidean"
    column_weights: Any = None
    scale: bool = True
    random_state: Any = None
    n_jobs: int | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = InstanceLearner._parameter_rules | {
        "n_neighbors": one_of(None) | whole(at_least=1) | real(above=0, at_most=1),
        "weights": one_of("tricube", "uniform"),
        "random_state": RANDOM_STATE,
    }

    restriction_bias = "Almost none: any function that its estimator can match piece by piece."
    preference_bias = "Smooth functions, which a simple model fits well near each row."

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        self.seed_ = 0
        if self.estimator is not None:
            self.seed_ = seed_from(self.random_state)
            seeded(self.estimator, self.seed_)  # Its parameters are refused now, and not at each prediction.
        return super().fit_rows(training, deadline)

    def predict_rows(self, values: Floats) -> Floats:
        cost = self.n_neighbors_ * (1 + self.memory_.design.width // 16)
        cost += _COST_OF_AN_ESTIMATOR * (self.estimator is not None)
        return self._in_batches(self._answer, values, cost)[0]

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        super().check_fit(n_levels, n_classes)
        if self.seed_ < 0:
            raise InputError("The model is damaged: its seed is negative.")

    def _answer(self, values: Floats) -> tuple[Floats]:
        memory, (_, places, weights) = self.memory_, self._neighborhoods(values)
        # Together the neighbours weigh as much as that many plain rows, whatever the kernel.
        weights = weights * (self.n_neighbors_ / weights.sum(axis=1, keepdims=True))
        if self.estimator is not None:
            answers = [*map(self._ask_estimator, values, places, weights)]
            return (np.array(answers).reshape(len(values), max(1, self.n_classes_)),)
        rows = memory.points, memory.standardisers, memory.target
        neighbors = memory.as_points(values), *padded(places, weights)
        outputs = (
            chances_at(*rows, self.n_classes_, *neighbors)
            if self.n_classes_
            else planes_at(*rows, *neighbors)
        )
        if not np.isfinite(outputs).all():
            raise InputError("A row is so far from the training rows that its local model overflows.")
        return (outputs,)

    def _ask_estimator(self, query: Floats, places: Ints, weights: Floats) -> Floats:
        memory, places, weights = self.memory_, places[weights > 0], weights[weights > 0]
        rows = memory.values[places], memory.design.n_levels, memory.target[places], self.n_classes_
        training = Training(*rows, None if (weights == 1).all() else weights)
        member = fit_member(self.estimator, training, self.seed_, Deadline())
        answer: Floats = member.predict_rows(query[None].copy())[0]
        return answer

    def _neighbors_wanted(self) -> int:
        wanted = self.n_neighbors
        if wanted is None:
            return min(_NEIGHBORS_PER_COLUMN * (self.memory_.design.width + 1), _MOST_BY_DEFAULT)
        if isinstance(wanted, int | np.integer):
            return int(wanted)
        return max(1, int(wanted * self.memory_.size + 1e-10))

    def _closeness(self, distances: Floats, radii: Floats) -> Floats:
        if self.weights == "uniform":
            return np.ones_like(distances)
        shares = np.minimum(distances, radii) / np.where(radii > 0, radii, 1)
        inside = 1 - shares * shares * shares
        closeness: Floats = np.maximum(inside * inside * inside, LEAST_WEIGHT)
        return closeness


@dataclass(eq=False, repr=False)
class LocalClassifier(Classifier, _Local):
    """For each row, a classifier fitted to its neighbours: by default, logistic regression.

    The parameters are described in docs/neighbors.md.

    >>> sizes = [[size] for size in range(90)]
    >>> model = LocalClassifier(n_neighbors=20).fit(sizes, ["wrong"] * 30 + ["right"] * 30 + ["wrong"] * 30)
    >>> model.predict([[25], [45], [65]]).tolist()
    ['wrong', 'right', 'wrong']
    """

    _parameter_rules: ClassVar[dict[str, Rule]] = _Local._parameter_rules | {
        "estimator": one_of(None) | CLASSIFIER
    }


@dataclass(eq=False, repr=False)
class LocalRegressor(Regressor, _Local):
    """For each row, a regressor fitted to its neighbours: by default a plane, which makes it LOWESS.

    The parameters are described in docs/neighbors.md.

    >>> model = LocalRegressor(n_neighbors=5).fit([[x] for x in range(-9, 10)], [*map(abs, range(-9, 10))])
    >>> model.predict([[-4.5], [20]]).round(6).tolist()
    [4.5, 20.0]
    """

    _parameter_rules: ClassVar[dict[str, Rule]] = _Local._parameter_rules | {
        "estimator": one_of(None) | REGRESSOR
    }

    def predict_rows(self, values: Floats) -> Floats:
        curve, k = self.memory_.curve, self.n_neighbors_
        if curve is None or self.estimator is not None or self.weights != "tricube":
            return super().predict_rows(values)
        pieces = [values[start:stop, 0] for start, stop in spans(len(values), 1 + _CURVE_ROWS_PER_BATCH // k)]
        found = map_in_threads(lambda piece: curve.heights(piece, k), pieces, thread_count(self.n_jobs))
        heights = np.concatenate([np.empty(0), *found])[:, None]
        if (is_left := ~np.isfinite(heights[:, 0])).any():
            heights[is_left] = super().predict_rows(values[is_left])
        return heights
