import pytest

import prudent
from prudent import InputError, theory
from tests.theory.gates import CORNERS, GATES, bits


def square(random, n):
    return random.random((n, 2))


@pytest.mark.parametrize(
    ("hypotheses", "target", "distribution", "rows"),
    [
        (GATES, GATES["XOR"], dict(zip(CORNERS, [0.11, 0.39, 0.39, 0.11], strict=True)), 40),
        (theory.Rectangles(2), lambda x: 0.2 < x[0] < 0.8 and x[1] > 0.3, square, 120),
        (theory.Conjunctions(6), lambda x: x[0] and x[1] and not x[2], bits(6), 83),
    ],
    ids=["gates", "rectangles", "conjunctions"],
)
def test_a_learner_given_the_bound_s_rows_fails_less_often_than_delta(hypotheses, target, distribution, rows):
    run = theory.simulate(hypotheses, target, distribution, epsilon=0.1, delta=0.2, trials=150)
    assert (run.bound.rows, run.unfitted) == (rows, 0)
    assert run.failure_rate.high < 0.2


def test_the_observed_rate_is_the_true_one_where_that_is_known():
    hypotheses = theory.FiniteClass.from_table([[0, 1], [0, 0]])
    run = theory.simulate(hypotheses, hypotheses[1], {0: 0.85, 1: 0.15}, rows=10, epsilon=0.1, trials=2000)
    assert run.failure_rate.value == pytest.approx(0.85**10, abs=0.03)
    assert f"{run.failures} failures in 2,000 trials of 10 rows" in repr(run)


def test_noise_needs_the_agnostic_bound():
    given = {"epsilon": 0.1, "delta": 0.2, "noise": 0.2, "trials": 50}
    run = theory.simulate(GATES, GATES["OR"], CORNERS, agnostic=True, **given)
    assert (run.bound.rows, run.failures) == (196, 0)
    assert run.true_errors.mean() == pytest.approx(0.2)
    with pytest.raises(InputError, match="agnostic=True"):
        theory.simulate(GATES, GATES["OR"], CORNERS, **given)
    with pytest.raises(InputError, match="not in the class"):
        theory.simulate(theory.Conjunctions(2), GATES["XOR"], CORNERS, epsilon=0.1, delta=0.2)


def test_your_own_learner():
    given = {"epsilon": 0.2, "delta": 0.2, "trials": 5}
    lazy = theory.simulate(
        GATES, GATES["OR"], CORNERS, learner=lambda points, labels: GATES["false"], **given
    )
    assert lazy.failures == lazy.unfitted == 5
    assert "does not apply" in repr(lazy)
    tree = theory.simulate(
        theory.Intervals(), lambda x: 3 < x < 9, range(20), learner=prudent.TreeClassifier(), **given
    )
    assert (tree.failures, tree.unfitted) == (0, 0)
