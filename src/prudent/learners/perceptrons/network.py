"""Networks of threshold units, with weights set by hand or learned one unit at a time."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError, did_you_mean
from prudent.learners.parameters import real
from prudent.learners.perceptrons.inputs import read_numbers
from prudent.learners.perceptrons.perceptron import Perceptron

_NUMBER = real()


@dataclass(frozen=True)
class Unit:
    """It fires when the weighted sum of the named inputs and units reaches the threshold."""

    weights: dict[str, float]
    threshold: float

    def fires(self, signals: Mapping[str, Floats], n_rows: int) -> Array:
        total, size = np.zeros(n_rows), np.full(n_rows, abs(self.threshold))
        for name, weight in self.weights.items():
            total += weight * signals[name]
            size += np.abs(weight * signals[name])
        # In floating point 0.1 + 0.7 falls just short of 0.8.
        return np.asarray(total >= self.threshold - (len(self.weights) + 1) * np.finfo(float).eps * size)


class ThresholdNetwork:
    """Threshold units that read the inputs and earlier units. The last unit gives the answer.

    >>> xor = (ThresholdNetwork(["x1", "x2"])
    ...        .add("and", {"x1": 1, "x2": 1}, threshold=2)
    ...        .add("xor", {"x1": 1, "x2": 1, "and": -2}, threshold=0.5))
    >>> xor.predict([[0, 0], [0, 1], [1, 0], [1, 1]]).tolist()
    [0, 1, 1, 0]
    """

    def __init__(self, inputs: Sequence[str]) -> None:
        self.inputs = [inputs] if isinstance(inputs, str) else list(inputs)
        if not self.inputs or len({name for name in self.inputs if isinstance(name, str)}) < len(self.inputs):
            raise InputError(f"The inputs must be one or more different names, not {inputs!r}.")
        self.units: dict[str, Unit] = {}

    def __repr__(self) -> str:
        added = "".join(
            f".add({name!r}, {unit.weights}, {unit.threshold})" for name, unit in self.units.items()
        )
        return f"ThresholdNetwork({self.inputs}){added}"

    def add(self, name: str, weights: Mapping[str, float], threshold: float) -> Self:
        """Add a unit with these weights on inputs and earlier units.

        >>> ThresholdNetwork(["x"]).add("not", {"x": -1}, threshold=0).predict([[0], [1]]).tolist()
        [1, 0]
        """
        if not (isinstance(weights, Mapping) and all(map(_NUMBER.accepts, (*weights.values(), threshold)))):
            raise InputError(
                f"Unit {name!r} needs a dict from names to finite weights, and a finite threshold."
            )
        self._check_names(name, list(weights))
        self.units[name] = Unit({source: float(weights[source]) for source in weights}, float(threshold))
        return self

    def learn(
        self, name: str, X: Any, y: Any, reads: Sequence[str] | None = None, max_iter: int = 10_000
    ) -> Self:
        """Add a unit that fires where `y` is 1, by the perceptron rule, or raise if that does not converge.

        It reads the named inputs and units, or by default all of them.

        >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
        >>> ThresholdNetwork(["x1", "x2"]).learn("or", corners, [0, 1, 1, 1]).predict(corners).tolist()
        [0, 1, 1, 1]
        """
        reads = [*self.inputs, *self.units] if reads is None else list(dict.fromkeys(reads))
        self._check_names(name, reads)
        if not reads:
            raise InputError(f"Unit {name!r} needs something to read.")
        signals, wanted = self._signals(X), np.asarray(y)
        if (
            wanted.shape != signals[self.inputs[0]].shape
            or not wanted.size
            or not np.isin(wanted, (0, 1)).all()
        ):
            raise InputError(f"Unit {name!r} needs a y of 0 or 1 for each row of X.")
        if wanted.all() or not wanted.any():
            return self.add(name, {}, 0 if wanted.all() else 1)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            unit = Perceptron(max_iter=max_iter, random_state=0)
            unit.fit(pl.DataFrame({source: signals[source] for source in reads}), wanted == 1)
        if not unit.converged_:
            raise InputError(
                f"The perceptron rule did not converge for unit {name!r} in {max_iter:,} passes. "
                "Add a unit for it to read, or raise max_iter."
            )
        return self.add(name, dict(zip(unit.terms_, unit.coef_[0], strict=True)), unit.threshold_[0])

    def predict(self, X: Any) -> Ints:
        """For each row, 1 if the last unit fires, else 0.

        >>> both = ThresholdNetwork(["x1", "x2"]).add("and", {"x1": 1, "x2": 1}, threshold=2)
        >>> both.predict([[0, 1], [1, 1]]).tolist()
        [0, 1]
        """
        return self.outputs(X).to_series(-1).to_numpy().copy()

    def outputs(self, X: Any) -> pl.DataFrame:
        """A column of 0 and 1 for each unit. A frame's inputs are found by name, an array's by position.

        >>> ThresholdNetwork(["x"]).add("not", {"x": -1}, threshold=0).outputs([[0], [1]]).rows(named=True)
        [{'not': 1}, {'not': 0}]
        """
        if not self.units:
            raise InputError("The network has no units yet. Call add or learn first.")
        signals = self._signals(X)
        return pl.DataFrame({name: signals[name].astype(np.int64) for name in self.units})

    def _signals(self, X: Any) -> dict[str, Floats]:
        values = read_numbers(X, self.inputs)
        signals = dict(zip(self.inputs, values.T, strict=True))
        for name, unit in self.units.items():
            signals[name] = unit.fires(signals, len(values)).astype(np.float64)
        return signals

    def _check_names(self, name: str, sources: Sequence[str]) -> None:
        known = [*self.inputs, *self.units]
        if not isinstance(name, str) or name in known:
            raise InputError(f"A unit needs a name of its own, not {name!r}.")
        for source in sources:
            if source not in known:
                hint = did_you_mean(str(source), known)
                raise InputError(f"Unit {name!r} reads {source!r}, which is no input or earlier unit.{hint}")
