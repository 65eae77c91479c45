"""The support vector machines, through their public names."""

import itertools
import pickle
import stat
import sys
import tracemalloc

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC, SVR

import prudent
from prudent import InputError, SVMClassifier, SVMRegressor, satisfies_mercer
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners.training import Training
from tests.learners.common.roster import loans, numbers
from tests.learners.svm.twins import rbf

pytestmark = pytest.mark.filterwarnings("error")

XOR = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [0, 1, 1, 0]
KERNELS = [
    {"kernel": "rbf"},
    {"kernel": "rbf", "gamma": 0.7, "C": 100},
    {"kernel": "linear"},
    {"kernel": "poly", "degree": 3, "coef0": 1, "gamma": "auto"},
]


def curved(n_rows=300, seed=0):
    X, signal = numbers(n_rows, seed=seed)
    return X, signal + 2 * X[:, 1] * X[:, 2] + X[:, 3] ** 3 / 3


def own_kernel(left, right):
    return rbf(left, right, 0.3)


@pytest.mark.parametrize("C", [1, np.inf])
@pytest.mark.parametrize(("x", "alpha", "margin"), [(1, 0.5, 2), (2, 0.125, 4)])
def test_two_points(x, alpha, margin, C):
    svm = SVMClassifier(kernel="linear", scale=False, C=C).fit([[-x, 0], [x, 0]], [-1, 1])
    assert_allclose(svm.alphas_, [alpha, alpha])
    assert svm.margin_ == pytest.approx(margin)
    assert_allclose(svm.coef_, [[1 / x, 0]])
    assert_allclose(svm.intercept_, [0], atol=1e-12)
    assert svm.support_vectors_.rows() == [(-x, 0), (x, 0)]


@pytest.mark.parametrize("settings", KERNELS, ids=str)
def test_alphas_are_positive_and_balance(settings):
    X, signal = curved()
    svm = SVMClassifier(**settings).fit(X, y := signal > 1)
    assert 0 < svm.alphas_.min() <= svm.alphas_.max() <= svm.C
    assert svm.alphas_[y[svm.support_]].sum() == pytest.approx(svm.alphas_[~y[svm.support_]].sum())


def test_a_quadratic_kernel_separates_xor_and_a_line_does_not():
    assert SVMClassifier(kernel="poly", degree=2).fit(*XOR).score(*XOR) == 1
    hard = SVMClassifier(kernel="poly", degree=2, gamma=1, coef0=1, C=np.inf, tol=1e-8).fit(*XOR)
    assert_allclose(hard.alphas_, [1 / 8] * 4)
    with pytest.raises(InputError, match="no hard margin"):
        SVMClassifier(kernel="linear", C=np.inf).fit(*XOR)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_hard_margin_has_no_row_inside_it(kernel):
    X = numbers(1_500)[0]
    X = X[abs(X[:, 0] + X[:, 1]) > 0.1]
    svm = SVMClassifier(kernel=kernel, C=np.inf).fit(X, y := X[:, 0] + X[:, 1] > 0)
    assert (np.where(y, 1, -1) * svm.decision_function(X)).min() == pytest.approx(1, abs=2e-3)
    with pytest.raises(InputError, match="no hard margin"):
        SVMClassifier(kernel=kernel, C=np.inf).fit(np.r_[X, X[:1]], np.r_[y, ~y[:1]])


def objective(model, gram, target, epsilon=0.0):
    c, rows = model.dual_coef_[0], model.support_
    return c @ target[rows] - epsilon * abs(c).sum() - c @ gram[np.ix_(rows, rows)] @ c / 2


def gram_of(X, kernel, gamma="scale", degree=3, coef0=0, C=1):
    gamma = {"scale": 1 / (X.shape[1] * X.var()), "auto": 1 / X.shape[1]}.get(gamma, gamma)
    return {"rbf": rbf(X, X, gamma), "linear": X @ X.T, "poly": (gamma * X @ X.T + coef0) ** degree}[kernel]


