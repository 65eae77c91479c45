import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import prudent
from prudent import AdaBoostClassifier, ForestClassifier, InputError, TreeClassifier
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners import training as training_module
from prudent.learners.ensembles import adaboost
from tests.learners.common.roster import loans, numbers

ESTIMATORS = {
    "stumps": None,
    "trees": TreeClassifier(max_depth=2, criterion="entropy"),
    "pruned trees": TreeClassifier(max_depth=2, ccp_alpha=0.001),
    "foreign": LogisticRegression(max_iter=10_000),
    "no probabilities": RidgeClassifier(),
    "no weights": KNeighborsClassifier(25),
}


def classes_of(signal, n_classes):
    return np.digitize(signal, np.quantile(signal, np.linspace(0, 1, n_classes + 1)[1:-1] ** 1.3))


def test_an_error_of_a_quarter():
    X, y = [[1], [2], [3], [4], [5], [6], [7], [8]], list("aabaabab")
    model = AdaBoostClassifier(n_estimators=1).fit(X, y)
    assert model.rounds_.select("round", "error", "alpha", "Z").row(0) == pytest.approx(
        (1, 0.25, 0.5493, 0.8660), abs=5e-5
    )
    is_wrong = model.predict(X) != y
    assert_allclose(model.distributions(X, y), [[1 / 8] * 8, np.where(is_wrong, 1 / 4, 1 / 12)])
    theirs = ensemble.AdaBoostClassifier(n_estimators=1).fit(X, y)
    assert theirs.estimator_weights_ == pytest.approx(2 * model.alphas_)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kind", ["stumps", "trees", "foreign"])
def test_every_round_is_the_textbook_s(kind, n_classes):
    """Each hypothesis is read from how a longer model's votes differ from a shorter one's."""
    (X, signal), weights = numbers(), 1.0 + np.arange(200) % 3
    y, distribution, votes = classes_of(signal, n_classes), weights / weights.sum(), 0
    for size in range(1, 6):
        model = AdaBoostClassifier(ESTIMATORS[kind], n_estimators=size, learning_rate=0.7).fit(X, y, weights)
        earlier, votes = votes, np.log(model.predict_proba(X)) / 2
        is_wrong = (votes - earlier).argmax(axis=1) != y
        error = distribution @ is_wrong
        alpha = 0.7 * np.log((1 - error) / error * (n_classes - 1)) / 2
        distribution = distribution * np.exp(np.where(is_wrong, alpha, -alpha))
        assert model.rounds_["error", "alpha", "Z"].row(-1) == pytest.approx(
            (error, alpha, distribution.sum())
        )
        distribution /= distribution.sum()
        assert_allclose(model.distributions(X, y, weights)[-1], distribution)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_any_learner_is_boosted_and_the_product_of_z_bounds_its_training_error(kind, n_classes):
    frame, signal = loans()
    frame, y = frame.drop("opened"), np.array(list("xyz"))[classes_of(signal, n_classes)]
    model = AdaBoostClassifier(ESTIMATORS[kind], n_estimators=12, random_state=0).fit(frame, y)
    assert 1 - model.score(frame, y) <= min(0.3, model.normalizers_.prod())
    assert_array_equal(model.margins(frame, y) > 0, model.predict(frame) == y)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(frame), model.predict_proba(frame))


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize(
    "estimator", [TreeClassifier(max_depth=1), DecisionTreeClassifier(max_depth=1)], ids=["ours", "theirs"]
)
def test_it_agrees_with_scikit_learn(estimator, n_classes):
    X, signal = numbers(500)
    X, y = X.astype(np.float32), classes_of(signal, n_classes)
    settings = {"n_estimators": 30, "learning_rate": 0.8, "random_state": 0}
    ours = AdaBoostClassifier(estimator, **settings).fit(X, y)
    theirs = ensemble.AdaBoostClassifier(**settings).fit(X, y)
    assert_allclose(ours.errors_, theirs.estimator_errors_)
    assert_allclose(2 * ours.alphas_, theirs.estimator_weights_)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_stumps_from_the_running_histogram_are_the_grower_s(n_classes, monkeypatch):
    frame, signal = loans(3_000)
    random = np.random.default_rng(0)
    shops, weights = random.integers(100, size=3_000), random.uniform(0.1, 1, 3_000)
    frame = frame.with_columns(shop=pl.Series([f"shop {shop}" for shop in shops]))
    y = classes_of(signal + 4 * (shops % 2), n_classes)
    quick = AdaBoostClassifier(n_estimators=60).fit(frame, y, weights).rounds_
    monkeypatch.setattr(adaboost, "suits_stumps", lambda *_: False)
    plain = AdaBoostClassifier(n_estimators=60).fit(frame, y, weights).rounds_
    assert quick["rules"].to_list() == plain["rules"].to_list()
    assert_allclose(quick["error"], plain["error"])
    assert any("shop" in rules[0] for rules in quick["rules"])


