"""Grid search and random search."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import polars as pl
from sklearn.model_selection import ParameterGrid, ParameterSampler

from prudent.core.errors import InputError
from prudent.learners.parameters import one_of, whole
from prudent.selection.scores import scores_of
from prudent.selection.study import Options, Study, require
from prudent.selection.testing import Choice, fit_and_test, set_aside

MOST_CANDIDATES = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Choice):
    """The outcome of a search, with the `model` and its `test`.

    Attributes:
        best: The winning settings. Of those that tie, the first wins.
        scores: For each candidate in the order tried, its settings, its score, and its score by fold.
    """

    best: dict[str, Any]
    scores: pl.DataFrame

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={plain(value)!r}" for name, value in self.best.items())
        return f"Best of {len(self.scores):,} candidates: {settings}\n{self._tested()}"


def tune(
    estimator: Any,
    X: Any,
    y: Any,
    grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    *,
    n_candidates: int | None = None,
    test: float | None = 0.2,
    **options: Unpack[Options],
) -> Tuning:
    """Choose settings by cross-validation, and test the winner once on rows that took no part.

    Args:
        grid: For each parameter, the values to try; or a list of such grids.
        n_candidates: Try this many at random, and not all. A SciPy distribution may then stand for values.
        test: The share of the rows to set aside first.

    >>> from prudent import LinearRegressor
    >>> X, y = [[x] for x in range(40)], [x * x for x in range(40)]
    >>> tune(LinearRegressor(), X, y, {"degree": [0, 1, 2]}).best
    {'degree': 2}
    """
    study = Study([estimator], X, y, options)
    settings = settings_in(grid, n_candidates, study.seed)
    candidates, aside = [study.candidate(estimator, each) for each in settings], set_aside(study, test)
    losses, by_fold = study.mean_losses(candidates, study.splits(aside.training))
    best = int(losses.argmin())
    scores = pl.DataFrame(
        [
            *settings_columns(settings),
            pl.Series("score", scores_of(study.metric, losses)),
            pl.Series("by_fold", [scores_of(study.metric, each) for each in by_fold.T]),
        ]
    )
    model, tested = fit_and_test(study, candidates[best], aside, study.data.inputs)
    return Tuning(model, tested, {name: plain(value) for name, value in settings[best].items()}, scores)


def settings_in(grid: Any, n_candidates: int | None, seed: int) -> list[dict[str, Any]]:
    require("n_candidates", n_candidates, one_of(None) | whole(at_least=1, at_most=MOST_CANDIDATES))
    grids = grid if isinstance(grid, list | tuple) else [grid]
    if not (grids and all(isinstance(each, Mapping) for each in grids)):
        raise InputError('The grid must map parameters to their values, as {"C": [0.1, 1, 10]} does.')
    grids = [
        {str(name): _values(name, given, n_candidates) for name, given in each.items()} for each in grids
    ]
    has_distributions = any(hasattr(values, "rvs") for each in grids for values in each.values())
    size = np.inf if has_distributions else ParameterGrid(grids).__len__()  # len() overflows on a huge one.
    if n_candidates is not None and n_candidates < size:
        return list(ParameterSampler(grids, int(n_candidates), random_state=seed))
    if size > MOST_CANDIDATES:
        raise InputError(
            f"The grid has {size:,} candidates, and the limit is {MOST_CANDIDATES:,}. Give n_candidates."
        )
    return list(ParameterGrid(grids))


def _values(name: str, given: Any, n_candidates: int | None) -> Any:
    if hasattr(given, "rvs"):
        if n_candidates is None:
            raise InputError(
                f"The values of {name!r} are a distribution: say how many to try, with n_candidates."
            )
        return given
    if isinstance(given, str) or not isinstance(given, Iterable) or not (values := list(given)):
        raise InputError(f"The values of {name!r} must be a list of at least one, not {given!r}.")
    return values


def settings_columns(settings: Sequence[Mapping[str, Any]]) -> Iterator[pl.Series]:
    """A column holds numbers, Booleans or text if all its values are such, and otherwise their reprs."""
    for name in dict.fromkeys(name for each in settings for name in each):
        values = [plain(each.get(name)) for each in settings]
        kinds = set(map(type, values)) - {type(None)}
        if not (kinds <= {int, float} or kinds in ({bool}, {str})):
            values = [value if value is None or isinstance(value, str) else repr(value) for value in values]
        yield pl.Series(name, values, strict=False)


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
