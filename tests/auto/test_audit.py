import numpy as np
import pytest

import prudent
from prudent.auto.audit.suspects import audit
from prudent.learners.training import Training
from prudent.tables.schema import Schema

N_ROWS = 200
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=N_ROWS)
CLASSES = np.repeat([0, 1], N_ROWS // 2)
PRICES = RNG.lognormal(12, 1, N_ROWS)


def suspects(columns, target):
    schema, values = Schema.learn({"noise": NOISE, **columns})
    training = Training(values, schema.n_levels, target, 2 if target is CLASSES else 0)
    narrower, training, findings = audit(schema, training, keep=())
    assert training.values.shape[1] == len(narrower.features) == len(schema.features) - len(findings)
    return {finding.column: finding.kind for finding in findings}


@pytest.mark.parametrize(
    ("cells", "target"),
    [
        (np.where(CLASSES, "paid", "unpaid"), CLASSES),
        (np.where(NOISE > 1, np.nan, 7 - 3 * CLASSES), CLASSES),
        (np.round(PRICES / 1_000), PRICES),
        (-np.log(PRICES), PRICES),
    ],
)
def test_the_target_in_disguise_is_a_leak(cells, target):
    assert suspects({"twin": cells}, target) == {"twin": "leak"}


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("shuffled", RNG.permutation(N_ROWS) + 1_000),
        ("with gaps", np.cumsum(RNG.integers(1, 50, N_ROWS))),
        ("with slips", np.r_[np.nan, 2, np.arange(2, N_ROWS)]),
        ("customerId", RNG.choice(10**9, N_ROWS, replace=False)),
    ],
)
def test_row_numbers_and_ids_are_found(name, cells):
    assert suspects({name: cells}, CLASSES) == {name: "identifier"}


def test_strong_honest_columns_stay():
    separating = {"dose": CLASSES + RNG.random(N_ROWS), "paid": RNG.choice(10**9, N_ROWS, replace=False)}
    assert suspects(separating, CLASSES) == {}
    assert suspects({"quote": PRICES * RNG.normal(1, 0.02, N_ROWS), "dear": PRICES > 2e5}, PRICES) == {}


def test_a_column_left_out_is_not_needed_to_predict_and_keep_overrides():
    table = {"row": np.arange(N_ROWS), "noise": NOISE, "y": CLASSES}
    model = prudent.learn(table, "y", budget=1)
    assert model.verdict_.startswith("Nothing was learned")
    assert len(model.predict({"noise": [0.0, None]})) == 2
    assert prudent.learn(table, "y", budget=1, keep="row").estimates_["error"].value < 0.05


def test_the_only_column_is_kept_with_a_warning():
    model = prudent.learn({"row": np.arange(N_ROWS), "y": CLASSES}, "y", budget=1)
    [finding] = [finding for finding in model.findings_ if finding.kind == "identifier"]
    assert "Don't trust the estimate" in finding.message


def test_a_text_id_is_found_among_copied_rows():
    columns = {"code": np.tile([f"case {row}" for row in range(N_ROWS)], 3), "noise": np.tile(NOISE, 3)}
    schema, values = Schema.learn(columns)
    _, _, [finding] = audit(schema, Training(values, schema.n_levels, np.tile(CLASSES, 3), 2), keep=())
    assert (finding.column, finding.kind) == ("code", "identifier")


def test_sentences_are_not_taken_for_an_id(reference_data):
    model = prudent.learn(reference_data / "arff/ReutersCorn-test.arff", "class-att", budget=3)
    assert [finding.kind for finding in model.findings_ if finding.column == "Text"] == ["words"]
    assert model.verdict_.startswith("The model is better than guessing.")
    assert model.estimates_["auc"].value > 0.85


def test_keep_takes_text_that_never_repeats_as_categories():
    table = {"Code": [f"case {row}" for row in range(N_ROWS)], "noise": NOISE, "y": CLASSES}
    model = prudent.learn(table, "y", budget=1, keep="code")
    assert len(model.schema_.features[0].levels) == N_ROWS
    [finding] = [finding for finding in model.findings_ if finding.column == "Code"]
    assert finding.message.startswith("Kept, as you asked")


def test_an_id_whose_prefix_tells_the_stretch_of_the_file_is_left_out():
    schema, values = Schema.learn(
        {"noise": NOISE, "code": [f"{'AB'[row // 100]}-{row}" for row in range(200)]}
    )
    _, training, [finding] = audit(schema, Training(values, schema.n_levels, CLASSES, 2), keep=())
    assert (finding.column, finding.kind, training.values.shape[1]) == ("code", "identifier", 1)


def test_names_in_copied_rows_keep_their_words_and_lose_their_labels():
    names = [f"{['Mr', 'Ms'][row % 2]} Family{row}x" for row in range(N_ROWS)] * 3
    schema, values = Schema.learn({"name": names})
    narrower, training, _ = audit(schema, Training(values, schema.n_levels, np.tile(CLASSES, 3), 2), keep=())
    assert [feature.name for feature in narrower.features] == [
        "words in name",
        "name has 'mr'",
        "name has 'ms'",
    ]
    np.testing.assert_array_equal(narrower.encode({"name": names}), training.values)


def test_a_part_of_a_coarse_target_is_no_leak():
    first, second = np.arange(N_ROWS) % 20 == 0, np.arange(N_ROWS) % 20 == 1
    assert suspects({"first": 1 * first, "second": 1 * second}, 1.0 * first - second) == {}


def test_a_customer_with_a_target_of_their_own_is_no_leak():
    customer = np.arange(N_ROWS) // 5
    assert suspects({"customer": [f"C{code}" for code in customer]}, PRICES[customer]) == {}
