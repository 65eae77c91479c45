import numpy as np
import pytest
from scipy.spatial.distance import cdist

from prudent.core.deadline import Deadline
from prudent.learners.kernel_ridge import KernelRidgeClassifier, KernelRidgeRegressor
from prudent.learners.training import Training


def rows(n_rows, seed):
    x = np.random.default_rng(seed).normal(size=(n_rows, 12))
    return x, np.sin(x[:, 0] + x[:, 1]) + x[:, 0] * x[:, 1] / 2


def test_the_first_stage_is_plain_kernel_ridge():
    (x, y), (new, _) = rows(80, 0), rows(10, 1)
    scaled = [(each - x.mean(axis=0)) / x.std(axis=0) for each in (x, new)]
    old_points, new_points = (each / np.hypot(1, each / 3) for each in scaled)
    width = 3 * np.sqrt(2 * old_points.var(axis=0).sum())
    shares = np.linalg.solve(np.exp(-cdist(old_points, old_points) / width) + 0.1 * np.eye(80), y - y.mean())
    expected = np.exp(-cdist(new_points, old_points) / width) @ shares + y.mean()
    model = KernelRidgeRegressor(max_iter=1).fit(x, y)
    assert model.predict(new) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("rotate", [True, False])
def test_later_stages_learn_to_ignore_idle_columns(rotate):
    (x, y), (new, truth) = rows(300, 0), rows(300, 1)
    training = Training(x, np.zeros(12, np.int64), y, 0)
    first, *_, last = KernelRidgeRegressor(rotate=rotate).fit_in_stages(training, Deadline(), new)
    assert np.std(last.predictions[:, 0] - truth) < 0.6 * np.std(first.predictions[:, 0] - truth)
    assert np.array_equal(first.model().predict_rows(new), first.predictions)


def test_classes_and_constant_columns():
    x, y = rows(300, 0)
    new, truth = rows(200, 1)
    assert KernelRidgeClassifier().fit(x, y > 0).score(new, truth > 0) > 0.85
    assert KernelRidgeRegressor().fit(np.ones((9, 2)), range(9)).predict([[1, 1]]) == pytest.approx(
        4, abs=1e-3
    )
