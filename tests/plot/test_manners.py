"""What holds for every plot."""

import inspect
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

import prudent
from prudent import plot

ROOT = Path(__file__).parents[2]
X, Y = {"a": [0, 1, 2, 3], "b": [0, 1, 0, 1]}, ["no", "no", "yes", "yes"]


@pytest.mark.parametrize("name", plot.__all__)
def test_the_wrong_kind_of_thing_is_refused(name):
    function = getattr(plot, name)
    parameters = inspect.signature(function).parameters.values()
    with pytest.raises(prudent.InputError):
        function(*["nonsense"] * max(1, sum(one.default is one.empty for one in parameters)))
    assert not pyplot.get_fignums()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X, "columns": ["a", "bb"]}, "Did you mean 'b'"),
        ({"X": X, "columns": ["a", "a"]}, "two different columns"),
        ({"X": {"a": [1]}}, "'b' is missing"),
        ({"X": {"a": [], "b": []}}, "no rows"),
        ({"X": {"a": [1], "b": [None]}, "columns": ["a", "b"]}, "'b' has no values"),
        ({"X": X, "y": Y[:3]}, "4 rows, but y has 3"),
        ({"X": X, "y": [*Y[:3], "maybe"]}, "Row 4"),
        ({"X": X, "ax": [1, 2]}, "one matplotlib Axes"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure(arguments, message):
    with pytest.raises(prudent.InputError, match=message):
        plot.regions(prudent.TreeClassifier().fit(X, Y), **arguments)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("model", [prudent.TreeClassifier(), LogisticRegression()])
def test_an_unfitted_model_is_said_to_be(model):
    with pytest.raises(NotFittedError):
        plot.regions(model, X)


def test_the_users_axes_are_returned_and_their_figure_is_left_alone():
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(7, 3))
    assert plot.regions(prudent.TreeClassifier().fit(X, Y), X, Y, ax=left) is left
    assert figure.get_size_inches().tolist() == [7, 3]
    assert (figure.axes, figure.get_layout_engine(), right.has_data()) == ([left, right], None, False)


def test_matplotlib_is_imported_only_to_draw():
    modules = "prudent.cli, prudent.plot, prudent.present.scenes.nets, prudent.present.scenes.trees"
    code = f"import sys, {modules}; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_manual_shows_the_pictures_that_the_example_draws():
    drawn = runpy.run_path(str(ROOT / "examples" / "draw_pictures.py"))["PICTURES"]
    kept = list((ROOT / "docs" / "pictures").glob("*.png"))
    shown = set(re.findall(r"pictures/(\w+)\.png", (ROOT / "docs" / "plots.md").read_text()))
    assert {picture.__name__ for picture in drawn} == shown <= {path.stem for path in kept}
    assert sum(path.stat().st_size for path in kept) < 1.5e6
