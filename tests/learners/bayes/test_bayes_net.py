import numpy as np
import polars as pl
import pytest
from sklearn.metrics import mutual_info_score

from prudent import BayesNet, BayesNetClassifier, InputError, NaiveBayesClassifier
from prudent.learners.bayes import augment

TF = ["T", "F"]
TWIST = [[0.9, 0.1], [0.2, 0.8], [0.3, 0.7], [0.8, 0.2]]
TRUTH = (
    BayesNet()
    .add("Ill", {"T": 0.4, "F": 0.6})
    .add("Fever", [[0.8, 0.2], [0.3, 0.7]], parents="Ill", states=TF)
    .add("Sweat", TWIST, parents=["Ill", "Fever"], states=TF)
    .add("Thirst", TWIST, parents=["Ill", "Sweat"], states=TF)
)
ROWS = TRUTH.sample(20_000, 0)
X, Y = ROWS.drop("Ill"), ROWS["Ill"]


def test_the_tree_is_found_and_beats_naive_bayes():
    model = BayesNetClassifier().fit(X, Y)
    assert [arc for arc in model.network().arcs if "class" not in arc] == [
        ("Fever", "Sweat"),
        ("Sweat", "Thirst"),
    ]
    assert model.predict_proba(X)[:, 1] == pytest.approx(TRUTH.infer(X, "Ill")["Ill=T"].to_numpy(), abs=0.03)
    assert model.score(X, Y) > NaiveBayesClassifier().fit(X, Y).score(X, Y) + 0.05


def test_with_no_arcs_it_is_naive_bayes():
    ours, naive = (model.fit(X[:50], Y[:50]) for model in (BayesNetClassifier([]), NaiveBayesClassifier()))
    assert ours.predict_proba(X) == pytest.approx(naive.predict_proba(X))


@pytest.mark.parametrize("arcs", [TRUTH.arcs, [("Fever", "Ill"), ("Ill", "Sweat"), ("Thirst", "Sweat")]])
def test_given_arcs_answer_as_that_net_does_with_blanks_too(arcs):
    model = BayesNetClassifier(arcs, alpha=0).fit(X, Y)
    net = BayesNet.from_data(ROWS, arcs, prior_rows=0)
    cases = pl.DataFrame({"Fever": ["T", None, None], "Sweat": ["F", "T", None], "Thirst": ["T", "F", None]})
    workings = model.workings(cases).filter(pl.col("class") == "T")
    assert workings["posterior"].to_list() == pytest.approx(net.infer(cases)["Ill=T"].to_list())
    assert workings["log_evidence"].to_list() == pytest.approx(net.log_likelihoods(cases))
    assert workings["prior"][0] == pytest.approx(net.probability({"Ill": "T"}))


def test_the_network_takes_numbers_as_the_model_does():
    rng = np.random.default_rng(0)
    sizes = pl.DataFrame(rng.normal(size=(2000, 2)), ["a", "b"])
    model = BayesNetClassifier().fit(sizes, sizes["a"] * sizes["b"] > 0)
    assert model.score(sizes, sizes["a"] * sizes["b"] > 0) > 0.9
    assert model.network().infer(sizes)["class=True"].to_numpy() == pytest.approx(
        model.predict_proba(sizes)[:, 1]
    )


def test_gains_are_conditional_mutual_information_less_parameters():
    states = np.random.default_rng(0).integers([[3], [4], [2]], size=(3, 500), dtype=np.int32)
    gains, cells = np.zeros(1), states[2] * 3 + states[0]
    augment._gains(cells, 2, 3, states, np.array([3, 4, 2]), np.array([1]), np.ones(500), np.empty(99), gains)
    groups = [states[:2, states[2] == group] for group in (0, 1)]
    assert gains[0] == pytest.approx(sum(mutual_info_score(*own) * own.shape[1] - 2 * 3 for own in groups))


@pytest.mark.parametrize(
    ("arcs", "message"),
    [
        ([("Fevr", "Sweat")], "Did you mean 'Fever'"),
        ([("Ill", "Sweat"), ("Cold", "Sweat")], "'Ill', 'Cold', which are no columns"),
        ([("Fever", "Sweat"), ("Sweat", "Fever")], "cycle"),
        (["Fever"], "pairs"),
    ],
)
def test_bad_arcs_are_named(arcs, message):
    with pytest.raises(InputError, match=message):
        BayesNetClassifier(arcs).fit(X, Y)
