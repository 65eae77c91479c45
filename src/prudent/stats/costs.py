"""What each action costs, for each way that a case may turn out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.display import Displayed
from prudent.core.errors import InputError
from prudent.stats.cost_files import SIDES, amount_of, read_costs
from prudent.tables.levels import LevelFinder, tidy
from prudent.tables.raw import text_of

REFER = "refer"
_ROUNDING = 1e-3  # Shares that were typed may miss 1 by this much.
_MOST_LISTED = 30
_NAME_EACH = "Name each class once."
_TURN_IT = "Swap rows and columns, or head the first column 'action' or 'actual', for what it holds."


@dataclass(frozen=True, init=False, repr=False)
class Costs(Displayed):
    """What each action costs for each class; or, for a quantity, what each unit of error costs.

    >>> import prudent
    >>> costs = prudent.Costs({"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}})
    >>> costs.risks({"good": 0.9, "bad": 0.1})
    {'approve': 0.5, 'decline': 0.9}
    >>> prudent.Costs(too_high=1, too_low=4)
    Costs(too_high=1.0, too_low=4.0)

    Args:
        table: `{action: {class: cost}}`, or a frame or file with a row for each action and a column for
            each class; or the other way round, if its first column is headed "actual" or "class".
            Without it, the actions are the classes, and every mistake costs 1.
        utilities: The table holds gains. Each is taken as a negative cost.
        reject_cost: Adds the action "refer", which costs this whatever the class and whatever `per` is.
        per: The column that each row's costs are multiplied by.
        base_rates: `{class: share}` among new cases, if training had other shares. Classes that are
            left out divide the rest as they did in training.
        too_high, too_low: For a quantity: the cost of each unit by which the action is above the
            outcome, and below it.
        decimal: The decimal mark of a file, if the file leaves it open.
    """

    table: dict[Any, dict[Any, float]] | None
    utilities: bool
    reject_cost: float | None
    per: str | None
    base_rates: dict[Any, float] | None
    too_high: float | None
    too_low: float | None

    def __init__(
        self,
        table: Any = None,
        *,
        utilities: bool = False,
        reject_cost: float | None = None,
        per: str | None = None,
        base_rates: Mapping[Any, float] | None = None,
        too_high: float | None = None,
        too_low: float | None = None,
        decimal: str | None = None,
    ) -> None:
        table = None if table is None else read_costs(table, decimal)
        if table is not None and set(table) == set(SIDES) and not isinstance(table["too_high"], dict):
            if too_high is not None or too_low is not None:
                raise InputError("too_high and too_low are given both in the table and by name. Keep one.")
            table, too_high, too_low = None, table["too_high"], table["too_low"]
        vars(self).update(
            table=table,
            utilities=bool(utilities),
            reject_cost=_reject_cost(reject_cost),
            per=None if per is None else str(per),
            base_rates=None if base_rates is None else _base_rates(base_rates),
            too_high=None if too_high is None else amount_of(too_high, "too_high"),
            too_low=None if too_low is None else amount_of(too_low, "too_low"),
        )
        self._check_parts_agree()

    @property
    def is_for_quantity(self) -> bool:
        return self.too_high is not None or self.too_low is not None

    def risks(self, probabilities: Mapping[Any, float]) -> dict[Any, float]:
        """Each action's expected cost, for one unit of `per`. The probabilities are taken as they are.

        >>> costs = Costs({"treat": {"ill": 1, "well": 1}, "wait": {"ill": 8, "well": 0}})
        >>> costs.risks({"ill": 0.25, "well": 0.75})
        {'treat': 1.0, 'wait': 2.0}
        """
        if not isinstance(probabilities, Mapping):
            raise InputError("Give the probabilities by class, as in {'good': 0.9, 'bad': 0.1}.")
        chances = np.array([amount_of(p, f"The probability of {c!r}") for c, p in probabilities.items()])
        if (chances < 0).any() or abs(chances.sum() - 1) > _ROUNDING:
            raise InputError(f"Probabilities can't be negative, and must sum to 1: {chances.tolist()}.")
        actions, losses = self.losses(list(probabilities))
        risks = dict(zip(actions, (losses @ chances).tolist(), strict=True))
        return risks if self.reject_cost is None else risks | {REFER: self.reject_cost}

    def losses(self, classes: Sequence[Any]) -> tuple[list[Any], Floats]:
        """The actions other than referring, and a matrix of their losses by `classes`."""
        if self.is_for_quantity:
            raise InputError("too_high and too_low are for a quantity. For classes, give a table of costs.")
        if self.table is None:
            actions, losses = list(classes), 1 - np.eye(len(classes))
        else:
            actions = list(self.table)
            losses = np.array([_in_order(self.table, action, classes) for action in actions])
        if self.reject_cost is not None and has_referral(actions):
            raise InputError(f"A reject cost adds the action {REFER!r}, which is there already. Rename it.")
        return actions, 0.0 - losses if self.utilities else losses

    def class_weights(self, classes: Sequence[Any], shares: Floats) -> Floats:
        """How much commoner each class is by `base_rates` than among rows with these `shares`."""
        if self.base_rates is None:
            return np.ones(len(classes))
        places = _places(self.base_rates, classes)
        if min(places) < 0 or len(set(places)) < len(places):
            raise _mismatch("The base rates", self.base_rates, classes)
        rates, is_left_out = np.zeros(len(classes)), ~np.isin(np.arange(len(classes)), places)
        rates[places] = list(self.base_rates.values())
        rest = 1 - rates.sum()
        if rest <= 0 if is_left_out.any() else rest > _ROUNDING:
            raise InputError(f"The base rates of all the classes, {_listed(classes)}, must sum to 1.")
        if shares[is_left_out].any():
            rates[is_left_out] = rest * shares[is_left_out] / shares[is_left_out].sum()
        return np.asarray(rates / np.where(shares > 0, shares, np.inf))

    def given(self) -> dict[str, Any]:
        """The arguments that would make these costs again."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None and value is not False}

    def __repr__(self) -> str:
        words = (("" if name == "table" else f"{name}=") + repr(v) for name, v in self.given().items())
        return f"Costs({', '.join(words)})"

    def _check_parts_agree(self) -> None:
        if self.utilities and self.table is None:
            raise InputError("utilities=True needs a table of what each action gains for each class.")
        if not self.is_for_quantity:
            return
        if min(self.too_high or 0, self.too_low or 0) <= 0:
            raise InputError("too_high and too_low must both be given, and be above 0.")
        if for_classes := self.given().keys() - {*SIDES, "per"}:
            raise InputError(f"{min(for_classes)} is for classes, so it can't go with too_high and too_low.")


def as_costs(costs: Any, reject_cost: float | None = None) -> Costs:
    """Whatever a user passed as `costs`. A `reject_cost` takes the place of theirs; infinity removes it."""
    costs = costs if isinstance(costs, Costs) else Costs(costs)
    return costs if reject_cost is None else Costs(**costs.given() | {"reject_cost": reject_cost})


def has_referral(actions: Iterable[Any]) -> bool:
    return REFER in (text_of(action).casefold() for action in actions)


def _reject_cost(cost: Any) -> float | None:
    if cost is None or (isinstance(cost, float) and cost == math.inf):
        return None
    if (amount := amount_of(cost, "reject_cost")) < 0:
        raise InputError(f"reject_cost can't be negative, but it is {amount:g}.")
    return amount


def _base_rates(given: Any) -> dict[Any, float]:
    if not isinstance(given, Mapping) or not given:
        raise InputError("Give base_rates by class, as in {'fraud': 0.01}.")
    rates = {label: amount_of(rate, f"The base rate of {label!r}") for label, rate in given.items()}
    if min(rates.values()) <= 0 or sum(rates.values()) > 1 + _ROUNDING:
        raise InputError(f"Base rates must be above 0 and sum to at most 1, unlike {list(rates.values())}.")
    return rates


def _in_order(table: dict[Any, dict[Any, float]], action: Any, classes: Sequence[Any]) -> Floats:
    row, each_once = table[action], [*range(len(classes))]
    if sorted(places := _places(row, classes)) != each_once:
        is_turned = max(places) < 0 and sorted(_places(table, classes)) == each_once
        fix = _TURN_IT if is_turned else _NAME_EACH
        raise _mismatch(f"The costs of {text_of(action)!r}", row, classes, fix)
    return np.array(list(row.values()))[np.argsort(places)]


def _places(labels: Iterable[Any], classes: Sequence[Any]) -> list[int]:
    """Where each label is among the classes, matched by text as a category is; negative if nowhere."""
    find = LevelFinder([tidy(text_of(label)) for label in classes])
    return [find(text_of(label)) for label in labels]


def _mismatch(
    subject: str, labels: Iterable[Any], classes: Sequence[Any], fix: str = _NAME_EACH
) -> InputError:
    return InputError(f"{subject} are for {_listed(labels)}, but the classes are {_listed(classes)}. {fix}")


def _listed(labels: Iterable[Any]) -> str:
    texts = [repr(text_of(label)) for label in labels]
    return ", ".join(texts[:_MOST_LISTED]) + "..." * (len(texts) > _MOST_LISTED)
