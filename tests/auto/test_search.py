import threading

import numpy as np
import pytest

import prudent
from prudent.auto.portfolio import Candidate
from prudent.auto.progress import silent
from prudent.auto.search import Search
from prudent.core.deadline import Deadline
from prudent.learners.training import Training
from prudent.stats.estimates import Truth


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_an_error_in_one_fold_stops_the_others_and_is_not_taken_for_lack_of_time(error):
    both_started = threading.Barrier(2, timeout=30)

    class Failing(prudent.TreeRegressor):
        def fit_rows(self, training, deadline):
            both_started.wait()
            if threading.current_thread() is threading.main_thread():
                raise error
            while True:
                deadline.check()

    x = np.linspace(0, 1, 40)
    training, truth = (
        Training(x[:, None], np.zeros(1, np.int64), x, 0),
        Truth(x, 0, np.ones(40), np.arange(40)),
    )
    search = Search(training, truth, n_threads=2, rng=np.random.default_rng(0))
    candidates = [
        Candidate("sound", prudent.TreeRegressor, {"max_bins": 255}),
        Candidate("failing", Failing, {}),
    ]
    with pytest.raises(error):
        search.run(candidates, Deadline(), silent)


def test_a_candidate_that_refuses_the_table_is_passed_over():
    x = np.linspace(0, 1, 40)
    training = Training(x[:, None], np.zeros(1, np.int64), x, 0)
    search = Search(training, Truth(x, 0, np.ones(40), np.arange(40)), 2, np.random.default_rng(0))
    candidates = [
        Candidate("first", prudent.TreeRegressor, {}),
        Candidate("refusing", prudent.ForestRegressor, {"bootstrap": False, "oob_score": True}),
        Candidate("last", prudent.LinearRegressor, {}),
    ]
    outcome = search.run(candidates, Deadline(), silent)
    assert [trial.name for trial in outcome.trials] == ["first", "last"]
    assert "bootstrap=True" in outcome.refusals["refusing"]
