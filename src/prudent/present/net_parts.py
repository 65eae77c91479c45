"""What the reports on a net and on a diagram show, as plain data."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import accumulate, islice

import polars as pl

from prudent.core.errors import InputError
from prudent.networks.diagrams.policy import Policy, Rule
from prudent.networks.estimates import Approximation, Marginals
from prudent.present.charts import Bar, scaled
from prudent.present.scenes.lettering import amount
from prudent.present.scenes.nets import Net, net_scene
from prudent.present.scenes.shapes import Scene

_MOST_DRAWN = 150  # Variables.
_MOST_STATES, _MOST_RULES, _MOST_CHANGES = 3_000, 200, 5
_LEAST_CHANGE = 0.005


@dataclass(frozen=True)
class Belief:
    """One state of a variable. `error` is the standard error of a sampled probability."""

    variable: str
    state: str
    probability: float
    prior: float | None
    error: float | None

    @property
    def rise(self) -> float:
        return 0.0 if self.prior is None else self.probability - self.prior


@dataclass(frozen=True)
class Beliefs:
    """`changes` has the state that rose most, for each of the variables that moved most."""

    by_variable: dict[str, list[Belief]]
    n_left_out: int
    changes: list[Belief]
    approximation: Approximation | None


@dataclass(frozen=True)
class Ranking:
    """Variables by what finding them out is worth. `best` is None if none is worth anything."""

    columns: list[str]
    rows: list[list[str]]
    best: str | None


@dataclass(frozen=True)
class Rules:
    decision: str
    rules: list[Rule]
    is_cut_short: bool


def picture_of(net: Net, given: Mapping[str, str] | None = None, bars: bool = True) -> Scene | None:
    """Without bars if they can't be worked out, and None if there is too much to read, or nothing."""
    if len(net.variables) > _MOST_DRAWN:
        return None
    try:
        return net_scene(net, given if bars else None, bars)
    except InputError:
        return picture_of(net, bars=False) if bars else None


def beliefs_of(posterior: Marginals, prior: Marginals | None = None, given: Collection[str] = ()) -> Beliefs:
    approximation = posterior if isinstance(posterior, Approximation) else None
    errors, priors = getattr(posterior, "standard_errors", None) or {}, prior if prior and given else {}
    every = {
        name: [
            Belief(name, state, chance, priors.get(name, {}).get(state), errors.get(name, {}).get(state))
            for state, chance in states.items()
        ]
        for name, states in posterior.items()
    }
    risen = [max(own, key=lambda belief: belief.rise) for name, own in every.items() if name not in given]
    risen = sorted((one for one in risen if one.rise >= _LEAST_CHANGE), key=lambda belief: -belief.rise)
    n_shown = sum(total <= _MOST_STATES for total in accumulate(map(len, every.values())))
    shown = dict(islice(every.items(), n_shown))
    return Beliefs(shown, len(every) - n_shown, risen[:_MOST_CHANGES], approximation)


def ranking_of(frame: pl.DataFrame) -> Ranking:
    rows = [[cell if isinstance(cell, str) else amount(cell) for cell in row] for row in frame.iter_rows()]
    worth = next(name for name in ("net_value", "value", "bits") if name in frame.columns)
    best = rows[0][0] if rows and frame[worth][0] > 0 else None
    return Ranking([name.replace("_", " ").capitalize() for name in frame.columns], rows, best)


def rules_of(policy: Policy) -> list[Rules]:
    found = {decision: [*islice(policy.rules_for(decision), _MOST_RULES + 1)] for decision in policy}
    return [Rules(name, rules[:_MOST_RULES], len(rules) > _MOST_RULES) for name, rules in found.items()]


def option_bars(options: Mapping[str, float]) -> list[Bar]:
    best = max(options.values(), default=0.0)
    return scaled(Bar(name, worth, amount(worth), is_faint=worth < best) for name, worth in options.items())
