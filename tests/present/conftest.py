import itertools
import math
import shutil
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest

import prudent

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
)


class Page(HTMLParser):
    """What a reader would see, and the markup around it."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self._texts = set(), set(), []
        self.feed(html if isinstance(html, str) else html.read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids.update(value for name, value in attributes if name == "id")

    def handle_data(self, text):
        if self.cdata_elem is None:
            self._texts.append(text)

    def lacks(self, *texts):
        return [text for text in texts if " ".join(text.split()) not in self.text]


@pytest.fixture(scope="session")
def read():
    return Page


@pytest.fixture(scope="session")
def learn():
    """By a recipe of two quick learners, so that no clock decides what the model holds."""

    def learn(data, target, task="classification", **options):
        learners = {"Tree": "TreeRegressor", "Line": "LinearRegressor"}
        if task == "classification":
            learners = {"Tree": "TreeClassifier", "Line": "LogisticClassifier"}
        usual = {"settings": {}, "forms": [], "max_rows": None, "repeat": 0, "most_stages": None}
        runs = [{"name": name, "learner": learner, **usual} for name, learner in learners.items()]
        return prudent.learn(data, target, task=task, recipe={"seed": 0, "folds": 3, "runs": runs}, **options)

    return learn


@pytest.fixture(scope="session")
def loans():
    """Markup in the names of columns, and in cells."""
    rng = np.random.default_rng(0)
    size, kind = rng.normal(size=400), rng.integers(2, size=400)
    is_bad = size + 2 * kind + rng.normal(size=400) > 1.8
    return pl.DataFrame(
        {
            "<script>alert(1)</script>": size,
            "kind": np.array(["<svg onload=alert(2)>", "</table>&amp;"])[kind],
            "<i>id": np.arange(400),
            "patient": [
                f"Secret{letters}" for letters in map("".join, itertools.product("abcdefgh", repeat=3))
            ][:400],
            "</title><b>y": np.where(is_bad, "<img src=x>", "good"),
        }
    )


@pytest.fixture(scope="session")
def model(learn, loans):
    """A miss costs about 5, and exactly what one of the slider's steps does."""
    costs = {"lend": {"good": 0, "<img src=x>": math.exp(23 * 0.07)}, "<u>no": {"good": 1, "<img src=x>": 0}}
    return learn(loans, "</title><b>y", costs=costs)


@pytest.fixture(scope="session")
def regressor(learn, loans):
    noise = np.random.default_rng(1).normal(size=len(loans))
    table = loans.select(size=pl.first(), price=1e5 * (pl.first() + noise))
    return learn(table, "price", "regression")


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("the browser tests need chromium on PATH")
    with api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=program, args=[*QUIET.split(), "--disable-sync"]
        )
        yield launched
        launched.close()
