import math

import numpy as np
import pytest

import prudent

# Whatever leaves the page without being in a box that scrolls, and labels of a chart that touch.
FAULTS = """() => {
  const faults = [], width = document.documentElement.clientWidth;
  document.querySelectorAll("details").forEach(part => part.open = true);
  if (document.documentElement.scrollWidth > width) faults.push("the page is too wide");
  for (const one of document.querySelectorAll("td, th, h1, h3, p, li, bdi"))
    if (one.clientWidth && one.scrollWidth > one.clientWidth + 1) faults.push(one.textContent);
  for (const chart of document.querySelectorAll(".chart")) {
    const boxes = [...chart.querySelectorAll("text")].map(text => text.getBoundingClientRect());
    const touch = (a, b) => a !== b && a.left < b.right && b.left < a.right && Math.abs(a.y - b.y) < 9;
    if (boxes.some(a => a.left < 0 || a.right > width || boxes.some(b => touch(a, b))))
      faults.push(chart.textContent);
  }
  return faults;
}"""


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a model's report, and at the end checks that it raised no error and fetched nothing."""
    page, path, troubles = browser.new_page(), tmp_path / "report.html", []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))

    def visit(model):
        prudent.report(model, path)
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert troubles == []


def figures(page):
    pairs = page.eval_on_selector_all("[data-figure]", "all => all.map(e => [e.dataset.figure, e.innerText])")
    return {name: float(text.replace(",", "").removesuffix("%")) for name, text in pairs}


def test_markup_in_names_and_cells_shows_as_text(visit, model):
    page = visit(model)
    text = page.inner_text("main")
    markup = ("<script>alert(1)</script>", "<svg onload=alert(2)>", "</table>&amp;", "<img src=x>", "<u>no")
    assert [one for one in markup if one not in text] == []
    assert page.title() == "Predicting </title><b>y"
    assert page.locator("img, [onload]").count() == 0


def test_the_slider_starts_at_the_models_own_costs(visit, model):
    shown = figures(visit(model))
    assert (shown["miss_cost"], shown["alarm_cost"]) == (5, 1)
    names = {"cost": "cost", "single": "cost_of_single_action", "ignoring": "cost_ignoring_costs"}
    for name, estimate in names.items():
        assert shown[name] == float(f"{model.estimates_[estimate].value:.3g}")


def test_at_even_costs_the_slider_shows_the_confusion_table(visit, model):
    page = visit(model)
    page.locator("#ratio").fill("100")
    shown = figures(page)
    assert model.classes_.tolist() == ["<img src=x>", "good"]
    assert (
        (shown["caught"], shown["missed"]),
        (shown["alarms"], shown["cleared"]),
    ) == model.diagnostics_.confusion
    assert shown["threshold"] == 50


@pytest.mark.parametrize(("key", "step"), [("PageUp", 43), ("ArrowLeft", 22), ("Home", -100)])
def test_a_moved_slider_agrees_with_learning_at_those_costs(visit, model, learn, loans, key, step):
    page = visit(model)
    page.locator("#ratio").press(key)
    shown, miss, alarm = figures(page), math.exp(0.07 * max(0, step)), math.exp(0.07 * max(0, -step))
    costs = prudent.Costs(
        {"pass": {"good": 0, "<img src=x>": miss}, "flag": {"good": alarm, "<img src=x>": 0}}
    )
    assert (shown["miss_cost"], shown["alarm_cost"]) == pytest.approx((miss, alarm), rel=5e-3)
    for nudge, action in ((-0.01, "pass"), (0.01, "flag")):
        chance = (shown["threshold"] + nudge) / 100
        risks = costs.risks({"<img src=x>": chance, "good": 1 - chance})
        assert min(risks, key=risks.get) == action
    cost = learn(loans, "</title><b>y", costs=costs).estimates_["cost"].value
    assert shown["cost"] == pytest.approx(cost, rel=5e-3)
    assert (miss * shown["missed"] + alarm * shown["alarms"]) / len(loans) == pytest.approx(cost)


def test_nothing_is_cut_off_with_many_classes_many_columns_and_long_names(visit, learn, model, regressor):
    rng = np.random.default_rng(0)
    labels = np.arange(312) % 26
    table = {
        f"{'long_name_' * 7}{n}": rng.normal(size=312) + (n < 3) * 1e3 * (labels % (n + 4)) for n in range(80)
    }
    table["y"] = [f"Complaint number {label}, as recorded by the regional office" for label in labels]
    for one in (learn(table, "y"), model, regressor):
        page = visit(one)
        for width in (1200, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(FAULTS) == []
