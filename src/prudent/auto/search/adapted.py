"""A learner that sees the table in another form: with derived features, or with an easier target."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from prudent.auto.search.derived import Contrasts, LevelStatistics
from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.learners.base import Learner
from prudent.learners.linear.regression import LinearRegressor
from prudent.learners.training import Training
from prudent.stats.losses import SMALLEST_PROBABILITY

Form: TypeAlias = Literal["many_levels", "contrasts", "root", "log", "trend"]
_TREND_PENALTY = 10.0


@dataclass(frozen=True)
class Warp:
    """A target with a long tail is learned as the root or the logarithm of `target + shift`.

    A prediction is held to `ceiling` before it is turned back, as that would blow up a small excess.
    """

    kind: Literal["root", "log"]
    shift: float
    ceiling: float

    @classmethod
    def learn(cls, kind: Literal["root", "log"], target: Floats) -> "Warp":
        shift = float(max(np.median(target), target.mean() / 10) / 10 if kind == "log" else 0)
        return cls(kind, shift, float(cls(kind, shift, 0.0).there(1.5 * target.max())))

    def there(self, target: Floats) -> Floats:
        return np.sqrt(target) if self.kind == "root" else np.log(target + self.shift + 1e-300)

    def back(self, warped: Floats) -> Floats:
        warped = np.minimum(warped, self.ceiling)
        return np.square(np.maximum(warped, 0)) if self.kind == "root" else np.exp(warped) - self.shift


@dataclass(frozen=True, eq=False)
class Adapter:
    """What turns rows into a learner's form, and its answers back.

    Attributes:
        trend: A linear model. The learner fits what that leaves, so trees need not climb a slope in steps.
    """

    derived: tuple[LevelStatistics | Contrasts, ...] = ()
    warp: Warp | None = None
    trend: LinearRegressor | None = None

    @classmethod
    def learn(
        cls, forms: tuple[Form, ...], training: Training, groups: Ints, seed: int
    ) -> tuple["Adapter", Training]:
        rng, adapter = np.random.default_rng(seed), cls()
        derived: LevelStatistics | Contrasts
        for form in forms:
            if form == "root" or form == "log":
                warp = Warp.learn(form, training.target)
                adapter = dataclasses.replace(adapter, warp=warp)
                training = dataclasses.replace(training, target=warp.there(training.target))
            elif form == "trend":
                trend = LinearRegressor(alpha=_TREND_PENALTY).fit_rows(training, Deadline())
                adapter = dataclasses.replace(adapter, trend=trend)
                rest = training.target - trend.predict_rows(training.values)[:, 0]
                training = dataclasses.replace(training, target=rest)
            else:
                if form == "contrasts":
                    derived, training = Contrasts.learn(training, rng)
                else:
                    derived, training = LevelStatistics.learn(training, groups, rng)
                adapter = dataclasses.replace(adapter, derived=(*adapter.derived, derived))
        return adapter, training

    def features(self, values: Floats) -> Floats:
        for derived in self.derived:
            values = derived.apply(values)
        return values

    def answers(self, outputs: Floats, features: Floats) -> Floats:
        if self.trend is not None:
            outputs = outputs + self.trend.predict_rows(features)
        return outputs if self.warp is None else self.warp.back(outputs)


@dataclass(frozen=True, eq=False)
class Adapted:
    """A fitted learner with its adapter. Probabilities are raised to the power `sharpness`."""

    learner: Learner
    adapter: Adapter
    sharpness: float = 1.0

    @property
    def holds_rows(self) -> bool:
        return self.learner.holds_rows

    @property
    def _task(self) -> Any:
        return self.learner._task

    def predict_rows(self, values: Floats) -> Floats:
        features = self.adapter.features(values)
        return sharpened(self.adapter.answers(self.learner.predict_rows(features), features), self.sharpness)

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        adapter = self.adapter
        is_sound = 0 < self.sharpness < 100 and (
            adapter.warp is adapter.trend is None if n_classes else self.sharpness == 1
        )
        for derived in adapter.derived:
            is_sound = is_sound and derived.fits(n_levels)
            n_levels = derived.n_levels(n_levels) if is_sound else n_levels
        if not is_sound:
            raise InputError("The model is damaged: a member's derived features don't fit its columns.")
        for learner in filter(None, (self.learner, adapter.trend)):
            learner.check_fit(n_levels, n_classes)


def sharpened(probabilities: Floats, sharpness: float) -> Floats:
    if sharpness == 1:
        return probabilities
    powers = np.maximum(probabilities, SMALLEST_PROBABILITY) ** sharpness
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
