"""One test, on rows that took no part in a choice. The winner's cross-validated score is flattered."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prudent.core.arrays import Ints
from prudent.core.display import Displayed
from prudent.learners.parameters import one_of
from prudent.selection.fold import Fold
from prudent.selection.inputs import Inputs
from prudent.selection.splits import SHARE, Split
from prudent.selection.study import Study, finite, require
from prudent.selection.validation import Validation, validation_of


@dataclass(frozen=True, eq=False, repr=False)
class Choice(Displayed):
    """What won, and how it did.

    Attributes:
        model: The winner, fitted to all rows but those of the test.
        test: The model's scores on the test rows; None if there were none.
    """

    model: Any
    test: Validation | None

    def _tested(self) -> str:
        return f"Tested once on {self.test}" if self.test else "Not tested: the winner's score is flattered."


def set_aside(study: Study, test: float | None) -> Split:
    """The rows to choose by, and those of the test."""
    require("test", test, one_of(None) | SHARE)
    rows: Ints = study.data.rows
    return Split(rows, np.empty(0, np.int64)) if test is None else study.splitter.split(rows, test)[0]


def fit_and_test(study: Study, winner: Any, split: Split, inputs: Inputs) -> tuple[Any, Validation | None]:
    fold = Fold(study.data, inputs, *split, graded=True)
    with study.blaming(winner):
        if not len(split.held_out):
            return fold.fit(winner), None
        model, answers = fold.fit_and_answer(winner)
    return model, validation_of(
        study.data, [split], [finite(answers, winner)], hasattr(winner, "predict_proba")
    )