@pytest.mark.parametrize("settings", KERNELS, ids=str)
@pytest.mark.parametrize("task", ["classes", "quantities"])
def test_it_agrees_with_scikit_learn(task, settings):
    X, signal = curved(900)
    X, weights = X + np.array([0, 1, 0, -1]), 1.0 + np.arange(len(X)) % 2
    if task == "classes":
        y, kinds, method, epsilon = np.sign(signal), (SVMClassifier, SVC), "decision_function", 0
    else:
        y, kinds, method, epsilon = signal, (SVMRegressor, SVR), "predict", 0.1
    ours, theirs = (
        kinds[0](**settings, scale=False).fit(X, y, weights),
        kinds[1](**settings).fit(X, y, weights),
    )
    gram = gram_of(X, **settings)
    assert objective(ours, gram, y, epsilon) == pytest.approx(objective(theirs, gram, y, epsilon), rel=1e-5)
    assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), rtol=2e-3, atol=0.02)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=0.01)
    assert len(np.setxor1d(ours.support_, theirs.support_)) <= 0.02 * len(ours.support_)
    c, rows = ours.dual_coef_[0], ours.support_
    assert ours.margin_ == pytest.approx(2 / np.sqrt(c @ gram[np.ix_(rows, rows)] @ c), rel=1e-4)


def test_many_classes_agree_with_scikit_learn():
    X, signal = curved()
    y = np.array(["d", "a", "c", "b"])[np.digitize(signal, [-2, 0, 3])]
    ours = SVMClassifier(kernel="linear", scale=False, tol=1e-7).fit(X, y)
    theirs = SVC(kernel="linear", tol=1e-7, break_ties=True).fit(X, y)
    assert ours.pairs_.tolist() == [list(pair) for pair in itertools.combinations("abcd", 2)]
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-4)
    assert_allclose(ours.dual_coef_ @ X[ours.support_], ours.coef_, atol=1e-9)
    assert_allclose(ours.margin_, 2 / np.linalg.norm(ours.coef_, axis=1))
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_a_fine_tolerance_is_met_in_full_precision():
    X, signal = curved()
    svm = SVMRegressor(C=1e4, tol=1e-10, gamma=1, epsilon=0, scale=False).fit(X[:80], signal[:80])
    assert_allclose(svm.predict(X[:80]), signal[:80], atol=1e-9)


def test_unscaled_rows_far_apart_keep_their_detail():
    X = np.array([[0], [1], [1e9], [1e9 + 1]])
    assert SVMClassifier(scale=False, gamma=1).fit(X, y := [0, 1, 0, 1]).predict(X).tolist() == y


@pytest.mark.parametrize("learner", [SVMClassifier, SVMRegressor])
def test_workings_are_in_the_user_s_units(learner):
    frame, signal = loans()
    frame = frame.select(pl.col("income") * 1_000 + 50_000, "job", serial=pl.col("children") + 2**53)
    y = signal > 1 if learner is SVMClassifier else 100 * signal
    svm = learner(kernel="linear").fit(frame, y, sample_weight=np.arange(len(frame)) % 4)
    vectors = svm.support_vectors_.cast({"serial": pl.Int64})
    assert vectors.equals(frame[svm.support_])
    frame = frame.drop("serial")
    svm.fit(frame, y)
    terms = {f"job = {job}": frame["job"].eq_missing(job) for job in ("clerk", "farmer", "nurse")}
    terms |= {"income": frame["income"], "job is blank": frame["job"].is_null()}
    by_hand = np.column_stack([terms[term] for term in svm.terms_]) @ svm.coef_[0] + svm.intercept_
    assert_allclose(by_hand, getattr(svm, "decision_function", svm.predict)(frame), atol=1e-8)
    assert not hasattr(learner().fit(frame, y), "coef_")


