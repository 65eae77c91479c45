"""Any classifier, with probabilities mended if need be, and a way from those to actions."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.frozen import FrozenEstimator

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.core.threads import thread_count
from prudent.decisions.deciding import Deciding
from prudent.decisions.foreign import fit_named, picks_columns, with_scores
from prudent.decisions.grounds import Grounds
from prudent.learners.base import Classifier, seed_from
from prudent.learners.linear.logistic import LogisticClassifier
from prudent.learners.members import CLASSIFIER, Member, check_members, fit_member
from prudent.learners.parameters import BOOLEAN, N_JOBS, RANDOM_STATE, Rule, one_of
from prudent.learners.tasks import fit_in_threads
from prudent.learners.training import Training
from prudent.stats.calibration import FEWEST_ROWS, Calibration, calibrate
from prudent.stats.copies import group_copies
from prudent.stats.costs import as_costs
from prudent.stats.estimates import Truth
from prudent.stats.folds import deal_folds
from prudent.tables.series import library_of

_N_FOLDS = 5
_MOST_CALIBRATED_ROWS = 20_000


class MinRiskClassifier(Deciding, Classifier):
    """A classifier whose `decide` gives the action of least expected cost. `predict` ignores costs.

    >>> import prudent
    >>> costs = {"treat": {"ill": 1, "well": 1}, "wait": {"ill": 10, "well": 0}}
    >>> model = prudent.MinRiskClassifier(costs=costs)
    >>> model = model.fit([[36], [37], [37], [38], [39], [40]], ["well"] * 4 + ["ill"] * 2)
    >>> model.predict([[38]]).tolist(), model.decide([[38]])["action"].to_list()
    (['well'], ['treat'])

    Args:
        estimator: Any classifier, ours or scikit-learn's. By default, `LogisticClassifier()`.
        costs: `Costs`, or what they are made from. Without them, every mistake costs 1.
        reject_cost: The cost of one more action, "refer".
        calibrate: Whether to cross-validate the estimator, and mend its probabilities if that lowers
            their log loss. It takes five more fits.

    Attributes:
        members_: The one fitted estimator.
        calibration_: What mends its probabilities, or None.
    """

    restriction_bias = "Whatever its estimator can represent, with the probabilities rescaled."
    preference_bias = "Its estimator's, and the probabilities as they are unless a change is clearly better."
    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "estimator": one_of(None) | CLASSIFIER,
        "calibrate": BOOLEAN,
        "random_state": RANDOM_STATE,
        "n_jobs": N_JOBS,
    }

    def __init__(
        self,
        estimator: Any = None,
        costs: Any = None,
        reject_cost: float | None = None,
        calibrate: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.reject_cost = reject_cost
        self.calibrate = calibrate
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the estimator, and find out whether its probabilities need mending."""
        with self._fitting():
            costs, training = as_costs(self.costs, self.reject_cost), self._prepare(X, y, sample_weight)
            self.grounds_ = Grounds.learn(self, training, costs)
            library = "pandas" if library_of(X) == "pandas" else "polars"
            self._fit(training, Deadline(), library if self.schema_.names else None)
            if self.calibration_ is not None:
                message = "The estimator's probabilities were calibrated, as that lowered their log loss."
                self.findings_.append(Finding("calibrated", None, message))
        return self

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        return self._fit(training, deadline, library=None)

    def _fit(self, training: Training, deadline: Deadline, library: str | None) -> Self:
        """`library` makes the frames that a pipeline may need, if the columns have names."""
        if isinstance(self.estimator, FrozenEstimator):
            raise InputError("MinRiskClassifier fits its estimator, so it can't be frozen. Pass it as it is.")
        seed = seed_from(self.random_state)
        fit_one = partial(self._fit_one, seed, deadline, library)
        self.members_ = (fit_one(training, self.n_jobs),)
        self.calibration_ = self._calibration(training, fit_one, seed, deadline) if self.calibrate else None
        return self

    def predict_rows(self, values: Floats) -> Floats:
        probabilities = self.members_[0].predict_rows(values)
        return probabilities if self.calibration_ is None else self.calibration_(probabilities)

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        check_members(self.members_, n_levels, n_classes)
        if len(self.members_) != 1 or not isinstance(self.calibration_, Calibration | None):
            raise InputError("The model is damaged: it needs one estimator, and at most one calibration.")
        if self.calibration_ is not None:
            self.calibration_.check_fit(n_classes)

    def _fit_one(
        self, seed: int, deadline: Deadline, library: str | None, training: Training, n_jobs: int | None
    ) -> Member:
        estimator = LogisticClassifier() if self.estimator is None else self.estimator
        own_seed = getattr(estimator, "random_state", None)
        seed = own_seed if type(own_seed) is int else seed
        if library and picks_columns(estimator):
            return fit_named(estimator, training, seed, self.schema_, library)
        return with_scores(fit_member(estimator, training, seed, deadline, n_jobs))

    def _calibration(
        self, training: Training, fit_one: Callable[[Training, int], Member], seed: int, deadline: Deadline
    ) -> Calibration | None:
        groups, rng = group_copies(training.values, training.target), np.random.default_rng(seed)
        if groups.max() < FEWEST_ROWS:
            return None
        folds = deal_folds(groups, training.target, _N_FOLDS, rng)
        # Many rows are more than a few numbers need, so a large table is spared some of the fits.
        n_tested = min(_N_FOLDS, -(-_MOST_CALIBRATED_ROWS * _N_FOLDS // len(folds)))

        def test(fold: int) -> Floats:
            member = fit_one(training.take(np.flatnonzero(folds != fold)), 1)
            return member.predict_rows(training.values[folds == fold])

        outputs = fit_in_threads(test, range(n_tested), thread_count(self.n_jobs), deadline)
        probabilities = np.concatenate(outputs)
        rows = np.argsort(folds, kind="stable")[: len(probabilities)]
        groups = np.unique(groups[rows], return_inverse=True)[1]
        truth = Truth(training.target[rows], training.n_classes, training.relative_weights()[rows], groups)
        return calibrate(probabilities, truth, deal_folds(groups, truth.target, _N_FOLDS, rng))
