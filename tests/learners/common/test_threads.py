"""Threads change no result."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

from tests.learners.common.roster import loans, outputs, trained


@pytest.fixture(scope="module")
def large():
    """Enough rows that learners share out their work."""
    return loans(30_000)


def test_any_number_of_threads_gives_the_same_model(learner, large):
    one, two, five = (
        outputs(trained(learner, *large, n_jobs=n_jobs, n_neighbors=20), large[0]) for n_jobs in (1, 2, 5)
    )
    assert_array_equal(two, one)
    assert_array_equal(five, one)


def test_eight_threads_share_one_model(learner, large):
    batches = [large[0][:size] for size in (1, 2, 10, 100, 1_000, 3_000, 10_000, 10_000)]
    batches = [batch.with_columns(batch["income"].scatter(0, None)) for batch in batches]
    # The shared model is new, so the threads also race to fill what it builds on first use.
    alone, shared = (trained(learner, *loans(), n_neighbors=20) for _ in range(2))
    start = threading.Barrier(8)

    def predict(batch):
        start.wait()
        return [outputs(shared, batch) for _ in range(3)]

    with ThreadPoolExecutor(8) as pool:
        for batch, results in zip(batches, pool.map(predict, batches), strict=True):
            assert_array_equal(results, [outputs(alone, batch)] * 3)
