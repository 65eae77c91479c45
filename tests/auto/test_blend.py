import numpy as np
import pytest
from scipy import optimize, special

from prudent.auto.search.adapted import Adapter
from prudent.auto.search.blend import Centres
from prudent.auto.search.weighing import Weigher
from prudent.learners.training import Training
from prudent.stats.estimates import Truth


def weigher_of(predictions, target, n_classes):
    centre, n_rows = 0.0 if n_classes else target.mean(), len(target)
    truth = Truth(target, n_classes, np.ones(n_rows), np.arange(n_rows))
    return Weigher(predictions, truth, Centres(centre, np.full(n_rows, centre)))


def test_numbers_are_weighed_by_their_precision():
    rng = np.random.default_rng(0)
    target = 1e6 + 10 * rng.normal(size=20_000)
    predictions = [(target + rng.normal(0, noise, len(target)))[:, None] for noise in (1, 2, 30)]
    weights = weigher_of(predictions, target, 0).blend.weights
    assert weights == pytest.approx([0.8, 0.2, 0], abs=0.02)


@pytest.mark.parametrize("n_classes", [2, 4, 12])
def test_probabilities_are_weighed_as_a_general_optimiser_would(n_classes):
    rng = np.random.default_rng(0)
    first, second, idle = 3 * rng.normal(size=(3, 5_000, n_classes))
    target = np.argmax(0.9 * first + 0.5 * second + rng.gumbel(size=first.shape), axis=1)
    predictions = [special.softmax(scores, axis=1) for scores in (first, second, idle)]

    def loss(weights):
        scores = np.tensordot(weights, np.log(predictions), 1)
        return -special.log_softmax(scores, axis=1)[np.arange(len(target)), target].mean()

    best = optimize.minimize(loss, np.ones(3), bounds=[(0, None)] * 3)
    assert loss(weigher_of(predictions, target, n_classes).blend.weights) < 1.02 * best.fun


def test_cross_fitted_weights_learn_nothing_from_noise():
    rng = np.random.default_rng(0)
    gains = []
    for _ in range(20):
        target = rng.normal(size=40)
        weigher = weigher_of([*rng.normal(size=(30, 40, 1))], target, 0)
        gains.append(target.var() - np.mean((weigher.cross_fitted(np.arange(40) % 5)[:, 0] - target) ** 2))
    assert np.mean(gains) < 0


def test_level_statistics_tell_a_training_row_nothing_of_its_own_target():
    rng = np.random.default_rng(0)
    levels, target = rng.integers(300, size=(1_200, 1)).astype(float), rng.normal(size=1_200)
    training = Training(levels, np.array([300]), target, 0)
    adapter, recoded = Adapter.learn(("many_levels",), training, np.arange(1_200), 0)
    assert abs(np.corrcoef(recoded.values[:, 0], target)[0, 1]) < 0.1
    own = target[levels[:, 0] == 7] - target.mean()
    assert adapter.features(np.array([[7.0], [np.nan]]))[:, 0] == pytest.approx(
        [own.sum() / (len(own) + 10), 0]
    )


def test_contrasts_pair_the_numbers_that_move_together():
    rng = np.random.default_rng(0)
    homes = rng.uniform(100, 900, 300)
    values = np.column_stack([homes * rng.uniform(4, 6, 300), rng.normal(size=300), homes])
    _, wider = Adapter.learn(("contrasts",), Training(values, np.zeros(3, int), homes, 0), np.arange(300), 0)
    assert np.array_equal(wider.values[:, 3], values[:, 0] / homes)


@pytest.mark.parametrize("forms", [("root",), ("log",), ("trend",), ("root", "trend")])
def test_an_eased_target_turns_back_into_the_original(forms):
    rng = np.random.default_rng(0)
    values, target = rng.normal(size=(50, 2)), rng.poisson(1.5, 50).astype(float)
    adapter, eased = Adapter.learn(forms, Training(values, np.zeros(2, int), target, 0), np.arange(50), 0)
    assert adapter.answers(eased.target[:, None], values)[:, 0] == pytest.approx(target, abs=1e-9)


def test_rows_in_a_few_time_blocks_still_count_as_many():
    rng = np.random.default_rng(0)
    target = rng.normal(size=6_000)
    predictions = [(target + rng.normal(0, noise, len(target)))[:, None] for noise in (0.5, *[1.5] * 8)]
    blocks = Truth(target, 0, np.ones(6_000), np.arange(6_000) // 600)
    weights = Weigher(predictions, blocks, Centres(0.0, np.zeros(6_000))).blend.weights
    assert weights[0] == pytest.approx(weigher_of(predictions, target, 0).blend.weights[0], abs=0.02)
