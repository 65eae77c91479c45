import pytest

from prudent.selection.diagnosis import diagnose


@pytest.mark.parametrize(
    ("training", "validation", "verdict", "more_rows_help", "first_remedy"),
    [
        (0.0, {100: 0.5, 200: 0.4, 400: 0.3}, "overfit", True, "get more rows"),
        (0.0, {100: 1.2, 200: 1.2, 400: 1.2}, "overfit", False, "use fewer columns"),
        (0.1, {400: 0.4}, "overfit", None, "get more rows"),
        (0.8, {100: 0.85, 200: 0.81, 400: 0.81}, "underfit", False, "add columns"),
        (0.1, {200: 0.111, 400: 0.11}, "balanced", False, None),
        (0.0, {200: 0.0, 400: 0.0}, "balanced", False, None),
    ],
)
def test_verdicts(training, validation, verdict, more_rows_help, first_remedy):
    found = diagnose(training, validation, 1.0)
    assert (found.verdict, found.more_rows_help) == (verdict, more_rows_help)
    assert next(iter(found.remedies), None) == first_remedy
    assert all(remedy in str(found) for remedy in found.remedies)


def test_a_better_learner_shows_that_the_loss_is_not_noise():
    assert diagnose(0.3, {400: 0.31}, 1.0).verdict == "balanced"
    assert diagnose(0.3, {400: 0.31}, 1.0, best_known_loss=0.1).verdict == "underfit"


def test_a_fall_within_chance_settles_nothing():
    found = diagnose(0.0, {200: 0.33, 400: 0.3}, 1.0, standard_error=0.05)
    assert (found.more_rows_help, found.remedies[0]) == (False, "get more rows")
