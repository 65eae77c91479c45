"""k nearest neighbours: the vote, or the mean, of the training rows most like the one asked about."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.core.kernels import kernel
from prudent.learners.base import TIE_NUDGE, Classifier, Regressor
from prudent.learners.neighbors.base import InstanceLearner, Neighborhoods
from prudent.learners.parameters import Rule, one_of, whole


@dataclass(eq=False, repr=False)
class _Neighbors(InstanceLearner):
    n_neighbors: int = 5
    _: KW_ONLY
    weights: Any = "uniform"
    metric: Any = "euclidean"
    column_weights: Any = None
    scale: bool = True
    n_jobs: int | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = InstanceLearner._parameter_rules | {
        "n_neighbors": whole(at_least=1),
        "weights": one_of("uniform", "distance") | Rule(callable, "a function of the distances"),
    }

    restriction_bias = "Almost none, but its answers stay within the range of the training targets."
    preference_bias = "Near rows have like targets, and columns matter alike unless weighted."

    def predict_rows(self, values: Floats) -> Floats:
        return self._in_batches(self._answer, values, self.n_neighbors_)[0]

    def _answer(self, values: Floats) -> tuple[Floats]:
        return (self._pooled(self._neighborhoods(values)),)

    def _pooled(self, neighborhoods: Neighborhoods) -> Floats:
        _, places, weights = neighborhoods
        outcomes = self.memory_.target.take(places)
        if not self.n_classes_:
            shares = weights / np.einsum("ij->i", weights)[:, None]
            return np.asarray(np.einsum("ij,ij->i", shares, outcomes)[:, None])
        votes = np.zeros((len(places), self.n_classes_))
        _vote(outcomes, weights, votes)
        return votes

    def _neighbors_wanted(self) -> int:
        return int(self.n_neighbors)

    def _closeness(self, distances: Floats, radii: Floats) -> Floats:
        if callable(self.weights):
            return _checked(self.weights(distances), distances)
        closeness = np.ones_like(distances)
        if self.weights == "distance":  # Rows at distance 0 then leave the others no say.
            np.divide(distances[:, :1], distances, out=closeness, where=distances > 0)
        return closeness


@dataclass(kw_only=True, eq=False, repr=False)
class NeighborsClassifier(Classifier, _Neighbors):
    """The vote of the nearest training rows. The parameters are described in docs/neighbors.md.

    A tie goes to the class that has the nearest row:

    >>> model = NeighborsClassifier(n_neighbors=2).fit([[1], [3]], ["near", "far"])
    >>> model.predict([[1.1]]).tolist()
    ['near']
    """


@dataclass(kw_only=True, eq=False, repr=False)
class NeighborsRegressor(Regressor, _Neighbors):
    """The mean of the nearest training rows. The parameters are described in docs/neighbors.md.

    >>> model = NeighborsRegressor(n_neighbors=2).fit([[1], [2], [9]], [10, 20, 90])
    >>> model.predict([[1.2]]).tolist()
    [15.0]
    >>> model.neighbors([[1.2]]).select("row", "share", "target").rows()
    [(0, 0.5, 10.0), (1, 0.5, 20.0)]
    """


def _checked(given: Any, distances: Floats) -> Floats:
    weights = np.array(given, np.float64, order="C")
    if not (
        weights.shape == distances.shape
        and (np.isfinite(weights) & (weights >= 0)).all()
        and weights.any(axis=1).all()
    ):
        raise InputError("weights must give each distance a finite weight, 0 or more, and not 0 to all.")
    return weights


@kernel
def _vote(classes: Ints, weights: Floats, votes: Floats) -> None:
    """Each class's share of the weight. Of those tied for first, the nearest takes a nudge from the rest."""
    for query in range(len(votes)):
        shares, total = votes[query], 0.0
        for rank in range(classes.shape[1]):
            shares[classes[query, rank]] += weights[query, rank]
            total += weights[query, rank]
        winner = classes[query, 0]
        for label in classes[query]:
            if shares[label] > shares[winner]:
                winner = label
        most, n_tied = shares[winner], 0
        for label in range(len(shares)):
            is_tied = shares[label] == most
            shares[label] = shares[label] / total - is_tied * TIE_NUDGE
            n_tied += is_tied
        shares[winner] = most / total + (n_tied - 1) * TIE_NUDGE
