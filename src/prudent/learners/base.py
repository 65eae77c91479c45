"""What all learners share: reading the user's data, checking parameters, and naming the classes.

A learner itself sees only numbers. It implements `fit_rows` and `predict_rows`.
"""

import copy
import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score, r2_score

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.display import Displayed
from prudent.core.errors import InputError
from prudent.core.intrinsics import bits_of, float_from
from prudent.core.kernels import kernel, unsigned
from prudent.learners.parameters import RANDOM_STATE, Rule, check_parameters
from prudent.learners.training import Training
from prudent.tables.blanks import Blanks
from prudent.tables.schema import Schema
from prudent.tables.sources import Table, as_table
from prudent.tables.target import Target, Task, read_outcomes, read_target, read_weights

TIE_NUDGE = 1e-12


class Stage(NamedTuple):
    """A fit so far: what it predicts for the watched rows, and a way to make it a model, even later."""

    predictions: Floats
    model: Callable[[], "Learner"]


def stage_ends(last: int, growth: float) -> list[int]:
    """Counts of steps, each about `growth` times the one before, up to `last`."""
    return sorted({math.ceil(last / growth**back) for back in range(1 + int(math.log(last, growth)))})


class Learner(Displayed, BaseEstimator, ABC):  # type: ignore[misc]
    """A scikit-learn estimator that takes arrays, frames and files as they are.

    Attributes:
        restriction_bias: Of the class: what it can represent, in one sentence.
        preference_bias: Of the class: which of those hypotheses it favours.
        schema_: How the columns are read.
        blanks_: How blanks are completed in columns that training never had blank.
        findings_: What was noticed and decided about the training data.
    """

    restriction_bias: ClassVar[str]
    preference_bias: ClassVar[str]
    _task: ClassVar[Task]
    _parameter_rules: ClassVar[dict[str, Rule]] = {}

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn to predict `y` from the rows of `X`.

        >>> import prudent
        >>> model = prudent.TreeClassifier().fit({"sky": ["sun", "rain", None]}, ["walk", "bus", "bus"])
        >>> model.classes_.tolist()
        ['bus', 'walk']
        """
        with self._fitting():
            return self.fit_rows(self._prepare(X, y, sample_weight), Deadline())

    @abstractmethod
    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        """Learn from encoded rows. It may be called directly, and then there is no schema."""

    def fit_in_stages(self, training: Training, deadline: Deadline, watched: Floats) -> Iterator[Stage]:
        """Ever fuller fits, so that the caller can stop early. Most learners have only the last."""
        self.fit_rows(training, deadline)
        yield Stage(self.predict_rows(watched), partial(copy.copy, self))

    @abstractmethod
    def predict_rows(self, values: Floats) -> Floats:
        """For encoded rows, a new array: a probability per class index, or one column of numbers."""

    @abstractmethod
    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        """Raise InputError unless `predict_rows` is safe on such features, and gives these classes (or 0)."""

    @property
    def holds_rows(self) -> bool:
        """Whether the fitted model keeps training rows, as neighbours and support vectors are.

        An ensemble does if one of its `members_` does.
        """
        return any(member.holds_rows for member in getattr(self, "members_", ()))

    def warnings(self, X: Any) -> list[str | None]:
        """For each row, None or a warning: an unseen category, or a value far out of range.

        >>> import prudent
        >>> model = prudent.TreeClassifier().fit({"sky": ["sun", "rain"]}, ["walk", "bus"])
        >>> model.warnings({"sky": ["sun", "snow"]})
        [None, "sky: 'snow' was not seen in training, and is taken as blank"]
        """
        return self._fitted_schema().warnings(X)

    def validate(self) -> None:
        """Raise InputError unless the fitted parts fit together, as those from a damaged file may not."""
        check_parameters(self, self._parameter_rules)
        if "schema_" not in vars(self):  # A member, on which its owner calls `check_fit`.
            return
        self.schema_.validate()
        self.blanks_.validate()
        if not np.array_equal(self.blanks_.mixture.n_levels, self.schema_.n_levels):
            raise InputError("The model of blank cells does not fit the schema.")
        names = tuple(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        if (names, self.n_features_in_) != (self.schema_.names, len(self.schema_.kinds)):
            raise InputError("The model's columns do not fit the schema.")
        self.check_fit(self.schema_.n_levels, self._checked_class_count())

    def _checked_class_count(self) -> int:
        if self._task == "regression" and not vars(self).keys() & {"classes_", "class_order_"}:
            return 0
        n_classes = len(self.classes_) if self._task == "classification" and self.classes_.ndim == 1 else 0
        if not (len(set(self.classes_)) == n_classes > 1 and _is_permutation(self.class_order_, n_classes)):
            raise InputError("The model's order of classes does not fit its classes.")
        return n_classes

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Check the parameters and start afresh. If the block fails, the learner is left unfitted."""
        self._forget()
        check_parameters(self, self._parameter_rules)
        try:
            yield
        except BaseException:
            self._forget()
            raise

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("__")]:
            delattr(self, name)

    def _prepare(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        sheet: str | int | None = None,
        encoding: str | None = None,
        day_first: bool | None = None,
        decimal: str | None = None,
        target_from_text: bool = False,
        keep: Collection[str] = (),
    ) -> Training:
        """Learn the schema and the classes, and return the rows that take part, encoded."""
        table = as_table(X, sheet=sheet, encoding=encoding)
        decimal = decimal or table.decimal
        target = read_target(y, self._task, sample_weight, from_text=target_from_text, decimal=decimal)
        schema, values = _learn_schema(table, target, day_first, decimal, keep)
        self.schema_ = schema
        self.blanks_ = Blanks.learn(values, schema.n_levels, schema.has_blanks, target.weights)
        self.findings_ = [*target.findings, *schema.findings]
        self.n_features_in_ = table.n_columns
        if table.names is not None:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        n_classes = 0
        if target.classes is not None:
            self.classes_, self.class_order_ = target.classes, target.class_order
            n_classes = len(target.classes)
        taking_part = None if target.rows is None else np.bincount(target.rows, minlength=target.n_rows) > 0
        return Training(values, schema.n_levels, target.values, n_classes, target.weights, taking_part)

    def _fitted_schema(self) -> Schema:
        try:
            return self.schema_
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    def _outputs(self, X: Any) -> Floats:
        """What `predict_rows` gives for the user's rows."""
        values, has_blanks = self._fitted_schema().encode_noting_blanks(X)
        return self.blanks_.average(self.predict_rows, values) if has_blanks else self.predict_rows(values)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


