import pytest
from matplotlib import pyplot

from prudent.auto import models
from prudent.auto.search.portfolio import portfolio
from prudent.auto.stopwatch import Stopwatch
from prudent.core.deadline import Deadline


@pytest.fixture(autouse=True)
def _quick_and_tidy(tmp_path, monkeypatch):
    """Examples get a folder of their own. `learn` tries only its first round, with the clock stopped."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(models, "portfolio", lambda *table: portfolio(*table)[:1])
    monkeypatch.setattr(Stopwatch, "until", lambda _, seconds: Deadline(seconds, clock=lambda: 0.0))
    pyplot.switch_backend("agg")
    settings = dict(pyplot.rcParams)
    yield
    pyplot.close("all")
    assert dict(pyplot.rcParams) == settings
