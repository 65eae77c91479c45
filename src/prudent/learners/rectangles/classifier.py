"""A rectangle for each class, and rejection of the cases in none or in several."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.learners.base import Classifier
from prudent.learners.parameters import BOOLEAN, Rule
from prudent.learners.rectangles.boxes import Boxes
from prudent.learners.rectangles.search import Axis, least_wrong_rows
from prudent.learners.sharpness import sharpness
from prudent.learners.training import Training
from prudent.tables.features import Feature

_NEAREST = -1


@dataclass(kw_only=True, eq=False, repr=False)
class RectangleClassifier(Classifier):
    """The tightest axis-aligned rectangle around each class. It is described in docs/concepts.md.

    >>> model = RectangleClassifier().fit([[1, 1], [2, 3], [7, 7], [9, 8]], ["a", "a", "b", "b"])
    >>> model.rules()
    ['if 1 <= x0 <= 2 and 1 <= x1 <= 3 then a', 'if 7 <= x0 <= 9 and 7 <= x1 <= 8 then b']
    >>> model.predict_or_reject([[1.5, 2], [5, 6]]).tolist(), model.predict([[1.5, 2], [5, 6]]).tolist()
    (['a', None], ['a', 'b'])

    Attributes:
        present_: The indices of the classes that had rows.
        background_: The index of the class that `predict` gives a row in no other's rectangle, or -1 if it
            gives the nearest rectangle's.
        sharpness_: The factor that turns depths in the rectangles into log odds.
    """

    shrink: bool = True

    _parameter_rules: ClassVar[dict[str, Rule]] = {"shrink": BOOLEAN}

    restriction_bias = "One axis-aligned rectangle for each class."
    preference_bias = "The tightest rectangle, among those with few mistakes."

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        values, target, weights = training.values, training.target, training.relative_weights()
        self.present_ = np.unique(target)
        enclosed = [target == index for index in range(training.n_classes)]
        self.boxes_ = Boxes.around(values, training.n_levels, enclosed)
        depths = self.boxes_.depths(values)
        impure = [index for index in self.present_ if (depths[~enclosed[index], index] >= 0).any()]
        if self.shrink and impure:
            axes = list(map(Axis.of, values.T, training.n_levels))
            for index in impure:
                kept = least_wrong_rows(axes, np.where(enclosed[index], weights, -weights), deadline)
                enclosed[index] = kept if kept.any() else enclosed[index]
            self.boxes_ = Boxes.around(values, training.n_levels, enclosed)
            depths = self.boxes_.depths(values)

        def error_with(background: int) -> float:
            deadline.check()
            return float(weights @ (self.present_[self._scores(depths, background).argmax(axis=1)] != target))

        # A class that surrounds the others is no rectangle. Only one whose own is impure can do so.
        self.background_ = int(min([_NEAREST, *impure], key=error_with))
        scores, labels = self._scores(depths, self.background_), self.present_.searchsorted(target)
        self.sharpness_ = sharpness(lambda rows: scores[rows].T, len(self.present_), labels, training)
        return self

    def predict_rows(self, values: Floats) -> Floats:
        depths = self.boxes_.depths(values)
        probabilities = np.zeros_like(depths)
        probabilities[:, self.present_] = softmax(
            self.sharpness_ * self._scores(depths, self.background_), axis=1
        )
        return probabilities

    def contains(self, X: Any) -> Array:
        """For each row and each of `classes_`, whether the row is in that class's rectangle.

        >>> model = RectangleClassifier().fit([[1], [3], [7], [9]], ["a", "a", "b", "b"])
        >>> model.contains([[2], [5]]).tolist()
        [[True, False], [False, False]]
        """
        values = self._fitted_schema().encode(X)
        return self._in_public_order(self.boxes_.depths(values).T).T >= 0

    def predict_or_reject(self, X: Any, rejected: Any = None) -> Array:
        """For each row, the class whose rectangle it is in, or `rejected` if it is in none or in several.

        >>> model = RectangleClassifier().fit([[1], [3], [7], [9]], ["a", "a", "b", "b"])
        >>> model.predict_or_reject([[2], [5]]).tolist()
        ['a', None]
        """
        inside = self.contains(X)
        labels: Array = self.classes_.astype(object)[inside.argmax(axis=1)]
        labels[inside.sum(axis=1) != 1] = rejected
        return labels

    def rules(self) -> list[str]:
        """Each rectangle as an if/then sentence, in the order of `classes_`.

        >>> RectangleClassifier().fit({"age": [1, 3, 7, 9]}, ["a", "a", "b", "b"]).rules()
        ['if 1 <= age <= 3 then a', 'if 7 <= age <= 9 then b']
        """
        features, rules = self._fitted_schema().features, []
        for label, box in zip(self.classes_, np.argsort(np.asarray(self.class_order_)), strict=True):
            conditions = (self._condition(box, place, feature) for place, feature in enumerate(features))
            rules.append(f"if {' and '.join(conditions)} then {label}" if features else f"always {label}")
        return rules

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        present = self.present_.tolist()
        if not (
            isinstance(self.boxes_, Boxes)
            and self.present_.ndim == 1
            and present == sorted(set(present) & set(range(n_classes))) != []
            and self.background_ in (_NEAREST, *present)
            and 0 < self.sharpness_ < 1e100
        ):
            raise InputError("The model's rectangles do not fit its classes.")
        self.boxes_.check(n_levels, n_classes)

    def _scores(self, depths: Floats, background: int) -> Floats:
        """For the classes that had rows. The background loses to any rectangle that holds the row."""
        scores = depths[:, self.present_]
        scores[:, self.present_ == background] = 0.0
        return scores

    def _condition(self, box: int, place: int, feature: Feature) -> str:
        (takes_blanks, levels), name = self.boxes_.levels(box, place), feature.name
        low, high = self.boxes_.low[box, place], self.boxes_.high[box, place]
        if low > high:
            return f"{name} is blank"
        if feature.levels is not None and len(levels) > 1:
            text = f"{name} in {{{', '.join(map(feature.show, levels))}}}"
        elif low == high:
            text = f"{name} = {feature.show(low)}"
        else:
            text = f"{feature.show(low)} <= {name} <= {feature.show(high)}"
        return f"({text} or blank)" if takes_blanks else text
