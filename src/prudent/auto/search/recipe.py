"""A search's work as plain data, from which the same model can be fitted again with no clock."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

from prudent.auto.search.adapted import Form
from prudent.auto.search.candidates import FAMILIES, Candidate
from prudent.auto.search.trials import Attempt
from prudent.core.errors import InputError
from prudent.learners.parameters import check_parameters

_LEARNERS = {learner.__name__: learner for family in FAMILIES.values() for learner in family}
_MOST_FOLDS = 100


class Recipe(NamedTuple):
    seed: int
    n_folds: int
    attempts: Sequence[Attempt]

    def written(self) -> dict[str, Any]:
        """Only what JSON can hold."""
        runs = [
            {
                "name": candidate.name,
                "learner": candidate.learner.__name__,
                "settings": copy.deepcopy(candidate.settings),
                "forms": list(candidate.forms),
                "max_rows": candidate.max_rows,
                "repeat": repeat,
                "most_stages": most_stages,
            }
            for candidate, repeat, most_stages in self.attempts
        ]
        return {"seed": self.seed, "folds": self.n_folds, "runs": runs}

    @classmethod
    def read(cls, recipe: Any, task: str, store_rows: bool) -> "Recipe":
        match recipe:
            case {"seed": int(seed), "folds": int(n_folds), "runs": [_, *_] as runs} if (
                seed >= 0 and 2 <= n_folds <= _MOST_FOLDS
            ):
                return cls(seed, n_folds, [_attempt(run, task, store_rows) for run in runs])
        raise InputError("That is not a recipe: give a model's recipe_, with its seed, folds and runs.")


def written_options(options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `learn` that shaped the model."""
    given = {name: value for name, value in options.items() if value not in (None, ())}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in given.items()}


def with_options_of(recipe: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Those that were not given are taken from the recipe."""
    written = recipe.get("options", {}) if isinstance(recipe, dict) else {}
    if not (isinstance(written, dict) and written.keys() <= options.keys()):
        raise InputError("The recipe is damaged, or from a newer release: its options can't be read.")
    missing = {name: value for name, value in written.items() if options[name] in (None, ())}
    return options | {name: tuple(value) if type(value) is list else value for name, value in missing.items()}


def _attempt(run: Any, task: str, store_rows: bool) -> Attempt:
    match run:
        case {
            "name": str(name),
            "learner": str(learner),
            "settings": dict(settings),
            "forms": list(forms),
            "max_rows": int() | None as max_rows,
            "repeat": int(repeat),
            "most_stages": int() | None as most_stages,
        } if (
            learner in _LEARNERS
            and settings.keys() <= _LEARNERS[learner]().get_params().keys()
            and all(form in get_args(Form) for form in forms)
            and repeat >= 0
            and all(limit is None or limit > 0 for limit in (max_rows, most_stages))
        ):
            candidate = Candidate(name, _LEARNERS[learner], settings, tuple(forms), max_rows)
            if candidate.learner._task != task:
                raise InputError(f"The recipe is for {candidate.learner._task}, but this is {task}.")
            check_parameters(candidate.make(), candidate.learner._parameter_rules)
            if candidate.make().holds_rows and not store_rows:
                raise InputError(f"The recipe's {name!r} keeps training rows, but store_rows is off.")
            return Attempt(candidate, repeat, most_stages)
    raise InputError(f"The recipe is damaged, or from a newer release: this run can't be read: {run!r:.200}")
