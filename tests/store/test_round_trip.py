import datetime as dt
import enum
import os
import subprocess
import sys
import zoneinfo
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge

import prudent
from prudent import InputError
from prudent.store.archive import pack, unpack
from prudent.store.catalog import LEARNERS, PARTS, class_named
from prudent.store.decoding import Decoder
from prudent.store.encoding import Encoder
from tests.learners.common.roster import loans

X = [[0], [1], [2], [3]]
NOON = dt.datetime(2024, 3, 1, 12, 0, 0, 5)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.prudent"


@pytest.fixture
def tree():
    return prudent.TreeRegressor().fit(X, [1, 2, 3, 4])


def reloaded(model, path):
    prudent.save(model, path)
    return prudent.load(path)


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 1, 1.0, -0.0, 0.1 + 0.2, 10**40, "", "é\ud800\0", b"\xff"],
        (np.nan, np.inf, -np.inf),
        {"tuple": [1], (1, 2): {3: ()}, None: []},
        [np.float32(0.1), np.float64("nan"), np.uint64(2**64 - 1), np.True_, np.datetime64("2024-01")],
        [
            NOON,
            NOON.replace(tzinfo=dt.UTC),
            NOON.date(),
            NOON.time(),
            dt.timedelta(-1, 2, 3),
            Decimal("1.50"),
        ],
        [np.empty((0, 3)), np.array(5), np.eye(3, dtype=bool)[::2], np.arange(6, dtype="u1").reshape(2, 3).T],
        np.array([["a", 1], [None, (2, 3)]], dtype=object),
        prudent.ForestClassifier(7, criterion="entropy"),
    ],
)
def test_values_keep_their_types(value, path):
    encoder = Encoder()
    path.write_bytes(pack(encoder.encode(value, "value"), encoder.arrays))
    with path.open("rb") as file:
        encoded, arrays = unpack(file)
    assert repr(Decoder(arrays).decode(encoded)) == repr(value)


@pytest.mark.parametrize(
    "labels",
    [
        ["no", "yes"],
        np.array(["no", "yes"]),
        [np.str_("no"), np.str_("yes")],
        [b"no", b"yes"],
        [False, True],
        [1, "one"],
        [2**70, 2**70 + 1],
        np.array([3, 200], dtype=np.uint8),
        np.array([1, 2], dtype=np.float32),
        [Decimal(1), Decimal(2)],
        [dt.date(2024, 1, 1), dt.date(2025, 1, 1)],
        [NOON, NOON.replace(year=2025)],
        [NOON.replace(day=day, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")) for day in (1, 2)],
        pd.to_timedelta([1, 2], unit="D"),
        pd.Categorical(["b", "a"]),
    ],
    ids=str,
)
def test_labels_of_any_type(labels, path):
    model = prudent.TreeClassifier().fit(X[:2], labels)
    assert_array_equal(reloaded(model, path).predict(X), model.predict(X), strict=True)


def test_all_that_learn_found_is_kept(path):
    frame, signal = loans()
    model = prudent.learn(frame.with_columns(late=signal > 1), "late", ignore="town")
    twin = reloaded(model, path)
    for name in ("estimates_", "findings_", "verdict_", "call_"):
        assert getattr(twin, name) == getattr(model, name)
    assert_array_equal(twin.predict_proba(frame), model.predict_proba(frame))
    assert twin.leaderboard_.equals(model.leaderboard_)


def test_out_of_bag_results_are_kept(path):
    forest = prudent.ForestRegressor(3, oob_score=True, random_state=0).fit(*loans())
    twin = reloaded(forest, path)
    assert twin.oob_score_ == forest.oob_score_
    assert_array_equal(twin.oob_prediction_, forest.oob_prediction_)


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_a_generator_is_left_behind(generator, path):
    forest = prudent.ForestRegressor(3, random_state=generator(0)).fit(X, [1, 2, 3, 4])
    twin = reloaded(forest, path)
    assert twin.random_state is None
    assert_array_equal(twin.predict(X), forest.predict(X))


class Grade(enum.Enum):
    GOOD, BAD = range(2)


class TreeRegressor(prudent.TreeRegressor):
    """Has the name of one of ours."""


def altered(model, **attributes):
    vars(model).update(attributes)
    return model


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda tree: prudent.TreeRegressor(), "TreeRegressor: it is not a fitted model"),
        (lambda tree: [tree], "list: it is not a fitted model"),
        (lambda tree: "model.prudent", "The model comes first"),
        (lambda tree: Ridge().fit(X, X), r"model: it is a sklearn.*Ridge"),
        (lambda tree: TreeRegressor().fit(X, [1, 2, 3, 4]), "test_round_trip.TreeRegressor"),
        (lambda tree: altered(tree, trees_=[1, Ridge()]), r"model.trees_\[1\]: it is a sklearn.*Ridge"),
        (lambda tree: altered(tree, note_="mine"), "model.note_"),
        (lambda tree: tree.set_params(max_depth=-1), "max_depth"),
        (lambda tree: prudent.TreeClassifier().fit(X[:2], list(Grade)), r"model.classes_\[0\].*Grade"),
    ],
)
def test_what_cannot_be_saved_is_named_and_nothing_is_written(spoil, message, tree, path):
    path.write_text("as it was")
    with pytest.raises(InputError, match=message):
        prudent.save(spoil(tree), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["as it was"]


def test_a_path_that_cannot_be_used(tree, path):
    with pytest.raises(InputError, match="folder does not exist"):
        prudent.save(tree, path / "model.prudent")
    for unreadable in (path, path.parent):
        with pytest.raises(InputError, match="Can't read"):
            prudent.load(unreadable)


def test_every_name_in_the_catalog_is_a_class_of_that_name():
    names = [*LEARNERS, *PARTS]
    assert [class_named(name).__name__ for name in names] == names


def test_another_process_imports_only_what_it_needs_and_saves_the_same_bytes(path):
    prudent.save(prudent.TreeRegressor(random_state=0).fit(*loans()), path)
    script = "import sys, prudent; prudent.save(prudent.load(sys.argv[1]), sys.argv[2]); print(*sys.modules)"
    command, copy = [sys.executable, "-c", script], path.with_name("copy")
    modules = subprocess.check_output(
        [*command, path, copy], text=True, env=os.environ | {"TZ": "Asia/Tokyo"}
    )
    assert "prudent.learners.trees.single" in modules.split()
    assert not {"prudent.auto", "prudent.learners.trees.boosted", "prudent.present"} & set(modules.split())
    assert copy.read_bytes() == path.read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="Needs POSIX permissions.")
@pytest.mark.parametrize(("holds_rows", "mode"), [(False, 0o644), (True, 0o600)])
def test_a_file_that_holds_rows_is_private(path, monkeypatch, holds_rows, mode):
    model = prudent.load(Path(__file__).parent / "golden" / "AutoRegressor.prudent")
    if holds_rows:
        monkeypatch.setattr(type(model.members_[0]), "holds_rows", True)
    path.touch()
    path.chmod(0o644)
    prudent.save(model, path)
    assert (model.holds_rows, path.stat().st_mode & 0o777) == (holds_rows, mode)
