import numpy as np
import pytest

from prudent import InputError
from prudent.theory import weak_learnability


def test_three_hypotheses_that_are_not_a_weak_learner():
    found = weak_learnability([[*"-+--"], [*"-+-+"], [*"+-+-"]], [*"++--"])
    assert found.errors().tolist() == [0.25, 0.5, 0.5]
    assert found.errors([0.5, 0.5, 0, 0]).tolist() == [0.5, 0.5, 0.5]
    assert not found
    assert found.worst_error == pytest.approx(0.5)
    assert found.errors(found.worst_distribution).min() == pytest.approx(0.5)


def test_the_distribution_and_the_votes_prove_each_other_best():
    random, verdicts = np.random.default_rng(0), set()
    for _ in range(40):
        labels, predictions = np.ones(12), random.random((9, 12)) < 0.65
        found = weak_learnability(predictions, labels)
        assert found.errors(found.worst_distribution).min() == pytest.approx(found.worst_error)
        assert (found.votes @ ~predictions).max() == pytest.approx(found.worst_error)
        assert found.is_weak_learner == (found.votes @ predictions > 0.5 + 1e-9).all()
        verdicts.add(found.is_weak_learner)
    assert verdicts == {True, False}


def test_a_perfect_hypothesis_gets_every_vote():
    found = weak_learnability([[0, 0, 1], [0, 1, 1]], [0, 1, 1])
    assert (found.worst_error, found.votes.tolist()) == (0, [0, 1])


@pytest.mark.parametrize(
    ("predictions", "labels", "message"),
    [
        ([[0, 1], [0]], [0, 1], "shape"),
        ([[0, 1]], [0, 1, 1], "shape"),
        ([[-1, 1]], [0, 1], "predicts -1"),
        ([[0, 1]], [0, None], "needs a label"),
    ],
)
def test_bad_input(predictions, labels, message):
    with pytest.raises(InputError, match=message):
        weak_learnability(predictions, labels)
