import json
import threading

import numpy as np
import polars as pl
import pytest

import prudent
from prudent.auto.progress import silent
from prudent.auto.search.candidates import Candidate
from prudent.auto.search.crews import Threads
from prudent.auto.search.fits import SHARPNESSES, Fit, choose_stages
from prudent.auto.search.folds import Folds
from prudent.auto.search.scheduling import Search
from prudent.core.deadline import Deadline
from prudent.learners.training import Training
from prudent.stats.estimates import Truth

TREE = Candidate("tree", prudent.TreeRegressor, {"min_samples_leaf": 20})
LINE = Candidate("line", prudent.LinearRegressor, {}, seconds=1e-3)


def search(rounds, deadline=None, n_rows=200, n_threads=2, progress=silent):
    rng = np.random.default_rng(0)
    x = rng.random((n_rows, 2))
    y = 5 * x[:, 0] + rng.normal(0, 0.1, n_rows)
    folds = Folds(Training(x, np.zeros(2, np.int64), y, 0), np.arange(n_rows), None, 4, 0)
    truth = Truth(y, 0, np.ones(n_rows), np.arange(n_rows))
    return Search(folds, truth, Threads(folds, n_threads), progress).run(rounds, deadline or Deadline())


def names(outcome):
    return [trial.name for trial in outcome.trials]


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

    with pytest.raises(error):
        search([[TREE, Candidate("failing", Failing, {})]])


def test_a_candidate_that_refuses_the_table_is_passed_over():
    refusing = Candidate("refusing", prudent.ForestRegressor, {"bootstrap": False, "oob_score": True})
    outcome = search([[TREE, refusing, LINE]])
    assert names(outcome) == ["tree", "line"]
    assert "bootstrap=True" in outcome.omitted["refusing"].message


def test_a_hopeless_candidate_is_dropped_after_two_folds_and_takes_its_sequel_with_it():
    stump = Candidate("stump", prudent.TreeRegressor, {"max_depth": 1}, seconds=1.0)
    sequels = [
        Candidate(f"after {name}", prudent.LinearRegressor, {"alpha": 1.0}, after=name)
        for name in ("stump", "line", "tree")
    ]
    steps = []
    outcome = search([[TREE, LINE], [stump], sequels], progress=steps.append)
    assert sum(step.message == "stump" for step in steps) == 2
    assert names(outcome) == ["tree", "line", "after line"]
    assert {omission.reason for omission in outcome.omitted.values()} == {"unpromising"}


def test_a_candidate_that_could_not_finish_is_not_started():
    now, steps = [0.0], []

    def tick(step):
        now[0] += 1
        steps.append(step.message)

    costly = Candidate("costly", prudent.LinearRegressor, {}, seconds=1.0)
    outcome = search([[TREE, LINE], [costly]], Deadline(100, lambda: now[0]), n_threads=1, progress=tick)
    assert "costly" not in steps
    assert outcome.omitted["costly"].reason == "time"


def test_repeats_end_when_nothing_improves():
    tree, line = search([[TREE, LINE]], n_rows=2_000).trials
    assert (len(tree.runs), len(line.runs)) == (1, 2)


def test_a_model_too_big_loses_its_least_useful_part(monkeypatch):
    forest = Candidate("forest", prudent.ForestRegressor, {})
    wrong_line = Candidate("line", prudent.LinearRegressor, {"alpha": 100.0})
    assert "forest" in [trial.name for trial in search([[wrong_line, forest]]).blended]
    monkeypatch.setattr("prudent.auto.search.outcome.MOST_BYTES", 100_000)
    assert [trial.name for trial in search([[wrong_line, forest]]).blended] == ["line"]


def fit_with(losses):
    return Fit(None, [], np.array(losses, float), False)


def test_a_fold_s_own_rows_have_no_say_in_its_stage():
    curves = [[[9], [1], [9]], [[3], [3], [2]], [[3], [3], [2]]]
    for_each, overall = choose_stages([*map(fit_with, curves)])
    assert ([stage for stage, _ in for_each], overall) == ([2, 1, 1], (1, 1.0))


def test_calibration_is_applied_only_where_it_lowers_the_cross_fitted_loss():
    agreeing, contradicting = [[[5, 4, 6]], [[5, 3, 7]]], [[[5, 1, 6]], [[5, 7, 4]]]
    assert choose_stages([*map(fit_with, agreeing)])[1] == (0, SHARPNESSES[1])
    assert choose_stages([*map(fit_with, contradicting)]) == ([(0, 1.0), (0, 1.0)], (0, 1.0))


def sales(n_rows=240, seed=0):
    rng = np.random.default_rng(seed)
    x, shop = rng.normal(size=n_rows), rng.integers(20, size=n_rows)
    sold = np.exp(x + shop % 2 + rng.normal(0, 0.3, n_rows))
    return pl.DataFrame({"x": x, "shop": [f"s{n}" for n in shop], "noise": rng.random(n_rows), "sold": sold})


def test_a_recipe_rebuilds_a_model_that_the_clock_cut_short():
    ticks = iter(range(10**9))
    table = sales()
    model = prudent.learn(
        table, "sold", 60, ignore="noise", random_state=None, n_jobs=1, clock=lambda: next(ticks) / 60
    )
    assert any(run["most_stages"] for run in model.recipe_["runs"])
    recipe = json.loads(json.dumps(model.recipe_))
    again = prudent.learn(table, "sold", budget=1e-9, recipe=recipe)
    assert np.array_equal(again.predict(table), model.predict(table))
    assert (again.estimates_, again.recipe_) == (model.estimates_, model.recipe_)


RUN = {"name": "a", "learner": "TreeRegressor", "settings": {}, "forms": []}
RUN |= {"max_rows": None, "repeat": 0, "most_stages": None}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"folds": 1}, "not a recipe"),
        ({"runs": []}, "not a recipe"),
        ({"options": {"colour": 1}}, "options"),
        ({"runs": [RUN | {"learner": "os.system"}]}, "can't be read"),
        ({"runs": [RUN | {"settings": {"max_depth": -1}}]}, "max_depth"),
        ({"runs": [RUN | {"learner": "TreeClassifier"}]}, "is for classification"),
    ],
)
def test_a_bad_recipe_is_named(changes, message):
    with pytest.raises(prudent.InputError, match=message):
        prudent.learn(sales(), "sold", recipe={"seed": 0, "folds": 2, "runs": [RUN]} | changes)


def test_a_recipe_cannot_overrule_store_rows():
    recipe = {"seed": 0, "folds": 2, "runs": [RUN | {"learner": "SVMRegressor"}]}
    with pytest.raises(prudent.InputError, match="keeps training rows"):
        prudent.learn(sales(), "sold", recipe=recipe, store_rows=False)


def test_the_search_ends_once_the_table_is_solved():
    x = np.random.default_rng(0).integers(3, size=(5_000, 4))
    board = prudent.AutoClassifier().fit(x, x[:, 0] > x[:, 1]).leaderboard_
    assert "Neural network" in board.filter(status="dropped")["model"]
