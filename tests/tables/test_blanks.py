import dataclasses
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from prudent import InputError
from prudent.tables.blanks import Blanks

N_LEVELS = np.array([0] * 6 + [3, 3])


def correlated(n_rows, rng):
    """Four bell-shaped numbers, a skewed one, a 0/1 one and two categories, all with a common cause."""
    values = 0.85 * rng.normal(size=(n_rows, 1)) + 0.53 * rng.normal(size=(n_rows, 8))
    values[:, 4] = np.exp(values[:, 4])
    values[:, 5] = values[:, 5] > 0.5
    values[:, 6:] = np.array([2, 0, 1])[np.digitize(values[:, 6:], [-0.7, 0.4])]
    return values


def chance(values):
    score = values[:, :3].sum(axis=1) + np.log(values[:, 4]) + 2 * (values[:, 6] == 1) - 1
    return expit(score)[:, None]


def learn(values, n_levels=N_LEVELS, weights=None):
    return Blanks.learn(values, n_levels, np.isnan(values).any(axis=0), weights)


def hide(values, share, rng):
    return np.where(rng.random(values.shape) < share, np.nan, values)


@pytest.mark.parametrize("share", [0.3, 0.8])
def test_probabilities_stay_calibrated(share):
    rng = np.random.default_rng(0)
    training, new = correlated(2000, rng), correlated(6000, rng)
    hidden, truth = hide(new, share, rng), chance(new)[:, 0]
    averaged = learn(training).average(chance, hidden)[:, 0]
    for rows in np.array_split(averaged.argsort(), 8):
        assert abs(averaged[rows].mean() - truth[rows].mean()) < 0.04
    unrelated = [np.where(np.isnan(hidden), rng.permuted(new, axis=0), new) for _ in range(32)]
    ignoring_the_row = np.mean(list(map(chance, unrelated)), axis=0)[:, 0]
    assert np.mean((averaged - truth) ** 2) < 0.75 * np.mean((ignoring_the_row - truth) ** 2)


def test_draws_follow_the_exact_conditional_distribution():
    rng = np.random.default_rng(1)
    training = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 5000)
    draws = learn(training, np.zeros(2, int)).complete(
        np.array([[-1, np.nan], [1, np.nan], [np.nan, np.nan]])
    )
    assert_allclose(draws[:, :, 1].mean(axis=1), [-0.8, 0.8, 0], atol=0.12)
    assert_allclose(draws[:, :, 1].std(axis=1), [0.6, 0.6, 1], atol=0.15)


def test_blanks_in_training_do_not_narrow_the_draws():
    rng = np.random.default_rng(1)
    training = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 5000)
    training[rng.random(5000) < 0.5, 1] = np.nan
    rows = np.array([[-1, np.nan], [1, np.nan], [np.nan, np.nan]])
    draws = learn(training, np.zeros(2, int)).mixture.draw(rows, np.isnan(rows))[:, :, 1]
    assert_allclose(draws.mean(axis=1), [-0.8, 0.8, 0], atol=0.15)
    assert_allclose(draws.std(axis=1), [0.6, 0.6, 1], atol=0.15)


def test_a_category_follows_the_one_that_determines_it():
    first = np.arange(900) % 3.0
    draws = learn(np.c_[first, (first + 1) % 3], np.array([3, 3])).complete(
        np.array([[0, np.nan], [2, np.nan]])
    )
    assert (draws[:, :, 1] == [[1], [0]]).mean() > 0.9


def test_draws_follow_the_weights():
    values = (np.arange(1000.0) % 2)[:, None]
    draws = learn(values, np.array([0]), weights=1 + 2 * values[:, 0]).complete(np.array([[np.nan]]))
    assert draws.mean() == pytest.approx(0.75, abs=0.07)


def test_only_unexpected_blanks_are_filled():
    rng = np.random.default_rng(2)
    training, new = correlated(500, rng), hide(correlated(50, rng), 0.5, rng)
    training[::3, [0, 7]] = np.nan
    draws = learn(training).complete(new)
    for draw in draws.transpose(1, 0, 2):
        assert_array_equal(draw[:, [0, 7]], new[:, [0, 7]])
        assert_array_equal(draw[~np.isnan(new)], new[~np.isnan(new)])
    assert not np.isnan(draws[:, :, 1:7]).any()
    assert set(np.unique(draws[:, :, 5:7])) == {0, 1, 2}


def test_a_row_does_not_depend_on_its_batch_or_thread():
    rng = np.random.default_rng(3)
    blanks, new = learn(correlated(500, rng)), hide(correlated(3000, rng), 0.2, rng)
    with ThreadPoolExecutor(8) as pool:
        alone = list(pool.map(lambda row: blanks.average(chance, row[None])[0], new[::50]))
    assert_allclose(blanks.average(chance, new)[::50], alone, rtol=1e-12)


def test_a_pickle_holds_no_rows():
    rng = np.random.default_rng(4)
    training, new = correlated(1000, rng), hide(correlated(20, rng), 0.3, rng)
    blanks = learn(training)
    saved = pickle.dumps(blanks)
    assert not any(all(cell.tobytes() in saved for cell in row[:5]) for row in training)
    assert_array_equal(pickle.loads(saved).complete(new), blanks.complete(new))


def test_later_changes_to_the_users_array_do_not_matter():
    training = np.ones((10, 1))
    blanks = learn(training, np.array([0]))
    training[:] = 7
    assert (blanks.complete(np.array([[np.nan]])) == 1).all()


def test_thousands_of_columns_in_bounded_batches():
    rng = np.random.default_rng(5)
    values = rng.normal(size=(320, 1)) + 0.5 * rng.normal(size=(320, 5000))
    batches = []

    def mean_of_cells(rows):
        batches.append(rows.size)
        return rows.mean(axis=1, keepdims=True)

    averaged = learn(values[:300], np.zeros(5000, int)).average(mean_of_cells, hide(values[300:], 0.9, rng))
    assert np.abs(averaged[:, 0] - values[300:].mean(axis=1)).mean() < 0.1
    assert max(batches) <= 2**20


@pytest.mark.parametrize("n_rows", [1, 2, 100])
@pytest.mark.parametrize("n_levels", [[], [0], [2], [0, 0, 0, 2, 2]])
def test_constant_and_empty_features(n_rows, n_levels):
    training = np.ones((n_rows, len(n_levels)))
    training[:, 2:4] = np.nan
    blanks = learn(training, np.array(n_levels, dtype=np.int64))
    blanks.validate()
    assert_array_equal(blanks.complete(np.full((1, len(n_levels)), np.nan))[0, 0], training[0])


@pytest.mark.parametrize("part", ["level_keys", "n_levels", "noise", "level_chances", "shares"])
def test_damage_is_found(part):
    mixture = learn(correlated(200, np.random.default_rng(6))).mixture
    for damaged in (getattr(mixture, part)[1:], -getattr(mixture, part)):
        with pytest.raises(InputError):
            dataclasses.replace(mixture, **{part: damaged}).validate()
