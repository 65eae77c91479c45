import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from sklearn.exceptions import ConvergenceWarning

from prudent import InputError, minimize

SEARCHES = ["hill_climbing", "annealing", "genetic"]
METHODS = ["lbfgs", "sgd", "adam", *SEARCHES]


def bowl(point):
    return (point[0] - 3) ** 2 + 4 * (point[1] + 1) ** 2 + 2


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_bottom_of_a_bowl(method):
    found = minimize(bowl, [0, 0], method, max_iter=100 if method in SEARCHES else 5000, random_state=0)
    assert found.converged
    assert_allclose(found.point, [3, -1], atol=0.01)
    assert found.value == bowl(found.point) == found.values[-1]
    assert (np.diff(found.values) <= 0).all()


@pytest.mark.parametrize("size", [2, 10, 50])
def test_lbfgs_needs_about_as_many_steps_as_scipy_s(size):
    start = np.full(size, -1.2)
    peer = optimize.minimize(optimize.rosen, start, jac=optimize.rosen_der, method="L-BFGS-B", tol=1e-14)
    found = minimize(optimize.rosen, start, gradient=optimize.rosen_der)
    assert_allclose(found.point, 1, atol=1e-5)
    assert found.n_iter < 1.5 * peer.nit


def test_lbfgs_steps_back_from_where_the_objective_is_undefined():
    found = minimize(lambda p: 100 * p[0] - np.log(p[0]) if p[0] > 0 else np.nan, [0.5])
    assert found.point == pytest.approx([0.01], rel=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_stopping_short_is_reported(method):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        assert not minimize(optimize.rosen, [-1.2] * 8, method, max_iter=2, random_state=0).converged


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_diverging_is_reported():
    with pytest.warns(ConvergenceWarning):
        assert not minimize(bowl, [0, 0], "sgd", learning_rate=100).converged


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("method", SEARCHES)
def test_searches_leave_a_local_minimum(method):
    def ripples(p):
        return p[0] ** 2 + 3 * (1 - np.cos(1.5 * np.pi * p[0]))

    values = [minimize(ripples, [2.6], method, max_iter=150, random_state=seed).value for seed in range(10)]
    assert np.mean(np.less(values, 0.5)) >= 0.8


@pytest.mark.parametrize("factor", [2.0**-40, 2.0**40])
def test_annealing_sets_its_temperature_by_the_objective_s_units(factor):
    plain = minimize(bowl, [0, 0], "annealing", max_iter=50, random_state=0)
    scaled = minimize(lambda p: factor * bowl(p), [0, 0], "annealing", max_iter=50, random_state=0)
    assert_array_equal(scaled.point, plain.point)


@pytest.mark.parametrize("method", SEARCHES)
def test_searches_take_bits(method):
    wanted = np.arange(40) % 3 == 0
    found = minimize(lambda bits: (bits != wanted).sum(), [False] * 40, method, max_iter=60, random_state=0)
    assert_array_equal(found.point, wanted, strict=True)


@pytest.mark.parametrize("method", SEARCHES)
def test_searches_take_any_points_that_have_neighbours(method):
    towns = np.exp(2j * np.pi * np.random.default_rng(0).permutation(12) / 12)

    def length(tour):
        return np.abs(towns[tour] - np.roll(towns[tour], 1)).sum()

    def reversed_in_part(tour, random):
        first, last = sorted(random.integers(13, size=2))
        return tour[:first] + tour[first:last][::-1] + tour[last:]

    found = minimize(length, [*range(12)], method, neighbor=reversed_in_part, max_iter=60, random_state=0)
    assert sorted(found.point) == [*range(12)]
    assert found.value == pytest.approx(24 * np.sin(np.pi / 12))


def test_the_genetic_algorithm_uses_the_given_crossover():
    options = {"neighbor": lambda n, _: n, "crossover": lambda a, b, _: min(a + b, 100), "max_iter": 20}
    assert minimize(lambda n: -n, 1, "genetic", **options).point == 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "newton"}, "method must be 'lbfgs' or"),
        ({"start": [[0, 0]]}, "start must be a list"),
        ({"start": [True, False]}, "moves numbers only"),
        ({"start": [np.nan, 0]}, "nan at the start"),
        ({"gradient": lambda p: [1.0]}, "gradient has shape"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"learning_rate": 0}, "learning_rate must be"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        minimize(bowl, **{"start": [0, 0]} | arguments)


@pytest.mark.parametrize("objective", [lambda p: p[0], lambda p: -(p[0] ** 2)])
def test_an_objective_without_a_bottom_has_not_converged(objective):
    with pytest.warns(ConvergenceWarning, match="falls without end"):
        assert not minimize(objective, [1]).converged


def test_a_gradient_of_the_wrong_sign_is_refused_and_a_right_one_that_stalls_is_not():
    def slopes(point):
        return np.array([2 * (point[0] - 3), 8 * (point[1] + 1)])

    with pytest.raises(InputError, match="gradient is wrong"):
        minimize(bowl, [0, 0], gradient=lambda point: -slopes(point))
    assert minimize(lambda point: 1e9 + bowl(point), [0, 0], gradient=slopes, tol=0).converged


def test_the_objective_must_give_one_number():
    assert minimize(lambda point: (point - 3) ** 2, [0]).point == pytest.approx([3])
    for objective in (lambda point: (point - 3) ** 2, lambda point: None):
        with pytest.raises(InputError, match="must return one number"):
            minimize(objective, [0, 0])
