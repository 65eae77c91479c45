import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from prudent import InputError
from prudent.learners.base import TIE_NUDGE, Classifier, Regressor, seed_from
from prudent.learners.parameters import real


class Ridge:
    """The least that a learner can be: ridge regression on the target, or on an indicator per class."""

    _parameter_rules = {"alpha": real(above=0)}  # noqa: RUF012

    def __init__(self, alpha=1e-3):
        self.alpha = alpha

    def fit_rows(self, training, deadline):
        design = self._design(training.values)
        goal = np.eye(training.n_classes)[training.target] if training.n_classes else training.target[:, None]
        weighted = design.T if training.weights is None else design.T * training.weights
        self.coef_ = np.linalg.solve(weighted @ design + self.alpha * np.eye(len(weighted)), weighted @ goal)
        return self

    def predict_rows(self, values):
        return self._design(values) @ self.coef_

    def check_fit(self, n_levels, n_classes):
        assert self.coef_.shape == (len(n_levels) + 1, max(1, n_classes))

    def _design(self, values):
        return np.column_stack([np.nan_to_num(values), np.ones(len(values))])


class TinyRegressor(Ridge, Regressor):
    pass


class TinyClassifier(Ridge, Classifier):
    def predict_rows(self, values):
        scores = np.clip(super().predict_rows(values), 1e-3, None)
        return scores / scores.sum(axis=1, keepdims=True)


@parametrize_with_checks([TinyClassifier(), TinyRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture
def loans():
    rng = np.random.default_rng(0)
    income = rng.normal(size=400)
    X = pd.DataFrame(
        {
            "income": income,
            "savings": income + 0.1 * rng.normal(size=400),
            "job": np.where(income > 0, "a", "b"),
        }
    )
    return X, np.where(income > 0.3, "good", "bad")


def test_frames_work_in_scikit_learn_tools(loans):
    assert cross_val_score(TinyClassifier(), *loans, scoring="roc_auc").min() > 0.95


def test_renaming_classes_changes_no_prediction():
    X, y = np.zeros((6, 1)), np.array([0, 1, 2, 2, 1, 0])
    for names in (np.array(list("abc")), np.array(list("cab"))):
        model = TinyClassifier().fit(X, names[y])
        assert set(model.predict(X)) == {names[0]}
        assert model.classes_[model.predict_proba(X).argmax(axis=1)].tolist() == model.predict(X).tolist()


def test_ties_are_nudged_as_in_numpy():
    model = TinyClassifier().fit(np.zeros((6, 1)), list("bbbcca"))
    internal = np.random.default_rng(0).integers(1, 4, size=(50, 3)).astype(float)
    internal /= internal.sum(axis=1, keepdims=True)
    internal[0] = np.nan
    tied = internal == internal.max(axis=1, keepdims=True)
    nudges = np.eye(3)[internal.argmax(axis=1)] * tied.sum(axis=1, keepdims=True) - tied
    expected = (internal + TIE_NUDGE * nudges)[:, [2, 0, 1]]
    assert_allclose(model._public_probabilities(internal), expected, rtol=1e-15)


def test_unexpected_blanks_are_completed_from_the_row(loans):
    X, _ = loans
    model = TinyRegressor().fit(X, X["income"])
    hidden = X.assign(income=None, job="never seen")
    assert model.score(hidden, X["income"]) > 0.95
    assert "never seen" in model.warnings(hidden)[0]
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(hidden), model.predict(hidden))


def test_rows_without_a_target_do_not_shape_the_schema():
    X = pd.DataFrame({"job": ["a", "only here", "b"], "size": [1, np.inf, 2]})
    model = TinyClassifier().fit(X, ["u", None, "v"])
    assert model.schema_.features[0].levels == ("a", "b")
    assert [finding.kind for finding in model.findings_] == ["missing_target"]


def test_errors_count_the_rows_that_were_left_out():
    with pytest.raises(InputError, match="'x0', row 3"):
        TinyRegressor().fit([[1], [2], [np.inf]], [None, 1, 2])


def test_score_reads_the_target_as_fit_does():
    X = [[0], [1], [2], [3]]
    assert (
        TinyClassifier().fit(X, ["no", "no", "yes", "yes"]).score(X, ["No ", None, "YES", "maybe"]) == 2 / 3
    )
    assert TinyRegressor().fit(X, [0, 1, 2, 3]).score(X, ["$0", "$1", None, "$3"]) == pytest.approx(
        1, abs=1e-5
    )


def test_a_failed_fit_leaves_nothing_behind(loans):
    class Failing(TinyClassifier):
        def fit_rows(self, training, deadline):
            raise KeyboardInterrupt

    model = TinyClassifier().fit(*loans)
    with pytest.raises(InputError, match="X has 400 rows, but y has 2"):
        model.fit(loans[0], [0, 1])
    interrupted = Failing()
    with pytest.raises(KeyboardInterrupt):
        interrupted.fit(*loans)
    for failed in (model, interrupted):
        assert vars(failed) == {"alpha": 1e-3}
        with pytest.raises(NotFittedError):
            failed.predict(loans[0])


def test_a_bad_parameter_is_named(loans):
    with pytest.raises(InputError, match=r"alpha of TinyClassifier must be a number \(above 0\), not -1"):
        TinyClassifier(alpha=-1).fit(*loans)


def test_parts_of_different_models_are_refused(loans):
    model = TinyClassifier().fit(*loans)
    model.validate()
    model.class_order_ = np.array([0, 5])
    for use in (model.validate, lambda: model.predict(loans[0])):
        with pytest.raises(InputError, match="classes"):
            use()
    model.blanks_ = TinyRegressor().fit([[1]], [1]).blanks_
    with pytest.raises(InputError, match="blank"):
        model.validate()


@pytest.mark.parametrize("source", [int, np.int64, np.random.RandomState, np.random.default_rng])
def test_seeds(source):
    assert seed_from(source(1)) == seed_from(source(1)) != seed_from(source(2))
    assert 0 <= seed_from(source(1)) < 2**63


def test_no_seed_differs_each_time():
    assert seed_from(None) != seed_from(None)
