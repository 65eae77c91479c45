"""Other people's estimators: the form in which each should get its rows, and how it takes weights."""

from typing import Any, Literal, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.learners.base import Learner
from prudent.learners.parametric import ParametricModel
from prudent.selection.inputs import Inputs
from prudent.tables.design import Design
from prudent.tables.schema import Schema

Form: TypeAlias = Literal["table", "given", "encoded", "kernel"]


class Encoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Any table as a matrix: numbers as they are, times from 0 to 1, indicators, and blanks filled in."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        self.schema_, values = Schema.learn(X)
        self.design_ = design = Design.learn(values, self.schema_.n_levels, scale=False)
        for column, source in enumerate(design.sources[: design.n_numbers]):
            low, high = self.schema_.low[source], self.schema_.high[source]
            if (
                self.schema_.features[source].unit != "number" and low <= high
            ):  # Seconds would swamp the rest.
                design.numbers[1:, column] = low, 1 / (high - low or 1)
        return self.design_.transform(values)

    def transform(self, X: Any) -> Floats:
        return self.design_.transform(self.schema_.encode(X))


def form_for(estimator: Any, inputs: Inputs) -> Form:
    """Rows are encoded only for an estimator that could not take them as they are."""
    if get_tags(estimator).input_tags.pairwise:
        return "kernel"
    if isinstance(estimator, Learner):
        return "table"
    parts = parts_of(estimator)
    if any(map(_reads_columns, parts)):
        return "given"
    if not (inputs.source.is_native and inputs.are_numbers):
        return "encoded"
    takes_blanks = any(type(part).__module__.startswith("sklearn.impute") for part in parts) or all(
        get_tags(part).input_tags.allow_nan for part in parts if not isinstance(part, Pipeline)
    )
    return "given" if takes_blanks or not np.isnan(inputs.encoded).any() else "encoded"


def parts_of(estimator: Any) -> list[Any]:
    """The estimator, and all those inside it."""
    return [estimator, *(part for part in estimator.get_params().values() if isinstance(part, BaseEstimator))]


def weight_keyword(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{weight_keyword(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(f"{type(estimator).__name__} takes no sample_weight. Leave the weights out.")
    return "sample_weight"


def _reads_columns(part: Any) -> bool:
    if isinstance(part, ColumnTransformer | FunctionTransformer | ParametricModel):
        return True
    if isinstance(part, Pipeline) or not hasattr(part, "transform"):
        return False
    tags = get_tags(part).input_tags
    return bool(tags.string or tags.categorical or not type(part).__module__.startswith("sklearn."))
