"""The examples in the docstrings and in the manual run as printed."""

import doctest
from pathlib import Path

import pytest

from prudent import theory

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("name", theory.__all__)
def test_docstring(name):
    examples = [
        found for found in doctest.DocTestFinder().find(getattr(theory, name), name) if found.examples
    ]
    assert examples
    assert not any(doctest.DocTestRunner(verbose=False).run(example).failed for example in examples)


@pytest.mark.parametrize("page", ["concepts.md", "theory.md", "bayesian-learning.md"])
def test_manual(page):
    text = (DOCS / page).read_text(encoding="utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(examples)
    assert attempted
    assert not failed