class Classifier(ClassifierMixin, Learner):  # type: ignore[misc]
    """A learner of classes.

    Attributes:
        classes_: The labels, sorted. They name the columns of `predict_proba`.
        class_order_: For each class index, as `fit_rows` and `predict_rows` use, its place in `classes_`.
    """

    _task = "classification"

    def predict_proba(self, X: Any) -> Floats:
        """For each row, the probability of each of `classes_`.

        In a tie for first place, the class with the most training weight, and then the one seen
        first, takes 1e-12 from each of the others.

        >>> import prudent
        >>> prudent.TreeClassifier().fit([[1], [9]], ["no", "yes"]).predict_proba([[8]]).tolist()
        [[0.0, 1.0]]
        """
        return self._public_probabilities(self._outputs(X))

    def predict(self, X: Any) -> Array:
        """For each row, the most probable class.

        >>> import prudent
        >>> prudent.TreeClassifier().fit([[1], [9]], ["low", "high"]).predict([[2], [8]]).tolist()
        ['low', 'high']
        """
        winners = self._winners(X)
        labels: Array = self.classes_.take(winners)
        return labels

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a label. Labels are read as in `fit`.

        >>> import prudent
        >>> prudent.TreeClassifier().fit([[1], [9]], ["low", "high"]).score([[2], [8]], ["low", "low"])
        0.5
        """
        predicted = self._winners(X)
        return score_of(predicted, y, self.classes_, sample_weight)

    def _winners(self, X: Any) -> Ints:
        """For each row, the place of its prediction in `classes_`."""
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def _in_public_order(self, by_index: Floats) -> Floats:
        """Rows by class index, put in the order of `classes_`."""
        return by_index[np.argsort(np.asarray(self.class_order_))]

    def _public_probabilities(self, internal: Floats) -> Floats:
        """Probabilities by class index, put in the order of `classes_` in place, with ties broken."""
        order = np.array(self.class_order_, dtype=np.int64)
        if internal.shape[1:] != order.shape or not _is_permutation(order, len(order)):
            raise InputError("The model's probabilities do not fit its classes.")  # Kernels check no bounds.
        is_ready = internal.flags.carray and internal.dtype == np.float64
        probabilities = internal if is_ready else np.array(internal, np.float64, order="C")
        _reorder_and_break_ties(probabilities, order, np.empty(len(order)))
        return probabilities


class Regressor(RegressorMixin, Learner):  # type: ignore[misc]
    """A learner of quantities."""

    _task = "regression"

    def predict(self, X: Any) -> Floats:
        """For each row, the expected value of the target.

        >>> import prudent
        >>> prudent.TreeRegressor().fit([[1], [9]], [10, 90]).predict([[2], [8]]).tolist()
        [10.0, 90.0]
        """
        return self._outputs(X)[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the rows that have a target. It is read as in `fit`.

        >>> import prudent
        >>> prudent.TreeRegressor().fit([[1], [9]], [10, 90]).score([[2], [8]], [0, 100])
        0.96
        """
        predicted = self.predict(X)
        return score_of(predicted, y, None, sample_weight)


