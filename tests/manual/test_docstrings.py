"""Every public name has a docstring with an example, and every example in the source runs as printed."""

import doctest
import importlib
import inspect

import pytest

import prudent
from tests.manual.pages import ROOT

# What the package's own parts call on each other. The manual offers none of it.
INTERNAL = {
    "Learner": {"fit_rows", "fit_in_stages", "predict_rows", "check_fit", "validate"},
    "BayesClassifier": {"log_likelihoods"},
    "LogisticClassifier": {"fit_matrix", "matrix_of"},
    "Baskets": {"noting", "read_as", "take", "with_spellings_merged", "without"},
    "Costs": {"class_weights", "given", "losses"},
}


def has_example(thing):
    return ">>>" in (thing.__doc__ or "")


def methods_without_example(cls):
    """An override may lean on the example of the method that it overrides."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("prudent.")]
    internal = {name for base in ours for name in INTERNAL.get(base.__name__, ())}
    for name, method in inspect.getmembers(cls, inspect.isroutine):
        versions = [getattr(base, name) for base in ours if name in vars(base)]
        is_public = versions and not name.startswith("_") and name not in internal
        if is_public and method.__module__.startswith("prudent.") and not any(map(has_example, versions)):
            yield f"{cls.__name__}.{name}"


@pytest.mark.parametrize("package", ["prudent", "prudent.theory", "prudent.plot"])
def test_every_public_name_has_an_example(package):
    module = importlib.import_module(package)
    things = {name: getattr(module, name) for name in module.__all__}
    assert not [name for name, thing in things.items() if not (inspect.ismodule(thing) or has_example(thing))]


def test_every_public_method_has_an_example():
    classes = filter(inspect.isclass, (getattr(prudent, name) for name in prudent.__all__))
    assert not [name for cls in classes for name in methods_without_example(cls)]


MODULES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("src/prudent/**/*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module", MODULES)
def test_the_examples_run(module):
    failed, attempted = doctest.testmod(importlib.import_module(module), verbose=False)
    assert attempted
    assert not failed
