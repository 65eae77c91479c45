import itertools

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB

from prudent import InputError, NaiveBayesClassifier
from tests.learners.common.roster import loans, numbers


def pets(n_rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    is_dog = rng.random(n_rows) < 0.3
    sound = np.where(rng.random(n_rows) < np.where(is_dog, 0.9, 0.05), "bark", "mew")
    frame = pl.DataFrame({"kilos": rng.normal(4 + 16 * is_dog, 1 + 4 * is_dog), "sound": sound})
    return frame, np.where(is_dog, "dog", "cat")


@pytest.mark.parametrize("spelling", [(0, 1), (False, True), ("absent", "present")], ids=str)
def test_the_spam_example(spelling):
    chances = {"spam": (0.4, [0.3, 0.2, 0.001]), "ham": (0.6, [0.001, 0.1, 0.1])}
    mails = [
        ([spelling[bit] for bit in words], label, prior * np.where(words, often, 1 - np.array(often)).prod())
        for label, (prior, often) in chances.items()
        for words in itertools.product((0, 1), repeat=3)
    ]
    model = NaiveBayesClassifier(alpha=0).fit(*map(list, zip(*mails, strict=True)))
    ham, spam = model.workings([[spelling[1], spelling[0], spelling[0]]]).to_dicts()
    likelihood = 0.3 * 0.8 * 0.999
    assert (spam["class"], spam["prior"], spam["likelihood"]) == pytest.approx(("spam", 0.4, likelihood))
    assert spam["evidence"] == pytest.approx(0.4 * likelihood + 0.6 * 0.001 * 0.9 * 0.9)
    assert spam["posterior"] == pytest.approx(0.99496, abs=5e-6)
    assert spam["error"] == ham["error"] == pytest.approx(ham["posterior"])


@pytest.mark.parametrize("priors", [None, [0.1, 0.2, 0.7]])
def test_mixed_columns_agree_with_scikit_learn_s_three_learners(priors):
    rng, (X, signal) = np.random.default_rng(0), numbers(300, 11)
    y, weights = np.digitize(signal, [-2, 0]), rng.uniform(0.2, 3, 300)
    codes, bits = (rng.integers(0, 3, (300, 2)) + y[:, None]) % 4, rng.random((300, 2)) < (y[:, None] + 1) / 5
    frame = pl.DataFrame([*X.T, *np.char.add("level ", codes.T.astype(str)), *(bits.T * 7 + 2)])
    model = NaiveBayesClassifier(0.5, priors=priors).fit(frame, y, weights)
    gaussian = GaussianNB(var_smoothing=0, priors=priors).fit(X, y, weights)
    joint = gaussian.predict_joint_log_proba(X)
    for peer, cells in ((CategoricalNB(alpha=0.5), codes), (BernoulliNB(alpha=0.5), bits)):
        joint += peer.fit(cells, y, weights).predict_joint_log_proba(cells) - peer.class_log_prior_
    workings = model.workings(frame)
    assert_allclose(np.log(workings["prior"]) + workings["log_likelihood"], joint.ravel())
    assert_allclose(model.predict_proba(frame), np.exp(joint) / np.exp(joint).sum(axis=1, keepdims=True))


@pytest.mark.parametrize("column", ["kilos", "sound"])
@pytest.mark.parametrize("n_blank", [0, 300])
def test_a_blank_is_skipped(column, n_blank):
    frame, y = pets()
    model = NaiveBayesClassifier().fit(frame.with_columns(frame[column].scatter(range(n_blank), None)), y)
    expected = NaiveBayesClassifier().fit(frame.drop(column), y).predict_proba(frame)
    assert_allclose(model.predict_proba(frame.with_columns(pl.lit(None).alias(column))), expected)


def test_blanks_take_no_part_in_a_mean():
    model = NaiveBayesClassifier().fit([[1], [3], [None], [10], [14], [None]], [*"aaabbb"])
    assert model.likelihoods().select("class", "mean", "deviation").rows() == [("a", 2, 1), ("b", 12, 2)]
    assert_allclose(model.workings([[4]])["likelihood"], norm.pdf(4, [2, 12], [1, 2]))


def test_blanks_that_favour_a_class_are_evidence():
    rng, y = np.random.default_rng(0), np.arange(2000) % 2
    x = np.where(rng.random(2000) < np.where(y, 0.6, 0.2), np.nan, rng.normal(size=2000))
    chances = NaiveBayesClassifier().fit(x[:, None], y).predict_proba([[np.nan], [0.5]])[:, 1]
    assert_allclose(chances, [0.6 / 0.8, 0.4 / 1.2], atol=0.04)


def test_blanks_are_inferred():
    model = NaiveBayesClassifier().fit(*pets())
    rows = pl.DataFrame({"kilos": [25.0, 4.0, None], "sound": [None, None, "bark"]})
    filled, dog = model.impute(rows), 0.3 * 0.9 / (0.3 * 0.9 + 0.7 * 0.05)
    assert filled["sound"].to_list() == ["bark", "mew", "bark"]
    assert_allclose(filled["kilos"], [25, 4, 4 + 16 * dog], atol=0.5)
    drawn = model.impute(pl.concat([rows[2]] * 2000), draw=True, random_state=0)
    assert (drawn["kilos"] > 8).mean() == pytest.approx(dog, abs=0.04)


def test_samples_teach_the_same_model():
    model = NaiveBayesClassifier().fit(*pets())
    twin = NaiveBayesClassifier().fit(*model.sample(50_000, random_state=0))
    first, second = (each.likelihoods().sort("feature", "value", "class") for each in (model, twin))
    assert_allclose(second[:, 3:].to_numpy(), first[:, 3:].to_numpy(), rtol=0.02, atol=0.01)
    assert_allclose(twin.priors_, model.priors_, atol=0.01)


def test_samples_of_every_kind_of_column_can_be_read_back():
    frame, signal = loans()
    frame = frame.with_columns(same=7, account=2**60 + pl.col("children"))
    model = NaiveBayesClassifier().fit(frame, signal > 1)
    rows, classes = model.sample(500, random_state=0)
    assert (rows.columns, rows.null_count().sum_horizontal().item()) == (frame.columns, 0)
    assert model.score(rows, classes) > 0.7


def test_thousands_of_columns_do_not_underflow():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = rng.normal(size=(40, 5000)) + y[:, None]
    workings = NaiveBayesClassifier().fit(X, y).workings(X)
    assert workings["log_evidence"].is_finite().all()
    assert_allclose(workings["posterior"], np.eye(2)[y].ravel())


def test_a_row_that_no_class_allows_still_has_a_posterior():
    model = NaiveBayesClassifier(alpha=0).fit([["a", "x"], ["b", "y"]], [0, 1])
    assert_allclose(model.predict_proba([["a", "y"], ["a", "x"]]), [[0.5, 0.5], [1, 0]])


def test_a_class_of_one_row_claims_its_neighbourhood():
    model = NaiveBayesClassifier().fit([[0], [1], [2], [3], [20]], [*"aaaab"])
    assert model.predict([[2.5], [18]]).tolist() == ["a", "b"]


@pytest.mark.parametrize("priors", [[0.5, 0.6], [1.5, -0.5], [0.2, 0.3, 0.5], "equal"], ids=str)
def test_bad_priors_are_refused(priors):
    with pytest.raises(InputError, match="priors"):
        NaiveBayesClassifier(priors=priors).fit(*pets(50))