def seed_from(random_state: Any) -> int:
    """A 63-bit seed. As in scikit-learn, None draws from NumPy's global generator."""
    if not RANDOM_STATE.accepts(random_state):
        raise InputError(f"random_state must be {RANDOM_STATE.description}, not {random_state!r}.")
    if isinstance(random_state, int | np.integer):  # Hashed, so that seeds 0 and 1 have nothing in common.
        return int.from_bytes(hashlib.blake2b(b"%d" % random_state, digest_size=8).digest()) >> 1
    return int((np.random if random_state is None else random_state).random() * 2**63)


def _learn_schema(
    table: Table, target: Target, day_first: bool | None, decimal: str | None, keep: Collection[str]
) -> tuple[Schema, Floats]:
    require_same_length(table.n_rows, target.n_rows)
    if target.rows is None:
        return Schema.learn(table, day_first, decimal, keep)
    try:
        return Schema.learn(table.take(target.rows), day_first, decimal, keep)
    except InputError:
        Schema.learn(table, day_first, decimal)  # Fails too, and counts rows as the user does.
        raise


def _is_permutation(order: Any, length: int) -> bool:
    return sorted(order.tolist()) == [*range(length)]


def score_of(predicted: Array, y: Any, classes: Array | None, sample_weight: Any) -> float:
    """On the rows that have a target: the accuracy of places in `classes`, or without those, R²."""
    metric, (outcomes, known) = r2_score if classes is None else accuracy_score, read_outcomes(y, classes)
    require_same_length(len(predicted), len(outcomes))
    weights = None if sample_weight is None else read_weights(sample_weight, len(outcomes))[known]
    return float(metric(outcomes[known], predicted[known], sample_weight=weights))


def require_same_length(n_rows: int, n_targets: int) -> None:
    if n_rows != n_targets:
        raise InputError(f"X has {n_rows:,} rows, but y has {n_targets:,}.")


@kernel
def _reorder_and_break_ties(probabilities: Floats, order: Ints, internal: Floats) -> None:
    for public in probabilities:
        # As integers, the greatest is found and counted by vector instructions.
        top = n_tied = 0
        for index in range(len(order)):
            internal[index] = public[index]
            top = max(top, bits_of(public[index]))
        for index in range(len(order)):
            public[unsigned(order[index])] = internal[index]
            n_tied += internal[index] == float_from(top)
        if n_tied > 1:
            winner = -1
            for index in range(len(order)):
                if internal[index] == float_from(top):
                    winner = index if winner < 0 else winner
                    public[order[index]] -= TIE_NUDGE * (index != winner)
                    public[order[winner]] += TIE_NUDGE * (index != winner)
