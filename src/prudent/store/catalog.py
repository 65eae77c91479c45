"""Every class that a model file may name, and what each learner keeps of its fit.

A file holds these names and never an import path, so it can't reach any other code, and a class
may move to another module. A module is imported only when a file names one of its classes.
"""

import importlib
from typing import Any

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.findings import Finding
from prudent.tables.blanks import Blanks
from prudent.tables.schema import Schema


class Absent:
    """Stands for the value of an attribute that a model does not have."""


# Fitted attributes and their types. A type from a module that not every model needs is given as
# `object`, and left to the learner's `check_fit`.
Attributes = dict[str, Any]

# What `fit` adds to `fit_rows`. The members of an ensemble have none of it.
READING: Attributes = {
    "schema_": Schema,
    "blanks_": Blanks,
    "findings_": list[Finding],
    "n_features_in_": int,
    "feature_names_in_": Array | Absent,
    "classes_": Array | Absent,
    "class_order_": Ints | Absent,
}

_TREE = {"trees_": object, "ccp_alpha_": float}
_OUT_OF_BAG = {"oob_score_": float | Absent, "oob_error_": float | Absent, "out_of_bag_": Floats | Absent}
_FOREST = {"trees_": object, **_OUT_OF_BAG}
_ENSEMBLE = {"trees_": object, "members_": tuple[object, ...]}
_PERCEPTRON = {"model_": object, "sharpness_": float, "converged_": bool, "loss_curve_": Floats}
_ADABOOST = {**_ENSEMBLE, "errors_": Floats, "alphas_": Floats, "stopped_": str}
_BOOSTED = {
    "trees_": object,
    "baseline_": Floats,
    "n_classes_": int,
    "n_iter_": int,
    "validation_loss_": Floats,
}
_SVM = {"machines_": object, "n_iter_": int}
_NEIGHBORS = {"memory_": object, "n_neighbors_": int, "n_classes_": int}
_LOCAL = _NEIGHBORS | {"seed_": int}
_NEURAL = {
    "network_": object,
    "n_classes_": int,
    "target_scaling_": tuple[float, float],
    "training_loss_": Floats,
    "validation_loss_": Floats,
    "weight_size_": Floats,
    "n_iter_": int,
    "converged_": bool,
}
_AUTO = {
    "members_": object,
    "evidence_": object,
    "call_": dict[str, Any] | Absent,
    "blend_": Any,
    "grounds_": Any,
    "recipe_": dict[str, Any] | Absent,
}

LEARNERS: dict[str, tuple[str, Attributes]] = {
    "AdaBoostClassifier": ("learners.ensembles.adaboost", _ADABOOST),
    "AutoClassifier": ("auto.models", _AUTO),
    "AutoRegressor": ("auto.models", _AUTO),
    "BaggingClassifier": ("learners.ensembles.bagging", _ENSEMBLE | _OUT_OF_BAG),
    "BaggingRegressor": ("learners.ensembles.bagging", _ENSEMBLE | _OUT_OF_BAG),
    "BayesNetClassifier": (
        "learners.bayes.network",
        {"log_priors_": Floats, "ranges_": object, "tables_": object},
    ),
    "BoostedTreesClassifier": ("learners.trees.boosted", _BOOSTED),
    "BoostedTreesRegressor": ("learners.trees.boosted", _BOOSTED),
    "ForestClassifier": ("learners.trees.forest", _FOREST),
    "ForestRegressor": ("learners.trees.forest", _FOREST),
    "GaussianClassifier": (
        "learners.bayes.gaussian",
        {"log_priors_": Floats, "gaussians_": object, "categories_": object, "model_": object},
    ),
    "KernelRidgeClassifier": ("learners.kernel_ridge", {"expansion_": object}),
    "KernelRidgeRegressor": ("learners.kernel_ridge", {"expansion_": object}),
    "LinearRegressor": ("learners.linear.regression", {"model_": object, "n_iter_": int}),
    "LogisticClassifier": ("learners.linear.logistic", {"model_": object, "loss_curve_": Floats}),
    "MinRiskClassifier": (
        "decisions.min_risk",
        {"members_": tuple[object, ...], "calibration_": object, "grounds_": Any},
    ),
    "NaiveBayesClassifier": ("learners.bayes.naive", {"log_priors_": Floats, "likelihoods_": object}),
    "SVMClassifier": (
        "learners.svm.classifier",
        _SVM | {"n_classes_": int, "present_": Ints, "sigmoids_": Floats},
    ),
    "SVMRegressor": ("learners.svm.regressor", _SVM),
    "LocalClassifier": ("learners.neighbors.local", _LOCAL),
    "LocalRegressor": ("learners.neighbors.local", _LOCAL),
    "NeighborsClassifier": ("learners.neighbors.nearest", _NEIGHBORS),
    "NeighborsRegressor": ("learners.neighbors.nearest", _NEIGHBORS),
    "NeuralClassifier": ("learners.neural.estimators", _NEURAL),
    "NeuralRegressor": ("learners.neural.estimators", _NEURAL),
    "Perceptron": ("learners.perceptrons.perceptron", _PERCEPTRON),
    "RectangleClassifier": (
        "learners.rectangles.classifier",
        {"boxes_": object, "present_": Ints, "background_": int, "sharpness_": float},
    ),
    "TreeClassifier": ("learners.trees.single", _TREE),
    "TreeRegressor": ("learners.trees.single", _TREE),
}

