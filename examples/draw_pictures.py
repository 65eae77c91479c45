"""Draws the manual's pictures into docs/pictures/, from generated data.

Run it as `python examples/draw_pictures.py [NAME...]`.
"""

import io
import sys
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from PIL import Image

import prudent
from prudent import plot, theory

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
COSTS = {"approve": {"repaid": 0, "default": 5}, "decline": {"repaid": 1, "default": 0}}
PICTURES = []


def picture(draw):
    PICTURES.append(draw)
    return draw


def loans(n_rows=2_000, seed=0):
    rng = np.random.default_rng(seed)
    income, debt = rng.lognormal(3.7, 0.35, n_rows).round(), rng.uniform(0, 40, n_rows).round()
    home, age = rng.choice(["owns", "rents", "with family"], n_rows), rng.integers(20, 70, n_rows)
    log_odds = 6 * debt / income - 5 + 1.6 * (home == "rents") + 1.2 * (age < 28)
    outcome = np.where(rng.logistic(log_odds) > 0, "default", "repaid")
    columns = {"income": income, "debt": debt, "home": home, "age": age}
    return columns | {"children": rng.poisson(1, n_rows)}, outcome


@cache
def learned():
    X, y = loans()
    return prudent.learn(X | {"outcome": y}, "outcome", budget=20)


def moons(n_rows=80):
    rng = np.random.default_rng(1)
    angle, side = rng.uniform(0, np.pi, n_rows), np.arange(n_rows) % 2
    x, y = np.cos(angle) + side, (1 - 2 * side) * np.sin(angle) + side / 2
    return {"x": rng.normal(x, 0.17), "y": rng.normal(y, 0.17)}, np.where(side, "lower", "upper")


def wave(n_rows):
    rng = np.random.default_rng(2)
    x = rng.uniform(0, 6, n_rows)
    return {"x": x}, rng.normal(np.sin(x), 0.3)


@picture
def tree():
    return plot.tree(prudent.TreeClassifier(max_depth=3).fit(*loans()))


@picture
def regions():
    X, y = loans(400)
    return plot.regions(prudent.MinRiskClassifier(costs=COSTS, reject_cost=0.5).fit(X, y), X, y)


@picture
def gutters():
    return plot.regions(prudent.SVMClassifier(C=10).fit(*moons()), *moons())


@picture
def cells():
    return plot.regions(prudent.NeighborsClassifier(1).fit(*moons(40)), *moons(40))


@picture
def fitted_curves():
    fits = {f"degree {d}": prudent.LinearRegressor(degree=d).fit(*wave(16)) for d in (1, 3, 12)}
    return plot.fitted_curves(fits | {"truth": lambda X: np.sin(X["x"])}, *wave(16))


@picture
def importance():
    return plot.importance(learned())


@picture
def partial_dependence():
    return plot.partial_dependence(learned(), "debt")


@picture
def calibration():
    return plot.calibration(learned())


@picture
def rejection():
    return plot.rejection(learned(), *loans(seed=1), costs=COSTS, reject_cost=0.5)


@picture
def learning_curve():
    return plot.learning_curve(prudent.learning_curve(prudent.TreeClassifier(max_depth=5), *loans()))


@picture
def validation_curve():
    curve = prudent.validation_curve(prudent.TreeClassifier(), *loans(), "max_depth", range(1, 13))
    return plot.validation_curve(curve)


@picture
def bias_variance():
    X, y = wave(200)
    parts = {
        depth: prudent.bias_variance(prudent.TreeRegressor(max_depth=depth), X, y, noiseless=np.sin(X["x"]))
        for depth in range(1, 9)
    }
    return plot.bias_variance(parts, "max_depth")


@picture
def loss_curve():
    return plot.loss_curve(prudent.NeuralClassifier(early_stopping=True, random_state=0).fit(*loans(600)))


@picture
def boosting_weights():
    return plot.boosting_weights(prudent.AdaBoostClassifier().fit(*moons()), *moons(), after=5)


@picture
def margins():
    models = {f"{n} rounds": prudent.AdaBoostClassifier(n_estimators=n).fit(*moons()) for n in (3, 20, 200)}
    return plot.margins(models, *moons())


def _yes_or_no(chances):
    return {"table": np.stack([chances, np.subtract(1, chances)], axis=-1), "states": ["yes", "no"]}


@picture
def network():
    net = (
        prudent.BayesNet()
        .add("Cloudy", **_yes_or_no(0.5))
        .add("Rain", parents="Cloudy", **_yes_or_no([0.7, 0.1]))
        .add("Sprinkler", parents="Cloudy", **_yes_or_no([0.1, 0.4]))
        .add("Wet grass", parents=["Rain", "Sprinkler"], **_yes_or_no([[0.95, 0.9], [0.9, 0.1]]))
        .add("Wet roof", parents="Rain", **_yes_or_no([0.9, 0.05]))
    )
    return plot.network(net, given={"Wet grass": "yes"})


@picture
def diagram():
    umbrella = (
        prudent.InfluenceDiagram()
        .add("Rain", **_yes_or_no(0.4))
        .add("Forecast", [[0.8, 0.2], [0.2, 0.8]], parents="Rain", states=["wet", "dry"])
        .add_decision("Umbrella", ["take", "leave"], parents="Forecast")
        .add_utility("Comfort", [[70, 0], [20, 100]], parents=["Rain", "Umbrella"])
    )
    return plot.network(umbrella)


@picture
def rules():
    meals = [
        ["pasta", "tomatoes", "basil"],
        ["tea", "milk"],
        ["bread", "butter"],
        ["cereal", "milk"],
        ["rice"],
    ]
    rng = np.random.default_rng(3)
    baskets = [
        [item for meal in meals if rng.random() < 0.25 for item in meal if rng.random() < 0.7]
        for _ in range(2_000)
    ]
    return plot.rules(prudent.association_rules([basket for basket in baskets if basket]), top=8)


@picture
def binary_entropy():
    return plot.binary_entropy(9 / 14)


@picture
def version_space():
    points = np.random.default_rng(4).uniform(0, 10, (30, 2))
    return plot.version_space(
        theory.version_space(theory.Rectangles(), points, (abs(points - 5) < 2.6).all(axis=1))
    )


@picture
def shattering():
    return plot.shattering(theory.shatters(theory.HalfSpaces(), [(0, 0), (1, 0), (0.5, 1)]))


@picture
def posterior():
    cuts = {f"x > {cut}": (lambda x, cut=cut: x > cut) for cut in range(1, 7)}
    points = [6.5, 1.5, 5.5, 2.5, 4.5, 3.5, 4.2, 3.8]
    return plot.posterior(
        theory.posterior(cuts, points, [x > 4 for x in points], noise=theory.LabelNoise(0.1))
    )


def save(ax, path):
    """With a palette, which takes a third of the bytes."""
    ax.figure.savefig(full := io.BytesIO(), dpi=100)
    pyplot.close(ax.figure)
    Image.open(full).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for draw in PICTURES:
        if draw.__name__ in sys.argv[1:] or not sys.argv[1:]:
            save(draw(), FOLDER / f"{draw.__name__}.png")
