"""Models that are quick to learn, and the same on any machine."""

import prudent
from prudent.tables.target import guess_task

_LEARNERS = {
    "regression": {"LinearRegressor": {"alpha": 1.0}, "TreeRegressor": {"max_depth": 3}},
    "classification": {"LogisticClassifier": {}, "TreeClassifier": {"max_depth": 3}},
}


def learn_quickly(table, target, **options):
    """A blend of a linear model and a small tree."""
    runs = [
        {"name": name, "learner": name, "settings": settings}
        | {"forms": [], "max_rows": None, "repeat": 0, "most_stages": None}
        for name, settings in _LEARNERS[guess_task(table[target]).task].items()
    ]
    return prudent.learn(table, target, recipe={"seed": 0, "folds": 5, "runs": runs}, **options)
