import subprocess
import sys

import numpy as np
import pytest

import prudent
from prudent.auto.warm_up import warm_up
from prudent.core.kernels import seconds_compiling
from prudent.learners.svm.probabilities import _judge


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_no_table_compiles_anything_after_it(n_classes):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(700) < 0.1, np.nan, rng.random(700))
    target = rng.integers(n_classes, size=700) if n_classes else rng.random(700)
    table = {
        "x": x,
        "code": rng.integers(400, size=700).astype(str).astype(object) + "a",
        "w": rng.random(700),
    }
    warm_up()
    before = seconds_compiling()  # It counts loading too, so a full cache on disk hides nothing.
    model = prudent.learn(table | {"y": target}, "y", weight="w")
    model.predict(table)
    model.predict({"x": [0.5], "code": [None]})
    prudent.learn({"x": np.sqrt(range(11)), "y": np.arange(11) % n_classes if n_classes else x[:11]}, "y")
    assert seconds_compiling() == before


def test_a_blank_that_a_bayes_net_never_saw_compiles_nothing():
    """In a process of its own, since any test of networks would load those kernels."""
    program = """
import numpy as np, prudent
from prudent.auto.warm_up import warm_up
from prudent.core.kernels import seconds_compiling
warm_up()
before, rows = seconds_compiling(), np.random.default_rng(0).random((200, 12))
model = prudent.BayesNetClassifier().fit(rows, rows[:, 0] > 0.5)
rows[::3, 1] = np.nan
model.predict_rows(rows)
assert seconds_compiling() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_an_svm_judges_any_number_of_rows_with_one_kernel():
    rows = np.random.default_rng(0).random((60, 3))
    model = prudent.SVMClassifier().fit(rows, np.arange(60) % 3)
    for n_rows in range(1, 60):  # One panel of rows is summed in another layout than several.
        model.predict(rows[:n_rows])
    assert len(_judge.signatures) == 1
