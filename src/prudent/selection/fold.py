"""One fold at work: its rows are encoded once, and then any number of candidates learn from them."""

import copy
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.learners.base import Classifier, Learner
from prudent.learners.paths import fit_all
from prudent.learners.svm.classifier import SVMClassifier
from prudent.learners.training import Training
from prudent.selection.dataset import Dataset
from prudent.selection.foreign import Encoder, Form, form_for, weight_keyword
from prudent.selection.inputs import Inputs


class Answers(NamedTuple):
    """What a model says of some rows: one column of numbers, or a column for each class of the dataset.

    Attributes:
        named: Greatest for the class that `predict` names.
        graded: The probabilities, if they were asked for and it has any; else the same.
    """

    named: Floats
    graded: Floats

    def part(self, rows: slice) -> "Answers":
        return Answers(self.named[rows], self.graded[rows])


class _Encoded(NamedTuple):
    reader: Learner  # It has a schema and classes, and nothing else.
    training: Training
    asked: Floats
    is_complete: bool  # Whether the asked rows have blanks only where training had some.


def shares_work(estimator: Any) -> bool:
    """Whether it is ours, and reads its rows in the common way."""
    kind = type(estimator)
    is_common = issubclass(kind, Learner) and all(
        getattr(kind, step) is getattr(Learner, step) for step in ("fit", "_prepare")
    )
    is_common = is_common and kind.predict.__module__.startswith("prudent.")
    return is_common and getattr(estimator, "kernel", None) != "precomputed"


class Fold:
    """Models learn from the `training` rows, and answer for those `asked`."""

    def __init__(self, data: Dataset, inputs: Inputs, training: Ints, asked: Ints, graded: bool) -> None:
        self._data, self._inputs, self._training, self._asked = data, inputs, training, asked
        self._graded, self._labels = graded, data.labels(training)
        self._weights = None if data.weights is None else data.weights[training]
        self._encoder, self._lock = Encoder(), threading.Lock()
        self._encoded: _Encoded | None = None

    def answers(self, batch: Sequence[Any], n_threads: int, deadline: Deadline) -> list[Answers]:
        """Of one estimator, or of several of ours that lie on a path."""
        target = self._data.target[self._training]
        if self._data.n_classes and (target == target[0]).all():  # Most learners refuse a single class.
            certain = self._certain(target[:1].repeat(len(self._asked)))
            return [Answers(certain, certain)] * len(batch)
        if shares_work(batch[0]):
            return [Answers(each, each) for each in self._shared_outputs(batch, n_threads, deadline)]
        return [self.fit_and_answer(estimator)[1] for estimator in batch]

    def fit_and_answer(self, estimator: Any) -> tuple[Any, Answers]:
        """A model that takes rows as the user holds them, and its answers."""
        form = form_for(estimator, self._inputs)
        model = self._fit(estimator, form)
        rows = self._asked_matrix if form == "encoded" else self.rows(self._asked, form)
        return self._for_user(model, form), self._ask(model, rows)

    def fit(self, estimator: Any) -> Any:
        form = form_for(estimator, self._inputs)
        return self._for_user(self._fit(estimator, form), form)

    def rows(self, rows: Ints, form: Form) -> Any:
        """As the model from `fit` takes them."""
        if form == "kernel":
            return self._inputs.only(self._kernel_columns()).as_given(rows)
        return self._inputs.as_given(rows) if form == "given" else self._inputs.take(rows)

    def _kernel_columns(self) -> list[int]:
        if self._inputs.n_columns != self._inputs.n_rows:
            raise InputError("With a precomputed kernel, X must have a column for each of its rows.")
        return list(self._training.tolist())

    def _fit(self, estimator: Any, form: Form) -> Any:
        rows = self._training_matrix.copy() if form == "encoded" else self.rows(self._training, form)
        weights = {} if self._weights is None else {weight_keyword(estimator): self._weights.copy()}
        model = clone(estimator)
        model.fit(rows, self._labels.copy(), **weights)
        return model

    def _for_user(self, model: Any, form: Form) -> Any:
        return Pipeline([("encode", self._encoder), ("model", model)]) if form == "encoded" else model

    @cached_property
    def _training_matrix(self) -> Floats:
        return self._encoder.fit_transform(self._inputs.take(self._training))

    @property
    def _asked_matrix(self) -> Floats:
        return self._encoder.transform(self._inputs.take(self._asked))

    def _ask(self, model: Any, rows: Any) -> Answers:
        if not self._data.n_classes:
            numbers = np.asarray(model.predict(rows), np.float64).reshape(len(self._asked), 1)
            return Answers(numbers, numbers)
        named = self._certain(self._places(np.ravel(model.predict(rows))))
        if not (self._graded and hasattr(model, "predict_proba")):
            return Answers(named, named)
        return Answers(named, self._for_all_classes(model.predict_proba(rows), self._places(model.classes_)))

    def _shared_outputs(self, batch: Sequence[Learner], n_threads: int, deadline: Deadline) -> list[Floats]:
        reader, training, values, is_complete = self._encode(batch[0])
        learners = [self._ready(estimator, reader, n_threads) for estimator in batch]
        predict = fit_all(learners, training, deadline)
        if is_complete:
            outputs = predict(values)
        elif type(learners[0])._outputs is Learner._outputs:
            outputs = np.hsplit(
                reader.blanks_.average(lambda rows: np.hstack(predict(rows)), values), len(batch)
            )
        else:  # It has a way of its own with blanks.
            outputs = [learner._outputs(self._inputs.take(self._asked)) for learner in learners]
        if not isinstance(reader, Classifier):
            return outputs
        places = self._places(reader.classes_)
        return [self._for_all_classes(reader._public_probabilities(each), places) for each in outputs]

    def _encode(self, estimator: Learner) -> _Encoded:
        with self._lock:
            if self._encoded is None:
                reader = copy.copy(estimator)
                training = reader._prepare(self._inputs.take(self._training), self._labels, self._weights)
                values, has_blanks = reader.schema_.encode_noting_blanks(self._inputs.take(self._asked))
                is_complete = not (has_blanks and (np.isnan(values) & reader.blanks_.fillable).any())
                self._encoded = _Encoded(reader, training, values, is_complete)
            return self._encoded

    def _ready(self, estimator: Learner, reader: Learner, n_threads: int) -> Learner:
        """A copy that has read the training rows, and has yet to learn from them."""
        learner = copy.copy(estimator)
        for name in vars(reader).keys() - vars(estimator):
            setattr(learner, name, getattr(reader, name))
        if hasattr(learner, "random_state"):  # A generator must start afresh for each fit.
            learner.random_state = copy.deepcopy(learner.random_state)
        if hasattr(learner, "n_jobs"):
            learner.n_jobs = n_threads
        if isinstance(learner, SVMClassifier) and not self._graded:
            learner.probability = False  # They take several more fits, and never change the winner.
        return learner

    def _places(self, labels: Any) -> Ints:
        assert self._data.classes is not None
        place_of = {label: place for place, label in enumerate(self._data.classes.tolist())}
        return np.array([place_of[label] for label in np.asarray(labels).tolist()], np.int64)

    def _certain(self, places: Ints) -> Floats:
        return np.asarray(places[:, None] == np.arange(self._data.n_classes), np.float64)

    def _for_all_classes(self, probabilities: Floats, places: Ints) -> Floats:
        """A class that the training rows lack has probability 0."""
        if np.array_equal(places, np.arange(self._data.n_classes)):
            return probabilities
        widened = np.zeros((len(probabilities), self._data.n_classes))
        widened[:, places] = probabilities
        return widened
