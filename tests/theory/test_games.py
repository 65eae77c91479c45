"""Online learners, and games of questions."""

import functools
import itertools
import math

import numpy as np
import pytest

from prudent import InputError, theory
from tests.theory.gates import GATES, bits


@pytest.mark.parametrize("seed", range(30))
def test_no_online_learner_exceeds_its_mistake_bound(seed):
    random = np.random.default_rng(seed)
    table, asked = random.integers(2 + seed % 2, size=(100, 30)), random.integers(30, size=40)
    run = theory.halving(theory.FiniteClass.from_table(table), asked, table[seed, asked])
    assert run.mistakes <= run.bound == 6
    assert run.wrong == np.flatnonzero(run.guesses != table[seed, asked]).tolist()

    points = 1 * (random.random((60, 8)) < 0.8)
    run = theory.online_conjunction(8, points, points[:, : seed % 4].all(axis=1))
    assert 0 < run.mistakes <= run.bound == 9

    points = np.tile(random.normal(size=(30, 3)) * 10.0 ** (seed % 3 - 1), (20, 1))
    run = theory.online_perceptron(points, points @ random.normal(size=3) > 0.1)
    assert run.mistakes <= run.bound < math.inf


def test_an_adversary_reaches_the_bounds():
    points = [(1, 1, 1), (0, 1, 1), (1, 0, 1), (1, 1, 0)]
    assert theory.online_conjunction(3, points, [1] * 4).mistakes == 4
    functions, labels = theory.BooleanFunctions(2), []
    for seen in range(4):
        labels.append(not theory.halving(functions, bits(2)[:seen], labels).hypothesis(bits(2)[seen]))
    run = theory.halving(functions, bits(2), labels)
    assert run.mistakes == run.bound == 4


def test_the_perceptron_s_bound_uses_the_widest_margin():
    assert theory.online_perceptron([-2, 2], [0, 1]).bound == math.floor(5 / 4)
    assert theory.online_perceptron([-0.5, 0.5], [0, 1]).bound == 5


def test_no_bound_is_claimed_if_no_hypothesis_fits():
    xor = bits(2), [0, 1, 1, 0]
    for run in (
        theory.online_perceptron(*xor),
        theory.online_conjunction(2, *xor),
        theory.halving(theory.Conjunctions(2), *xor),
    ):
        assert run.bound == math.inf
        assert "No bound applies" in repr(run)


def test_any_question_allowed():
    game = theory.questions_needed(GATES)
    assert (game.teacher_any, game.learner_any) == (1, math.ceil(math.log2(10)))


@pytest.mark.parametrize("seed", range(15))
def test_questions_about_labels_equal_brute_force(seed):
    table = np.unique(np.random.default_rng(seed).random((2 + seed, 6)) < 0.3, axis=0)
    subsets = [list(s) for size in range(7) for s in itertools.combinations(range(6), size)]

    def teaching(row):
        return next(len(s) for s in subsets if (table[:, s] == row[s]).all(axis=1).sum() == 1)

    @functools.cache
    def asking(rows):
        splits = ([tuple(r for r in rows if column[r] == y) for y in (0, 1)] for column in table.T)
        return min((1 + max(map(asking, parts)) for parts in splits if all(parts)), default=0)

    hypotheses = theory.FiniteClass.from_table(table)
    game = theory.questions_needed(hypotheses)
    assert (game.teacher, game.learner) == (max(map(teaching, table)), asking(tuple(range(len(table)))))
    assert theory.version_space(hypotheses, list(game.lesson), game.lesson.values()).names == [game.target]
    assert theory.questions_needed(hypotheses, target="h0").teacher == teaching(table[0])


def test_nature_collects_coupons():
    game = theory.questions_needed(theory.BooleanFunctions(2))
    assert game.nature == pytest.approx(4 * (1 + 1 / 2 + 1 / 3 + 1 / 4), rel=0.05)
    assert theory.questions_needed(theory.Thresholds(), {1: 1.0, 2: 0.0}).nature == math.inf


def test_a_teacher_shows_a_conjunction_quickly_but_a_learner_must_find_a_positive():
    game = theory.questions_needed(theory.Conjunctions(4), target=lambda x: x[0] and not x[1])
    assert (game.teacher, game.learner) == (4, 16)


def test_the_next_question_splits_the_belief_most_evenly():
    space = theory.version_space(GATES, [(0, 0), (1, 0)], [0, 1])
    assert theory.next_question(space).bits == pytest.approx(theory.entropy([0, 1, 1]))
    assert theory.next_question(theory.Thresholds(), range(1, 8)).point == 4
    belief = theory.posterior(GATES, prior={"x1": 0.1, "OR": 0.4, "XOR": 0.5})
    assert (theory.next_question(belief).point, theory.next_question(belief).bits) == ((1, 1), 1)


def test_games_that_are_too_large_are_refused():
    with pytest.raises(InputError, match="65,536 labellings"):
        theory.questions_needed(theory.BooleanFunctions(4))
    with pytest.raises(InputError, match="infinitely many"):
        theory.halving(theory.Intervals(), [1], [1])
    with pytest.raises(InputError, match="not in the class"):
        theory.questions_needed(theory.Conjunctions(2), target=GATES["XOR"])
