"""Naive Bayes: within a class, the columns are independent."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.learners.base import seed_from
from prudent.learners.bayes.base import PRIORS, BayesClassifier
from prudent.learners.bayes.likelihoods import Likelihoods
from prudent.learners.cells import shown
from prudent.learners.parameters import Rule, real, whole
from prudent.learners.training import Training

_LIKELIHOODS = {
    "feature": str,
    "value": str,
    "class": int,
    "probability": float,
    "mean": float,
    "deviation": float,
}


@dataclass(eq=False, repr=False)
class NaiveBayesClassifier(BayesClassifier):
    """Naive Bayes over numbers and categories. The parameters are described in docs/bayes-classifiers.md.

    >>> days = [["sun", 30], ["sun", 27], ["rain", 12], ["rain", 15]]
    >>> model = NaiveBayesClassifier().fit(days, ["beach", "beach", "home", "home"])
    >>> model.predict([["sun", None], [None, 14]]).tolist()
    ['beach', 'home']
    """

    alpha: float = 1.0
    _: KW_ONLY
    priors: Sequence[float] | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = {"alpha": real(at_least=0), "priors": PRIORS}

    restriction_bias = "Columns that are independent of each other within each class."
    preference_bias = "The likeliest frequencies, smoothed towards even ones."

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        deadline.check()
        self.likelihoods_ = Likelihoods.learn(training, self._learn_priors(training), self.alpha)
        return self

    def log_likelihoods(self, values: Floats) -> Floats:
        return self.likelihoods_.log_likelihoods(values)

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        self._check_priors(n_classes)
        if not isinstance(self.likelihoods_, Likelihoods):
            raise InputError("The model's likelihoods are of the wrong type.")
        self.likelihoods_.check_fit(n_levels, n_classes)

    def likelihoods(self) -> pl.DataFrame:
        """What was learned: for each feature and class, each value's probability, or a mean and deviation.

        >>> model = NaiveBayesClassifier().fit({"sky": ["sun", "sun", "rain"]}, ["walk", "walk", "bus"])
        >>> model.likelihoods().row(0)
        ('sky', 'sun', 'walk', 0.75, None, None)
        """
        features, columns, lines = self._fitted_schema().features, self.likelihoods_, []
        numbers = {feature: place for place, feature in enumerate(columns.numbers.tolist())}
        for index, feature in enumerate(features):
            for own, public in enumerate(np.asarray(self.class_order_).tolist()):
                line = {"feature": feature.name, "class": public}
                if index in numbers:
                    mean, deviation = (
                        columns.means[own, numbers[index]],
                        columns.deviations[own, numbers[index]],
                    )
                    lines.append(line | {"mean": mean + feature.offset, "deviation": deviation})
                elif len(values := self._values_of(index)):
                    pairs = zip(values, columns.chances(index)[own], strict=True)
                    lines += [
                        line | {"value": feature.show(value), "probability": chance}
                        for value, chance in pairs
                    ]
        frame = pl.DataFrame(lines, _LIKELIHOODS)
        return frame.with_columns(self._labels().gather(frame["class"]).alias("class"))

    def impute(self, X: Any, *, draw: bool = False, random_state: Any = None) -> pl.DataFrame:
        """The rows, with each blank inferred from the row's other cells.

        A blank becomes its expected number, or its most probable value; with `draw`, a random one.

        >>> days = {"sky": ["sun", "sun", "rain", "rain"], "road": ["dry", "dry", "wet", "wet"]}
        >>> model = NaiveBayesClassifier().fit(days, ["walk", "walk", "bus", "bus"])
        >>> model.impute({"sky": ["rain"], "road": [None]}).rows()
        [('rain', 'wet')]
        """
        values = np.array(self._fitted_schema().encode(X))
        posteriors = self.predict_rows(values)
        if draw:
            rng = np.random.default_rng(seed_from(random_state))
            return self._drawn(values, _choose(posteriors, rng), rng)
        numbers = self.likelihoods_.numbers
        values[:, numbers] = _filled(values[:, numbers], posteriors @ self.likelihoods_.means)
        for index in range(values.shape[1]):
            if len(options := self._values_of(index)):
                likeliest = (posteriors @ self.likelihoods_.chances(index)).argmax(axis=1)
                values[:, index] = _filled(values[:, index], options[likeliest])
        return self._frame(values)

    def sample(self, n_rows: int, random_state: Any = None) -> tuple[pl.DataFrame, pl.Series]:
        """New rows from the model, and their classes.

        >>> model = NaiveBayesClassifier().fit({"sky": ["sun", "sun", "rain"]}, ["walk", "walk", "bus"])
        >>> rows, classes = model.sample(5, random_state=0)
        >>> rows.shape, len(classes)
        ((5, 1), 5)
        """
        n_features = len(self._fitted_schema().features)
        if not whole(at_least=0).accepts(n_rows):
            raise InputError(f"n_rows must be a whole number (at least 0), not {n_rows!r}.")
        rng = np.random.default_rng(seed_from(random_state))
        classes = _choose(np.tile(np.exp(self.log_priors_), (n_rows, 1)), rng)
        rows = self._drawn(np.full((n_rows, n_features), np.nan), classes, rng)
        return rows, self._labels().gather(np.asarray(self.class_order_)[classes])

    def _outputs(self, X: Any) -> Floats:
        """Skipping a blank is this model's own, exact, average over its values."""
        return self.predict_rows(self._fitted_schema().encode(X))

    def _values_of(self, feature: int) -> Floats:
        """The encoded values that the feature's table is about: its levels, its pair, or none."""
        low, high = pair = self.likelihoods_.pairs[feature]
        return np.asarray(pair) if low < high else np.arange(self.schema_.n_levels[feature], dtype=np.float64)

    def _drawn(self, values: Floats, classes: Ints, rng: np.random.Generator) -> pl.DataFrame:
        columns = self.likelihoods_
        draws = rng.normal(columns.means[classes], columns.deviations[classes])
        values[:, columns.numbers] = _filled(values[:, columns.numbers], draws)
        for index in range(values.shape[1]):
            if len(options := self._values_of(index)):
                draws = options[_choose(columns.chances(index)[classes], rng)]
                values[:, index] = _filled(values[:, index], draws)
        return self._frame(values)

    def _frame(self, values: Floats) -> pl.DataFrame:
        """The user's columns. The parts of a date, such as its month, are left to the date."""
        schema = self.schema_
        values = _filled(values, np.where(schema.low == schema.high, schema.low, np.nan))
        pairs = zip(schema.features, values.T, strict=True)
        return pl.DataFrame([shown(*pair) for pair in pairs if pair[0].name == pair[0].column])


def _filled(cells: Floats, fillings: Floats) -> Floats:
    return np.where(np.isnan(cells), fillings, cells)


def _choose(chances: Floats, rng: np.random.Generator) -> Ints:
    """For each row of chances, a random column."""
    return np.asarray((chances.cumsum(axis=1)[:, :-1] <= rng.random((len(chances), 1))).sum(axis=1))
