"""What a model would say if a column held each of its plausible values."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.threads import spans
from prudent.learners.base import Learner
from prudent.tables.mixture import N_DRAWS
from prudent.tables.schema import Schema

_BATCH_CELLS = 2**19
_FEW = 8


def features_by_column(schema: Schema) -> dict[str, Ints]:
    """The columns that the model uses, and where their features are."""
    places = defaultdict(list)
    for place, feature in enumerate(schema.features):
        places[feature.column].append(place)
    return {column: np.array(found) for column, found in places.items()}


def outputs_for(model: Learner, values: Floats) -> Floats:
    """What `predict_proba`, or `predict` as one column, gives for encoded rows."""
    return in_public_order(model, model.blanks_.average(model.predict_rows, values))


def in_public_order(model: Learner, outputs: Floats) -> Floats:
    return outputs if model._task == "regression" else model._public_probabilities(outputs)


def batches(n_rows: int, n_features: int) -> Iterator[slice]:
    """So that the draws for a batch of rows take little memory."""
    size = max(1, _BATCH_CELLS // (N_DRAWS * max(N_DRAWS, n_features)))
    return (slice(start, stop) for start, stop in spans(n_rows, size))


def draw_answers(model: Learner, values: Floats, features: Ints) -> Floats:
    """Rows by draws by `features`, given each row's other cells. These are the draws that fill blanks."""
    hidden = np.zeros(values.shape, dtype=bool)
    hidden[:, features] = True
    answers = model.blanks_.mixture.draw(np.where(hidden, np.nan, values), hidden)[:, :, features]
    order = answers[:, :, 0].argsort(axis=1, kind="stable")
    return np.take_along_axis(answers, order[:, :, None], axis=1)


def every_answer(model: Learner, values: Floats, features: Ints) -> tuple[Floats, Floats] | None:
    """For a column with few values: each of them, shaped as draws are; and its chance for each row."""
    hidden = values.copy()
    hidden[:, features] = np.nan
    if len(features) > 1 or not (few := model.blanks_.mixture.chances(hidden, features[0])):
        return None
    options, chances = few
    return np.tile(options.astype(np.float64)[:, None], (len(values), 1, 1)), chances


def thinned(answers: Floats) -> Floats:
    """Where a row has many different answers, each run of neighbours is replaced by one from its middle."""
    run, draws = N_DRAWS // _FEW, np.arange(N_DRAWS)
    middles = draws // run * run + run // 2 - (draws < N_DRAWS // 2)
    has_many = _is_new(answers).sum(axis=1) > _FEW
    return np.where(has_many[:, None, None], answers[:, middles], answers)


def outputs_given(model: Learner, values: Floats, features: Ints, answers: Floats) -> Floats:
    """Rows by draws by outputs, with each answer put in. One that is drawn again is predicted once."""
    is_new = _is_new(answers)
    answered = values[np.nonzero(is_new)[0]]
    answered[:, features] = answers[is_new]
    return np.asarray(outputs_for(model, answered)[is_new.cumsum().reshape(is_new.shape) - 1])


def _is_new(answers: Floats) -> Array:
    differs = (answers[:, 1:] != answers[:, :-1]).any(axis=2)
    return np.pad(differs, [(0, 0), (1, 0)], constant_values=True)
