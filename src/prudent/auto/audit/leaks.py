"""Columns that predict the target so well that they may have been recorded after the fact.

They may also be honest, so they are kept, and named with the score that the others reach.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np

from prudent.auto.audit.formulas import find_formula
from prudent.auto.audit.quick import N_FOLDS, Bench, gaps
from prudent.auto.evidence.verdict import show_score
from prudent.core.arrays import Floats
from prudent.core.findings import Finding
from prudent.learners.trees.single import TreeClassifier, TreeRegressor
from prudent.stats.losses import absolute_error
from prudent.tables.features import Feature

_FEWEST_ROWS = 30  # With fewer, or with fewer than _FEWEST_UNUSUAL outside one class, chance can do it.
_FEWEST_UNUSUAL = 10
_SCREENED_CELLS = 150_000
_FEWEST_SCREENED, _MOST_SCREENED = 100, 500
_PROMISING = 0.4
_MOST_SUSPECTS = 5
# Almost perfect: at most this share of the mistakes, or of the absolute error, of guessing.
_SHARE_OF_MISTAKES, _SHARE_OF_ERROR = 0.1, 0.15
_MOST_MISTAKES = 0.035
_ADVICE = "Kept, but if {} not known when you predict, pass ignore (--ignore)."


def find_leaks(bench: Bench) -> Iterator[Finding]:
    features = bench.features
    if bench.n_rows < _FEWEST_ROWS or bench.groups.max() < N_FOLDS:
        return
    sample = _with_every_class(bench, bench.sample_size)
    size = int(np.clip(_SCREENED_CELLS // len(features), _FEWEST_SCREENED, _MOST_SCREENED))
    screened = _with_every_class(sample, size)
    if sample.groups.max() < N_FOLDS or _is_nearly_constant(sample):
        return
    alone: dict[str, tuple[Feature, float]] = {}
    for feature in _promising(screened):
        if (score := _score_if_nearly_perfect(sample.with_features([feature]))) is not None:
            alone.setdefault(features[feature].column, (features[feature], score))
    formula, parts = _formula(screened)
    if not alone and not parts:
        return
    rest = _score_of_the_rest(sample.without({*alone, *parts}))
    for position, column in enumerate(parts[:_MOST_SUSPECTS]):
        message = f"The target equals {formula}."
        if not position:
            message += f" Without them, {rest}. {_ADVICE.format('they are')}"
        yield Finding("possible_leak", column, message)
    for column, (telling, score) in alone.items():
        if column not in parts:
            subject = "it" if telling.name == column else f'"{telling.name}"'
            without = "it" if len({*alone, *parts}) == 1 else "it and the others named"
            message = (
                f"Alone, {subject} predicts the target almost perfectly, with {_show(bench, score)}. "
                f"Without {without}, {rest}. {_ADVICE.format('it is')}"
            )
            yield Finding("possible_leak", column, message)


def _with_every_class(bench: Bench, size: int) -> Bench:
    """A shuffled sample in which rare classes have more than their share, and less weight to match."""
    training = bench.training
    if not training.n_classes or size >= bench.n_rows:
        return bench.take(bench.some_rows(size))
    counts = np.maximum(np.bincount(training.target), 1)
    chances = np.minimum(1, size / 2 * (1 / bench.n_rows + 1 / (len(counts) * counts)))
    rows = bench.rng.permutation(np.flatnonzero(bench.rng.random(bench.n_rows) < chances[training.target]))
    sample = bench.take(rows)
    weights = sample.training.relative_weights() / chances[sample.training.target]
    return dataclasses.replace(sample, training=dataclasses.replace(sample.training, weights=weights))


def _is_nearly_constant(bench: Bench) -> bool:
    commonest = np.unique(bench.training.target, return_counts=True)[1].max()
    return bool(bench.n_rows - commonest < _FEWEST_UNUSUAL)


def _promising(bench: Bench) -> list[int]:
    """The features in whose order neighbouring rows have nearly the same target."""
    roughness, by_chance = bench.roughness(), gaps(bench.training.target, bench.training.n_classes).mean()
    best = roughness.argsort(kind="stable")[:_MOST_SUSPECTS]
    return [feature for feature in best.tolist() if roughness[feature] < _PROMISING * by_chance]


def _score_if_nearly_perfect(bench: Bench) -> float | None:
    is_classes = bench.training.n_classes > 0
    tree = (TreeClassifier if is_classes else TreeRegressor)(min_samples_leaf=3, random_state=0, n_jobs=1)
    predicted = bench.predict(bench.dealt(), tree)
    return (
        bench.score(predicted) if (_seldom_errs if is_classes else _comes_close)(bench, predicted) else None
    )


def _seldom_errs(bench: Bench, predicted: Floats) -> bool:
    """By count and by weight. A sampled row may stand for many, so the two heaviest mistakes are let off."""
    mistakes, of_guessing = bench.losses(predicted), bench.losses(bench.guess())
    if mistakes.mean() > min(_MOST_MISTAKES, _SHARE_OF_MISTAKES * of_guessing.mean()):
        return False
    weights = bench.training.relative_weights()
    return bool(np.sort(weights * mistakes)[:-2].sum() <= _SHARE_OF_MISTAKES * weights @ of_guessing)


def _comes_close(bench: Bench, predicted: Floats) -> bool:
    """In absolute error, since squares would let a few huge targets decide."""
    target = bench.training.target
    of_guessing = np.abs(target - np.median(target))
    return bench.mean(absolute_error(predicted, target)) <= _SHARE_OF_ERROR * bench.mean(of_guessing)


def _formula(bench: Bench) -> tuple[str, list[str]]:
    """The formula that gives the target and the columns in it, if there is one."""
    if bench.training.n_classes:
        return "", []
    numbers = np.flatnonzero(bench.training.n_levels == 0).tolist()
    formula = find_formula(bench.training.values[:, numbers], bench.training.target, bench.deadline)
    if formula is None:
        return "", []
    columns = dict.fromkeys(bench.features[numbers[term]].column for term in formula.columns)
    return formula.show([bench.features[number].name for number in numbers]), list(columns)


def _score_of_the_rest(bench: Bench) -> str:
    guessed = bench.score(bench.guess())
    if not bench.training.values.shape[1]:
        return f"only guessing is left, with {_show(bench, guessed)}"
    score = bench.score(bench.affordable().predict(bench.dealt()))
    return (
        f"a quick model of the other columns reaches {_show(bench, score)} "
        f"(guessing: {show_score(bench.metric, guessed)})"
    )


def _show(bench: Bench, score: float) -> str:
    return f"an {'error' if bench.training.n_classes else 'RMSE'} of {show_score(bench.metric, score)}"
