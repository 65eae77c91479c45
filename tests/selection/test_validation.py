import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import model_selection
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import prudent
from prudent import InputError, LinearRegressor, compare_learners, cross_validate
from tests.learners.common.roster import loans, numbers

X, Y = numbers(100)
LINE = LinearRegressor()


def test_folds_part_the_rows_and_are_stratified():
    y = np.arange(100) < 20
    splits = cross_validate(prudent.TreeClassifier(), X, y).splits
    assert sorted(np.concatenate([split.held_out for split in splits])) == [*range(100)]
    assert all(sorted([*training, *held_out]) == [*range(100)] for training, held_out in splits)
    assert [y[split.held_out].sum() for split in splits] == [4] * 5
    plain = cross_validate(prudent.TreeClassifier(), X, y, stratify=False).splits
    assert [y[split.held_out].sum() for split in plain] != [4] * 5


def test_a_hold_out_takes_its_share_of_each_class():
    y = np.arange(100) < 20
    found = cross_validate(prudent.TreeClassifier(), X, y, folds=0.3)
    [(training, held_out)] = found.splits
    assert (len(held_out), y[held_out].sum()) == (30, 6)
    assert np.isnan(found.predictions[training]).all()


@pytest.mark.parametrize(
    "model", [prudent.LogisticClassifier(), prudent.SVMClassifier(), LogisticRegression()]
)
@pytest.mark.parametrize("sizes", [(5, 5, 1), (1, 10)])
def test_a_class_of_one_row_is_covered_by_every_fold(model, sizes):
    y = np.repeat(["c", "b", "a"][: len(sizes)], sizes)
    found = cross_validate(model, np.repeat([0.0, 10, 20][: len(sizes)], sizes)[:, None] + X[:11, :1], y)
    assert found.classes.tolist() == sorted(set(y))
    np.testing.assert_allclose(found.predictions.sum(axis=1), 1)
    assert found.estimates["error"].value == pytest.approx(1 / 11)
    assert (found.classes[found.predictions.argmax(axis=1)] != y).sum() == 1


