"""Whether a finite set of hypotheses can be boosted: a game between a distribution and a hypothesis."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.optimize import linprog

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.tables.target import read_weights

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class WeakLearnability:
    """True if, under every distribution over the examples, some hypothesis has an error below ½.

    Attributes:
        worst_distribution: Weights on the examples under which the best hypothesis does worst.
        worst_error: The error of the best hypothesis under those weights.
        votes: Weights on the hypotheses. On no example do more than `worst_error` of them go to mistakes,
            so for a weak learner their majority is always right.
        mistakes: Hypotheses by examples, True where one is wrong.
    """

    is_weak_learner: bool
    worst_error: float
    worst_distribution: Floats
    votes: Floats
    mistakes: Array = field(repr=False)

    def __bool__(self) -> bool:
        return self.is_weak_learner

    def errors(self, weights: Any = 1) -> Floats:
        """Each hypothesis's error when the examples have these weights, by default equal."""
        weights = read_weights(weights, self.mistakes.shape[1])
        if not weights.any():
            raise InputError("The weights are all zero.")
        return np.asarray(self.mistakes @ weights / weights.sum())


def weak_learnability(predictions: Any, labels: Any) -> WeakLearnability:
    """Test hypotheses, given as one list for each of what it predicts on the examples.

    >>> found = weak_learnability([[0, 1, 1], [1, 0, 1], [1, 1, 0]], labels=[1, 1, 1])
    >>> found.is_weak_learner, round(found.worst_error, 4)
    (True, 0.3333)
    """
    mistakes = _mistakes(predictions, labels)
    n_hypotheses, n_examples = mistakes.shape
    # The unknowns are the distribution, and a floor under every hypothesis's error, to be raised.
    solution = linprog(
        c=np.r_[np.zeros(n_examples), -1],
        A_ub=np.column_stack([-1.0 * mistakes, np.ones(n_hypotheses)]),
        b_ub=np.zeros(n_hypotheses),
        A_eq=[np.r_[np.ones(n_examples), 0]],
        b_eq=[1],
        bounds=[(0, None)] * n_examples + [(None, None)],
    )
    distribution, votes = np.maximum(solution.x[:-1], 0), np.maximum(-solution.ineqlin.marginals, 0)
    distribution, votes = distribution / distribution.sum(), votes / votes.sum()
    is_weak_learner = bool((votes @ mistakes).max() < 0.5 - _ROUNDING)
    return WeakLearnability(
        is_weak_learner, float((mistakes @ distribution).min()), distribution, votes, mistakes
    )


def _mistakes(predictions: Any, labels: Any) -> Array:
    if hasattr(predictions, "columns"):
        raise InputError("Give the predictions as one list for each hypothesis, not as a frame.")
    predicted, truth = np.asarray(predictions, dtype=object), np.asarray(labels, dtype=object)
    if predicted.ndim != 2 or predicted.shape[1:] != truth.shape or not predicted.size:
        raise InputError(
            f"Each hypothesis needs one prediction for each label, but the predictions have shape "
            f"{predicted.shape} and the labels {truth.shape}."
        )
    known = set(truth)
    if any(label is None or label != label for label in known):
        raise InputError("Every example needs a label.")
    if len(known) > 1 and (strange := set(predicted.flat) - known) and not known <= set(predicted.flat):
        raise InputError(f"A hypothesis predicts {strange.pop()!r}: are they spelled as the labels are?")
    return np.asarray(predicted != truth)
