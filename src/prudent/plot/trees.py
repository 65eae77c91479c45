"""Decision trees."""

import math
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes

from prudent.auto.accountable import Accountable
from prudent.auto.evidence.classes import class_names, class_places
from prudent.core.errors import InputError
from prudent.learners.parameters import one_of, whole
from prudent.learners.trees.outline import Step, outline_of
from prudent.learners.trees.single import TreeClassifier, TreeRegressor
from prudent.plot.canvas import require, unsuitable
from prudent.plot.fonts import FONTS
from prudent.plot.painting import paint
from prudent.present.scenes.trees import tree_scene
from prudent.tables.features import Feature

_MOST_LEAVES = 500
_DIGITS = 5


@dataclass(frozen=True)
class _Shortened(Feature):
    """Shows the leading digits of a threshold, and more where the column's whole `span` lies beyond them."""

    span: float = math.inf

    def show(self, value: float) -> str:
        size = min(abs(value), self.span)
        return super().show(
            round(value, max(1, _DIGITS - 1 - math.floor(math.log10(size)))) if size else value
        )


def tree(model: Any, *, max_leaves: int = 24, max_depth: int | None = None, ax: Axes | None = None) -> Axes:
    """A tree, or the small tree of a model made by `learn`, in your own units and category names.

    Of a large tree, the splits with the most rows are drawn, and dashed boxes sum up the rest.

    >>> import prudent
    >>> model = prudent.TreeClassifier().fit({"age": [1, 2, 8, 9]}, ["young", "young", "old", "old"])
    >>> [label.get_text() for label in prudent.plot.tree(model).texts][:5]
    ['age', '4 rows', 'young', '100%, 2 rows', '≤ 5']
    """
    require("max_leaves", max_leaves, whole(at_least=2, at_most=_MOST_LEAVES))
    require("max_depth", max_depth, one_of(None) | whole(at_least=1))
    if not isinstance(model, TreeClassifier | TreeRegressor | Accountable):
        raise unsuitable(model, "prudent's TreeClassifier or TreeRegressor, or a model made by learn")
    schema, limits = model._fitted_schema(), (max_leaves, max_depth or math.inf)
    if isinstance(model, Accountable):
        steps = _small_tree(model, *limits)
    else:
        spans = zip(schema.features, (schema.high - schema.low).tolist(), strict=True)
        features = [_Shortened(**vars(feature), span=span) for feature, span in spans]
        steps = outline_of(model.trees_, features, schema.has_blanks.tolist(), class_places(model), *limits)
    return paint(tree_scene(steps, class_names(model), FONTS), ax)


def _small_tree(model: Accountable, max_leaves: int, max_depth: float) -> tuple[Step, ...]:
    small = model.explanation_.tree
    if small is None or not small.steps:
        raise InputError("This model keeps no small tree to draw. Learn it again, with a larger budget.")
    if max_leaves < len(small.rules) or max_depth < max(step.depth for step in small.steps):
        raise InputError("The small tree of a model made by learn is drawn whole. Leave the limits out.")
    return small.steps
