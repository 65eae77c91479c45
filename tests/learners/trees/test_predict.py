import numpy as np
import pytest

import prudent
from prudent.core.deadline import Deadline
from prudent.learners.training import Training
from prudent.learners.trees import nodes
from prudent.learners.trees.predict import sum_of_leaves
from tests.learners.trees import twins

N_LEVELS = np.array([0, 0, 3, 63, 64, 150])


@pytest.mark.parametrize(
    ("learner", "kinds"),
    [
        (prudent.ForestClassifier(3), {nodes.BLANKS_LOW, nodes.BLANKS_HIGH, nodes.MASK, nodes.SET}),
        (prudent.TreeClassifier(multiway=True), {nodes.MULTIWAY}),
        (prudent.TreeClassifier(multiway=True, max_depth=1), {nodes.MULTIWAY}),
        (prudent.BoostedTreesClassifier(n_estimators=4, min_samples_leaf=3), {nodes.MASK, nodes.SET}),
    ],
    ids=str,
)
@pytest.mark.parametrize("n_rows", [1, 15, 300])
def test_the_predictor_matches_a_plain_walk(learner, kinds, n_rows):
    rng = np.random.default_rng(0)
    values, signal = twins.random_rows(rng, 900, N_LEVELS, 0.1)
    target = (np.digitize(signal, [-0.4, 0.4]) + (values[:, 3] % 2 == 1) + (values[:, 5] % 3 == 1)) % 3
    trees = (
        learner.set_params(random_state=0).fit_rows(Training(values, N_LEVELS, target, 3), Deadline()).trees_
    )
    assert kinds <= set(trees.kinds)
    new, _ = twins.random_rows(rng, n_rows, N_LEVELS, 0.1)
    expected = twins.sum_of_leaves(trees, new, 3)
    for order in "CF":
        np.testing.assert_array_equal(sum_of_leaves(trees, np.asarray(new, order=order), 3, 2), expected)


@pytest.mark.parametrize("learner", [prudent.ForestRegressor(5), prudent.BoostedTreesRegressor()], ids=str)
def test_a_row_gets_the_same_answer_in_any_batch(learner):
    values, signal = twins.random_rows(np.random.default_rng(0), 20_000, [0, 0, 0])
    whole = learner.fit(values[:2000], signal[:2000]).predict(values)
    pieces = [learner.predict(piece) for piece in np.split(values, [1, 10, 300, 5000])]
    np.testing.assert_array_equal(np.concatenate(pieces), whole)
