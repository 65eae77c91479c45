from pathlib import Path

import pytest

import prudent

GOLDEN = Path(__file__).parents[1] / "store" / "golden"
X, Y = {"<img src=x>": [float(n) for n in range(40)]}, ["<img a>"] * 20 + ["old"] * 20


@pytest.fixture
def shown(read):
    def shown(thing):
        bundle = thing._repr_mimebundle_(include=None, exclude=None)
        assert bundle == {"text/plain": repr(thing), "text/html": thing._repr_html_()}
        page = read(bundle["text/html"])
        assert not page.tags & {"script", "img", "body"}
        assert not page.ids
        return page

    return shown


def test_a_learned_model_shows_its_first_screen(shown, model, regressor):
    assert not shown(model).lacks("Is it better than guessing? Yes.", model.verdict_, "<script>alert(1)")
    assert not shown(regressor).lacks("Off by")


def test_its_results(shown, model, loans):
    result = model.evaluate(loans)
    assert not shown(result).lacks(result.verdict, f"{result.estimates['error'].value:.1%}")
    assert not shown(model.explanation_).lacks("kind", model.explanation_.tree.describe_cost())


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.prudent")), ids=lambda path: path.stem)
def test_every_kind_of_saved_model_shows_its_columns(shown, path):
    model = prudent.load(path)
    assert not shown(model).lacks(*model.schema_.columns)


def test_a_tree_is_drawn_once_it_is_fitted(shown):
    tree = prudent.TreeClassifier(max_depth=2)
    assert not shown(tree).lacks("TreeClassifier(max_depth=2)", "Not fitted", tree.preference_bias)
    assert not shown(tree.fit(X, Y)).lacks("≤ 19.5", "<img src=x>", "<img a>")
    assert not shown(prudent.AutoClassifier()).lacks("Not fitted")


def test_nets(shown):
    net = prudent.BayesNet().add("<img>", {"yes": 0.4, "no": 0.6})
    net = net.add("Wet", [[0.9, 0.1], [0.2, 0.8]], parents="<img>", states=["yes", "no"])
    assert not shown(net).lacks("<img>", "48%", repr(net))
    assert not shown(net.marginals(method="belief_propagation")).lacks("It converged.", "48%")
    assert shown(prudent.BayesNet()).text == repr(prudent.BayesNet())
    for name in range(160):
        net = net.add(f"v{name}", {"a": 0.5, "b": 0.5})
    assert not shown(net).lacks("too large to draw", "and 132 more")


def test_diagrams_and_policies(shown):
    diagram = prudent.InfluenceDiagram().add("Sky", {"rain": 0.4, "sun": 0.6})
    diagram = diagram.add_decision("Umbrella", ["take", "<img>"])
    assert "svg" in shown(diagram).tags  # It has no utility yet, so it can't be solved.
    solution = diagram.add_utility("Joy", [[70, 0], [20, 100]], parents=["Sky", "Umbrella"]).solve()
    assert not shown(solution).lacks("Expected utility: 60", "take 40")
    assert not shown(solution.policy).lacks("always<img>100%")


def test_costs_and_baskets(shown):
    costs = prudent.Costs({"<img>": {"good": 0, "bad": 5}, "no": {"bad": 0, "good": 1}}, reject_cost=0.5)
    assert not shown(costs).lacks("if goodif bad <img>05 no10", "Referring a case costs 0.5.")
    assert not shown(prudent.Costs(too_high=1, too_low=4)).lacks("too low costs 4.")
    assert not shown(prudent.read_baskets([["tea", "<img>"], ["tea"]])).lacks("2 baskets", "<img> 50%")


def test_model_selection(shown):
    tree, stump = prudent.TreeClassifier(), prudent.TreeClassifier(max_depth=1)
    assert not shown(prudent.cross_validate(tree, X, Y)).lacks("40 held-out rows", "Guessing")
    assert not shown(prudent.compare_learners(tree, stump, X, Y)).lacks("Neither is clearly better")
    assert not shown(prudent.tune(tree, X, Y, {"max_depth": [1, None]})).lacks("max_depth=1")
    assert not shown(prudent.choose_columns(tree, X, Y)).lacks("Chosen columns: <img src=x>")
    assert not shown(prudent.bias_variance(tree, X, Y)).lacks("Variance")
    assert not shown(prudent.scaling_curve([tree], X, Y)).lacks("fit_seconds")
    for curve in (
        prudent.learning_curve(tree, X, Y),
        prudent.validation_curve(tree, X, Y, "max_depth", [1, None]),
    ):
        assert "svg" in shown(curve).tags
