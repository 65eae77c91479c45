"""Other libraries' classifiers that need more than a matrix, or give less than probabilities."""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.compose import ColumnTransformer

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.learners.members import Foreign, Member, seeded
from prudent.learners.training import Training
from prudent.tables.design import Design
from prudent.tables.features import Feature
from prudent.tables.schema import Schema


@dataclass(frozen=True, eq=False)
class Scoring(Foreign):
    """One with a `decision_function` alone. The softmax of its scores is then a start for calibration."""

    def predict_rows(self, values: Floats) -> Floats:
        if not len(values):
            return np.zeros((0, self.n_classes))
        return _probabilities(self.estimator, self.design.transform(values), self.n_classes)


@dataclass(frozen=True, eq=False)
class Named(Foreign):
    """A pipeline that picks its columns by name. Encoded rows become a frame of `library` again."""

    schema: Schema
    library: str

    def predict_rows(self, values: Floats) -> Floats:
        if not len(values):
            return np.zeros((0, self.n_classes))
        return _probabilities(self.estimator, _frame(self.schema, values, self.library), self.n_classes)


def picks_columns(estimator: Any) -> bool:
    return any(isinstance(part, ColumnTransformer) for part in estimator.get_params().values())


def with_scores(member: Member) -> Member:
    """The member, made to use its scores if it has those and no probabilities."""
    if not isinstance(member, Foreign) or hasattr(member.estimator, "predict_proba"):
        return member
    is_by_class = getattr(member.estimator, "decision_function_shape", "ovr") == "ovr"
    if is_by_class and hasattr(member.estimator, "decision_function"):
        return Scoring(member.estimator, member.design, member.n_classes)
    return member


def fit_named(estimator: Any, training: Training, seed: int, schema: Schema, library: str) -> Named:
    if training.weights is not None:
        raise InputError("sample_weight can't reach a pipeline that picks columns. Pass the bare classifier.")
    fitted = seeded(estimator, seed).fit(_frame(schema, training.values, library), training.target.copy())
    design = Design.learn(training.values, training.n_levels, None, scale=False)
    return Named(fitted, design, training.n_classes, schema, library)


def _probabilities(estimator: Any, X: Any, n_classes: int) -> Floats:
    if hasattr(estimator, "predict_proba"):
        given = estimator.predict_proba(X)
    else:
        scores = np.asarray(estimator.decision_function(X))
        given = softmax(np.c_[np.zeros(len(scores)), scores] if scores.ndim == 1 else scores, axis=1)
    outputs = np.zeros((len(given), n_classes))
    outputs[:, estimator.classes_] = given
    return outputs


def _frame(schema: Schema, values: Floats, library: str) -> Any:
    """Numbers, categories and dates. Free text and IDs can't be had back from their features."""
    pairs = zip(schema.features, values.T, strict=True)
    columns = {
        feature.name: _cells(feature, cells) for feature, cells in pairs if feature.name == feature.column
    }
    return importlib.import_module(library).DataFrame(columns)


def _cells(feature: Feature, cells: Floats) -> Any:
    if feature.levels is None:
        return (cells * 1e6).astype("datetime64[us]") if feature.unit == "date" else cells + feature.offset
    levels: list[Any] = list(feature.levels)
    if set(levels) <= {"true", "false"}:
        levels = [level == "true" for level in levels]
    return np.array([*levels, None], dtype=object)[np.nan_to_num(cells, nan=-1).astype(np.intp)].tolist()
