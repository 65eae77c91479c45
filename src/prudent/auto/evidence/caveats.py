"""A second estimate, for new rows that are less like the old ones than random folds assume."""

from dataclasses import dataclass

from prudent.auto.evidence.verdict import show_score
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.stats.intervals import Estimate

# For each option: the kind of finding, and the rows to which the usual and the stricter estimate apply.
_WORDS = {
    "group": ("shared_groups", "whose {!r} is among those in the table", "with a new {!r}"),
    "time": ("time_order", "from the same period as the table", "with a later {!r}"),
}


@dataclass(frozen=True)
class Caveat:
    """One quick model's scores under random folds, and under the folds that `option=column` would give."""

    option: str
    column: str
    metric: str
    usual: float
    strict: Estimate

    def sentences(self) -> str:
        """To follow the usual estimate."""
        return f"That estimate is for rows {_WORDS[self.option][1].format(self.column)}. {self._warning()}"

    def finding(self) -> Finding:
        return Finding(_WORDS[self.option][0], self.column, self._warning())

    def validate(self) -> None:
        if self.option not in _WORDS or self.metric not in ("error", "rmse"):
            raise InputError("The model is damaged: its second estimate is of no known kind.")

    def _warning(self) -> str:
        usual, value, low, high = (
            show_score(self.metric, score)
            for score in (self.usual, self.strict.value, self.strict.low, self.strict.high)
        )
        return (
            f"On rows {_WORDS[self.option][2].format(self.column)}, expect worse: a quick, rough model's "
            f"{'error' if self.metric == 'error' else 'RMSE'} rose from {usual} to {value} "
            f"(95% interval: {low} to {high}). "
            f"To learn and estimate for such rows, pass {self.option}={self.column!r} (--{self.option})."
        )
