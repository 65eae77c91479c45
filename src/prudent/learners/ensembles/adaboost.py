"""AdaBoost: a weighted vote of hypotheses, each learned with more weight on the earlier ones' mistakes."""

import warnings
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.kernels import kernel
from prudent.core.threads import thread_count
from prudent.learners.base import Classifier, require_same_length, seed_from
from prudent.learners.ensembles import rounds
from prudent.learners.ensembles.base import Ensemble, bins_and_rules, is_plain_tree
from prudent.learners.ensembles.stumps import WeakStumps, suits_stumps
from prudent.learners.ensembles.weak import Weak, WeakMembers, WeakTrees
from prudent.learners.linear.model import softmax
from prudent.learners.members import CLASSIFIER
from prudent.learners.parameters import N_JOBS, RANDOM_STATE, Rule, one_of, real, whole
from prudent.learners.training import Training
from prudent.learners.trees.nodes import VALUES, Trees
from prudent.learners.trees.rules import rules_of
from prudent.learners.trees.single import TreeClassifier
from prudent.tables.target import read_outcomes, read_weights


@dataclass(eq=False, repr=False)
class AdaBoostClassifier(Classifier, Ensemble):
    """AdaBoost of any classifier, by default a tree of one split. See docs/ensembles.md.

    >>> X, y = [[1], [2], [3], [4]], ["no", "yes", "no", "no"]
    >>> model = AdaBoostClassifier(n_estimators=5).fit(X, y)
    >>> model.errors_[0].item(), model.alphas_[0].round(4).item()
    (0.25, 0.5493)
    >>> model.predict(X).tolist()
    ['no', 'yes', 'no', 'no']

    Attributes:
        errors_: Each round's error, weighted by that round's distribution.
        alphas_: Each round's weight in the vote.
        stopped_: Why no more rounds were run: "n_estimators", "perfect" or "chance".
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    learning_rate: float = 1.0
    random_state: Any = None
    n_jobs: int | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "estimator": one_of(None) | CLASSIFIER,
        "n_estimators": whole(at_least=1),
        "learning_rate": real(above=0),
        "random_state": RANDOM_STATE,
        "n_jobs": N_JOBS,
    }

    restriction_bias = "Weighted votes of the hypotheses that its weak learner can represent."
    preference_bias = "Votes with wide margins, even on the hardest rows."

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        weak = self._weak_learner(training)
        hypotheses = self._boost(weak, int(np.count_nonzero(np.bincount(training.target))), deadline)
        self.trees_, self.members_ = None, ()
        if isinstance(weak, WeakTrees):
            self.trees_ = _voting(Trees.joined(hypotheses), self.alphas_, training.n_classes)
        else:
            self.members_ = tuple(hypotheses)
        if not self.alphas_.any():
            warnings.warn(
                f"AdaBoost learned nothing: its first hypothesis has error {self.errors_[0]:.3g}, no better "
                "than chance. Give it a stronger estimator, such as TreeClassifier(max_depth=3).",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self

    def _weak_learner(self, training: Training) -> Weak:
        estimator = TreeClassifier(max_depth=1, max_bins=255) if self.estimator is None else self.estimator
        if not is_plain_tree(estimator):
            return WeakMembers(estimator, training, thread_count(self.n_jobs))
        bins, rules = bins_and_rules(estimator, training, thread_count(self.n_jobs))
        kind = WeakStumps if suits_stumps(bins, rules, training.n_classes) else WeakTrees
        return kind(bins, rules, training)

    def _boost(self, weak: Weak, n_classes: int, deadline: Deadline) -> list[Any]:
        """The hypotheses. One that is no better than chance is kept, to be shown, but has no vote."""
        seed = seed_from(self.random_state)
        hypotheses, errors, alphas = [], [], list[float]()
        self.stopped_ = "n_estimators"
        while len(alphas) < self.n_estimators and self.stopped_ == "n_estimators":
            hypothesis, is_wrong = weak.learn(seed ^ len(alphas), deadline)
            error = rounds.weighted_error(weak.distribution, is_wrong)
            if error == 0:
                self.stopped_, alpha = "perfect", rounds.alpha_for_perfection(alphas, n_classes)
            elif rounds.beats_chance(error, n_classes):
                alpha = rounds.alpha_for(error, n_classes, self.learning_rate)
                weak.reweigh(is_wrong, error, alpha)
            else:
                self.stopped_, alpha = "chance", 0.0
            hypotheses.append(hypothesis)
            errors.append(error)
            alphas.append(alpha)
        self.errors_, self.alphas_ = np.array(errors), np.array(alphas)
        return hypotheses

    def predict_rows(self, values: Floats) -> Floats:
        votes = self._sum_of_members(values)
        _votes_to_probabilities(votes)
        return votes

    @property
    def normalizers_(self) -> Floats:
        """Each round's Z. Their product bounds the training error."""
        self._fitted_schema()
        return rounds.normalizers(self.errors_, self.alphas_)

    @property
    def rounds_(self) -> pl.DataFrame:
        """Each round's error, alpha and Z, the bound on training error so far, and a tree's rules."""
        normalizers = self.normalizers_
        columns = {
            "error": self.errors_,
            "alpha": self.alphas_,
            "Z": normalizers,
            "bound": normalizers.cumprod(),
        }
        frame = pl.DataFrame(columns).with_row_index("round", offset=1)
        return (
            frame if self.trees_ is None else frame.with_columns(pl.Series("rules", self._rules(self.trees_)))
        )

    def margins(self, X: Any, y: Any) -> Floats:
        """For each row, the share of the vote for its label less the greatest share for another class.

        It runs from -1 to 1, and is positive if the row is classified rightly. NaN if it has no label.

        >>> X, y = [[1], [2], [3], [4]], ["no", "no", "yes", "yes"]
        >>> AdaBoostClassifier().fit(X, y).margins(X, y).tolist()
        [1.0, 1.0, 1.0, 1.0]
        """
        values, truth, is_labelled = self._labelled(X, y)
        votes = self.blanks_.average(self._sum_of_members, values) / (self.alphas_.sum() or 1)
        margins = (votes * truth).sum(axis=1) - (votes * ~truth).max(axis=1)
        return np.where(is_labelled, margins, np.nan)

    def distributions(self, X: Any, y: Any, sample_weight: Any = None) -> Floats:
        """Given the training rows, the weights D that each round learned from, and those after the last.

        The result is rounds + 1 by rows. It is worked out again here, so that the model need not hold it.

        >>> X, y = [[1], [2], [3], [4]], ["no", "yes", "no", "no"]
        >>> AdaBoostClassifier(n_estimators=1).fit(X, y).distributions(X, y).round(2).tolist()
        [[0.25, 0.25, 0.25, 0.25], [0.17, 0.5, 0.17, 0.17]]
        """
        values, truth, is_labelled = self._labelled(X, y)
        weights = is_labelled * (1.0 if sample_weight is None else read_weights(sample_weight, len(values)))
        rows = np.flatnonzero(weights)
        if not len(rows):
            raise InputError("No row has both a label and some weight.")
        values, truth, distribution = values[rows], truth[rows], rounds.first_distribution(weights[rows])
        history = np.zeros((len(self.alphas_) + 1, len(weights)))
        history[0, rows] = distribution
        for index, alpha in enumerate(self.alphas_.tolist()):
            votes = self.blanks_.average(partial(self._predict_by_member, index), values)
            is_wrong = (votes * ~truth).sum(axis=1) / (alpha or 1)
            rounds.reweigh(distribution, is_wrong, rounds.weighted_error(distribution, is_wrong), alpha)
            history[index + 1, rows] = distribution
        return history

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        super().check_fit(n_levels, n_classes)
        for figures, limit in ((self.errors_, 1 + 1e-9), (self.alphas_, 1e150)):
            if figures.shape != (self._n_members(),) or not ((figures >= 0) & (figures <= limit)).all():
                raise InputError("The model is damaged: its rounds don't fit its members.")

    def _predict_by_member(self, index: int, values: Floats) -> Floats:
        """Alpha, for the one class that the round votes for. A tree's leaves hold just that."""
        outputs = super()._predict_by_member(index, values)
        if self.trees_ is None:
            return _ballots(outputs.argmax(axis=1), self.alphas_[index], outputs.shape[1])
        return outputs

    def _labelled(self, X: Any, y: Any) -> tuple[Floats, Array, Array]:
        """The encoded rows, whether each class index is each row's label, and which rows have one."""
        values = self._fitted_schema().encode(X)
        places, is_labelled = read_outcomes(y, self.classes_)
        require_same_length(len(values), len(places))
        return values, places[:, None] == self.class_order_, is_labelled

    def _rules(self, trees: Trees) -> list[list[str]]:
        features, had_blanks = self._fitted_schema().features, self.schema_.has_blanks.tolist()
        labels = self.classes_[self.class_order_]

        def outcome(votes: Floats) -> str:
            return str(labels[votes.argmax()]) if votes.any() else "no vote"

        return [rules_of(trees.part(at, at + 1), features, had_blanks, outcome) for at in range(len(trees))]


def _voting(trees: Trees, alphas: Floats, n_classes: int) -> Trees:
    """Trees whose leaves name a class, as trees whose leaves give that class their round's alpha."""
    classes, alphas = trees.values[:, 0].astype(np.int64), alphas.repeat(np.diff(trees.starts[:, VALUES]))
    return replace(trees, values=_ballots(classes, alphas, n_classes))


def _ballots(classes: Ints, alphas: Floats | float, n_classes: int) -> Floats:
    ballots = np.zeros((len(classes), n_classes))
    ballots[np.arange(len(classes)), classes] = alphas
    return ballots


@kernel
def _votes_to_probabilities(votes: Floats) -> None:
    """The exponential loss is least where each class's probability is in proportion to exp(2 · votes)."""
    for cell in range(votes.size):
        votes.flat[cell] *= 2
    softmax(votes)
