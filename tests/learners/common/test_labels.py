"""Labels and targets as people have them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold, cross_val_predict

from prudent import InputError
from prudent.core.deadline import Deadline
from prudent.learners.training import Training
from tests.learners.common.roster import make, numbers, outputs, target_for


def tied():
    """Rows that say nothing about three classes of one size."""
    return np.zeros((60, 1)), np.tile([0.0, 1.0, 2.0], 20)


@pytest.mark.parametrize("table", [numbers, tied])
def test_renaming_the_classes_changes_no_prediction(classifier, table):
    X, signal = table()
    codes = np.digitize(signal, [0.5, 1.5])
    names, renamed = np.array(["a", "b", "c"]), np.array(["z", "x", "y"])
    first, second = (make(classifier).fit(X, labels[codes]) for labels in (names, renamed))
    assert_array_equal(second.predict(X), renamed[names.searchsorted(first.predict(X))])
    assert_array_equal(second.predict_proba(X)[:, [2, 0, 1]], first.predict_proba(X))


@pytest.mark.parametrize("table", [numbers, tied])
def test_predict_is_the_one_top_class_of_predict_proba(classifier, table):
    X, signal = table()
    model = make(classifier).fit(X, np.digitize(signal, [0.5, 1.5]))
    probabilities = model.predict_proba(X)
    is_top = probabilities == probabilities.max(axis=1, keepdims=True)
    assert_array_equal(is_top, model.predict(X)[:, None] == model.classes_)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.min() >= 0


def options_of(learner):
    """Each value of a switch, and each word that a parameter's rule offers."""
    for name, rule in learner._parameter_rules.items():
        words = rule.description.split("'")[1::2]
        yield from ({name: option} for option in (True, False, *words) if rule.accepts(option))


def test_text_labels_work_under_every_option(classifier):
    X, signal = numbers()
    y = np.where(signal > 0, "yes", "no")
    for option in [{}, *options_of(classifier)]:
        assert make(classifier, **option).fit(X, y).score(X, y) > 0.75, option


@pytest.mark.filterwarnings("ignore:Number of classes in training fold")
def test_a_class_of_one_row_under_cross_validation(classifier):
    X, y = numbers(11)[0], np.array([*"ab" * 5, "c"])
    probabilities = cross_val_predict(make(classifier), X, y, cv=KFold(3), method="predict_proba")
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.shape == (11, 3)
    assert probabilities[-1, 2] == 0


@pytest.mark.parametrize("absent", range(3))
def test_a_fold_that_lacks_a_class_still_has_a_column_for_it(classifier, absent):
    X, target = numbers(10)[0], np.tile(np.delete(np.arange(3), absent), 5)
    model = make(classifier).fit_rows(Training(X, np.zeros(4, np.int64), target, 3), Deadline())
    model.check_fit(np.zeros(4, np.int64), 3)
    probabilities = model.predict_rows(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.mean(axis=0).argmin() == absent


def test_one_class_is_refused(classifier):
    with pytest.raises(InputError, match="only one class, 'yes'"):
        make(classifier).fit(numbers()[0], ["yes"] * 200)


def test_an_empty_target_is_refused(learner):
    with pytest.raises(InputError, match="is empty"):
        make(learner).fit(numbers()[0], [None] * 200)


def test_rows_without_a_target_are_left_out_and_counted(learner):
    X, signal = numbers()
    y, known = target_for(learner(), signal), np.arange(len(X)) % 10 > 0
    model = make(learner).fit(X, np.where(known, y, None))
    assert_array_equal(outputs(model, X), outputs(make(learner).fit(X[known], y[known]), X))
    assert any("Left out 20 of 200 rows" in finding.message for finding in model.findings_)
