import numpy as np
import pytest

from prudent.learners.parameters import N_JOBS, one_of, real, whole


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        (whole(at_least=1), [1, np.int8(5)], [0, 1.0, True, "1", None]),
        (real(above=0, at_most=1), [1, 0.5, np.float32(1)], [0, 1.5, np.nan, True]),
        (real(), [-3], [np.inf]),
        (one_of("a", None, True), ["a", np.str_("a"), None, np.True_], ["b", 1, False, np.zeros(2)]),
        (N_JOBS, [None, -1, 4], [0, 1.5]),
    ],
)
def test_rules(rule, good, bad):
    assert list(filter(rule.accepts, good + bad)) == good
