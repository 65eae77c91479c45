"""Every learner is a scikit-learn estimator, and can be kept."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

import prudent
from tests.learners.common.roster import LEARNERS, loans, make, outputs

_WEIGHT_EQUIVALENCE = (
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
)
_BOOTSTRAP = "A repeated row is drawn more often than a heavy one; scikit-learn exempts its forests too."
_FOLDS = "Folds count rows, not weight; scikit-learn exempts TunedThresholdClassifierCV too."
_TOLERANCE = "The solver stops within a tolerance; scikit-learn exempts SVC and SVR too."
_ONE_BY_ONE = "One heavy step is not two light ones; scikit-learn exempts its perceptron too."

EXPECTED_FAILURES = {
    "AutoClassifier": dict.fromkeys(_WEIGHT_EQUIVALENCE, _FOLDS),
    "AutoRegressor": dict.fromkeys(_WEIGHT_EQUIVALENCE, _FOLDS),
    "BaggingClassifier": dict.fromkeys(_WEIGHT_EQUIVALENCE, _BOOTSTRAP),
    "BaggingRegressor": dict.fromkeys(_WEIGHT_EQUIVALENCE, _BOOTSTRAP),
    "ForestClassifier": dict.fromkeys(_WEIGHT_EQUIVALENCE, _BOOTSTRAP),
    "ForestRegressor": dict.fromkeys(_WEIGHT_EQUIVALENCE, _BOOTSTRAP),
    "Perceptron": dict.fromkeys(_WEIGHT_EQUIVALENCE, _ONE_BY_ONE),
    "SVMClassifier": dict.fromkeys(_WEIGHT_EQUIVALENCE, _TOLERANCE),
    "SVMRegressor": dict.fromkeys(_WEIGHT_EQUIVALENCE, _TOLERANCE),
}


@parametrize_with_checks(
    [make(learner) for learner in LEARNERS],
    expected_failed_checks=lambda model: EXPECTED_FAILURES.get(type(model).__name__, {}),
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def cases():
    """New rows, some of them blank where no training row was."""
    frame, _ = loans(40, seed=1)
    return frame.with_columns(frame["income"].scatter(np.arange(10), None))


def test_save_and_load(fitted, cases, tmp_path):
    prudent.save(fitted, tmp_path / "first")
    twin = prudent.load(tmp_path / "first")
    assert type(twin) is type(fitted)
    assert vars(twin).keys() == vars(fitted).keys()
    assert (twin.get_params(), twin.findings_) == (fitted.get_params(), fitted.findings_)
    assert_array_equal(outputs(twin, cases), outputs(fitted, cases))
    assert_array_equal(twin.predict(cases), fitted.predict(cases), strict=True)
    prudent.save(twin, tmp_path / "second")
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


def test_pickle(fitted, cases):
    assert_array_equal(outputs(pickle.loads(pickle.dumps(fitted)), cases), outputs(fitted, cases))
