import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

from prudent.stats.estimates import Truth, assess, metrics_for
from prudent.stats.intervals import bounded_interval
from prudent.stats.losses import imprecision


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


def three_classes(n_rows, rng, shares=(0.6, 0.3, 0.1)):
    labels = rng.choice(3, n_rows, p=shares)
    return special.softmax(np.round(rng.normal(np.eye(3)[labels] * 1.5), 1), axis=1), labels


def test_rankings_and_recalls_of_many_classes_match_scikit_learn():
    rng = np.random.default_rng(0)
    (predicted, labels), weights = three_classes(300, rng), rng.uniform(0.1, 5, 300)
    _, found = assess_best([predicted], truth_of(labels, 3, weights))
    indicators = np.eye(3)[labels]
    assert found.estimates["auc"].value == pytest.approx(
        metrics.roc_auc_score(indicators, predicted, sample_weight=weights)
    )
    assert found.estimates["average_precision"].value == pytest.approx(
        metrics.average_precision_score(indicators, predicted, sample_weight=weights)
    )
    assert [recall.value for recall in found.recalls.values()] == pytest.approx(
        metrics.recall_score(labels, predicted.argmax(axis=1), average=None, sample_weight=weights)
    )


def test_pseudo_values_are_the_effect_of_each_row_on_average_precision():
    rng = np.random.default_rng(0)
    labels, weights = rng.integers(2, size=30), rng.uniform(0.5, 2, 30)
    positive = np.round(rng.uniform(0, 0.7, 30) + 0.2 * labels, 1)
    scores = [
        metrics.average_precision_score(labels, positive, sample_weight=weights + nudge)
        for nudge in (0, *np.eye(30) * 1e-6)
    ]
    effects = (np.array(scores[1:]) - scores[0]) / 1e-6 * weights.sum()
    assert 1 - imprecision(two_columns(positive), labels, weights) == pytest.approx(
        scores[0] + effects, abs=1e-4
    )


@pytest.mark.parametrize(("n_rows", "most_ranked"), [(100, np.inf), (1_500, 300)])
def test_rankings_and_recalls_are_covered_from_all_rows_or_a_sample(n_rows, most_ranked):
    rng = np.random.default_rng(0)

    def figures(size, most_ranked=np.inf):
        predicted, labels = three_classes(size, rng)
        found = assess([predicted], 0, truth_of(labels, 3), rng, most_ranked)
        return [found.estimates["auc"], found.estimates["average_precision"], *found.recalls.values()]

    true_values = [figure.value for figure in figures(100_000)]
    covered = [
        [
            one.low <= true <= one.high
            for one, true in zip(figures(n_rows, most_ranked), true_values, strict=True)
        ]
        for _ in range(40)
    ]
    assert np.mean(covered, axis=0).min() >= 0.9


@pytest.mark.parametrize("shared", [0.0, 1.0])
def test_a_few_large_groups_widen_the_interval_as_far_as_their_rows_are_alike(shared):
    rng, groups = np.random.default_rng(0), np.arange(2_000) // 200
    runs = []
    for _ in range(50):
        labels = rng.integers(2, size=2_000)
        wrong = (shared * rng.normal(size=10)[groups] + rng.normal(size=2_000)) / np.hypot(shared, 1) > 1
        predicted = two_columns(np.where(labels ^ wrong, 0.8, 0.2))
        runs.append(assess_best([predicted], truth_of(labels, 2, groups=groups))[1].estimates)
    for name, true in ("error", special.ndtr(-1)), ("auc", special.ndtr(1)):
        assert np.mean([run[name].low <= true <= run[name].high for run in runs]) >= 0.9
        assert (np.mean([run[name].high - run[name].low for run in runs]) < 0.1) == (shared == 0)


@pytest.mark.parametrize("true_mean", [0.02, 0.3])
def test_hoeffdings_interval_holds_for_the_worst_case_of_coin_flips(true_mean):
    intervals = [bounded_interval(hits / 25, 25) for hits in range(26)]
    covered = [one.low <= true_mean <= one.high for one in intervals]
    assert stats.binom.pmf(range(26), 25, true_mean) @ covered >= 0.95
    assert intervals[0].high == pytest.approx(1 - 0.025 ** (1 / 25))
