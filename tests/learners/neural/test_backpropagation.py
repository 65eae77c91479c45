"""The compiled passes against a NumPy twin, finite differences and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from sklearn.base import clone
from sklearn.neural_network import MLPClassifier, MLPRegressor

from prudent import NeuralClassifier, NeuralRegressor
from prudent.learners.neural import layout
from tests.learners.common.roster import loans, numbers, outputs

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ACTIVATIONS = {
    "identity": lambda z: z,
    "relu": lambda z: np.maximum(z, 0),
    "sigmoid": special.expit,
    "tanh": np.tanh,
    "silu": lambda z: z * special.expit(z),
    (np.sin, np.cos): np.sin,
}
TASKS = {
    "two classes": (NeuralClassifier(), lambda signal: signal > 1),
    "many classes": (NeuralClassifier(), lambda signal: np.digitize(signal, [-2, 0, 1, 4])),
    "squared": (NeuralRegressor(), lambda signal: signal),
    "absolute": (NeuralRegressor(loss="absolute_error"), lambda signal: signal),
}


def twin_units(inputs, values, weights):
    scaled, units = np.nan_to_num((values - inputs.centres) * inputs.factors), []
    owned = np.split(weights, inputs.features["n_weights"].cumsum())
    for feature, x, is_blank, own in zip(inputs.features, scaled.T, np.isnan(values.T), owned, strict=False):
        if n_levels := feature["n_levels"]:
            table = own.reshape(n_levels, -1) if len(own) else np.eye(n_levels)
            units.append((x[:, None] == 1 + np.arange(n_levels)) @ table)
        else:
            x = x / np.sqrt(1 + inputs.softness * x**2)
            units.append(x * own[0] if len(own) else x)
            if len(waves := own[1:].reshape(-1, layout.PER_WAVE)):
                units.append(np.cos(2 * np.pi * (np.outer(x, waves[:, 0]) + waves[:, 1])) @ waves[:, 2:])
        units += [is_blank] * feature["has_flag"]
    return np.column_stack(units)


def twin_outputs(model, values, weights):
    """In float64: probabilities by class index, or the scaled target."""
    network = model.network_
    units = twin_units(network.inputs, values, weights)
    for matrix in network.matrices(weights):
        sums = units @ matrix[:-1] + matrix[-1]
        units = ACTIVATIONS[network.activation](sums)
    if model.n_classes_ == 2:
        sums = np.column_stack([0 * sums, sums])
    return special.softmax(sums, axis=1) if model.n_classes_ else sums


def twin_objective(model, values, y, weights):
    predicted = twin_outputs(model, values, weights)
    if model.n_classes_:
        losses = -np.log(predicted[model.classes_[model.class_order_] == y[:, None]])
    else:
        errors = np.abs(predicted[:, 0] - (y - y.mean()) / y.std())
        losses = errors if model.loss == "absolute_error" else errors**2 / 2
    squares = sum(np.sum(matrix[:-1] ** 2) for matrix in model.network_.matrices(weights))
    return losses.mean() + model.alpha / 2 * squares / len(y)


def briefly_trained(task, X, signal, **settings):
    (model, target), settings = TASKS[task], {"max_iter": 2, "early_stopping": False} | settings
    return clone(model).set_params(random_state=0, **settings).fit(X, target(signal)), target(signal)


def loans_with_many_levels(n_rows):
    frame, signal = loans(n_rows)
    return frame.with_columns(branch=np.char.add("branch ", (np.arange(n_rows) % 11).astype(str))), signal


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=str)
@pytest.mark.parametrize("task", TASKS)
def test_gradients_agree_with_finite_differences(task, activation):
    X, signal = loans_with_many_levels(251)
    model, y = briefly_trained(task, X, signal, hidden_layer_sizes=(19, 3, 5), activation=activation, alpha=3)
    values, weights = model.schema_.encode(X), model.weights_.astype(float)
    objective, gradient = model.backpropagate(X, y)
    assert objective == pytest.approx(twin_objective(model, values, y, weights), rel=1e-5)
    # Along random directions, each weighted so that small parts of the gradient count as much as large.
    directions = np.random.default_rng(0).normal(size=(6, len(weights))) / (np.abs(gradient) + 1e-4)
    for direction in 1e-11 * directions:
        above, below = (twin_objective(model, values, y, weights + sign * direction) for sign in (1, -1))
        assert gradient @ direction == pytest.approx((above - below) / 2, abs=2e-13)


def test_a_user_can_check_the_gradient_one_weight_at_a_time():
    X, signal = numbers(20)
    model, y = briefly_trained(
        "many classes", X, signal, hidden_layer_sizes=3, extras=False, activation="tanh"
    )
    nudged = 0.01 * np.eye(len(model.weights_))
    above, below = (
        [model.backpropagate(X, y, w)[0] for w in model.weights_ + sign * nudged] for sign in (1, -1)
    )
    assert_allclose(model.backpropagate(X, y)[1], np.subtract(above, below) / 0.02, atol=1e-4)


@pytest.mark.parametrize("sizes", [(), (1,), (16,), (47, 49), (130, 7, 64, 33)], ids=str)
@pytest.mark.parametrize("embeddings", [False, True])
def test_predictions_agree_with_the_twin_for_layers_of_any_size(sizes, embeddings):
    X, signal = loans_with_many_levels(333)
    model, _ = briefly_trained("many classes", X, signal, hidden_layer_sizes=sizes, embeddings=embeddings)
    expected = twin_outputs(model, model.schema_.encode(X), model.weights_.astype(float))
    assert_allclose(model.predict_proba(X)[:, model.class_order_], expected, atol=1e-5)
    assert_array_equal(model.predict_proba(X[200:201]), model.predict_proba(X)[200:201])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"activation": "logistic", "alpha": 1.0, "beta_1": 0.7, "beta_2": 0.9, "batch_size": 37},
        {"solver": "sgd", "activation": "tanh", "learning_rate_init": 0.03, "hidden_layer_sizes": (20, 9)},
        {"solver": "sgd", "nesterovs_momentum": False, "momentum": 0.5, "alpha": 2.0, "batch_size": "auto"},
    ],
    ids=str,
)
@pytest.mark.parametrize("task", ["two classes", "many classes", "squared"])
def test_without_extras_it_takes_scikit_learn_s_steps(task, settings):
    X, signal = numbers(450)
    settings = settings | {"shuffle": False, "max_iter": 15, "n_iter_no_change": 15}
    ours = {"extras": False, "scale": False} | settings
    start, y = briefly_trained(task, X, signal, **ours | {"learning_rate_init": 1e-30})
    peer = (MLPRegressor if task == "squared" else MLPClassifier)(warm_start=True, **settings).fit(X, y)
    for theirs, own in zip(peer.coefs_ + peer.intercepts_, start.coefs_ + start.intercepts_, strict=True):
        theirs[:] = own
    assert_allclose(outputs(start, X), outputs(peer, X), atol=1e-5)
    assert_allclose(
        outputs(briefly_trained(task, X, signal, **ours)[0], X), outputs(peer.fit(X, y), X), atol=1e-3
    )


def test_lbfgs_reaches_scikit_learn_s_optimum_with_weighted_rows():
    (X, signal), weights = numbers(500), 1.0 + np.arange(500) % 7
    settings = {"hidden_layer_sizes": (), "solver": "lbfgs", "alpha": 50.0, "tol": 1e-7}
    model = NeuralClassifier(scale=False, **settings).fit(X, signal > 1, weights)
    peer = MLPClassifier(**settings).fit(X, signal > 1, weights)
    assert_allclose(model.coefs_[0], peer.coefs_[0], atol=3e-3)


def test_an_own_activation_learns_as_the_built_in_one_does():
    X, signal = numbers(400)
    own = np.tanh, lambda z: 1 - np.tanh(z) ** 2
    first, second = (
        briefly_trained("squared", X, signal, activation=activation, dropout=0, max_iter=5)[0].predict(X)
        for activation in (own, "tanh")
    )
    assert_allclose(first, second, atol=5e-3)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_threads_that_share_each_batch_change_no_bit(solver):
    X, signal = loans_with_many_levels(700)
    settings = {"hidden_layer_sizes": (150, 100), "batch_size": 233, "solver": solver, "embeddings": True}
    one, two, five = (briefly_trained("squared", X, signal, n_jobs=n, **settings)[0] for n in (1, 2, 5))
    assert_array_equal(two.weights_, one.weights_)
    assert_array_equal(five.weights_, one.weights_)
