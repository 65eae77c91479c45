"""Models saved by earlier releases, and what they answered.

`python -m tests.store.goldens` writes those that are missing. It never rewrites a file.
"""

import json
from pathlib import Path

import numpy as np
import polars as pl

import prudent
from prudent.auto.models import AutoLearner
from tests.learners.common.roster import LEARNERS, loans, make, outputs, target_for

FOLDER = Path(__file__).with_name("golden")
CASES = FOLDER / "cases.csv"

# Small models, with as many of the optional attributes and kinds of node as can be had.
_SETTINGS = {
    "n_estimators": 3,
    "max_depth": 4,
    "n_neighbors": 9,
    "multiway": True,
    "oob_score": True,
    "early_stopping": True,
}


def answers(model):
    """What a user can read from a model, as plain values."""
    return {
        "outputs": outputs(model, CASES).tolist(),
        "classes": list(getattr(model, "classes_", ())),
        "warned": [warning is not None for warning in model.warnings(CASES)],
        "findings": [finding.message for finding in model.findings_],
        "estimates": {name: vars(estimate) for name, estimate in getattr(model, "estimates_", {}).items()},
    }


def _table(n_rows, seed):
    """Loans, with the rarer kinds of column too."""
    frame, signal = loans(n_rows, seed)
    branch, price = np.random.RandomState(seed + 1).randint(80, size=(2, n_rows))
    frame = frame.with_columns(
        pl.col("opened").dt.strftime("%d/%m/%Y"),
        branch=pl.Series([f"branch {number}" for number in branch]),
        price=pl.Series([f"${100 * number:,}.50" for number in price]),
        account=pl.Series(2**60 + price),
        remark=pl.Series([f"call {row}" for row in range(n_rows)]),
        unused=None,
    )
    return frame, signal + 3 * (branch % 2) + price / 30


def _write_cases():
    """Ordinary rows, unseen categories, and blanks where training had none."""
    cases, row = _table(12, seed=2)[0], pl.int_range(pl.len())
    cases.with_columns(
        pl.when(row % 4 > 0).then("income"),
        pl.when(row % 5 > 0).then("town").otherwise(pl.lit("elsewhere")),
    ).write_csv(CASES)


def _with_constant_members():
    """Samples of one row have one class, so each member is a constant."""
    return make(prudent.BaggingClassifier, estimator=prudent.NaiveBayesClassifier(), max_samples=1)


def _with_words(frame):
    """Words alone, and words beside categories."""
    return frame.with_columns(
        remark=pl.format("{} {}", "remark", pl.col("branch").str.tail(1)),
        branch=pl.format("{} {}", "branch", pl.col("branch").str.tail(1)),
    )


def _with_every_form():
    """A blend whose members see derived features and an eased target."""
    run = {"learner": "BoostedTreesRegressor", "settings": {"n_estimators": 3, "max_leaf_nodes": 4}}
    run |= {"max_rows": None, "repeat": 0, "most_stages": None}
    forms = {"first": ["many_levels", "contrasts", "trend"], "second": ["root", "trend"]}
    runs = [run | {"name": name, "forms": each} for name, each in forms.items()]
    runs[1] |= {"learner": "KernelRidgeRegressor", "settings": {}, "max_rows": 40}
    return prudent.AutoRegressor(recipe={"seed": 0, "folds": 2, "runs": runs})


def _of_one_small_run():
    recipe = _with_every_form().recipe
    return prudent.AutoRegressor(recipe=recipe | {"runs": recipe["runs"][:1]})


def _own_levels(frame):
    """A level of the target for each branch, so that new branches are harder to predict."""
    return 20 * np.sin(frame["branch"].str.slice(7).cast(int).to_numpy() ** 2)


def _with_one_tree(learner):
    """A recipe, with which no part of the explanation is skipped."""
    run = {"name": "Tree", "learner": learner, "settings": {"max_depth": 3}, "forms": [], "max_rows": None}
    return {"seed": 0, "folds": 2, "runs": [run | {"repeat": 0, "most_stages": None}]}


def write_missing():
    FOLDER.mkdir(exist_ok=True)
    if not CASES.exists():
        _write_cases()
    frame, signal = _table(400, seed=0)
    models = {learner.__name__: make(learner, **_SETTINGS) for learner in LEARNERS}
    models |= {
        "ConstantMembers": _with_constant_members(),
        "Blend": _with_every_form(),
        "Calibrated": make(prudent.MinRiskClassifier, estimator=prudent.TreeClassifier(max_depth=5)),
        "Costs": make(prudent.AutoRegressor, costs=prudent.Costs(too_high=1, too_low=3)),
        "Caveat": _of_one_small_run(),
        "Explained": prudent.AutoClassifier(recipe=_with_one_tree("TreeClassifier")),
        "Intervals": prudent.AutoRegressor(recipe=_with_one_tree("TreeRegressor")),
        "Outlined": prudent.AutoClassifier(recipe=_with_one_tree("TreeClassifier")),
        "Words": make(prudent.LogisticClassifier),
    }
    for name, model in models.items():
        path = FOLDER / f"{name}.prudent"
        if not path.exists():
            is_audited = isinstance(model, AutoLearner)  # It leaves a row number out, and records why.
            table = _with_words(frame) if name == "Words" else frame
            target = target_for(
                model, signal + 20 * (name == "Blend") + _own_levels(frame) * (name == "Caveat")
            )
            two_classes = np.where(target == target[0], "yes", "no")
            model.fit(
                table.with_row_index() if is_audited else table,
                two_classes if name == "Explained" else target,
            )
            path.with_suffix(".json").write_text(json.dumps(answers(model)) + "\n")
            prudent.save(model, path)
            print("wrote", path)


if __name__ == "__main__":
    write_missing()