# Dataclasses. Their own annotations say what their fields hold.
PARTS = {
    "Adapted": "auto.search.adapted",
    "Adapter": "auto.search.adapted",
    "Blend": "auto.search.blend",
    "Contrasts": "auto.search.derived",
    "LevelStatistics": "auto.search.derived",
    "Warp": "auto.search.adapted",
    "Appraisal": "decisions.appraisal",
    "Assessment": "stats.estimates",
    "Bands": "auto.evidence.bands",
    "CalibrationBin": "stats.diagnostics",
    "Dependence": "auto.explanation.partial_dependence",
    "Diagnosis": "selection.diagnosis",
    "Diagnostics": "stats.diagnostics",
    "Explanation": "auto.explanation.overview",
    "Importance": "auto.explanation.importance",
    "Misses": "stats.conformal",
    "ResidualBin": "stats.diagnostics",
    "Sketch": "stats.overlap",
    "SmallTree": "auto.explanation.small_tree",
    "Step": "learners.trees.outline",
    "Thresholds": "stats.diagnostics",
    "Blanks": "tables.blanks",
    "BooleanFormat": "tables.text",
    "Calibration": "stats.calibration",
    "Boxes": "learners.rectangles.boxes",
    "CategoryColumn": "tables.columns",
    "Caveat": "auto.evidence.caveats",
    "ClassNet": "learners.bayes.discrete",
    "Constant": "learners.members",
    "Costs": "stats.costs",
    "Likelihoods": "learners.bayes.likelihoods",
    "DateFormat": "tables.text",
    "Design": "tables.design",
    "EmptyColumn": "tables.columns",
    "Entry": "auto.evidence.leaderboard",
    "Errors": "decisions.quantities",
    "Estimate": "stats.intervals",
    "Evidence": "auto.evidence.record",
    "Expansion": "learners.kernel_ridge",
    "Finding": "core.findings",
    "Gaussians": "learners.bayes.densities",
    "Grounds": "decisions.grounds",
    "LinearModel": "learners.linear.model",
    "Machines": "learners.svm.machines",
    "Memory": "learners.neighbors.memory",
    "Inputs": "learners.neural.inputs",
    "Mixture": "tables.mixture",
    "Network": "learners.neural.network",
    "NumberColumn": "tables.columns",
    "NumberFormat": "tables.text",
    "Ranges": "learners.bayes.discrete",
    "Outliers": "tables.outliers",
    "Profile": "tables.profile",
    "Schema": "tables.schema",
    "Similarity": "learners.svm.similarity",
    "SuspectColumn": "tables.columns",
    "TextColumn": "tables.columns",
    "TimeColumn": "tables.times",
    "Trees": "learners.trees.nodes",
    "WordsColumn": "tables.columns",
}


def class_named(name: str) -> Any:
    """The class, or None if the name is in neither table."""
    module = LEARNERS[name][0] if name in LEARNERS else PARTS.get(name)
    return module and getattr(importlib.import_module(f"prudent.{module}"), name)
