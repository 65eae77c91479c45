import copy
import inspect
import math
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import prudent
from prudent.cli import main
from prudent.present.reproduce import reproduction

GAINS = {"lend, now": {"good": 1.5, "bad": -5}, "no": {"good": 0, "bad": 0}}
OPTIONS = {
    "costs": prudent.Costs(GAINS, utilities=True, per="sum", base_rates={"bad": 0.2}),
    "reject_cost": 0.25,
    "ignore": "old notes",
    "keep": ["number"],
    "group": "who",
    "time": "day",
    "weight": "-weight",
    "store_rows": False,
    "random_state": np.int64(3),
    "n_jobs": 1,
    "sheet": "Loans",
    "day_first": False,
    "decimal": ",",
}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    size, rows = rng.normal(size=120), np.arange(120)
    columns = {"size": size, "sum": 1 + rows % 7, "old notes": size, "number": rows, "who": rows // 2}
    columns |= {
        "day": rows // 4,
        "-weight": 1 + rows % 3,
        "y": np.where(size + rng.normal(size=120) > 0, "good", "bad"),
    }
    pl.DataFrame(columns).write_excel("my table.xlsx", "Loans")
    pl.DataFrame(columns).write_csv("table.csv")


def assert_both_ways_give(model):
    prudent.save(model, "model.prudent")
    how = reproduction(prudent.load("model.prudent"))
    if how.costs_file:
        Path("costs.csv").write_text(how.costs_file)
    with pytest.raises(SystemExit) as stop:
        main(shlex.split(how.command)[1:])
    assert stop.value.code == 0
    for again in (eval(how.python), prudent.load("prudent-out/model.prudent")):
        assert (again.estimates_, again.recipe_["runs"]) == (model.estimates_, model.recipe_["runs"])
        assert again.decide("table.csv").equals(model.decide("table.csv"))
    return how


def test_every_option_of_learn_is_covered(learn):
    how = assert_both_ways_give(learn("my table.xlsx", "y", **OPTIONS))
    assert [name for name in (*OPTIONS, "target", "task", "recipe") if f" {name}=" not in how.python] == []
    elsewhere = {"data", "target", "task", "recipe", "budget", "encoding"}
    leave_no_mark = {"client", "progress", "clock"}
    assert inspect.signature(prudent.learn).parameters.keys() == OPTIONS.keys() | elsewhere | leave_no_mark


def test_the_users_own_cost_file_is_named(learn):
    Path("mine.csv").write_text("action,good,bad\nlend,0,5\nno,1,0\n")
    how = assert_both_ways_give(
        learn("table.csv", "y", costs="mine.csv", reject_cost=math.inf, encoding="cp1252")
    )
    assert ("--costs mine.csv" in how.command, "--encoding cp1252" in how.command) == (True, True)
    assert how.costs_file is None


def test_costs_of_a_quantity(learn):
    costs = prudent.Costs(too_high=1, too_low=2.5)
    assert_both_ways_give(learn("table.csv", "size", "regression", costs=costs, ignore="old notes"))


def test_a_search_is_given_with_its_budget_and_then_by_its_recipe(learn):
    searched = learn("table.csv", "y", budget=30).set_params(recipe=None)
    how = reproduction(searched)
    assert how.command == "prudent learn table.csv --target y --task classification --budget 30 --seed 0"
    assert how.exactly.command == how.command.replace("--budget 30", "--recipe model.prudent")
    unseeded = copy.copy(searched).set_params(random_state=None)
    assert "--recipe model.prudent" in reproduction(unseeded).command


def test_a_model_fitted_on_arrays(regressor):
    X = np.random.default_rng(0).normal(size=(40, 2))
    recipe = {name: part for name, part in regressor.recipe_.items() if name != "options"}
    how = reproduction(prudent.AutoRegressor(recipe=recipe).fit(X, X.sum(axis=1)).set_params(recipe=None))
    assert (how.python, how.command) == ("prudent.AutoRegressor(budget=60, random_state=0).fit(X, y)", None)
