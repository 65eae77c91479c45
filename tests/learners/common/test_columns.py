"""Categories, blanks and column names as people have them."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from prudent import InputError
from tests.learners.common.roster import loans, make, outputs, trained


@pytest.fixture
def as_file(tmp_path):
    def write(**columns):
        pl.DataFrame(columns).write_csv(tmp_path / "table.csv")
        return tmp_path / "table.csv"

    return write


def test_spellings_of_one_category_are_merged(learner, as_file):
    spellings = ["Yes", "Yes", "yes", "yes ", "No", "No"] * 40
    model = trained(learner, as_file(answer=spellings), np.tile([1.0, 1, 1, 1, 0, 0], 40))
    *yes, no = outputs(model, as_file(answer=["Yes", "yes", "yes ", " YES", "No"])).tolist()
    assert yes == [yes[0]] * 4
    assert no != yes[0]
    assert "merged_spellings" in [finding.kind for finding in model.findings_]


@pytest.mark.parametrize("codes", [["AA", "Aa", "aa"], ["DE", "NA", "None"]], ids=str)
def test_codes_that_look_alike_or_blank_stay_apart(classifier, codes, as_file):
    labels = ["first", "second", "third", "blank"]
    model = make(classifier, keep="code")  # An audit would take it for a copy of the target.
    model.fit(as_file(code=[*codes, None] * 60, other=[0] * 240), labels * 60)
    assert model.predict(as_file(code=[*codes, None], other=[0] * 4)).tolist() == labels


def test_marks_among_numbers_are_blanks(learner, as_file):
    frame, signal = loans()
    marks = ["NA", "n/a", "?", "-"]
    debt = [marks[row % 4] if cell is None else repr(cell) for row, cell in enumerate(frame["debt"])]
    path, clean = as_file(income=frame["income"], debt=debt), frame.select("income", "debt")
    expected = outputs(trained(learner, clean, signal), clean)
    assert_array_equal(outputs(trained(learner, path, signal), path), expected)


@pytest.mark.parametrize("column", ["job", "town"], ids=["had blanks", "had none"])
def test_a_new_category_is_a_blank_with_a_warning(fitted, column):
    rows = loans()[0][:20]
    unseen, blank = (rows.with_columns(rows[column].scatter(3, cell)) for cell in ("brand new", None))
    assert_array_equal(outputs(fitted, unseen), outputs(fitted, blank))
    warnings = fitted.warnings(unseen)
    assert f"{column}: 'brand new'" in warnings.pop(3)
    assert not any(warnings)


def test_unexpected_blanks_keep_probabilities_calibrated(classifier):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6_000, 1)) + rng.normal(size=(6_000, 3))
    y = X.sum(axis=1) + rng.logistic(size=len(X)) > 0
    model = make(classifier, n_estimators=60, min_samples_leaf=20).fit(X[:3_000], y[:3_000])
    hidden = np.where(rng.random((3_000, 3)) < 0.3, np.nan, X[3_000:])
    chances, happened = model.predict_proba(hidden)[:, 1], y[3_000:]
    gaps = np.bincount(np.digitize(chances, [0.2, 0.4, 0.6, 0.8]), chances - happened)
    assert np.abs(gaps).sum() / len(chances) < 0.04
    assert np.mean((chances > 0.5) == happened) > 0.79
    assert model.predict_proba([[np.nan] * 3])[0, 1] == pytest.approx(y.mean(), abs=0.12)


def test_columns_are_found_by_name(fitted):
    frame, _ = loans(40, seed=1)
    shuffled = frame.select(pl.lit("anything").alias("extra"), *reversed(frame.columns))
    assert_array_equal(outputs(fitted, shuffled), outputs(fitted, frame))
    with pytest.raises(InputError, match="'debt'"):
        fitted.predict(shuffled.drop("debt"))


def test_any_column_name_works(fitted, tmp_path):
    frame, signal = loans()
    names = ["net income", 'a "quoted", name', "[a]{b}(c)", "💶", "<script>", "$x$", "^.*$"]
    renamed = frame.clone()
    renamed.columns = names
    model = trained(type(fitted), renamed, signal)
    renamed.write_csv(tmp_path / "table.csv")
    assert model.feature_names_in_.tolist() == names
    for table in (renamed, renamed.to_pandas()[names[::-1]], tmp_path / "table.csv"):
        assert_array_equal(outputs(model, table), outputs(fitted, frame))
