import shlex
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest

import prudent
from prudent.present.reproduce import reproduction

MARKUP = "<script>alert('x')</script>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.text += text


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    rng = np.random.default_rng(0)
    size = rng.normal(size=80)
    table = {
        MARKUP: np.arange(80),
        "size": size,
        "patient": rng.choice(["Ada Secret", "Bob Secret"], 80),
        "old notes": size,
        "<b>y": np.where(size > 0, "<img src=x>", "plain"),
    }
    path = tmp_path_factory.mktemp("data") / "my table.csv"
    pl.DataFrame(table).write_csv(path)
    return prudent.learn(path, "<b>y", budget=30, ignore="old notes", day_first=False)


@pytest.fixture
def page(model, tmp_path):
    prudent.report(model, tmp_path / "report.html")
    return Page(tmp_path / "report.html")


def test_it_gives_the_verdict_findings_leaderboard_and_columns(model, page):
    expected = [model.verdict_, *model.leaderboard_["model"], "2 categories", "left out: an ID"]
    expected += [finding.message for finding in model.findings_]
    assert [text for text in expected if text not in page.text] == []


def test_users_text_stays_text_and_nothing_is_fetched(page):
    assert all(text in page.text for text in (MARKUP, "<img src=x>", "<b>y"))
    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href"}


def test_it_holds_no_rows(page):
    assert "Secret" not in page.text


def test_the_command_to_reproduce_has_every_option(model):
    assert shlex.split(reproduction(model).command) == [
        *("prudent", "learn", "my table.csv", "--target", "<b>y", "--task", "classification"),
        *("--ignore", "old notes", "--month-first", "--budget", "30", "--seed", "0"),
    ]


def test_a_regressor_fitted_on_arrays_has_a_report(tmp_path):
    X = np.random.default_rng(0).normal(size=(40, 2))
    prudent.report(prudent.AutoRegressor().fit(X, X.sum(axis=1)), tmp_path / "report.html")
    assert "prudent.AutoRegressor(budget=60, random_state=0).fit(X, y)" in Page(tmp_path / "report.html").text


def test_other_learners_are_refused(tmp_path):
    with pytest.raises(prudent.InputError, match="made by learn"):
        prudent.report(prudent.TreeClassifier(), tmp_path / "report.html")
