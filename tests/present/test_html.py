from pathlib import Path

import numpy as np
import polars as pl
import pytest

import prudent
from prudent.present.attention import notes_of

GOLDEN = Path(__file__).parents[1] / "store" / "golden"


@pytest.fixture
def report(read, tmp_path):
    def report(model):
        prudent.report(model, tmp_path / "report.html")
        return read(tmp_path / "report.html")

    return report


def first_screen(page):
    return page.text.partition("What to expect on new rows")[0]


def test_the_first_screen_answers_the_four_questions(model, report):
    error, cost = model.estimates_["error"], model.estimates_["cost"]
    text = first_screen(report(model))
    assert "Is it better than guessing? Yes. " in text
    assert f"Wrong on {error.value:.1%} of cases" in text
    assert f"between {error.low:.1%} and {error.high:.1%}" in text
    assert f"What will it cost? {cost.value:.3g} a case" in text
    assert "<i>id: Left out" in text


def test_it_has_all_the_evidence(model, report):
    page = report(model)
    assert page.ids >= {
        "findings",
        "costs",
        "leaderboard",
        "errors",
        "calibration",
        "drivers",
        "tree",
        "rows",
    }
    assert not page.lacks(
        model.verdict_,
        *(finding.message for finding in model.findings_),
        *model.leaderboard_["model"],
        prudent.TreeClassifier.restriction_bias,
        prudent.LogisticClassifier.preference_bias,
        f"{100 * model.diagnostics_.calibration_error():.1f} percentage points",
        f"{model.importance_['importance'][0]:.4f}",
        *(side for rule in model.explanation_.tree.rules for side in rule[3:].split(" then ")),
        str(model.explanation_.diagnosis),
        "2 categories",
        "the counts make no allowance for the luck",
    )


def test_it_says_which_gaps_are_real(model, report):
    board = report(model).text.partition("Gap to the first")[2].partition("biases")[0]
    assert board.count("real") == model.leaderboard_["is_worse"].sum() > 0
    assert board.count("may be chance") == (~model.leaderboard_["is_worse"]).sum() - 1


def test_it_holds_no_rows(model, loans, tmp_path):
    prudent.report(model, tmp_path / "report.html")
    source = (tmp_path / "report.html").read_text("utf-8")
    assert "secret" not in source.lower()
    assert not any(f"{size:.6f}"[:-1] in source for size in loans[:, 0])


def test_a_saved_model_gives_the_same_report(model, report, tmp_path):
    prudent.save(model, tmp_path / "model.prudent")
    assert report(prudent.load(tmp_path / "model.prudent")).text == report(model).text


def test_a_regressor_has_residuals_and_no_script(regressor, report):
    page = report(regressor)
    assert not page.lacks(
        f"Off by {regressor.estimates_['rmse'].value:,.0f}, as RMSE", "predicted too little"
    )
    assert "script" not in page.tags


def test_noise_is_called_noise_and_is_not_explained(learn, loans, report):
    page = report(learn(loans.select(x=pl.first(), y=pl.last().shuffle(0)), "y"))
    assert "Is it better than guessing? No, not clearly." in page.text
    assert not page.ids & {"drivers", "tree"}


def test_a_leak_qualifies_the_first_answer(learn, loans, report):
    page = report(learn(loans.with_columns(copy=pl.last() == "good"), "</title><b>y", keep="copy"))
    assert "Yes, with a warning." in page.text
    assert "things to check copy: " in first_screen(page)


def test_a_leak_that_was_left_out_does_not(learn, loans, report):
    page = report(learn(loans.with_columns(copy=pl.last() == "good"), "</title><b>y"))
    assert not page.lacks("Is it better than guessing? Yes. ", "copy: Left out")


def test_a_check_that_was_not_made_matters_more_than_a_learner_that_was_not_tried():
    findings = prudent.Finding("skipped", None, "No audit."), prudent.Finding("unaudited", None, "No time.")
    assert [(note.level, note.message) for note in notes_of(findings)] == [
        ("check", "No time."),
        ("routine", "No audit."),
    ]


def test_costs_under_which_one_action_always_wins_are_not_called_a_saving(learn, loans, report):
    costs = {"lend": {"good": 0, "<img src=x>": 1}, "no": {"good": 2, "<img src=x>": 2}}
    page = report(learn(loans, "</title><b>y", costs=costs))
    assert not page.lacks("not clearly cheaper", "costs 1, and a false alarm costs 1.")


@pytest.mark.parametrize("name", ["AutoClassifier", "AutoRegressor"])
def test_a_model_from_the_first_release_has_a_sound_report(name, report):
    model = prudent.load(GOLDEN / f"{name}.prudent")
    page = report(model)
    assert not page.lacks(model.verdict_, "An earlier release", type(model.members_[0]).preference_bias)
    assert not page.ids & {"calibration", "drivers", "tree", "ratio"}
    assert "None" not in page.text
    assert ("its probabilities are no better" in page.text) == (name == "AutoClassifier")


def test_text_that_turns_a_line_around_is_spelled_out(learn, report):
    x = np.random.default_rng(0).normal(size=60)
    assert "Predicting a\\u202eb" in report(learn({"x": x, "a\u202eb": x > 0}, "a\u202eb")).text


def test_other_learners_are_refused(tmp_path):
    with pytest.raises(prudent.InputError, match="made by learn"):
        prudent.report(prudent.TreeClassifier(), tmp_path / "report.html")


def test_a_class_called_1_is_named_with_its_column(learn, loans, report):
    page = report(learn(loans.select(x=pl.first(), Late=(pl.last() != "good").cast(int)), "Late"))
    assert not page.lacks("flag a case as “Late = 1”", "Probability of “Late = 1”")


def test_a_category_of_one_row_does_not_give_its_outcome_away(learn, report):
    rng = np.random.default_rng(0)
    team = np.array(["Alice", *["north", "south"] * 150])
    pay = 30 + 10 * (team == "north") + 50 * (team == "Alice") + rng.normal(size=301)
    model = learn({"team": team, "pay": pay}, "pay", "regression")
    assert sorted(model.partial_dependence("team")["value"]) == ["north", "south"]
    curves = report(model).text.partition("if every row had each value")[2].partition("A small tree")[0]
    assert "north" in curves
    assert "Alice" not in curves


def test_better_probabilities_are_not_sold_as_fewer_mistakes(learn, report):
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    page = report(learn({"x": x, "y": x + rng.normal(size=300) > 1.2}, "y"))
    assert not page.lacks("guessing? Yes. ", "may make no fewer mistakes", "guessing scores is within")


def test_parts_that_ignore_the_costs_say_so(model, regressor, report):
    cautions = ["They ignore your costs", "whatever the costs", "can differ from those at the top"]
    assert not report(model).lacks(*cautions)
    assert report(regressor).lacks(*cautions) == cautions


def test_weights_are_not_passed_off_as_rows(learn, loans, model, report):
    weighted = loans.with_columns(w=np.random.default_rng(0).uniform(1, 9, len(loans)))
    assert report(learn(weighted, "</title><b>y", weight="w")).text.count("by their weights") == 2
    assert "by their weights" not in report(model).text


def test_a_rule_keeps_a_class_whole_that_has_then_in_its_name(learn, loans, tmp_path):
    table = loans.select(x=pl.first(), y=pl.last().replace("good", "paid then left"))
    prudent.report(learn(table, "y"), tmp_path / "report.html")
    assert "<td><b>paid then left, " in (tmp_path / "report.html").read_text("utf-8")
