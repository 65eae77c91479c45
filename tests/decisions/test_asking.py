import numpy as np
import polars as pl
import pytest

import prudent
from tests.decisions.test_deciding import LOANS

LOSSES = np.array([[0, 5], [1, 0]])
COLUMNS = ["a", "b", "c"]
# The class by the three columns. Each column depends on the class, and b on a too.
JOINT = np.einsum(
    "y,ya,yab,yc->yabc",
    [0.8, 0.2],
    [[0.7, 0.3], [0.35, 0.65]],
    [[[0.6, 0.3, 0.1], [0.3, 0.4, 0.3]], [[0.3, 0.3, 0.4], [0.1, 0.2, 0.7]]],
    [[0.8, 0.2], [0.3, 0.7]],
)


def sample(n_rows, seed, as_text=True):
    drawn = np.random.default_rng(seed).choice(JOINT.size, n_rows, p=JOINT.ravel())
    y, *cells = np.unravel_index(drawn, JOINT.shape)
    X = pl.DataFrame([np.array(list("pqr"))[column] if as_text else column for column in cells], COLUMNS)
    return X, np.array(["good", "bad"])[y], cells


def hide(X, hidden):
    return pl.DataFrame(
        [column.clone().scatter(np.flatnonzero(rows), None) for column, rows in zip(X, hidden, strict=True)]
    )


def fit(X, y):
    return prudent.MinRiskClassifier(prudent.TreeClassifier(), LOANS, calibrate=False).fit(X, y)


@pytest.fixture(scope="module")
def model():
    return fit(*sample(20_000, 0)[:2])


def exact_value(asked, cells, also_blank=()):
    risks = np.tensordot(LOSSES, JOINT.sum(axis=tuple(1 + at for at in also_blank), keepdims=True), 1)
    saving = risks.sum(axis=1 + asked, keepdims=True).min(axis=0) - risks.min(axis=0).sum(
        axis=asked, keepdims=True
    )
    chances = JOINT.sum(axis=(0, 1 + asked, *(1 + at for at in also_blank)), keepdims=True)[0]
    return np.broadcast_to(saving / chances, JOINT.shape[1:])[tuple(cells)]


pytestmark = pytest.mark.filterwarnings("ignore:.*Drifted")


@pytest.mark.parametrize("as_text", [True, False])
def test_the_value_is_within_a_tenth_of_the_exact_one_on_average(as_text):
    model, (X, _, cells) = fit(*sample(20_000, 0, as_text)[:2]), sample(200, 1, as_text)
    found, exact = [], []
    for blank in ([0], [1], [2], [2, 0], [1, 2]):
        rows = hide(X, [[at in blank] * 200 for at in range(3)])
        found.append(model.decide(rows, prices={COLUMNS[blank[0]]: 0})["ask_value"].fill_null(0))
        exact.append(exact_value(blank[0], cells, blank[1:]))
    assert np.mean(found) == pytest.approx(np.mean(exact), rel=0.1)
    assert np.abs(np.subtract(found, exact)).mean(axis=1).max() < 0.02


def test_each_rows_value_is_within_a_tenth_of_the_exact_one_on_average():
    (X, _, cells), gaps = sample(200, 1), []
    for model in (fit(*sample(30_000, seed)[:2]) for seed in range(6)):
        for blank in ([0], [1], [2], [2, 0], [1, 2]):
            rows = hide(X, [[at in blank] * 200 for at in range(3)])
            found = model.decide(rows, prices={COLUMNS[blank[0]]: 0})["ask_value"].fill_null(0).to_numpy()
            exact = exact_value(blank[0], cells, blank[1:])
            gaps.append((np.abs(found - exact).mean(), exact.mean()))
    gap, exact = np.mean(gaps, axis=0)
    assert gap < 0.1 * exact


def test_the_value_is_the_risk_now_less_the_risk_after_the_same_draws(model):
    row = pl.DataFrame({"a": ["p"], "b": ["q"], "c": [None]})
    draws = model.blanks_.complete(model.schema_.encode(row))[0, :, 2]
    answered = pl.DataFrame(
        {"c": [model.schema_.features[2].show(draw) for draw in draws], "a": "p", "b": "q"}
    )
    decided = model.decide(row, prices={"c": 0.01})
    assert decided["ask_value"][0] + 0.01 == pytest.approx(
        decided["risk"][0] - model.decide(answered)["risk"].mean()
    )


