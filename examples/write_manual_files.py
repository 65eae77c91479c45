"""Write the small, made-up files that the manual's examples read, into the folder tryout/."""

from pathlib import Path

import numpy as np
import polars as pl

import prudent

rng = np.random.default_rng(0)


def loans(n_rows):
    income, debt = rng.lognormal(3.7, 0.35, n_rows).round(), rng.uniform(0, 40, n_rows).round()
    home, age = rng.choice(["owns", "rents", "with family"], n_rows), rng.integers(20, 70, n_rows)
    is_bad = rng.logistic(6 * debt / income - 5 + 1.6 * (home == "rents") + 1.2 * (age < 28)) > 0
    table = pl.DataFrame({"income": income, "debt": debt, "home": home, "age": age})
    is_known = pl.Series(rng.random(n_rows) > 0.05)
    return table.with_columns(pl.when(is_known).then("income"), outcome=np.where(is_bad, "bad", "good"))


def houses(n_rows):
    area, age = rng.integers(30, 200, n_rows), rng.integers(80, size=n_rows)
    city = rng.choice(["Oslo", "Rome"], n_rows)
    price = rng.normal(90_000 + 1_200 * area - 500 * age + 50_000 * (city == "Oslo"), 10_000).round(-2)
    return pl.DataFrame({"area": area, "age": age, "city": city, "price": price})


def groceries(n_baskets):
    meals = [
        ["pasta", "tomatoes", "basil"],
        ["tea", "milk"],
        ["bread", "butter"],
        ["flour", "sugar"],
        ["rice"],
    ]
    baskets = (
        [item for meal in meals if rng.random() < 0.3 for item in meal if rng.random() < 0.7]
        for _ in range(n_baskets)
    )
    return "".join(",".join(basket) + "\n" for basket in baskets if basket)


folder = Path("tryout")
folder.mkdir(exist_ok=True)
past = loans(600)
past.write_csv(folder / "loans.csv")
past.write_excel(folder / "loans.xlsx", worksheet="2024")
loans(200).write_csv(folder / "march.csv")
loans(20).drop("outcome").write_csv(folder / "applications.csv")
houses(200).write_csv(folder / "houses.csv")
(folder / "groceries.csv").write_text(groceries(1_000))
(folder / "costs.csv").write_text("action,good,bad\napprove,0,5\ndecline,1,0\n")
(folder / "prices.csv").write_text("column,price\nincome,0.05\n")

weather = {"name": "Weather", "table": {"rain": 0.4, "sun": 0.6}}
forecast = {
    "name": "Forecast",
    "table": [[0.8, 0.2], [0.2, 0.8]],
    "parents": "Weather",
    "states": ["wet", "dry"],
}
umbrella = (
    prudent.InfluenceDiagram()
    .add(**weather)
    .add(**forecast)
    .add_decision("Umbrella", ["take", "leave"], parents="Forecast")
    .add_utility("Comfort", [[70, 0], [20, 100]], parents=["Weather", "Umbrella"])
)
prudent.write_network(umbrella, folder / "umbrella.bifxml")
prudent.write_network(prudent.BayesNet().add(**weather).add(**forecast), folder / "weather.bif")
(folder / "days.csv").write_text("day,Forecast\nMonday,wet\nTuesday,\nWednesday,dry\n")
