import numpy as np
import polars as pl
import pytest

import prudent
from prudent.auto.scoring import score_file


def test_a_learner_with_its_own_way_with_blanks_keeps_it(tmp_path):
    x = np.random.default_rng(0).normal(size=100)
    model = prudent.NaiveBayesClassifier().fit({"a": x, "b": 2 * x}, np.where(x > 0, "up", "down"))
    (path := tmp_path / "new.csv").write_text("a,b\n0.2,\n1,2\n")
    scored = score_file(model, path).frame
    assert scored.select("p_down", "p_up").to_numpy() == pytest.approx(model.predict_proba(path))


def test_the_reading_options_apply(tmp_path):
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 12, 31), eager=True)
    model = prudent.TreeRegressor().fit({"day": days}, days.dt.month())
    (path := tmp_path / "new.csv").write_text("note,day\na,03/05/2024\n")
    months = [score_file(model, path, day_first=first).frame["prediction"][0] for first in (True, False)]
    assert months == [5, 3]


def test_names_that_the_model_knows_leave_no_doubt_about_the_header(tmp_path):
    model = prudent.TreeClassifier().fit({"colour": ["red", "blue"]}, ["hot", "cold"])
    (path := tmp_path / "new.csv").write_text("colour\nred\n")
    assert score_file(model, path).findings == []
