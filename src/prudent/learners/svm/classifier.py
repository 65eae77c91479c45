"""Support vector classification, with one machine for each pair of classes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.threads import thread_count
from prudent.learners.base import Classifier, seed_from
from prudent.learners.parameters import BOOLEAN, RANDOM_STATE, Rule, one_of, real
from prudent.learners.svm.base import SupportVectorLearner
from prudent.learners.svm.cache import ReusedGram, StoredGram
from prudent.learners.svm.dual import Dual
from prudent.learners.svm.fitting import Fitter, Solution
from prudent.learners.svm.grams import Gram
from prudent.learners.svm.machines import check_machines, is_moderate, require
from prudent.learners.svm.probabilities import verdicts, winning_probabilities
from prudent.learners.svm.sigmoids import N_FOLDS, fit_sigmoid, held_out_folds
from prudent.learners.training import Training

_NO_SIGMOIDS = np.empty((0, 0))
_FEWEST_THREADED = 700  # Rows of a machine. With fewer, threads mostly wait for Python.


class _Pair(NamedTuple):
    """The rows of two classes."""

    rows: Ints
    signs: Floats
    weights: Floats
    gram: Gram


class _Machine(NamedTuple):
    solution: Solution
    sigmoid: tuple[float, float]


def _gives_probabilities(model: "SVMClassifier") -> bool:
    if not model.probability or not len(getattr(model, "sigmoids_", "unfitted")):
        raise AttributeError("predict_proba needs a fit with probability=True.")
    return True


@dataclass(kw_only=True, eq=False, repr=False)
class SVMClassifier(Classifier, SupportVectorLearner):
    """A support vector machine for classes. The parameters are described in docs/svm.md.

    Attributes:
        present_: The class indices that training had. Each pair of them has a machine.
        sigmoids_: Each machine's slope (first row) and offset, to log odds; no rows without `probability`.

    >>> svm = SVMClassifier(kernel="linear", scale=False).fit([[-2, 0], [2, 0], [5, 1]], ["no", "yes", "yes"])
    >>> svm.support_.tolist(), svm.alphas_.round(9).tolist(), round(svm.margin_, 9)
    ([0, 1], [0.125, 0.125], 4.0)
    """

    probability: bool = True
    random_state: Any = None

    _parameter_rules: ClassVar[dict[str, Rule]] = SupportVectorLearner._parameter_rules | {
        "C": real(above=0) | one_of(math.inf),
        "probability": BOOLEAN,
        "random_state": RANDOM_STATE,
    }

    restriction_bias = "Flat boundaries in the kernel's space: with the RBF kernel, almost any."
    preference_bias = "The widest margin between the classes."

    def _fit_each(self, learners: Sequence[Self], training: Training, deadline: Deadline) -> None:
        design, similarity, matrix = self._space(training)
        fitter, gram = self._fitter(training, deadline), similarity.gram(matrix)
        present = np.bincount(training.target).nonzero()[0]
        by_class = [(training.target == index).nonzero()[0] for index in present]
        seed = seed_from(self.random_state) if self.probability else None
        limits, weights = [learner._limits(training) for learner in learners], training.relative_weights()

        def fit_pair(fitter: Fitter, pair: tuple[Ints, Ints]) -> list[_Machine]:
            rows = np.sort(np.concatenate(pair), kind="stable")
            signs = np.where(training.target[rows] == training.target[pair[0][0]], 1.0, -1.0)
            own = _Pair(rows, signs, weights[rows], fitter.cached(gram.take(rows), len(learners)))
            return [_fit_machine(fitter, own, each[rows], seed) for each in limits]

        in_threads = 2 * len(matrix) >= _FEWEST_THREADED * len(by_class)
        fits = fitter.map(fit_pair, list(combinations(by_class, 2)), in_threads)
        for place, learner in enumerate(learners):
            learner._keep(training, design, similarity, [each[place].solution for each in fits])
            sigmoids = np.reshape([each[place].sigmoid for each in fits], (-1, 2)).T
            learner._keep_classes(training.n_classes, present, sigmoids)

    def _keep_classes(self, n_classes: int, present: Ints, sigmoids: Floats) -> None:
        self.n_classes_, self.present_ = n_classes, present
        self.sigmoids_: Floats = np.array(sigmoids if self.probability else _NO_SIGMOIDS, float, order="C")

    def predict_rows(self, values: Floats) -> Floats:
        """Without `probability`, the winner gets 1."""
        return winning_probabilities(self._verdicts(self.sigmoids_, values))

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        present = self.present_
        require(self.n_classes_ == n_classes and present.ndim == 1 and present.flags.c_contiguous, "classes")
        require(len(present) and (np.diff([-1, *present.tolist(), n_classes]) > 0).all(), "classes")
        check_machines(self.machines_, n_levels, n_machines := math.comb(len(present), 2))
        shape = (2, n_machines) if self.sigmoids_.shape[:1] != (0,) else (0, 0)
        require(is_moderate(self.sigmoids_, shape) and self.sigmoids_.flags.c_contiguous, "probabilities")

    def decision_function(self, X: Any) -> Floats:
        """For two classes, a value that is positive for the second. For more, a score for each class.

        >>> svm = SVMClassifier(kernel="linear", scale=False).fit([[-1], [1]], ["left", "right"])
        >>> svm.decision_function([[-2], [0.5]]).round(3).tolist()
        [-2.0, 0.5]
        """
        scores = self._scores(X)[:, self._class_order.argsort()]
        return scores[:, 1] if self.n_classes_ == 2 else scores

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """For each row, the probability of each of `classes_`."""
        return super().predict_proba(X)

    @property
    def pairs_(self) -> Array:
        """For each machine, the class that a positive value stands for, and then the other."""
        return np.asarray(self.classes_[self._public_pairs()[0]])

    @property
    def dual_coef_(self) -> Floats:
        """Machines by support vectors: alpha, signed as the vector's class is in `pairs_`."""
        return self._as_public(self._machines().coefficients.toarray())

    @property
    def alphas_(self) -> Floats:
        """Each support vector's Lagrange multiplier. With more than two classes, a row for each machine."""
        alphas = np.abs(self.dual_coef_)
        return alphas[0] if self.n_classes_ == 2 else alphas

    @property
    def coef_(self) -> Floats:
        """With the linear kernel, w in the user's units: machines by `terms_`."""
        return self._as_public(self._hyperplanes()[0])

    @property
    def intercept_(self) -> Floats:
        """Each machine's b."""
        return self._as_public(self._intercepts())

    @property
    def margin_(self) -> float | Floats:
        """2/‖w‖, in the kernel's space. With more than two classes, one for each machine."""
        margins = np.abs(self._as_public(self._margins()))
        return float(margins[0]) if self.n_classes_ == 2 else margins

    @property
    def _class_order(self) -> Ints:
        return np.asarray(self.class_order_)

    def _public_pairs(self) -> tuple[Ints, Ints, Floats]:
        """The pairs in scikit-learn's order and direction, with the machine and the sign that give each."""
        self._fitted_schema()
        own = self._class_order[np.array([*combinations(self.present_, 2)])]
        public = np.sort(own)[:, :: -1 if self.n_classes_ == 2 else 1]
        order = np.lexsort(public.T[::-1])
        return public[order], order, np.where(public[:, 0] == own[:, 0], 1.0, -1.0)[order]

    def _as_public(self, by_machine: Floats) -> Floats:
        _, order, signs = self._public_pairs()
        return np.asarray((by_machine[order].T * signs).T + 0.0)

    def _verdicts(self, sigmoids: Floats, values: Floats) -> Floats:
        def finish(decisions: Floats) -> Floats:
            return verdicts(decisions, self.present_, self.n_classes_, sigmoids)

        return self.machines_.answers(values, finish, thread_count(self.n_jobs))

    def _averaged_verdicts(self, X: Any, with_probabilities: bool) -> Floats:
        """Scores and probabilities are averaged over a row's blanks before a winner is named."""
        values, has_blanks = self._fitted_schema().encode_noting_blanks(X)
        judge = partial(self._verdicts, self.sigmoids_ if with_probabilities else _NO_SIGMOIDS)
        return self.blanks_.average(judge, values) if has_blanks else judge(values)

    def _outputs(self, X: Any) -> Floats:
        return winning_probabilities(self._averaged_verdicts(X, with_probabilities=True))

    def _scores(self, X: Any) -> Floats:
        return self._averaged_verdicts(X, with_probabilities=False)[:, : self.n_classes_]

    def _winners(self, X: Any) -> Ints:
        """Those of the decision function, which needs no probabilities and never disagrees with them."""
        winners = self._scores(X).argmax(axis=1)
        return np.asarray(self._class_order.take(winners))


