import itertools
import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

import prudent
from prudent import InputError, NeuralClassifier, NeuralRegressor
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners.base import seed_from
from prudent.learners.training import Training
from tests.learners.common.roster import loans, numbers

SOLVERS = ["adam", "sgd", "lbfgs", "hill_climbing", "annealing", "genetic"]
quietly = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def rows_of(X, y):
    return Training(X, np.zeros(X.shape[1], np.int64), y, 0)


@quietly
@pytest.mark.parametrize("solver", SOLVERS)
def test_a_hidden_layer_of_8_learns_xor(solver):
    X, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    models = (NeuralClassifier((8,), solver=solver, random_state=seed) for seed in range(10))
    assert sum(model.fit(X, xor).score(X, xor) == 1 for model in models) >= 9


@quietly
def test_the_extras_help_with_a_sharp_bend_and_many_levels():
    random = np.random.default_rng(0)
    x, level, noise = random.normal(size=3000), random.integers(40, size=3000), random.normal(size=(4, 3000))
    frame = pl.DataFrame({"x": x, "level": [f"level {code}" for code in level], "other": noise[0]})
    y = np.sin(8 * x) + random.normal(size=40)[level] + 0.1 * noise[1]
    strong, plain = (NeuralRegressor(extras=extras, random_state=0) for extras in (True, False))
    errors = [
        1 - model.fit(frame[:2000], y[:2000]).score(frame[2000:], y[2000:]) for model in (strong, plain)
    ]
    assert errors[0] < min(0.05, errors[1] / 2)


def test_one_wild_cell_does_not_flatten_its_column():
    X, signal = numbers(600)
    X[0, 0] = 1e30
    assert (
        NeuralRegressor((32,), random_state=0).fit(X[:400], signal[:400]).score(X[400:], signal[400:]) > 0.9
    )


def test_a_column_that_is_nearly_always_zero_is_used():
    X, _ = numbers(5000, 2)
    X[:, 0] = 1e-9 * (np.arange(5000) < 8)
    model = NeuralRegressor((16,), random_state=0, max_iter=20).fit(X, X[:, 0] > 0)
    assert model.predict(X[:8]).min() > 0.5


@pytest.mark.parametrize(("unit", "shift"), [(2.0**60, 0), (2.0**-60, 0), (1, 1e9)])
def test_the_target_s_units_change_nothing(unit, shift):
    X, signal = numbers(300)
    plain, moved = (NeuralRegressor((16,), random_state=0).fit(X, y) for y in (signal, signal * unit + shift))
    assert moved.score(X, signal * unit + shift) == pytest.approx(plain.score(X, signal), rel=0.01)
    assert moved.training_loss_[-1] == pytest.approx(plain.training_loss_[-1] * unit**2, rel=0.01)


def test_a_constant_target_is_predicted_exactly():
    assert_array_equal(
        NeuralRegressor((4,)).fit(numbers()[0], [7.5] * 200).predict(numbers(5, seed=1)[0]), 7.5
    )


def test_a_few_heavy_rows_count_in_full_though_most_batches_lack_them():
    y = np.arange(4000) % 500 == 0
    model = NeuralClassifier((4,), early_stopping=False, batch_size=64, random_state=0)
    model.fit(np.zeros((4000, 1)), y, np.where(y, 499, 1))
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(0.5, abs=0.1)


def test_absolute_error_gives_the_median():
    y = np.random.default_rng(0).exponential(size=1000) ** 2
    model = NeuralRegressor((4,), loss="absolute_error", random_state=0).fit(np.zeros((1000, 1)), y)
    assert model.predict([[0]])[0] == pytest.approx(np.median(y), abs=0.2)


def test_labels_of_pure_noise_get_cautious_probabilities():
    X, y = numbers(1500, 20)[0], np.random.default_rng(1).random(1500) < 0.5
    models = (NeuralClassifier(random_state=seed).fit(X[:500], y[:500]) for seed in range(3))
    assert np.mean([log_loss(y[500:], model.predict_proba(X[500:])) for model in models]) < 0.75


@quietly
@pytest.mark.parametrize("solver", SOLVERS)
def test_early_stopping_keeps_the_best_iteration(solver):
    X, signal = numbers(300, 30)
    settings = {"early_stopping": True, "n_iter_no_change": 3, "max_iter": 400, "random_state": 0}
    model = NeuralRegressor((16,), solver=solver, **settings)
    model.set_params(validation_fraction=0.85).fit_rows(rows := rows_of(X, signal), Deadline())
    _, aside = rows.hold_out(0.85, seed_from(0))
    assert model.converged_
    assert (
        len(model.validation_loss_) == len(model.training_loss_) == len(model.weight_size_) == model.n_iter_
    )
    assert model.n_iter_ < 400
    error = np.mean((model.predict_rows(X[aside])[:, 0] - signal[aside]) ** 2)
    assert error == pytest.approx(model.validation_loss_.min(), rel=1e-4)


