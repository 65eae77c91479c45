"""A learner with its settings, and the form in which it sees the table."""

from dataclasses import dataclass
from typing import Any

from prudent.auto.search.adapted import Form
from prudent.learners.base import Learner
from prudent.learners.bayes.gaussian import GaussianClassifier
from prudent.learners.bayes.naive import NaiveBayesClassifier
from prudent.learners.bayes.network import BayesNetClassifier
from prudent.learners.ensembles.adaboost import AdaBoostClassifier
from prudent.learners.ensembles.bagging import BaggingClassifier, BaggingRegressor
from prudent.learners.kernel_ridge import KernelRidgeClassifier, KernelRidgeRegressor
from prudent.learners.linear.logistic import LogisticClassifier
from prudent.learners.linear.regression import LinearRegressor
from prudent.learners.neighbors.local import LocalClassifier, LocalRegressor
from prudent.learners.neighbors.nearest import NeighborsClassifier, NeighborsRegressor
from prudent.learners.neural.estimators import NeuralClassifier, NeuralRegressor
from prudent.learners.perceptrons.perceptron import Perceptron
from prudent.learners.svm.classifier import SVMClassifier
from prudent.learners.svm.regressor import SVMRegressor
from prudent.learners.trees.boosted import BoostedTreesClassifier, BoostedTreesRegressor
from prudent.learners.trees.forest import ForestClassifier, ForestRegressor
from prudent.learners.trees.single import TreeClassifier, TreeRegressor

# Each family's classifier, then its regressor. A recipe can name no other class.
FAMILIES: dict[str, tuple[type[Learner], ...]] = {
    "AdaBoost": (AdaBoostClassifier,),
    "Bagging": (BaggingClassifier, BaggingRegressor),
    "BayesNet": (BayesNetClassifier,),
    "BoostedTrees": (BoostedTreesClassifier, BoostedTreesRegressor),
    "Forest": (ForestClassifier, ForestRegressor),
    "Gaussian": (GaussianClassifier,),
    "KernelRidge": (KernelRidgeClassifier, KernelRidgeRegressor),
    "Linear": (LinearRegressor,),
    "Local": (LocalClassifier, LocalRegressor),
    "Logistic": (LogisticClassifier,),
    "NaiveBayes": (NaiveBayesClassifier,),
    "Neighbors": (NeighborsClassifier, NeighborsRegressor),
    "Neural": (NeuralClassifier, NeuralRegressor),
    "Perceptron": (Perceptron,),
    "SVM": (SVMClassifier, SVMRegressor),
    "Tree": (TreeClassifier, TreeRegressor),
}


@dataclass(frozen=True)
class Candidate:
    """One line of the portfolio.

    Attributes:
        max_rows: If given, it learns from a sample of each fold.
        seconds: A guess at the time for one fit to all rows, on one ordinary core.
        after: It is tried only if the candidate of this name showed promise.
    """

    name: str
    learner: type[Learner]
    settings: dict[str, Any]
    forms: tuple[Form, ...] = ()
    max_rows: int | None = None
    seconds: float = 0.0
    after: str | None = None

    @property
    def has_stages(self) -> bool:
        return self.learner.fit_in_stages is not Learner.fit_in_stages

    def make(self, **if_it_has: Any) -> Learner:
        learner = self.learner(**self.settings)
        learner.set_params(**{name: if_it_has[name] for name in if_it_has.keys() & learner.get_params()})
        return learner