@pytest.mark.parametrize("group", [None, np.arange(300) // 2 % 75])
def test_copies_share_a_fold_so_random_labels_score_as_chance(group):
    y = np.random.default_rng(0).integers(2, size=100)
    found = cross_validate(prudent.NeighborsClassifier(1), X.repeat(3, axis=0), y.repeat(3), group=group)
    assert not any(set(training // 3) & set(held_out // 3) for training, held_out in found.splits)
    assert found.estimates["error"].low < 0.5 < found.estimates["error"].high


def test_too_few_rows_give_unbounded_intervals():
    assert cross_validate(LINE, X[:2], Y[:2]).estimates["rmse"].high == np.inf
    found = compare_learners(LINE, Ridge(), X[:9], Y[:9], folds=0.1)
    assert (found.better, found.difference.high) == (None, np.inf)


def test_rows_that_repeat_by_nature_learn_normally():
    bits = np.random.default_rng(0).integers(2, size=(1000, 2))
    assert (
        cross_validate(prudent.TreeClassifier(), bits, bits[:, 0] ^ bits[:, 1]).estimates["error"].value == 0
    )


def test_a_named_group_stays_together_however_it_is_spelled_and_is_no_column():
    names = [f"{'Customer' if row % 5 else 'customer'} {'abcdefghij'[row // 10]}" for row in range(100)]
    frame = pl.DataFrame({"x": X[:, 0], "who": names, "y": Y})
    found = prudent.tune(LINE, frame, "y", {}, group="who")
    assert found.model.feature_names_in_.tolist() == ["x"]
    for training, held_out in [*found.test.splits, *cross_validate(LINE, frame, "y", group="who").splits]:
        assert not set(training // 10) & set(held_out // 10)


@pytest.mark.parametrize("folds", [4, 0.2])
def test_with_time_only_later_rows_are_scored(folds):
    days = np.random.default_rng(0).integers(1, 29, 100)
    for training, held_out in cross_validate(
        LINE, X, Y, time=[f"{day} Feb 2020" for day in days], folds=folds
    ).splits:
        assert days[training].max() < days[held_out].min()


def test_rows_without_a_target_are_left_out_and_counted():
    found = cross_validate(LINE, X, np.where(np.arange(100) < 10, np.nan, Y), folds=model_selection.KFold(3))
    alone = cross_validate(LINE, X[10:], Y[10:], folds=model_selection.KFold(3))
    assert found.estimates == alone.estimates
    assert "Left out 10 of 100" in repr(found)


@pytest.mark.parametrize(
    "form", [np.asarray, pd.DataFrame, pl.DataFrame, sparse.csc_matrix, np.ndarray.tolist]
)
def test_scores_are_those_of_scikit_learn(form):
    model, y = (
        LogisticRegression(class_weight={"up": 2, "down": 1}, tol=1e-9),
        np.where(Y + X[::-1, 2] > 0, "up", "down"),
    )
    found = cross_validate(model, form(X), y)
    scorers = ["accuracy", "neg_log_loss", "roc_auc"]
    peer = model_selection.cross_validate(model, X, y, cv=found.splits, scoring=scorers)
    expected = [1 - peer["test_accuracy"], -peer["test_neg_log_loss"], peer["test_roc_auc"]]
    np.testing.assert_allclose(
        found.scores.select("error", "log_loss", "auc").to_numpy().T, expected, atol=1e-6
    )


def test_any_estimator_takes_a_file_with_text_and_blanks(tmp_path):
    frame, y = loans()
    frame.with_columns(y=y).write_csv(path := tmp_path / "loans.csv")
    own_way = make_column_transformer((OneHotEncoder(), ["job"]), (SimpleImputer(), ["income", "debt"]))
    for model in (Ridge(), make_pipeline(StandardScaler(), Ridge()), make_pipeline(own_way, Ridge())):
        found = prudent.tune(model, path, "y", {})
        assert found.test.estimates["rmse"].value < found.test.guessing["rmse"] / 2
        assert np.corrcoef(found.model.predict(frame), y)[0, 1] > 0.9


def test_blanks_reach_an_imputer_and_are_filled_for_others():
    holed = np.where(np.arange(400).reshape(100, 4) % 7, X, np.nan)
    pipeline = make_pipeline(SimpleImputer(strategy="constant", fill_value=9), Ridge())
    found = cross_validate(pipeline, holed, Y)
    np.testing.assert_allclose(
        found.predictions, model_selection.cross_val_predict(pipeline, holed, Y, cv=found.splits)
    )
    assert cross_validate(Ridge(), holed, Y).estimates["rmse"].value < found.estimates["rmse"].value


def test_documents_kernels_and_formulas_are_passed_as_they_are():
    texts = [f"{'good' if row % 2 else 'bad'} film {row}" for row in range(30)]
    reader = make_pipeline(CountVectorizer(), MultinomialNB())
    assert cross_validate(reader, texts, np.arange(30) % 2).estimates["error"].value == 0
    folds = model_selection.KFold(3)
    linear = cross_validate(SVC(kernel="linear"), X, Y > 0, folds=folds)
    assert list(linear.estimates) == ["error"]
    for model in (SVC(kernel="precomputed"), prudent.SVMClassifier(kernel="precomputed")):
        assert (
            cross_validate(model, X @ X.T, Y > 0, folds=folds).estimates["error"] == linear.estimates["error"]
        )
    formula = prudent.ParametricModel(lambda X, theta: X @ theta, start=np.zeros(4))
    assert cross_validate(formula, X, Y).estimates["rmse"].value < 0.4


def test_weights_reach_the_fit_and_the_score():
    weights = np.arange(1.0, 101)
    found = cross_validate(make_pipeline(DummyRegressor()), X, Y, sample_weight=weights, folds=0.5)
    [(training, held_out)] = found.splits
    misses = Y[held_out] - np.average(Y[training], weights=weights[training])
    assert found.estimates["mae"].value == pytest.approx(np.average(abs(misses), weights=weights[held_out]))


def test_a_comparison_is_paired_and_says_which_is_better():
    found = compare_learners(LINE, Ridge(30), X, Y)
    assert found.better == "first"
    assert found.difference.value == pytest.approx(found.first.value - found.second.value)
    assert found.difference.low < found.difference.value < found.difference.high < 0
    assert compare_learners(LINE, LINE, X, Y).better is None
    by_auc = compare_learners(
        prudent.TreeClassifier(max_depth=1), LogisticRegression(), X, Y > 0, metric="auc"
    )
    assert (by_auc.better, by_auc.difference.high < 0) == ("second", True)


def test_equal_learners_are_seldom_told_apart_and_intervals_cover():
    left, right = (prudent.NeighborsRegressor(column_weights=weights) for weights in ([1, 0], [0, 1]))
    alarms = misses = 0
    for seed in range(100):
        columns, noise = np.split(np.random.default_rng(seed).normal(size=(120, 3)), [2], axis=1)
        y = columns.sum(axis=1) + noise[:, 0]
        alarms += compare_learners(left, right, columns, y, n_jobs=1).better is not None
        rmse = cross_validate(LINE, columns, y, n_jobs=1).estimates["rmse"]
        misses += not rmse.low < (1 + 3 / 96) ** 0.5 < rmse.high
    assert alarms <= 8
    assert misses <= 8


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        (LinearRegressor, {}, "not its class"),
        (StandardScaler(), {}, "classifier or regressor"),
        (LinearRegressor(-1), {}, "alpha of LinearRegressor"),
        (Ridge(-1), {}, r"Ridge\(alpha=-1.*\) failed on a fold"),
        (LINE, {"folds": 1}, "folds must be"),
        (LINE, {"fold": 3}, "Did you mean 'folds'"),
        (LINE, {"folds": [([0, 1], [1, 2])]}, "scores rows that it learns from"),
        (LINE, {"folds": [([0, 1], [100])]}, "below 100"),
        (LINE, {"folds": model_selection.KFold(), "group": np.arange(100) % 7}, "parts a group"),
        (LINE, {"folds": model_selection.KFold(), "time": range(100)}, "later rows"),
        (LINE, {"folds": model_selection.GroupKFold()}, "can't split"),
        (LINE, {"group": np.ones(100)}, "no group is left"),
        (LINE, {"group": [1, 2]}, "each of the 100 rows"),
        (LINE, {"time": ["soon"] * 100}, "dates or numbers"),
        (LINE, {"time": [*range(99), None]}, "row 100: the time is blank"),
        (LINE, {"metric": "error"}, "'rmse' or 'mae'"),
        (LINE, {"y": "price"}, "no column names"),
        (LINE, {"X": {"prize": Y}, "y": "price"}, "Did you mean 'prize'"),
        (LINE, {"y": Y[:9]}, "y has 9"),
        (LINE, {"X": X[:1], "y": Y[:1]}, "too few"),
        (LINE, {"X": np.where(X[70, 1] == X, np.inf, X), "folds": model_selection.KFold()}, "row 71"),
        (KNeighborsRegressor(), {"sample_weight": np.ones(100)}, "takes no sample_weight"),
        (SVC(), {"y": Y > 0, "metric": "auc"}, "needs probabilities"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_bad_input_is_named_in_one_line(model, changes, message):
    with pytest.raises(InputError, match=message) as caught:
        cross_validate(model, **({"X": X, "y": Y} | changes))
    assert "\n" not in str(caught.value)


def test_a_difference_in_rounding_makes_neither_learner_better():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    pair = (prudent.LinearRegressor(alpha=alpha) for alpha in (100, 100 + 1e-9))
    assert prudent.compare_learners(*pair, x[:, None], 5 * x + noise).better is None