@pytest.mark.parametrize("n_flagged", [30, 70])
def test_a_rare_answer_that_changes_the_action_has_its_value(n_flagged):
    counts = [n_flagged, 300, 3700 - n_flagged]
    flags, y = np.repeat(["yes", "no", "no"], counts), np.repeat(["bad", "bad", "good"], counts)
    worth = fit({"bankrupt": flags}, y).value_of_information({"bankrupt": ["no"]})
    assert worth["value"][0] == pytest.approx(5 * n_flagged / 4000, rel=0.1)


def test_a_column_that_had_blanks_in_training_can_be_bought():
    X, y, _ = sample(20_000, 2)
    model = fit(hide(X, np.random.default_rng(0).random((3, 20_000)) < [[0], [0], [0.3]]), y)
    X, _, cells = sample(300, 3)
    decided = model.decide(X.with_columns(c=None), prices={"c": 0})
    assert decided["ask_value"].fill_null(0).mean() == pytest.approx(exact_value(2, cells).mean(), rel=0.15)
    assert 0 < decided["ask_value"].min() <= (decided["risk"] - decided["ask_value"]).max()


def test_nothing_is_asked_that_is_known_unseen_or_too_dear(model):
    X = pl.DataFrame({"a": ["p"] * 3, "b": ["q"] * 3, "c": ["p", "new", None]})
    assert model.decide(X, prices={"C": 0.01})["ask_for"].to_list() == [None, None, "c"]
    assert model.decide(X, prices={"c": 1}).select("ask_for", "ask_value").null_count().row(0) == (3, 3)


def test_following_the_advice_is_cheaper_than_buying_all_none_or_at_random(model):
    rng, (X, y, _), price = np.random.default_rng(4), sample(4000, 5), 0.06
    hidden = rng.random((3, 4000)) < 0.5

    def total(bought):
        declined = model.decide(hide(X, hidden & ~bought))["action"].to_numpy() == "decline"
        return LOSSES[declined * 1, (y == "bad") * 1].sum() + price * bought.sum()

    bought = np.zeros_like(hidden)
    for _ in COLUMNS:
        asked = model.decide(hide(X, hidden & ~bought), prices=dict.fromkeys(COLUMNS, price))["ask_for"]
        bought |= [asked.eq_missing(column).to_numpy() for column in COLUMNS]
    at_random = hidden & (rng.random(hidden.shape) < bought.sum() / hidden.sum())
    assert total(bought) < min(total(hidden), total(np.zeros_like(hidden)), total(at_random))


def test_what_each_column_is_worth_on_average(model):
    X, _, cells = sample(1000, 6)
    worth = model.value_of_information(X, prices={"a": 0.5, "b": 0.01, "c": 0})
    assert worth["column"].to_list() == ["c", "b", "a"]
    assert worth["value"].to_list() == pytest.approx(
        [exact_value(at, cells).mean() for at in (2, 1, 0)], abs=0.01
    )
    assert worth["net_value"][2] == worth["value"][2] - 0.5


@pytest.mark.parametrize(
    "text", ["column,price\nc,0.01\n", "c,0.01\na,9\n", "Fees\n\nPrice;Column\n0,01;C\n9;a\n"]
)
def test_price_files(model, tmp_path, text):
    (path := tmp_path / "prices.csv").write_text(text)
    row = {"a": ["p"], "b": ["q"], "c": [None]}
    assert model.decide(row, prices=path).equals(model.decide(row, prices={"c": 0.01}))


@pytest.mark.parametrize("prices", [{"d": 1}, {"a": -1}, {"a": "1"}, {"a": 1, "A": 2}, ["a"]])
def test_bad_prices(model, prices):
    with pytest.raises(prudent.InputError, match="price"):
        model.decide(sample(1, 0)[0], prices=prices)
