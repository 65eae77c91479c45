"""Write scikit-learn's breast-cancer table as two CSV files: past cases, and new ones to predict."""

from pathlib import Path

import polars as pl
from sklearn.datasets import load_breast_cancer

N_NEW_CASES = 10

source = load_breast_cancer()
cases = pl.DataFrame(source.data, schema=source.feature_names.tolist())
cases = cases.with_columns(diagnosis=source.target_names[source.target])
cases = cases.sample(fraction=1, shuffle=True, seed=0)

folder = Path("demo")
folder.mkdir(exist_ok=True)
cases.tail(-N_NEW_CASES).write_csv(folder / "breast_cancer.csv")
cases.head(N_NEW_CASES).drop("diagnosis").write_csv(folder / "new_cases.csv")
