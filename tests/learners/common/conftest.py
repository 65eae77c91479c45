"""A test that takes `learner` or `classifier` runs on every public one."""

import pytest

from tests.learners.common.roster import CLASSIFIERS, LEARNERS, loans, trained


@pytest.fixture(params=LEARNERS, scope="session")
def learner(request):
    return request.param


@pytest.fixture(params=CLASSIFIERS, scope="session")
def classifier(request):
    return request.param


@pytest.fixture(scope="session")
def fitted(learner):
    """A model of the loans. Tests share it, so they must leave it as it is."""
    return trained(learner, *loans())
