import math

import numpy as np
import pytest
from scipy import stats

from prudent import InputError, theory
from tests.theory.gates import GATES


def test_the_worked_examples():
    assert theory.samples_needed(epsilon=0.1, delta=0.2, hypotheses=10) == 40
    assert theory.samples_needed(epsilon=0.1, delta=0.2, hypotheses=10, agnostic=True) == 196
    assert theory.rectangle_samples(epsilon=0.1, delta=0.05) == 176
    assert theory.samples_needed(epsilon=0.1, delta=0.05, vc_dimension=3) == 1899
    bound = theory.pac_bound(vc_dimension=3, rows=5000, delta=0.05, agnostic=True)
    assert bound.epsilon == pytest.approx(math.sqrt((3 * (math.log(10_000 / 3) + 1) + math.log(80)) / 5000))


def test_a_class_gives_its_size_or_its_dimension():
    assert theory.samples_needed(0.1, 0.2, GATES) == 40
    assert theory.samples_needed(0.1, 0.05, theory.HalfSpaces(2)) == 1899
    huge = theory.BooleanFunctions(20)
    assert theory.samples_needed(0.5, 0.5, huge) == math.ceil((2**20 + 1) * math.log(2) / 0.5)
    with pytest.raises(InputError, match="not PAC-learnable"):
        theory.samples_needed(0.1, 0.05, theory.ConvexPolygons())


SOLVERS = {
    "Haussler": lambda n, **given: theory.pac_bound(hypotheses=n, **given),
    "Hoeffding": lambda n, **given: theory.pac_bound(hypotheses=n, agnostic=True, **given),
    "Blumer": lambda n, **given: theory.pac_bound(vc_dimension=n, **given),
    "Vapnik": lambda n, **given: theory.pac_bound(vc_dimension=n, agnostic=True, **given),
    "rectangle": lambda n, **given: theory.rectangle_bound(dimensions=n, **given),
    "test set": lambda n, **given: theory.holdout_bound(n - 1, **given),
}


@pytest.mark.parametrize("solve", SOLVERS.values(), ids=SOLVERS)
def test_solving_one_way_and_back_agrees(solve):
    random = np.random.default_rng(0)
    for _ in range(60):
        n, (epsilon, delta) = random.integers(1, 50), 10 ** random.uniform(-3, -0.5, 2)
        rows = solve(n, epsilon=epsilon, delta=delta).rows
        reached = solve(n, rows=rows, delta=delta).epsilon
        assert reached <= epsilon < solve(n, rows=rows - 1, delta=delta).epsilon
        assert solve(n, rows=rows, epsilon=reached).delta == pytest.approx(delta, rel=1e-6)
        assert solve(n, epsilon=reached, delta=delta).rows == rows


@pytest.mark.parametrize("name", list(SOLVERS)[:-1])
@pytest.mark.parametrize("unknown", ["rows", "epsilon", "delta"])
def test_the_printed_formula_gives_the_answer(name, unknown):
    given = {"rows": 900, "epsilon": 0.3, "delta": 0.05}
    del given[unknown]
    bound = SOLVERS[name](2, **given)
    left, right = bound.working[1].replace("≥", "=").split(" solves ")[-1].split(" = ")
    for sign, code in {"·": "*", "^": "**", "²": "**2", "√": "sqrt", "2e ": "2*e ", ",": ""}.items():
        right = right.replace(sign, code)
    names = vars(math) | {"ln": math.log, "m": bound.rows, "ε": bound.epsilon, "δ": bound.delta}
    assert eval(right, names) == pytest.approx(eval(left, names), rel=1e-9, abs=unknown == "rows" and 1)
    assert "guarantee" not in repr(bound)


def test_a_vacuous_bound_is_called_vacuous():
    for bound in (
        theory.pac_bound(hypotheses=2**5000, rows=10, epsilon=0.1),
        theory.pac_bound(vc_dimension=1000, rows=10, delta=0.05, agnostic=True),
        theory.pac_bound(vc_dimension=1000, rows=10, epsilon=0.9, agnostic=True),
        theory.rectangle_bound(rows=5, delta=0.05),
        theory.holdout_bound(errors=7, rows=7),
    ):
        assert bound.is_vacuous
        assert "vacuous" in bound.statement
        assert "guarantee" not in repr(bound)


def test_printed_bounds_are_rounded_to_the_safe_side():
    assert "at most 0.02303" in theory.pac_bound(hypotheses=1, rows=100, delta=0.1).statement
    assert "at most 0.006932" in theory.pac_bound(hypotheses=1, rows=100, delta=0.5).statement
    assert "at least 1 - 1e-300" in theory.pac_bound(hypotheses=2, rows=10**9, epsilon=0.5).statement


@pytest.mark.parametrize(("errors", "rows"), [(0, 1), (0, 100), (3, 200), (499, 1000), (40, 10**7)])
def test_test_set_bounds_are_the_exact_binomial_ones(errors, rows):
    bound = theory.holdout_bound(errors, rows, delta=0.1)
    assert stats.binom.cdf(errors, rows, bound.epsilon) == pytest.approx(0.1)
    assert (bound.low, bound.high) == pytest.approx(
        stats.binomtest(errors, rows).proportion_ci(0.9), rel=1e-5
    )
    assert "guaranteed" in bound.statement
    assert "took no part in learning" in bound.assumptions[0]


def test_the_test_size_is_the_least_that_is_narrow_enough_for_any_errors():
    def widest(rows):
        return max((b := theory.holdout_bound(errors, rows)).high - b.low for errors in range(rows + 1))

    rows = theory.holdout_size(0.2).rows
    assert widest(rows) <= 0.2 < widest(rows - 2)
    assert theory.holdout_size(0.2, error=0.05).rows < rows / 2


@pytest.mark.parametrize("value", [0, 1, -0.1, 5, math.nan, "0.1", True, None])
@pytest.mark.parametrize("name", ["epsilon", "delta"])
def test_a_chance_outside_0_and_1_is_refused(name, value):
    given = {"epsilon": 0.1, "delta": 0.1} | {name: value}
    with pytest.raises(InputError, match=f"{name} must be a number between 0 and 1"):
        theory.samples_needed(hypotheses=10, **given)
    with pytest.raises(InputError, match=f"{name} must be a number between 0 and 1"):
        theory.rectangle_samples(**given)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.samples_needed(0.1, 0.1), "either the number of hypotheses or"),
        (lambda: theory.samples_needed(0.1, 0.1, 5, 5), "not both"),
        (lambda: theory.samples_needed(0.1, 0.1, 0), "hypotheses must be a whole number"),
        (lambda: theory.samples_needed(0.1, 0.1, math.inf), "VC dimension"),
        (lambda: theory.samples_needed(1e-200, 0.1, 5, agnostic=True), "over 1e100"),
        (lambda: theory.pac_bound(hypotheses=5, rows=10), "exactly two"),
        (lambda: theory.pac_bound(hypotheses=5, rows=2.5, delta=0.1), "rows must be a whole"),
        (lambda: theory.holdout_bound(5, 4), "5 errors on 4 rows"),
        (lambda: theory.holdout_size(1e-9), "1e12"),
    ],
)
def test_other_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