def _fit_machine(fitter: Fitter, pair: _Pair, limits: Floats, seed: int | None) -> _Machine:
    """Without a seed, it gets no sigmoid."""
    rows, signs, weights, gram = pair
    dual = Dual.of_classes(signs, limits)
    solution = fitter.fit(dual, gram, rows)
    if seed is None:
        return _Machine(solution, (0, 0))
    if not solution.has_converged:  # Nor will the folds, so they share one allowance.
        fitter = replace(fitter, most_steps=fitter.most_steps // N_FOLDS)
    scored, values, has_converged = _fair_values(fitter, dual, gram, signs, seed)
    solution = solution._replace(has_converged=solution.has_converged and has_converged)
    return _Machine(solution, fit_sigmoid(values, signs[scored] > 0, weights[scored]))


def _fair_values(
    fitter: Fitter, solved: Dual, gram: Gram, signs: Floats, seed: int
) -> tuple[Ints, Floats, bool]:
    """Some rows, their decision values by cross-validation, and whether every fold converged.

    A class's only row can't be held out, and keeps the value that it has.
    """
    folds = held_out_folds(signs, np.random.default_rng(seed).permutation(len(signs)))
    has_one_user = isinstance(gram, StoredGram | ReusedGram)  # They fill as they are read.
    in_threads = len(signs) >= _FEWEST_THREADED and not has_one_user
    found = fitter.map(
        lambda fitter, held: fitter.held_out_values(solved, gram, signs, held), folds, in_threads
    )
    values, is_scored = solved.decision_values(signs), np.bincount(signs > 0)[(signs > 0) * 1] == 1
    for held, (held_values, _) in zip(folds, found, strict=True):
        values[held], is_scored[held] = held_values, True
    return is_scored.nonzero()[0], values[is_scored], all(has_converged for _, has_converged in found)
