"""Classification by a Bayes net, whose arcs are given, or learned as a tree."""

import difflib
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import thread_count
from prudent.learners.bayes.augment import augmenting_tree
from prudent.learners.bayes.base import IMPOSSIBLE, PRIORS, BayesClassifier
from prudent.learners.bayes.discrete import ClassNet, Ranges
from prudent.learners.parameters import N_JOBS, Rule, instance_of, one_of, real, whole
from prudent.learners.training import Training
from prudent.networks.bayes import BayesNet
from prudent.networks.checks import some_of, unknown_variable
from prudent.networks.intervals import BLANK_STATE, range_names
from prudent.networks.junction import Scope
from prudent.networks.learning.fitting import checked_arcs, scopes_of
from prudent.tables.names import distinct_names


@dataclass(eq=False, repr=False)
class BayesNetClassifier(BayesClassifier):
    """Tree-augmented naive Bayes, or a net with given arcs. See docs/bayes-classifiers.md.

    >>> switches = [[a, b] for a in ("up", "down") for b in ("up", "down")] * 5
    >>> model = BayesNetClassifier().fit(switches, ["on" if a == b else "off" for a, b in switches])
    >>> model.predict([["up", "up"], ["up", "down"]]).tolist()
    ['on', 'off']
    >>> model.network()
    BayesNet(3 variables, 3 arcs, 7 parameters)
    """

    arcs: Sequence[tuple[str, str]] | None = None
    _: KW_ONLY
    alpha: float = 1.0
    n_bins: int | None = None
    priors: Sequence[float] | None = None
    n_jobs: int | None = None

    restriction_bias = "Columns, cut into ranges, that depend on each other only along the net's arcs."
    preference_bias = "The tree that gains most likelihood, with tables smoothed towards naive Bayes."

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "arcs": one_of(None) | instance_of(list, tuple),
        "alpha": real(at_least=0, at_most=1e100),
        "n_bins": one_of(None) | whole(at_least=2, at_most=1024),
        "priors": PRIORS,
        "n_jobs": N_JOBS,
    }

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        deadline.check()
        totals, weights = self._learn_priors(training), training.row_weights()
        n_bins = self.n_bins or int(
            np.clip((totals.sum() / np.count_nonzero(totals)) ** (1 / 3) + 0.5, 3, 24)
        )
        self.ranges_ = Ranges.learn(training, n_bins)
        states, n_states = self.ranges_.states(training.values), np.append(self.ranges_.n_states, len(totals))
        states[-1] = training.target
        if self.arcs is None:
            scopes = augmenting_tree(states, n_states, weights, thread_count(self.n_jobs), deadline)
        else:
            scopes = self._given_scopes()
        self.tables_ = ClassNet.learn(states, n_states, scopes, weights, self.alpha)
        if self.priors is None:
            self.log_priors_ = np.where(totals > 0, self.tables_.log_priors.clip(max=0), IMPOSSIBLE)
        return self

    def log_likelihoods(self, values: Floats) -> Floats:
        logs = self.tables_.log_joints(self.ranges_.states(values), thread_count(self.n_jobs))
        logs -= self.tables_.log_priors
        return logs

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        self._check_priors(n_classes)
        if not (isinstance(self.ranges_, Ranges) and self.ranges_.fits(n_levels)):
            raise InputError("The model's ranges do not fit its columns.")
        n_states = [*self.ranges_.n_states.tolist(), n_classes]
        if not (isinstance(self.tables_, ClassNet) and self.tables_.fits(n_states)):
            raise InputError("The model's tables do not fit its columns and classes.")

    def network(self) -> BayesNet:
        """What was learned, as a net that can be asked anything, or written to a file.

        >>> model = BayesNetClassifier().fit({"sky": ["sun", "sun", "rain"]}, ["walk", "walk", "bus"])
        >>> model.network().arcs
        [('class', 'sky')]
        """
        names, net = self._names(), self.tables_.numbered
        states = [*map(self._state_names, range(len(names) - 1)), list(self.classes_[self.class_order_])]
        parents = {names[child]: [names[one] for one in own] for child, own in net.parents.items()}
        variables = dict(zip(names, map(distinct_names, states), strict=True))
        return BayesNet.from_arrays(variables, parents, dict(zip(names, net.split(net.cells), strict=True)))

    def _outputs(self, X: Any) -> Floats:
        """Summing a blank out is this model's own, exact, average over its values."""
        return self.predict_rows(self._fitted_schema().encode(X))

    def _state_names(self, index: int) -> list[str]:
        feature, ranges = self.schema_.features[index], self.ranges_
        cuts = ranges.cuts[ranges.bounds[index] : ranges.bounds[index + 1]]
        names = feature.levels or (range_names(cuts, feature.show) if len(cuts) else ["any"])
        return [*names, *[BLANK_STATE] * int(ranges.has_blanks[index])]

    def _names(self) -> tuple[str, ...]:
        """The features, and then the class: the one name in `arcs` that is no column."""
        features = [feature.name for feature in self._fitted_schema().features]
        named = dict.fromkeys(name for arc in checked_arcs("arcs", self.arcs or ()) for name in arc)
        others = [name for name in named if name not in features]
        for name in others:
            if difflib.get_close_matches(
                name.casefold(), [f.casefold() for f in features if f not in named], cutoff=0.8
            ):
                raise unknown_variable(name, features)
        if len(others) > 1:
            raise InputError(
                f"arcs name {some_of(others)}, which are no columns. Only the class may be none."
            )
        return distinct_names([*features, *(others or ["class"])])

    def _given_scopes(self) -> list[Scope]:
        if not hasattr(self, "schema_"):
            raise InputError("A member of an ensemble is not told the columns' names, so it can't take arcs.")
        names, arcs = self._names(), checked_arcs("arcs", self.arcs)
        if not any(names[-1] in arc for arc in arcs):
            arcs = [*((names[-1], name) for name in names[:-1]), *arcs]
        return scopes_of(arcs, names)
