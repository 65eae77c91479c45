import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

from prudent.stats.estimates import Truth, assess, metrics_for


def truth_of(target, n_classes, weights=None, groups=None):
    n_rows = len(target)
    weights = np.ones(n_rows) if weights is None else weights
    return Truth(target, n_classes, weights, np.arange(n_rows) if groups is None else groups)


def two_columns(positive):
    return np.column_stack([1 - positive, positive])


def assess_best(predictions, truth):
    ranking = metrics_for(truth.n_classes)[0]
    chosen = int(np.argmin([ranking.score(predicted, truth) for predicted in predictions]))
    return chosen, assess(predictions, chosen, truth, np.random.default_rng(0))


def test_weighted_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    labels, weights = rng.integers(2, size=200), rng.uniform(0.1, 5, 200)
    positive = np.round(rng.uniform(0.1, 0.7, 200) + 0.2 * labels, 1)  # Rounded, for ties.
    scores = {m.name: m.score(two_columns(positive), truth_of(labels, 2, weights)) for m in metrics_for(2)}
    scores |= {m.name: m.score(positive[:, None], truth_of(labels, 0, weights)) for m in metrics_for(0)}
    assert scores == pytest.approx(
        {
            "log_loss": metrics.log_loss(labels, positive, sample_weight=weights),
            "error": metrics.zero_one_loss(labels, positive > 0.5, sample_weight=weights),
            "auc": metrics.roc_auc_score(labels, positive, sample_weight=weights),
            "rmse": metrics.root_mean_squared_error(labels, positive, sample_weight=weights),
            "mae": metrics.mean_absolute_error(labels, positive, sample_weight=weights),
        }
    )


def test_the_luckiest_of_many_useless_candidates_is_not_flattered():
    rng = np.random.default_rng(0)
    naive, corrected, claims = [], [], 0
    for _ in range(40):
        labels = rng.integers(2, size=60)
        predictions = [two_columns(rng.choice([0.4, 0.6], 60)) for _ in range(20)]
        chosen, assessment = assess_best(predictions, truth_of(labels, 2))
        naive.append(np.mean(predictions[chosen].argmax(axis=1) != labels))
        corrected.append(assessment.estimates["error"].value)
        claims += assessment.beats_guessing
    assert np.mean(naive) < 0.41
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.035)
    assert claims <= 2


@pytest.mark.parametrize(("n_rows", "separation"), [(40, 1.0), (150, 4.0)])
def test_intervals_cover_the_truth(n_rows, separation):
    rng = np.random.default_rng(0)

    def draw(size):
        labels = np.arange(size) % 2
        log_odds = separation * rng.normal(separation * (labels - 0.5))
        return two_columns(special.expit(log_odds)), truth_of(labels, 2)

    population = draw(200_000)
    true_scores = {metric.name: metric.score(*population) for metric in metrics_for(2)}
    runs = [assess_best([predicted], truth)[1].estimates for predicted, truth in map(draw, [n_rows] * 100)]
    for name, true_score in true_scores.items():
        assert np.mean([run[name].low <= true_score <= run[name].high for run in runs]) >= 0.92


def test_no_mistakes_still_leaves_doubt():
    labels = np.arange(50) % 2
    _, assessment = assess_best([two_columns(np.where(labels, 0.999, 0.001))], truth_of(labels, 2))
    error, auc = assessment.estimates["error"], assessment.estimates["auc"]
    assert (error.value, error.low) == (0, 0)
    assert error.high == pytest.approx(stats.binomtest(0, 50).proportion_ci().high)
    assert auc.value == 1
    assert auc.low < 0.9
    assert assessment.beats_guessing


def test_copies_do_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    target, predicted = rng.normal(size=100), np.zeros((100, 1))
    once = assess_best([predicted], truth_of(target, 0))[1].estimates["rmse"]
    copied = truth_of(np.tile(target, 5), 0, groups=np.tile(np.arange(100), 5))
    five_times = assess_best([np.tile(predicted, (5, 1))], copied)[1].estimates["rmse"]
    assert (five_times.low, five_times.high) == pytest.approx((once.low, once.high))
