"""How the data is held changes nothing, and it is never written to."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from prudent.core.arrays import read_only
from prudent.core.kernels import when_compiling
from tests.learners.common.roster import loans, make, numbers, outputs, target_for, trained

LIBRARIES = {
    "pandas": lambda frame: frame.to_pandas(),
    "pandas on Arrow": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "pandas categories": lambda frame: frame.to_pandas().astype({"job": "category", "town": "category"}),
    "polars categories": lambda frame: frame.cast({"job": pl.Categorical, "town": pl.Categorical}),
    "Arrow": lambda frame: frame.to_arrow(),
    "array": lambda frame: np.array(frame.rows(), dtype=object),
    "lists": lambda frame: [list(row) for row in frame.rows()],
}

LAYOUTS = {
    "read-only": read_only,
    "float32": lambda array: array.astype(np.float32) if array.dtype == float else array,
    "Fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "backwards": lambda array: array[::-1].copy()[::-1],
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_frame_library_gives_the_same_model(fitted, library):
    convert, (frame, signal), (new, _) = LIBRARIES[library], loans(), loans(40, seed=1)
    expected, model = outputs(fitted, new), trained(type(fitted), convert(frame), signal)
    assert_array_equal(outputs(model, convert(new)), expected)
    assert_array_equal(outputs(fitted, convert(new)), expected)


def test_a_row_alone_is_predicted_as_in_a_batch(fitted):
    new, _ = loans(40, seed=1)
    alone = [outputs(fitted, row)[0] for row in new.iter_slices(1)]
    assert_allclose(alone, outputs(fitted, new), rtol=1e-9)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_model_and_compiles_nothing(learner, layout):
    X, signal = (array.astype(np.float32).astype(float) for array in numbers())
    y, weights = target_for(learner(), signal), 1.0 + np.arange(len(X)) % 3
    expected = outputs(make(learner).fit(X, y, weights), X)
    X, y, weights = map(LAYOUTS[layout], (X, y, weights))
    compiled = []
    with when_compiling(lambda: compiled.append(layout)):
        assert_array_equal(outputs(make(learner).fit(X, y, weights), X), expected)
    assert not compiled


@pytest.mark.parametrize("hold", [np.array, np.asfortranarray, pd.DataFrame])
def test_inputs_are_neither_changed_nor_kept(learner, hold):
    X, signal = numbers()
    X[::7, 2] = np.nan
    new = X[:40].copy()
    new[::3, 0] = np.nan
    originals = X, target_for(learner(), signal), 1.0 + np.arange(len(X)) % 3, new
    given = hold(X.copy()), originals[1].copy(), originals[2].copy(), hold(new.copy())
    model = make(learner).fit(*given[:3])
    outputs(model, given[3])
    for after, before in zip(given, originals, strict=True):
        assert_array_equal(after, before)

    expected, model = outputs(model, new), make(learner).fit(*given[:3])
    for array in given:
        array[:] = 0
    assert_array_equal(outputs(model, new), expected)
