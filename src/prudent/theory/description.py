"""Minimum description length for fitted models. The receiver knows the rows, and is sent their labels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.learners.base import Learner, require_same_length
from prudent.learners.linear.regression import LinearRegressor
from prudent.learners.neural.estimators import NeuralClassifier, NeuralRegressor
from prudent.learners.parameters import real
from prudent.learners.trees.nodes import KIND_BITS, LEAF
from prudent.learners.trees.single import TreeClassifier, TreeRegressor
from prudent.tables.target import read_outcomes
from prudent.theory.checks import require_if_given
from prudent.theory.lengths import DescriptionLength
from prudent.theory.words import aligned, counted

_CODED = TreeClassifier, TreeRegressor, LinearRegressor, NeuralClassifier, NeuralRegressor


@dataclass(frozen=True, repr=False)
class Shortest:
    """Models by the length of their description. `name` and `model` are those of the shortest."""

    name: Any
    model: Any
    lengths: dict[Any, DescriptionLength]

    def __repr__(self) -> str:
        rows = [("model", "length(h)", "length(D | h)", "bits in all", "")]
        for name, length in self.lengths.items():
            bits = (f"{part:,.1f}" for part in (length.hypothesis, length.data, length.total))
            rows.append((str(name), *bits, "shortest" * (name == self.name)))  # type: ignore[arg-type]
        return aligned(rows)


class _Labels(NamedTuple):
    """The labels' code, and what it asks of the hypothesis.

    Attributes:
        value_bits: For one class, or one number on the target's scale.
        step: How finely a weight is sent. An error of less is lost in the noise of so many rows.
    """

    bits: float
    code: str
    value_bits: float
    step: float


def description_length(model: Any, X: Any, y: Any, precision: float | None = None) -> DescriptionLength:
    """The bits that send a fitted tree, polynomial or net, and then `y` given it. Each code is stated.

    Numbers are sent to `precision`: by default, the least gap between two of them.

    >>> import prudent
    >>> X, y = [[1], [2], [8], [9]], ["low", "low", "high", "high"]
    >>> length = description_length(prudent.TreeClassifier().fit(X, y), X, y)
    >>> round(length.hypothesis, 2), round(length.data, 2)
    (6.58, 2.32)
    """
    if not isinstance(model, _CODED):
        raise InputError(f"There are codes for {', '.join(kind.__name__ for kind in _CODED)}, not {model!r}.")
    require_if_given(real(above=0), precision=precision)
    labels = _exceptions(model, X, y) if hasattr(model, "classes_") else _residuals(model, X, y, precision)
    if isinstance(model, TreeClassifier | TreeRegressor):
        bits, code = _tree(model, model.schema_.encode(X), labels)
    elif isinstance(model, LinearRegressor):
        bits, code = _polynomial(model, labels)
    else:
        bits, code = _net(model.weights_, labels)
    return DescriptionLength(bits, labels.bits, code, labels.code)


def shortest_description(models: Any, X: Any, y: Any, precision: float | None = None) -> Shortest:
    """Choose among fitted models, given as a dict by name or a list, by `description_length`.

    >>> import prudent
    >>> X, y = [[x] for x in range(30)], [x * x + x % 3 for x in range(30)]
    >>> fits = {degree: prudent.LinearRegressor(degree=degree).fit(X, y) for degree in range(8)}
    >>> shortest_description(fits, X, y).name
    2
    """
    named = dict(enumerate(models)) if isinstance(models, list | tuple) else models
    if not (isinstance(named, Mapping) and named):
        raise InputError("Give a dict or a list of fitted models to choose among.")
    lengths = {name: description_length(model, X, y, precision) for name, model in named.items()}
    if len({hasattr(model, "classes_") for model in named.values()}) > 1:
        raise InputError("Classifiers and regressors send different messages. Compare one kind at a time.")
    best = min(lengths, key=lambda name: lengths[name].total)
    return Shortest(best, named[best], lengths)


def _exceptions(model: Any, X: Any, y: Any) -> _Labels:
    """How many rows are wrong, which they are, and what each should be."""
    said, n_classes = model.predict_proba(X).argmax(axis=1), len(model.classes_)
    labels, known = read_outcomes(y, model.classes_)
    require_same_length(len(said), len(labels))
    if not known.any() or ((labels < 0) | (labels >= n_classes))[known].any():
        raise InputError("y must have labels, and only of classes that the model has seen.")
    n_rows, n_wrong = int(known.sum()), int((said != labels)[known].sum())
    which = (
        math.lgamma(n_rows + 1) - math.lgamma(n_wrong + 1) - math.lgamma(n_rows - n_wrong + 1)
    ) / math.log(2)
    bits = math.log2(n_rows + 1) + which + n_wrong * math.log2(n_classes - 1)
    code = f"how many of the {n_rows:,} rows are wrong ({n_wrong:,}), which they are, and their classes"
    return _Labels(bits, code, math.log2(n_classes), 1 / math.sqrt(n_rows))


def _residuals(model: Learner, X: Any, y: Any, precision: float | None) -> _Labels:
    """Their spread, and then each one by the normal distribution with that spread."""
    said, (targets, known) = model.predict(X), read_outcomes(y, None)
    require_same_length(len(said), len(targets))
    if len(distinct := np.unique(targets[known])) < 2:
        raise InputError("y must have at least two different numbers.")
    n_rows, span = int(known.sum()), np.ptp(distinct)
    precision = precision or max(np.diff(distinct).min(), 1e-12 * span)
    # Rounding to the precision is itself noise, so even a perfect fit has this much spread.
    spread = math.sqrt(np.mean((said - targets)[known] ** 2) + precision**2 / (2 * math.pi * math.e))
    bits = math.log2(n_rows) / 2 + n_rows * math.log2(spread * math.sqrt(2 * math.pi * math.e) / precision)
    code = f"{n_rows:,} residuals, to {precision:.3g}, as normal with deviation {spread:.3g}"
    step = spread / math.sqrt(n_rows)
    return _Labels(bits, code, math.log2(1 + span / step), float(step / targets[known].std()))


def _tree(model: TreeClassifier | TreeRegressor, values: Floats, labels: _Labels) -> tuple[float, str]:
    """For each node, a bit that says whether it is a leaf; then its value, or its column and its test."""
    nodes, is_leaf = model.trees_.nodes, model.trees_.kinds == LEAF
    bits = len(nodes) + int(is_leaf.sum()) * labels.value_bits
    for feature, n_tests in zip(
        *np.unique(nodes["test"][~is_leaf] >> KIND_BITS, return_counts=True), strict=True
    ):
        cells, n_levels = values[:, feature], model.schema_.n_levels[feature]
        has_blanks, n_cuts = np.isnan(cells).any(), max(1, len(np.unique(cells)) - 1)
        test_bits = (0 if model.multiway else n_levels) if n_levels else math.log2(n_cuts)
        bits += n_tests * (math.log2(values.shape[1]) + test_bits + has_blanks)
    code = (
        f"1 bit for each of {counted(len(nodes), 'node')}; {labels.value_bits:.3g} for each leaf; "
        "for each test, its column, and its cut among that column's values or its set of levels"
    )
    return float(bits), code


def _polynomial(model: LinearRegressor, labels: _Labels) -> tuple[float, str]:
    """The degree; and each coefficient, in a basis where all move the predictions alike."""
    n_terms = int(np.count_nonzero(model.model_.coefficients))
    bits = _whole_number_bits(np.array([model.degree])) + n_terms * labels.value_bits
    return bits, f"the degree, and {labels.value_bits:.3g} bits for each of {counted(n_terms, 'coefficient')}"


def _net(weights: Floats, labels: _Labels) -> tuple[float, str]:
    """How many weights there are; and each as a whole number of steps, so large weights cost more."""
    steps = np.round(np.abs(weights.astype(np.float64)) / labels.step)
    bits = _whole_number_bits(np.r_[len(weights), steps]) + np.count_nonzero(steps)
    each = f"each as a sign and steps of {labels.step:.3g} in Elias's gamma code"
    code = f"{counted(len(weights), 'weight')}, {each}"
    return float(bits), code


def _whole_number_bits(numbers: Floats) -> float:
    """Elias's gamma code sends the binary digits of n + 1, after a 0 for each but the first."""
    return float((2 * np.floor(np.log2(numbers + 1)) + 1).sum())
