"""Write scikit-learn's breast-cancer table as past and new cases, with costs and prices to decide by.

The costs and prices are made up. Their unit is the cost of one needless biopsy.
"""

from pathlib import Path

import polars as pl
import polars.selectors as cs
from sklearn.datasets import load_breast_cancer

N_NEW_CASES, N_UNFINISHED = 24, 8

source = load_breast_cancer()
cases = pl.DataFrame(source.data, schema=source.feature_names.tolist())
cases = cases.with_columns(diagnosis=source.target_names[source.target])
cases = cases.sample(fraction=1, shuffle=True, seed=0)

# For the last few, no texture and none of the "worst" measurements have been taken yet.
untaken = cs.starts_with("worst") | cs.contains("texture")
is_finished = pl.int_range(pl.len()) < N_NEW_CASES - N_UNFINISHED
new_cases = cases.head(N_NEW_CASES).drop("diagnosis").with_columns(pl.when(is_finished).then(untaken))

folder = Path("demo")
folder.mkdir(exist_ok=True)
cases.tail(-N_NEW_CASES).write_csv(folder / "breast_cancer.csv")
new_cases.write_csv(folder / "new_cases.csv")
(folder / "costs.csv").write_text("action,benign,malignant\ndischarge,0,20\nbiopsy,1,0\n")
(folder / "prices.csv").write_text("column,price\nworst texture,0.005\nworst area,0.01\n")
