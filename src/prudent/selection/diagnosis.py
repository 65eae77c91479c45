"""From a learning curve to a verdict: does the model underfit or overfit, and what would help?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

_WIDE_GAP = 0.1  # Between validation and training loss, as a share of the loss of guessing.
_POOR_FIT = 0.5  # Training loss, as a share of the loss of guessing.
_CLEAR_LEAD = 0.05  # Of another learner, as a share of the loss of guessing.
_WORTHWHILE_FALL = 0.02  # Of the validation loss, for each doubling of the rows.

_MEANINGS = {
    "overfit": "The model overfits: it does clearly better on its training rows than on new ones.",
    "underfit": (
        "The model underfits: it does poorly even on its training rows. Either it is too simple, or the "
        "columns say little about the target."
    ),
    "balanced": "The model shows no clear sign of underfitting or overfitting.",
}
_REMEDIES = {
    "overfit": ("use fewer columns", "raise the penalty", "lower the degree or depth"),
    "underfit": ("add columns", "lower the penalty", "raise the degree or depth"),
    "balanced": (),
}
_ON_ROWS = {
    True: "More rows would probably help: the loss on new rows is still falling.",
    False: "There is no clear sign that more rows would help.",
    None: "",
}


@dataclass(frozen=True)
class Diagnosis:
    """How a model fits. `str` gives it in words.

    Attributes:
        verdict: "underfit", "overfit" or "balanced".
        more_rows_help: Whether the curve clearly shows so; None if only one number of rows was tried.
        remedies: What to try, each a short command.
    """

    verdict: str
    more_rows_help: bool | None
    remedies: tuple[str, ...]

    def __str__(self) -> str:
        advice = f"What to try: {'; '.join(self.remedies)}." if self.remedies else ""
        return " ".join(filter(None, (_MEANINGS[self.verdict], _ON_ROWS[self.more_rows_help], advice)))


def diagnose(
    training_loss: float,
    validation_losses: Mapping[int, float],
    guessing_loss: float,
    *,
    standard_error: float = 0.0,
    best_known_loss: float = math.inf,
) -> Diagnosis:
    """Judge a learning curve. All losses are of one kind, whose least value is 0.

    Args:
        training_loss: On the rows learned from, at the greatest number of them.
        validation_losses: On new rows, by the number of rows learned from.
        guessing_loss: Of the best prediction that ignores the columns.
        standard_error: Of a difference between validation losses. A smaller fall is put down to chance.
        best_known_loss: Another learner's on new rows, which shows how much of the loss is not noise.
    """
    validation_loss = validation_losses[max(validation_losses)]
    gap = validation_loss - training_loss
    if gap > _WIDE_GAP * guessing_loss:
        verdict = "overfit"
    elif training_loss > min(_POOR_FIT * guessing_loss, best_known_loss + _CLEAR_LEAD * guessing_loss):
        verdict = "underfit"
    else:
        verdict = "balanced"
    more_rows_help, rows_may_help = None, True
    if len(validation_losses) > 1:
        # More rows bring the two losses together, so they can't gain more than the gap.
        gain, worthwhile = min(_fall_per_doubling(validation_losses), gap), _WORTHWHILE_FALL * validation_loss
        more_rows_help = bool(gain > max(worthwhile, standard_error))
        rows_may_help = gain + standard_error > worthwhile
    wants_rows = bool(more_rows_help or (verdict == "overfit" and rows_may_help))
    return Diagnosis(verdict, more_rows_help, ("get more rows",) * wants_rows + _REMEDIES[verdict])


def _fall_per_doubling(losses: Mapping[int, float]) -> float:
    """Measured from about half the rows, since neighbouring sizes differ mostly by chance."""
    *fewer, most = sorted(losses)
    half = min(fewer, key=lambda n_rows: abs(math.log2(2 * n_rows / most)))
    return (losses[half] - losses[most]) / math.log2(most / half)
