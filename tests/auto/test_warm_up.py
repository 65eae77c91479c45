import numpy as np
import pytest

import prudent
from prudent.auto.warm_up import warm_up
from prudent.core.kernels import seconds_compiling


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
