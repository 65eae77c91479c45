import pickle
import re
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import prudent
from prudent.tables.columns import WordsColumn
from prudent.tables.schema import Schema
from prudent.tables.tokens import tokenize
from prudent.tables.words import find_words, room_for_words

TITLES = ["Mr.", "Mrs.", "Miss"] * 40
NAMES = [f"Family{row}x, {title} Given{row}x" for row, title in enumerate(TITLES)]
SEXES = ["m", "f", "f"] * 40


def words_of(texts):
    tokens = tokenize(texts)
    words = [[] for _ in texts]
    for position, owner in enumerate(tokens.owners):
        words[owner].append(tokens.spell(position))
    return words


def plain_words(text):
    runs = re.findall("[a-z0-9]+", text.lower())
    codes = [re.fullmatch("([a-z]+)([0-9]+)", run) for run in runs]
    return [
        word for run, code in zip(runs, codes, strict=True) for word in (code.groups() if code else [run])
    ]


def sentences(n_rows, seed=0, n_words=3_000):
    rng = np.random.default_rng(seed)
    return [" ".join(f"w{word}w" for word in row) for row in rng.zipf(1.2, (n_rows, 12)) % n_words]


def test_words_are_cut_and_found_as_by_a_regular_expression():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abB12 -\n"), rng.integers(60))) for _ in range(10_000)]
    texts[:2] = "a\0b", "a1\0"
    expected = list(map(plain_words, texts))
    assert words_of(texts) == expected
    wanted = ["a", "12", "ab", "1b"]
    found, lengths = find_words(tokenize(wanted).keys, texts)
    assert found.tolist() == [[word in words for words in expected] for word in wanted]
    assert lengths.tolist() == list(map(len, expected))


def test_words_of_other_scripts():
    texts = ["Straße\u2014CAFE\u0301\u00a0l\u2019eau", "हिन्दी भाषा", "很好。", "\ud800 ok"]
    assert words_of(texts) == [["strasse", "café", "l", "eau"], ["हिन्दी", "भाषा"], ["很", "好"], ["ok"]]


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_a_title_within_a_name_is_learned_and_told_in_the_users_words(frame):
    model = prudent.TreeClassifier().fit(frame({"name": NAMES}), SEXES)
    assert model.rules()[0].startswith("if name has 'mr' = no then f")
    assert [(finding.kind, finding.column) for finding in model.findings_] == [("words", "name")]
    new = frame({"name": ["MR John", "Ann, mrs", None, "Zed"]})
    assert model.predict(new)[:2].tolist() == ["m", "f"]
    assert model.warnings(new) == [None, None, None, "name: it has none of the words that were learned"]


def test_a_saved_model_holds_only_words_that_several_texts_share(tmp_path):
    texts = [f"{text} secret{row}x" for row, text in enumerate(sentences(100))] * 6
    model = prudent.TreeClassifier().fit({"note": texts[:300]}, np.arange(300) % 2)
    prudent.save(model, tmp_path / "model")
    assert b"secret" not in (tmp_path / "model").read_bytes() + pickle.dumps(model)
    loaded = prudent.load(tmp_path / "model")
    assert_array_equal(loaded.predict_proba({"note": texts}), model.predict_proba({"note": texts}))


@pytest.mark.parametrize("n_rows", [100, 5_000])
def test_pure_ids_have_no_words(n_rows):
    rng = np.random.default_rng(0)
    columns = {
        "uuid": [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(n_rows)],
        "hash": [rng.bytes(5).hex() for _ in range(n_rows)],
        "counter": [f"INV-2020-{row:05}" for row in range(n_rows)],
        "email": [f"user{row}@example.com" for row in range(n_rows)],
    }
    assert Schema.learn(columns)[0].features == ()


def test_a_new_label_among_many_still_has_its_words():
    labels = [f"{colour} shirt no{size}x" for colour in ("red", "blue") for size in range(30)] * 5
    model = prudent.LogisticClassifier().fit({"item": labels}, ["red" in label for label in labels])
    new = {"item": ["red hat", "blue hat", labels[0]]}
    assert model.predict(new).tolist() == [True, False, True]
    assert model.warnings(new)[1:] == [
        "item: 'blue hat' was not seen in training, so only its words count",
        None,
    ]


def test_the_vocabulary_is_bounded_and_later_rows_are_encoded_as_in_training():
    columns = {f"text {seed}": sentences(3_000, seed, 900) for seed in range(8)}
    columns["text 0"][5] = None
    schema, values = Schema.learn(columns)
    assert 1_000 < sum(len(kind.words) for kind in schema.kinds) <= 2 * room_for_words(3_000)
    assert_array_equal(schema.encode(columns), values)
    assert_array_equal(schema.encode({name: cells[5:6] for name, cells in columns.items()}), values[5:6])


def test_the_order_of_the_rows_does_not_change_the_words():
    texts = sentences(500)
    assert Schema.learn({"text": texts})[0].kinds == Schema.learn({"text": texts[::-1]})[0].kinds


@pytest.mark.parametrize("words", [(), ("a", "a"), ("a b",), ("",), ("a", "A"), ("a b", "")])
def test_a_damaged_vocabulary_is_refused(words):
    assert not WordsColumn(words).is_valid()
