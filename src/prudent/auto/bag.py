"""Predicting with the fold models together, which between them have learned from every row."""

from collections.abc import Sequence

from prudent.core.arrays import Floats
from prudent.learners.base import Learner


def predict_bagged(members: Sequence[Learner], values: Floats, n_training_rows: int) -> Floats:
    """The members' mean prediction.

    A tree calls a class impossible if its leaf has none of it, which no finite table can show.
    So probabilities are softened as if one more row had been seen, shared among the classes.
    """
    mean = members[0].predict_rows(values) / len(members)
    for member in members[1:]:
        mean += member.predict_rows(values) / len(members)
    n_outputs = mean.shape[1]
    return mean if n_outputs == 1 else (mean * n_training_rows + 1 / n_outputs) / (n_training_rows + 1)
