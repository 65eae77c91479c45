"""Paths: the learners for many values of one parameter, at little more than the cost of one.

A path is given unfitted learners that differ only in that parameter, in ascending order of it. It returns
a function from encoded rows to what each learner's `predict_rows` would give after a fit of its own.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from prudent.core.arrays import Floats
from prudent.core.deadline import Deadline
from prudent.learners.base import Learner
from prudent.learners.ensembles.adaboost import AdaBoostClassifier
from prudent.learners.ensembles.bagging import BaggingClassifier, BaggingRegressor
from prudent.learners.ensembles.path import all_means, all_votes
from prudent.learners.linear.logistic import LogisticClassifier
from prudent.learners.linear.path import all_penalties, all_strengths
from prudent.learners.linear.regression import LinearRegressor
from prudent.learners.neighbors.nearest import NeighborsClassifier, NeighborsRegressor
from prudent.learners.neighbors.path import all_neighbor_counts
from prudent.learners.svm.classifier import SVMClassifier
from prudent.learners.svm.path import all_margins
from prudent.learners.svm.regressor import SVMRegressor
from prudent.learners.training import Training
from prudent.learners.trees.boosted import BoostedTreesClassifier, BoostedTreesRegressor
from prudent.learners.trees.forest import ForestClassifier, ForestRegressor
from prudent.learners.trees.path import all_prunings, all_rounds
from prudent.learners.trees.single import TreeClassifier, TreeRegressor

PredictAll: TypeAlias = Callable[[Floats], list[Floats]]


class Path(NamedTuple):
    parameter: str
    fit: Callable[[Sequence[Any], Training, Deadline], PredictAll]
    suits: Callable[[Any], bool] = lambda learner: True


_PATHS: dict[type, Path] = {
    kind: path
    for kinds, path in {
        (NeighborsClassifier, NeighborsRegressor): Path("n_neighbors", all_neighbor_counts),
        (SVMClassifier, SVMRegressor): Path("C", all_margins),
        (LinearRegressor,): Path("alpha", all_penalties, lambda it: it.penalty == "ridge" and it.degree > 0),
        (LogisticClassifier,): Path("C", all_strengths),
        (TreeClassifier, TreeRegressor): Path("ccp_alpha", all_prunings, lambda it: not it.prune),
        (ForestClassifier, ForestRegressor): Path("n_estimators", all_means),
        (BaggingClassifier, BaggingRegressor): Path("n_estimators", all_means),
        (AdaBoostClassifier,): Path("n_estimators", all_votes),
        (BoostedTreesClassifier, BoostedTreesRegressor): Path(
            "n_estimators", all_rounds, lambda it: not it.early_stopping
        ),
    }.items()
    for kind in kinds
}


def path_of(learner: object) -> Path | None:
    """A subclass has none, since it may fit in a way of its own."""
    path = _PATHS.get(type(learner))
    return path if path and path.suits(learner) else None


def fit_all(learners: Sequence[Learner], training: Training, deadline: Deadline) -> PredictAll:
    """Fit one learner, or several that lie on a path."""
    if len(learners) > 1 and (path := path_of(learners[0])):
        return path.fit(learners, training, deadline)
    fitted = [learner.fit_rows(training, deadline) for learner in learners]
    return lambda values: [learner.predict_rows(values) for learner in fitted]
