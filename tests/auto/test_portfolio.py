import numpy as np

import prudent
from prudent.auto.search.portfolio import portfolio
from prudent.learners.training import Training
from tests.learners.common.roster import LEARNERS


def test_every_learner_competes_on_some_table():
    tables = [
        Training(np.zeros((300, 2)), np.zeros(2, int), np.zeros(300), n_classes) for n_classes in (0, 2)
    ]
    competing = {candidate.learner for table in tables for each in portfolio(table) for candidate in each}
    # One only wraps another classifier, and the other rejects most rows of a real table.
    exempt = {"MinRiskClassifier", "RectangleClassifier", "AutoClassifier", "AutoRegressor"}
    assert {learner.__name__ for learner in {*LEARNERS} - competing} <= exempt


def test_a_model_that_holds_rows_says_so_unless_told_to_hold_none():
    rng = np.random.default_rng(0)
    x, z = rng.uniform(-1, 1, (2, 45))
    table = {"x": x, "z": z, "y": np.exp(-2 * (x * x + z * z))}
    for store_rows in (True, False):
        model = prudent.learn(table, "y", store_rows=store_rows)
        assert (
            model.holds_rows == store_rows == ("holds_rows" in [finding.kind for finding in model.findings_])
        )


def test_a_measurement_that_the_file_is_sorted_by_is_not_an_id():
    income = np.sort(np.random.default_rng(0).lognormal(11, 0.6, 300)).round()
    model = prudent.learn({"income": income, "age": np.arange(300) % 40, "y": income > 6e4}, "y", budget=1e-9)
    assert model.estimates_["error"].value < 0.05
