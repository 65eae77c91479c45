"""What every kind of model selection shares: the data, the options, and running candidates on splits."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict, TypeVar

import joblib
import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError, did_you_mean
from prudent.core.threads import one_blas_thread, thread_count
from prudent.learners.base import seed_from
from prudent.learners.parameters import BOOLEAN, N_JOBS, RANDOM_STATE, Rule
from prudent.learners.tasks import fit_in_threads
from prudent.selection.candidates import batches_of, candidate, is_safe_in_threads, task_of
from prudent.selection.dataset import Dataset
from prudent.selection.fold import Answers, Fold
from prudent.selection.inputs import Inputs
from prudent.selection.scores import Scoreboard, metric_named, needs_probabilities, row_losses
from prudent.selection.splits import FOLDS, Split, Splitter
from prudent.stats.estimates import Truth

Measured = TypeVar("Measured")


class Options(TypedDict, total=False):
    """The keywords that every function of model selection takes. See docs/selection.md."""

    folds: Any
    stratify: bool
    group: Any
    time: Any
    sample_weight: Any
    metric: str | None
    random_state: Any
    n_jobs: int | None


@dataclass
class Settings:
    """The options, with their defaults."""

    folds: Any = 5
    stratify: bool = True
    group: Any = None
    time: Any = None
    sample_weight: Any = None
    metric: str | None = None
    random_state: Any = 0
    n_jobs: int | None = None


class Scored(NamedTuple):
    """A model's answers for the held-out rows, and after those, if they were asked for, for its own."""

    answers: Answers
    truth: Truth
    training_truth: Truth | None


class Study:
    """A dataset, with the means to split it and to try candidates on the splits."""

    def __init__(self, estimators: Sequence[Any], X: Any, y: Any, options: Options) -> None:
        self.settings = given = _settings(options)
        self.data = Dataset(X, y, task_of(estimators), given.sample_weight, given.group, given.time)
        self.metric = metric_named(given.metric, self.data)
        self.rng = rng = np.random.default_rng(seed_from(given.random_state))
        self.seed, self.splitter = int(rng.integers(2**31)), Splitter(self.data, given.stratify, rng)

    def splits(self, rows: Ints | None = None) -> list[Split]:
        return self.splitter.split(self.data.rows if rows is None else rows, self.settings.folds)

    def candidate(self, estimator: Any, settings: Mapping[str, Any] | None = None) -> Any:
        made = candidate(estimator, settings or {}, self.seed)
        if needs_probabilities(self.metric) and not hasattr(made, "predict_proba"):
            raise InputError(f"{self.metric.name} needs probabilities, which {_name(made)} does not give.")
        return made

    def reseeded(self, estimator: Any) -> Any:
        return candidate(estimator, {}, int(self.rng.integers(2**31)))

    def losses(self, scored: Scored) -> Floats:
        """Of each held-out row."""
        return row_losses(self.metric, scored.answers.part(slice(len(scored.truth.target))), scored.truth)

    def training_loss(self, scored: Scored) -> float:
        answers, truth, own = scored
        assert own is not None
        return own.mean(row_losses(self.metric, answers.part(slice(len(truth.target), None)), own))

    def mean_losses(
        self, candidates: Sequence[Any], splits: Sequence[Split], inputs: Inputs | None = None
    ) -> tuple[Floats, Floats]:
        """Each candidate's mean loss over all held-out rows, and the same as splits by candidates."""
        by_fold = self.run(candidates, splits, lambda scored: scored.truth.mean(self.losses(scored)), inputs)
        return Scoreboard(self.data, splits).overall(by_fold), np.array(by_fold)

    def run(
        self,
        candidates: Sequence[Any],
        splits: Sequence[Split],
        measure: Callable[[Scored], Measured],
        inputs: Inputs | None = None,
        graded: bool = False,
        on_training: bool = False,
    ) -> list[list[Measured]]:
        """For each split and each candidate, `measure` of its answers for the held-out rows."""
        data, batches, deadline = self.data, batches_of(candidates), Deadline()
        graded = graded or needs_probabilities(self.metric)

        def run_split(split: Split, n_threads: int) -> list[Measured]:
            asked = np.concatenate([split.held_out, split.training]) if on_training else split.held_out
            fold = Fold(data, inputs or data.inputs, split.training, asked, graded)
            truth, own = data.truth(split.held_out), data.truth(split.training) if on_training else None
            found: dict[int, Measured] = {}

            def run_batch(places: list[int]) -> None:
                deadline.check()
                batch = [candidates[place] for place in places]
                with self.blaming(batch[0]):
                    answers = fold.answers(batch, max(1, n_threads // len(batches)), deadline)
                for place, each in zip(places, answers, strict=True):
                    found[place] = measure(Scored(finite(each, candidates[place]), truth, own))

            fit_in_threads(run_batch, batches, n_threads, deadline)
            return [found[place] for place in range(len(candidates))]

        if all(is_safe_in_threads(candidates[batch[0]]) for batch in batches):
            return _in_threads(run_split, splits, thread_count(self.settings.n_jobs), deadline)
        # As in scikit-learn: processes, and only if asked for.
        jobs = (joblib.delayed(run_split)(split, 1) for split in splits)
        return list(joblib.Parallel(self.settings.n_jobs)(jobs))

    @contextmanager
    def blaming(self, estimator: Any) -> Iterator[None]:
        """A fit that fails ends the study: a score with a fold missing could not be compared."""
        try:
            yield
        except (ValueError, TypeError) as error:
            _ = (
                self.data.inputs.encoded
            )  # If a cell is at fault this fails too, and counts rows as the user does.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{_name(estimator)} failed on a fold: {cause}") from error


def finite(answers: Answers, estimator: Any) -> Answers:
    if not np.isfinite(answers.graded).all():
        raise InputError(f"{_name(estimator)} predicted NaN or infinity. Check its settings.")
    return answers


def _in_threads(
    run: Callable[[Split, int], Measured], splits: Sequence[Split], n_threads: int, deadline: Deadline
) -> list[Measured]:
    """A split for each thread wastes least. The few that are left over share the threads out."""
    n_even = len(splits) - len(splits) % n_threads
    spare = n_threads // max(1, len(splits) - n_even)
    with one_blas_thread() if n_threads > 1 and len(splits) > 1 else nullcontext():
        first = fit_in_threads(lambda split: run(split, 1), splits[:n_even], n_threads, deadline)
        return first + fit_in_threads(lambda split: run(split, spare), splits[n_even:], n_threads, deadline)


def _settings(options: Options) -> Settings:
    known = inspect.get_annotations(Settings)
    for name in options.keys() - known:
        hint = did_you_mean(name, known) or f" The options are {', '.join(known)}."
        raise InputError(f"There is no option {name!r}.{hint}")
    settings = Settings(**options)
    rules = {"folds": FOLDS, "stratify": BOOLEAN, "random_state": RANDOM_STATE, "n_jobs": N_JOBS}
    for name, rule in rules.items():
        require(name, getattr(settings, name), rule)
    return settings


def require(name: str, value: Any, rule: Rule) -> None:
    if not rule.accepts(value):
        raise InputError(f"{name} must be {rule.description}, not {value!r}.")


def _name(estimator: Any) -> str:
    return " ".join(repr(estimator).split())
