"""The columns that most moved each decision."""

import functools

import numpy as np

from prudent.core.arrays import Floats
from prudent.decisions.answers import batches, draw_answers, features_by_column, outputs_given, thinned
from prudent.decisions.appraisal import Policy
from prudent.learners.base import Learner
from prudent.tables.raw import Coded, code_objects

_MOST_REASONS = 3
_LEAST_SHARE = 0.05  # Of the row's strongest reason.


def reasons_for(model: Learner, policy: Policy, values: Floats, outputs: Floats, amounts: Floats) -> Coded:
    """For each row, the cells that most support its action, strongest first.

    A cell's support is what the action would lose if the cell held a typical value of its column.
    """
    columns = features_by_column(model.schema_)
    support, nothing_known = np.zeros((len(values), len(columns))), np.full((1, values.shape[1]), np.nan)
    for place, features in enumerate(columns.values()):
        typical = thinned(draw_answers(model, nothing_known, features))
        # A blank that is filled in from the other cells says nothing of its own.
        telling = np.flatnonzero(~(np.isnan(values[:, features[0]]) & model.blanks_.fillable[features[0]]))
        for rows in (telling[part] for part in batches(len(telling), values.shape[1])):
            answers = typical.repeat(len(rows), axis=0)
            otherwise = outputs_given(model, values[rows], features, answers).mean(axis=1)
            otherwise = np.where(np.isclose(otherwise, outputs[rows], 1e-12, 0), outputs[rows], otherwise)
            support[rows, place] = policy.support(outputs[rows], otherwise, amounts[rows])

    # An action may stand in spite of every cell. Then those that come nearest to changing it are named.
    support = np.where(support.max(axis=1, keepdims=True, initial=0) > 0, support, -support)
    strongest = np.argsort(-support, axis=1, kind="stable")[:, :_MOST_REASONS]
    strengths = np.take_along_axis(support, strongest, axis=1)
    counts = (strengths > _LEAST_SHARE * strengths[:, :1]).sum(axis=1)
    firsts = np.array([features[0] for features in columns.values()], dtype=np.intp)[strongest]
    cells = np.nan_to_num(np.take_along_axis(values, firsts, axis=1), nan=np.inf)

    @functools.cache
    def describe(place: int, cell: float) -> str:
        feature = model.schema_.features[place]
        if cell == np.inf:
            return f"{feature.column} is unknown"
        return (
            f"{feature.column} is {feature.show(cell)}" if feature.name == feature.column else feature.column
        )

    named = zip(firsts.tolist(), cells.tolist(), counts.tolist(), strict=True)
    return code_objects(["; ".join(map(describe, places[:n], found)) or None for places, found, n in named])