def test_the_target_s_units_change_nothing():
    X, signal = curved()
    small, large = SVMRegressor().fit(X, signal), SVMRegressor().fit(X, 1e6 * signal + 1e9)
    assert_allclose((large.predict(X) - 1e9) / 1e6, small.predict(X), atol=0.01)
    assert large.score(X, 1e6 * signal + 1e9) > 0.8
    assert SVMRegressor().fit(X, np.full(len(X), 7.0)).predict(X[:2]).tolist() == [7, 7]


@pytest.mark.parametrize("wild", [1e9, -1e30])
def test_one_wild_target_does_not_spoil_the_rest(wild):
    X, signal = curved()
    assert SVMRegressor().fit(X, np.r_[wild, signal[1:]]).score(X[1:], signal[1:]) > 0.8


@pytest.mark.parametrize("learner", [SVMClassifier, SVMRegressor])
def test_own_and_precomputed_kernels_match_the_built_in_one(learner):
    (X, signal), new = curved(), curved(50, seed=1)[0]
    y = np.where(signal > 0, "yes", "no") if learner is SVMClassifier else signal
    weights = np.arange(len(X)) % 3

    def answers(kernel, train, test):
        svm = learner(kernel=kernel, gamma=0.3, scale=False, tol=1e-6).fit(train, y, weights)
        return getattr(svm, "decision_function", svm.predict)(test)

    expected = answers("rbf", X, new)
    assert_allclose(answers(own_kernel, X, new), expected, atol=1e-4)
    assert_allclose(answers("precomputed", own_kernel(X, X), own_kernel(new, X)), expected, atol=1e-4)
    assert cross_val_score(learner(kernel="precomputed"), own_kernel(X, X), y).mean() > 0.6


def test_categories_and_blanks_count_as_indicators():
    frame, signal = loans()
    built_in, own = (
        SVMRegressor(kernel=kernel, gamma=0.3, tol=1e-6).fit(frame, signal) for kernel in ("rbf", own_kernel)
    )
    assert_allclose(built_in.predict(frame), own.predict(frame), atol=1e-4)


def test_files(tmp_path):
    X, signal = curved()
    gram, path = own_kernel(X, X), tmp_path / "model"
    prudent.save(svm := SVMClassifier(kernel="precomputed", C=np.inf).fit(gram, signal > 0), path)
    assert_array_equal(prudent.load(path).predict_proba(gram), svm.predict_proba(gram))
    assert sys.platform == "win32" or stat.S_IMODE(path.stat().st_mode) == 0o600
    svm = SVMRegressor(kernel=own_kernel).fit(X, signal)
    assert_array_equal(pickle.loads(pickle.dumps(svm)).predict(X), svm.predict(X))
    with pytest.raises(InputError, match="kernel"):
        prudent.save(svm, path)


def test_mercer_s_condition():
    X = numbers(50)[0]
    assert all(map(satisfies_mercer, [X @ X.T, (X @ X.T).astype("f4"), rbf(X, X, 1), [[0]]]))
    assert not any(map(satisfies_mercer, [np.tanh(X @ X.T), [[1, 0], [1, 1]], [[1, 2], [2, 1]], [[-1]]]))
    with pytest.raises(InputError, match="square"):
        satisfies_mercer(X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kernel": lambda a, b: np.tanh(a @ b.T)}, "Mercer.*negative eigenvalue"),
        ({"kernel": lambda a, b: a @ (b + 1).T}, "Mercer.*not symmetric"),
        ({"kernel": "poly", "coef0": -1}, "Mercer"),
        ({"kernel": lambda a, b: (a * b).sum(axis=1)}, "one row for each row of A"),
        ({"kernel": lambda a, b: np.sqrt(a @ b.T)}, "NaN"),
        ({"kernel": "poly", "gamma": 1e9, "degree": 50}, "too large"),
        ({"kernel": "precomputed"}, "200 by 200"),
    ],
)
def test_a_bad_kernel_is_refused(settings, message):
    X, signal = numbers()
    with pytest.raises(InputError, match=message):
        SVMClassifier(**settings).fit(X, signal > 0)