def test_rounds_are_shown_in_the_user_s_words():
    frame = pl.DataFrame({"sky": ["sun", "sun", "rain", "rain"], "wind": [5, 40, 5, 10]})
    model = AdaBoostClassifier(n_estimators=1).fit(frame, ["walk", "walk", "bus", "bus"])
    assert sorted(model.rounds_["rules"][0]) == [
        "if sky = rain then bus (2 rows)",
        "if sky = sun then walk (2 rows)",
    ]


def test_margins_are_shares_of_the_vote():
    X, signal = numbers()
    y = np.where(signal > 0, "yes", "no").astype(object)
    model = AdaBoostClassifier().fit(X, y)
    no, yes = np.log(model.predict_proba(X)).T
    expected = np.where(y == "yes", 1, -1) * (yes - no) / 2 / model.alphas_.sum()
    y[3], expected[3] = None, np.nan
    assert_allclose(model.margins(X, y), expected)
    with pytest.raises(InputError, match="200 rows, but y has 5"):
        model.margins(X, y[:5])


def test_rows_that_took_no_part_have_no_weight_in_any_round():
    X, signal = numbers()
    y, weights = np.where(np.arange(200) == 0, None, signal > 0), np.arange(200) != 1
    model = AdaBoostClassifier(n_estimators=5).fit(X, y, weights)
    distributions = model.distributions(X, y, weights)
    assert not distributions[:, :2].any()
    assert_allclose(distributions[:, 2:], model.distributions(X[2:], y[2:]))


def test_it_stops_at_a_perfect_hypothesis_which_then_decides_alone():
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [2, 1]]), [0, 0, 0, 1, 1]
    tree, n_late = TreeClassifier(max_depth=2, max_features=1), 0
    for seed in range(20):
        model = AdaBoostClassifier(tree, random_state=seed).fit(X, y)
        assert (model.stopped_, model.errors_[-1]) == ("perfect", 0)
        assert model.alphas_[-1] > model.alphas_[:-1].sum()
        assert model.predict(X).tolist() == y
        n_late += len(model.alphas_) > 1
    assert n_late


def test_it_stops_when_nothing_beats_chance():
    model = AdaBoostClassifier().fit(np.zeros((8, 1)), list("aaaaaabb"))
    assert (model.stopped_, model.errors_.tolist()) == ("chance", pytest.approx([0.25, 0.5]))
    assert_allclose(model.predict_proba([[0]]), [[0.75, 0.25]])


def test_stumps_on_xor_say_that_they_learned_nothing():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    with pytest.warns(ConvergenceWarning, match="no better than chance"):
        model = AdaBoostClassifier().fit(X, y)
    assert_allclose(model.predict_proba(X), 0.5)
    assert not model.margins(X, y).any()


@pytest.mark.parametrize("n_classes", range(3, 7))
def test_tied_classes_do_not_trap_it_in_a_cycle(n_classes):
    X, y = [[f"level {label}"] for label in range(n_classes)] * 20, [*range(n_classes)] * 20
    assert AdaBoostClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("settings", [{"n_estimators": 4_000}, {"learning_rate": 50}], ids=str)
def test_weights_neither_vanish_nor_overflow(settings):
    X, signal = numbers()
    y = X[:, 0] + X[:, 1] > 0
    model = AdaBoostClassifier(**settings).fit(X, y)
    assert model.stopped_ != "perfect"
    assert np.isfinite(model.predict_proba(X)).all()
    assert_allclose(model.distributions(X, y).sum(axis=1), 1)
    assert np.isfinite(model.margins(X, signal > 0)).all()


@pytest.mark.parametrize(
    "estimator", [None, ESTIMATORS["trees"], ESTIMATORS["pruned trees"], ForestClassifier(2, max_depth=1)]
)
def test_our_trees_are_binned_once_and_can_be_saved(estimator, monkeypatch, tmp_path):
    calls, make_bins = [], training_module.make_bins
    monkeypatch.setattr(training_module, "make_bins", lambda *given: calls.append(1) or make_bins(*given))
    X, signal = numbers()
    model = AdaBoostClassifier(estimator, n_estimators=5).fit(X, signal > 0)
    assert (len(model.alphas_), len(calls)) == (5, 1)
    prudent.save(model, tmp_path / "model")
    assert_array_equal(prudent.load(tmp_path / "model").predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("kind", ["stumps", "trees", "foreign"])
def test_a_deadline_stops_the_fit(kind):
    (X, signal), ticks = numbers(), iter(range(1000))
    training = training_module.Training(X, np.zeros(4, int), classes_of(signal, 3), 3)
    with pytest.raises(OutOfTime):
        AdaBoostClassifier(ESTIMATORS[kind]).fit_rows(training, Deadline(3, ticks.__next__))
