"""A model numbers its classes by weight, and shows them sorted. A regressor has none."""

import numpy as np

from prudent.core.arrays import Ints
from prudent.learners.base import Learner
from prudent.tables.raw import text_of


def class_names(model: Learner) -> list[str]:
    """In the order of `classes_`."""
    return [text_of(label) for label in getattr(model, "classes_", ())]


def class_places(model: Learner) -> Ints:
    """For each class index, its place in `classes_`."""
    return np.asarray(getattr(model, "class_order_", ()), np.int64)


def class_indices(model: Learner) -> dict[str, int]:
    """Each class's index by its name, in the order of `classes_`."""
    return dict(zip(class_names(model), np.argsort(class_places(model)).tolist(), strict=True))
