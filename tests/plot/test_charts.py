import numpy as np
import pytest
from matplotlib.path import Path
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

import prudent
from prudent import plot, theory
from tests.auto.quick import learn_quickly
from tests.plot.looking import AWKWARD, LONG, assert_legible, legend, texts

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 2))
Y = np.where(X[:, 0] + RNG.normal(size=400) > 0.7, "ill", "well")


@pytest.fixture(scope="module")
def learned():
    table = {AWKWARD[0]: X[:, 0], AWKWARD[3]: RNG.choice(AWKWARD, 400), AWKWARD[2]: X[:, 1], "state": Y}
    return learn_quickly(table, "state"), table


def test_calibration_agrees_with_scikit_learn():
    model = LogisticRegression().fit(X, Y)
    ax = plot.calibration(model, X, Y)
    expected = calibration_curve(Y == "ill", model.predict_proba(X)[:, 0], n_bins=10, strategy="quantile")
    np.testing.assert_allclose(ax.lines[1].get_data(), expected[::-1])
    assert ax.get_xlabel() == "predicted probability of ill"


@pytest.mark.parametrize("base_rates", [None, {"ill": 0.05}])
def test_the_ring_on_the_rejection_curve_is_what_decide_costs(base_rates):
    table = {"treat": {"ill": 0, "well": 1}, "wait": {"ill": 4, "well": 0}}
    model = prudent.MinRiskClassifier(costs=prudent.Costs(table, reject_cost=0.4, base_rates=base_rates)).fit(
        X, Y
    )
    actions = model.decide(X)["action"].to_numpy()
    paid = [table.get(action, {}).get(outcome, 0.4) for action, outcome in zip(actions, Y, strict=True)]
    weights = base_rates and np.where(Y == "ill", 0.05 / np.mean(Y == "ill"), 0.95 / np.mean(Y == "well"))
    ax = plot.rejection(model, X, Y)
    expected = np.average([actions == "refer", paid], axis=1, weights=weights)
    assert ax.collections[0].get_offsets()[0].tolist() == pytest.approx(expected)
    assert ax.lines[1].get_xydata()[-1] == pytest.approx([1, 0.4])
    assert_legible(ax)


def test_adaboosts_weights_and_margins_are_the_models():
    model = prudent.AdaBoostClassifier(n_estimators=8).fit(X, Y)
    weights, ax = model.distributions(X, Y), plot.boosting_weights(model, X, Y)
    rows = [int(label.get_text()) for label in ax.get_yticklabels()]
    np.testing.assert_allclose(ax.images[0].get_array(), weights[:, rows].T)
    assert_legible(ax)
    ratios = plot.boosting_weights(model, X, Y, after=3).collections[0].get_sizes() / weights[3, Y == "ill"]
    np.testing.assert_allclose(ratios, ratios[0])
    margins, shares = plot.margins(model, X, Y).lines[0].get_data()
    assert np.max(shares, where=np.less(margins, 0), initial=0) == pytest.approx(1 - model.score(X, Y))
    ax = plot.loss_curve(model)
    np.testing.assert_allclose(ax.lines[1].get_ydata(), model.rounds_["bound"])
    assert "vote's" in legend(ax)[1]  # It does not bound the other line.


def test_importance_and_dependence_are_the_models(learned):
    model, table = learned
    ax = plot.importance(model)
    assert [bar.get_width() for bar in ax.patches] == model.importance_["importance"].to_list()
    assert ax.get_yticklabels()[0].get_text() == AWKWARD[0]
    assert_legible(ax)
    for column, rows, side in ((AWKWARD[0], None, 1), (AWKWARD[3], table, 0)):
        ax = plot.partial_dependence(model, column, rows)
        np.testing.assert_allclose(
            ax.lines[0].get_data()[side], model.partial_dependence(column, rows)["p_ill"]
        )
        assert_legible(ax)


def test_a_saved_model_draws_its_small_tree_and_calibration_without_rows(learned, tmp_path):
    prudent.save(learned[0], tmp_path / "model.prudent")
    model = prudent.load(tmp_path / "model.prudent")
    assert sum("%, " in text for text in texts(plot.tree(model))) == len(model.explanation_.tree.rules)
    assert plot.calibration(model).lines[1].get_xdata()[0] == model.diagnostics_.calibration[0].predicted
    assert plot.calibration(model.evaluate(learned[1])).get_xlabel().endswith("of ill")


def test_rows_that_the_model_learned_from_are_called_no_fair_test(learned):
    model, table = learned
    later = table | {AWKWARD[0]: X[:, 0] + 0.01}
    for rows in (table, later):
        drawn = (
            plot.calibration(model, rows),
            plot.calibration(model.evaluate(rows)),
            plot.rejection(model, rows),
        )
        assert ["fair" in ax.get_title("left") for ax in drawn] == [rows is table] * 3


def test_dependence_with_26_long_classes_is_legible():
    table = {"x": np.arange(520) % 26 + RNG.random(520), "y": [LONG.format(n % 26) for n in range(520)]}
    ax = plot.partial_dependence(learn_quickly(table, "y"), "x", table)
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 26
    assert_legible(ax)


def test_rules_show_their_confidence_and_stay_text():
    found = prudent.association_rules([AWKWARD[:3]] * 5 + [AWKWARD[2:]] * 3 + [AWKWARD[1:4]], 0.1)
    ax = plot.rules(found)
    assert [bar.get_width() for bar in ax.patches] == found["confidence"].head(20).to_list()
    assert_legible(ax)
    assert len(plot.rules(found, scatter=True).collections[0].get_offsets()) == found.height


def test_entropy_peaks_at_one_bit():
    shares, bits = plot.binary_entropy().lines[0].get_data()
    assert (shares[np.argmax(bits)], max(bits), bits[0]) == pytest.approx((0.5, 1, 0))


def test_what_is_shaded_as_doubt_is_in_doubt():
    points = RNG.uniform(0, 10, (25, 2))
    space = theory.version_space(theory.Rectangles(), points, (abs(points - 5) < 2.5).all(axis=1))
    specific, *general = (Path(patch.get_xy()) for patch in plot.version_space(space).patches)
    for point in RNG.uniform(1, 9, (150, 2)):
        is_open = any(one.contains_point(point) for one in general)
        assert space.predict([point]) == [
            True if specific.contains_point(point) else None if is_open else False
        ]


def test_each_panel_shades_its_positives_and_no_negative():
    ax = plot.shattering(theory.shatters(theory.HalfSpaces(), [(0, 0), (1, 0), (0.5, 1)]))
    shaded = [Path(patch.get_xy()) for patch in ax.patches if patch.get_fill()]
    signs = [
        (line.get_marker() == "P", at)
        for line in ax.lines
        if line.get_ls() == "None"
        for at in line.get_xydata()
    ]
    assert len(signs) == 24
    for is_positive, point in signs:
        assert any(part.contains_point(point) for part in shaded) == is_positive
    assert_legible(ax)
    assert_legible(plot.shattering(theory.vc_dimension(theory.Conjunctions(3))))


def test_the_posteriors_bars_are_its_history():
    hypotheses = {name: (lambda x, cut=cut: x > cut) for cut, name in enumerate(AWKWARD)}
    belief = theory.posterior(hypotheses, [0.5, 3], [True, True], noise=theory.LabelNoise(0.1))
    ax = plot.posterior(belief, top=3)
    assert [bar.get_height() for bar in ax.containers[0]] == pytest.approx(
        [step[AWKWARD[0]] for step in belief.history]
    )
    assert (legend(ax)[0], legend(ax)[-1]) == ("the other 2", AWKWARD[0])
    assert_legible(ax)
