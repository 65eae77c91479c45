"""Noise models: the chance of seeing a label, given what a hypothesis says."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.learners.parameters import real, whole
from prudent.theory.checks import require


class Noise(ABC):
    """Likelihoods are kept as logarithms, since products of thousands of them would underflow."""

    @abstractmethod
    def log2_chances(self, label: Any, said: Array) -> Floats:
        """log2 P(label | h), for what each hypothesis h said."""


@dataclass(frozen=True)
class LabelNoise(Noise):
    """With probability `rate`, a label is swapped for another of so many `classes`, each equally likely.

    >>> 2 ** LabelNoise(0.25).log2_chances("+", np.array(["+", "-"]))
    array([0.75, 0.25])
    """

    rate: float
    classes: int = 2

    def __post_init__(self) -> None:
        require(real(at_least=0, below=1), rate=self.rate)
        require(whole(at_least=2), classes=self.classes)

    def log2_chances(self, label: Any, said: Array) -> Floats:
        return log2(np.where(said == label, 1 - self.rate, self.rate / (self.classes - 1)))


@dataclass(frozen=True)
class GaussianNoise(Noise):
    """A normal error with this standard deviation is added to each label. Likelihoods are then densities.

    >>> (2 ** GaussianNoise(1).log2_chances(3, np.array([3, 4]))).round(3)
    array([0.399, 0.242])
    """

    deviation: float = 1.0

    def __post_init__(self) -> None:
        require(real(above=0), deviation=self.deviation)

    def log2_chances(self, label: Any, said: Array) -> Floats:
        if said.dtype == object or isinstance(label, str):
            raise InputError("Gaussian noise needs numbers, as labels and from the hypotheses.")
        squares = ((said.astype(np.float64) - label) / self.deviation) ** 2
        return np.asarray(-squares / (2 * math.log(2)) - math.log2(self.deviation * math.sqrt(2 * math.pi)))


@dataclass(frozen=True)
class _Custom(Noise):
    chance: Callable[[Any, Any], float]

    def log2_chances(self, label: Any, said: Array) -> Floats:
        chances = {value: self.chance(label, value) for value in set(said.tolist())}
        for value, chance in chances.items():
            if not real(at_least=0).accepts(_plain(chance)):
                raise InputError(f"noise({label!r}, {value!r}) must be a probability, not {chance!r}.")
        return log2(np.array([chances[value] for value in said.tolist()], np.float64))


def as_noise(noise: Any) -> Noise:
    if noise is None or isinstance(noise, Noise):
        return noise or LabelNoise(0)
    if not callable(noise) or isinstance(noise, type):
        raise InputError(
            "noise must be LabelNoise(rate), GaussianNoise(deviation) or a function (label, said)."
        )
    return _Custom(noise)


def log2(chances: Floats) -> Floats:
    """The logarithm of 0 is minus infinity."""
    with np.errstate(divide="ignore"):
        return np.log2(chances)


def _plain(number: Any) -> Any:
    """Fractions and Booleans as floats."""
    return float(number) if hasattr(number, "__float__") else number