@pytest.mark.parametrize("scale", [True, False])
def test_a_huge_constant_column_does_not_slow_a_polynomial_kernel(scale):
    X, signal = curved()
    plain, padded = (
        SVMClassifier(kernel="poly", scale=scale).fit(table, signal > 0)
        for table in (X, np.c_[X, np.full(len(X), 1e5)])
    )
    assert padded.n_iter_ <= 1.2 * plain.n_iter_
    if scale:
        assert_allclose(
            padded.decision_function(np.c_[X, np.full(len(X), 1e5)]), plain.decision_function(X), atol=0.01
        )


@pytest.mark.parametrize("cuts", [[3], [-2, 0, 1, 5]], ids=["two classes", "five classes"])
def test_probabilities_keep_the_winner_of_the_decision_function(cuts):
    (X, signal), new = curved(), curved(1_000, seed=1)[0]
    new[::5, 0] = np.nan
    svm = SVMClassifier(C=0.3, random_state=0).fit(X, np.digitize(signal, cuts))
    scores = svm.decision_function(new)
    winners = scores > 0 if scores.ndim == 1 else scores.argmax(axis=1)
    assert_array_equal(svm.predict_proba(new).argmax(axis=1), winners)
    assert_array_equal(svm.predict(new), winners)


def test_probabilities_are_honest_where_the_fit_is_perfect():
    losses = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(600, 20)), rng.random(600) < 0.5
        svm = SVMClassifier(C=100, random_state=seed).fit(X[:300], y[:300])
        assert svm.score(X[:300], y[:300]) == 1
        losses.append(log_loss(y[300:], svm.predict_proba(X[300:])))
    assert np.mean(losses) < np.log(2) + 0.02


def test_without_probabilities_there_are_only_winners():
    X, signal = curved()
    y = np.digitize(signal, [-1, 1])
    quick, full = SVMClassifier(probability=False).fit(X, y), SVMClassifier().fit(X, y)
    assert not hasattr(quick, "predict_proba")
    assert not hasattr(quick.set_params(probability=True), "predict_proba")
    assert_array_equal(quick.predict(X), full.predict(X))
    assert quick.score(X, y) == np.mean(full.predict(X) == y)
    assert_array_equal(quick.class_order_ @ quick.predict_rows(X).T, full.predict(X))


def test_running_out_of_steps_is_reported():
    with pytest.warns(ConvergenceWarning, match="did not converge in 10 steps"):
        SVMRegressor(max_iter=10).fit(*curved())


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_the_deadline_and_ctrl_c_stop_every_thread(n_jobs):
    X, signal = curved(3_000)
    training = Training(X, np.zeros(4, np.int64), np.digitize(signal, [-1, 1]), 3)
    with pytest.raises(OutOfTime):
        SVMClassifier(n_jobs=n_jobs).fit_rows(training, Deadline(12, itertools.count().__next__))

    def clock(ticks=itertools.count()):  # noqa: B008
        if next(ticks) == 12:
            raise KeyboardInterrupt
        return 0

    with pytest.raises(KeyboardInterrupt):
        SVMClassifier(n_jobs=n_jobs).fit_rows(training, Deadline(1, clock))


def test_memory_stays_far_below_the_gram_matrix():
    X, signal = numbers(8_000, 130)
    SVMClassifier(cache_size=0).fit(X[:999], signal[:999] > 0)
    tracemalloc.start()
    SVMClassifier(cache_size=10, n_jobs=1, probability=False).fit(X, signal > 0).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(X) ** 2 / 2


def test_it_stops_when_an_ensemble_ends_the_deadline_that_they_share():
    X, signal = curved(3_000)
    training = Training(X, np.zeros(4, np.int64), np.digitize(signal, [-1, 1]), 3)

    def kernel(left, right, calls=itertools.count()):  # noqa: B008
        if next(calls) == 3:
            deadline.expire()
        return left @ right.T

    deadline = Deadline()
    with pytest.raises(OutOfTime):
        SVMClassifier(kernel=kernel, n_jobs=2).fit_rows(training, deadline)