@quietly
def test_the_history_is_in_the_user_s_units():
    X, signal = numbers()
    model = NeuralRegressor((8,), solver="lbfgs", alpha=1, random_state=0).fit(X, 1000 * signal)
    assert model.training_loss_[-1] == pytest.approx(
        np.mean((model.predict(X) - 1000 * signal) ** 2), rel=1e-3
    )
    assert model.training_loss_[-1] < model.training_loss_[0] / 10
    assert not len(model.validation_loss_)


@quietly
@pytest.mark.parametrize(
    ("solver", "penalty"), [("lbfgs", "alpha"), ("adam", "alpha"), ("adam", "weight_decay")]
)
def test_a_penalty_shrinks_the_weights(solver, penalty):
    settings = {"solver": solver, "early_stopping": False, "random_state": 0}
    free, held = (NeuralRegressor((16,), **settings, **{penalty: size}).fit(*numbers()) for size in (0, 10))
    assert held.weight_size_[-1] < 0.7 * free.weight_size_[-1]


@pytest.mark.parametrize("activation", ["identity", (np.positive, np.ones_like)], ids=["built in", "own"])
def test_dropout_adds_noise_to_training_and_no_bias_to_predictions(activation):
    X, signal = numbers()
    model = NeuralRegressor(
        (64,), activation, dropout=0.5, embeddings=False, early_stopping=False, random_state=0
    )
    predicted = model.fit(X, signal).predict(X)
    assert np.polyfit(signal, predicted, 1)[0] == pytest.approx(1, abs=0.1)
    assert model.training_loss_[-20:].mean() > 1.2 * np.mean((predicted - signal) ** 2)


def test_the_inputs_are_named():
    frame, signal = loans()
    frame = frame.select("debt", "job")
    plain, strong = (NeuralRegressor((4,), embeddings=on).fit(frame, signal) for on in (False, True))
    assert {"debt", "debt is blank", "job = nurse", "job is blank"} < set(plain.input_names_)
    assert {"debt, wave 3", "job, embedding 1"} < set(strong.input_names_)
    assert [len(model.input_names_) - len(model.coefs_[0]) for model in (plain, strong)] == [0, 0]


@pytest.mark.parametrize("solver", SOLVERS)
def test_stopping_short_is_reported(solver):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        model = NeuralRegressor((4,), solver=solver, extras=False, max_iter=2, random_state=0).fit(*numbers())
    assert not model.converged_


def test_a_schedule_too_short_to_level_off_is_reported():
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        NeuralRegressor(max_iter=2, random_state=0).fit(*numbers(1000))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_rows", [2, 30, 200, 2000])
def test_the_defaults_converge(n_rows):
    assert NeuralRegressor(random_state=0).fit(*numbers(n_rows)).converged_


def test_dropout_is_refused_where_it_would_do_nothing():
    with pytest.raises(InputError, match="need the solver 'adam' or 'sgd'"):
        NeuralRegressor(solver="lbfgs", dropout=0.1).fit(*numbers())


def test_diverging_is_an_error():
    X, signal = numbers()
    with pytest.raises(InputError, match="no longer finite"):
        NeuralRegressor(solver="sgd", extras=False, scale=False).fit(1e6 * X, 1e6 * signal)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_deadline_is_checked(solver):
    with pytest.raises(OutOfTime):
        NeuralRegressor(solver=solver).fit_rows(rows_of(*numbers()), Deadline(5, itertools.count().__next__))


def test_an_own_activation_pickles_but_is_not_saved(tmp_path):
    X, signal = numbers()
    model = NeuralRegressor((8,), (np.sin, np.cos), random_state=0).fit(X, signal)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    with pytest.raises(InputError, match=r"model\.activation"):
        prudent.save(model, tmp_path / "model")


def test_coefficients_give_the_predictions_in_the_target_s_units():
    X, signal = numbers()
    model = NeuralRegressor((), embeddings=False, random_state=0).fit(X, 100 * signal + 7)
    at_medians = np.sort(X, axis=0)[[100]]
    assert_allclose(model.predict(at_medians), model.intercepts_[0], atol=10)


@pytest.mark.parametrize(
    "damage",
    [
        lambda net: {"weights": net.weights[:-1]},
        lambda net: {"weights": net.weights * np.float32("nan")},
        lambda net: {"sizes": net.sizes[:0]},
        lambda net: {"sizes": net.sizes * [2**62, 1]},
        lambda net: {"activation": "cubic"},
        lambda net: {"inputs": replace(net.inputs, kinds=net.inputs.kinds[::-1].copy())},
        lambda net: {"inputs": replace(net.inputs, centres=net.inputs.centres[1:])},
    ],
)
@quietly
def test_a_damaged_network_is_refused(damage):
    model = NeuralRegressor((4,), max_iter=1).fit(*loans())
    model.network_ = replace(model.network_, **damage(model.network_))
    with pytest.raises(InputError, match="damaged"):
        model.validate()
