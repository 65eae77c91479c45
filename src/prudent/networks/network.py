"""What Bayes nets and Markov nets share: named variables, and the questions that they answer."""

import math
import warnings
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from prudent.core.arrays import Floats
from prudent.core.display import Displayed
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.networks import batches, graphs
from prudent.networks.approximate import approximate
from prudent.networks.cases import read_cases
from prudent.networks.checks import SomeNames, Variables, listed, threads_for, unknown_variable, whole_number
from prudent.networks.estimates import Approximation, Marginals
from prudent.networks.evidence import Given, Impossible, Names, impossible
from prudent.networks.exact import Exact
from prudent.networks.factors import Factor
from prudent.networks.next_test import worth_of_tests
from prudent.networks.numbered import Numbered
from prudent.networks.ranking import ranked
from prudent.networks.sampling import Forward, seed_of
from prudent.tables.names import distinct_names

MOST_RESULTS = 10**9  # Cells in a frame of answers or samples.


class Network(Displayed):
    """Nets never change: whatever would change one returns a new one.

    Evidence (`given`) maps a variable to its state, to a set of states of which one holds, or to a dictionary
    with the likelihood of each state. Evidence of probability 0 is an error.
    """

    is_directed = False

    def __init__(self) -> None:
        self._variables: Variables = {}
        self.factors: tuple[Factor, ...] = ()
        self.findings: tuple[Finding, ...] = ()

    @property
    def variables(self) -> dict[str, tuple[str, ...]]:
        """Each variable's states. Names and states are text."""
        return dict(self._variables)

    def marginals(
        self,
        given: Given = None,
        variables: SomeNames | None = None,
        *,
        method: str = "exact",
        n_samples: int = 100_000,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> Marginals:
        """{variable: {state: probability}} given the evidence, for all `variables` by default.

        The other methods are "belief_propagation", "forward", "rejection", "likelihood_weighting" and
        "gibbs". Their dictionary also has `standard_errors` and `converged`.

        >>> import prudent
        >>> net = prudent.BayesNet().add("Rain", {"yes": 0.4, "no": 0.6})
        >>> net = net.add("Wet", [[0.9, 0.1], [0.2, 0.8]], parents="Rain", states=["yes", "no"])
        >>> round(net.marginals(given={"Wet": "yes"})["Rain"]["yes"], 2)
        0.75
        """
        evidence, targets = self._names.evidence(given), self._targets(variables)
        try:
            if method == "exact":
                return self._by_name(self._exact.posteriors(evidence, targets), targets)
            settings = method, n_samples, seed_of(random_state), threads_for(n_jobs)
            estimate = approximate(self._exact, evidence, targets, *settings)
        except Impossible:
            raise impossible(given) from None
        result = Approximation(self._by_name(estimate.beliefs, targets))
        result.method, result.n_steps, result.converged = method, estimate.n_steps, estimate.trouble is None
        result.standard_errors = None if estimate.errors is None else self._by_name(estimate.errors, targets)
        if estimate.trouble:
            warnings.warn(f"{method!r} has not converged: {estimate.trouble}", stacklevel=2)
        return result

    def probability(self, event: Given, given: Given = None) -> float:
        """P(event | given). The probability of some evidence is that of it as an event.

        >>> import prudent
        >>> net = prudent.BayesNet().add("Rain", {"yes": 0.4, "no": 0.6})
        >>> net = net.add("Wet", [[0.9, 0.1], [0.2, 0.8]], parents="Rain", states=["yes", "no"])
        >>> round(net.probability({"Rain": "yes"}, given={"Wet": "yes"}), 2)
        0.75
        """
        return math.exp(self.log_probability(event, given))

    def log_probability(self, event: Given, given: Given = None) -> float:
        """The natural log of `probability`, which does not underflow.

        >>> import prudent
        >>> round(prudent.BayesNet().add("Rain", {"yes": 0.4, "no": 0.6}).log_probability({"Rain": "yes"}), 3)
        -0.916
        """
        asked, known = self._names.evidence(event), self._names.evidence(given)
        try:
            log = self._exact.log_probability(asked.variables(), self._names.both(asked, known), known)
        except Impossible:
            raise impossible(given) from None
        return log if asked.soft and max(map(np.max, asked.soft.values())) > 1 else min(log, 0.0)

    def joint_factor(self, variables: SomeNames, given: Given = None) -> Factor:
        """The posterior of several variables together, with an axis of `.values` for each.

        >>> import prudent
        >>> net = prudent.BayesNet().add("Rain", {"yes": 0.4, "no": 0.6})
        >>> net = net.add("Wet", [[0.9, 0.1], [0.2, 0.8]], parents="Rain", states=["yes", "no"])
        >>> net.joint_factor(["Rain", "Wet"]).values.round(2).tolist()
        [[0.36, 0.04], [0.12, 0.48]]
        """
        names = tuple(dict.fromkeys(self._known(variables)))
        try:
            return Factor(names, self._exact.joint(self._names.evidence(given), tuple(self._targets(names))))
        except Impossible:
            raise impossible(given) from None

    def most_likely(self, given: Given = None, variables: SomeNames | None = None) -> dict[str, str]:
        """The likeliest states of all variables together; or of some, with the others summed out.

        >>> import prudent
        >>> net = prudent.BayesNet().add("Rain", {"yes": 0.4, "no": 0.6})
        >>> net = net.add("Wet", [[0.9, 0.1], [0.2, 0.8]], parents="Rain", states=["yes", "no"])
        >>> net.most_likely(given={"Wet": "yes"})
        {'Rain': 'yes', 'Wet': 'yes'}
        """
        if variables is not None:
            joint = self.joint_factor(variables, given)
            best = zip(
                joint.variables, np.unravel_index(joint.values.argmax(), joint.values.shape), strict=True
            )
            return {name: self._variables[name][state] for name, state in best}
        try:
            states = self._exact.best_states(self._names.evidence(given))
        except Impossible:
            raise impossible(given) from None
        return {name: own[state] for (name, own), state in zip(self._variables.items(), states, strict=True)}

    def infer(
        self, cases: Any, variables: SomeNames | None = None, *, n_jobs: int | None = None
    ) -> pl.DataFrame:
        """Exact marginals for each row of a frame or file, in columns named `variable=state`.

        A column of `cases` that is named after a variable is evidence, except where it is blank.

        >>> import prudent
        >>> net = prudent.BayesNet().add("Rain", {"yes": 0.4, "no": 0.6})
        >>> net = net.add("Wet", [[0.9, 0.1], [0.2, 0.8]], parents="Rain", states=["yes", "no"])
        >>> net.infer({"Wet": ["yes", None]}, variables="Rain")["Rain=yes"].round(2).to_list()
        [0.75, 0.4]
        """
        asked = () if variables is None else self._known(variables)
        targets = self._targets(None if variables is None else asked)
        rows = read_cases(cases, self._variables, asked)
        if (n_cells := rows.n_rows * sum(len(self._listing[v][1]) for v in targets)) > MOST_RESULTS:
            raise InputError(
                f"The answer would have {n_cells:,} cells. Give fewer cases, or fewer variables."
            )
        distinct, which, _ = rows.distinct()
        answers, is_impossible = batches.posteriors(self._exact, distinct, targets, threads_for(n_jobs))
        if is_impossible.any():
            row = int(is_impossible[which].argmax())
            raise impossible(rows.named(row, self._variables), f" in row {row + 1:,}")
        labels = [
            f"{name}={state}" for name, states in map(self._listing.__getitem__, targets) for state in states
        ]
        return pl.DataFrame(dict(zip(distinct_names(labels), answers.T.take(which, axis=1), strict=True)))

    def log_likelihoods(self, cases: Any, *, n_jobs: int | None = None) -> Floats:
        """For each row, the natural log of the probability of its evidence; -inf if it is impossible.

        >>> import prudent
        >>> net = prudent.BayesNet().add("Rain", {"yes": 0.4, "no": 0.6})
        >>> net.log_likelihoods({"Rain": ["yes", "no"]}).round(3).tolist()
        [-0.916, -0.511]
        """
        distinct, which, _ = read_cases(cases, self._variables).distinct()
        plan = self._exact.weighing(distinct.observed(), distinct.always_observed())
        log_total = self._exact.log_weight(self._names.evidence(None))
        if log_total == -math.inf:
            raise impossible(None)
        return batches.run_cases(plan, distinct, threads_for(n_jobs)).log_weights[which] - log_total

    def sample(
        self, n_rows: int, random_state: Any = None, *, given: Given = None, n_jobs: int | None = None
    ) -> pl.DataFrame:
        """Independent rows from the net, or from its exact posterior. Each column is an Enum of states.

        >>> import prudent
        >>> rows = prudent.BayesNet().add("Rain", {"yes": 0.4, "no": 0.6}).sample(10_000, random_state=0)
        >>> round((rows["Rain"] == "yes").mean(), 1)
        0.4
        """
        evidence, seed = self._names.evidence(given), seed_of(random_state)
        n_rows = whole_number("n_rows", n_rows, 0, MOST_RESULTS // len(self._variables))
        try:
            if self.is_directed and not evidence.variables():
                columns = Forward(self._exact.net).samples(n_rows, seed, threads_for(n_jobs))
            else:
                columns = self._exact.samples(evidence, n_rows, seed)
        except Impossible:
            raise impossible(given) from None
        labels = {
            states: pl.Series(states, dtype=pl.Enum(states)) for states in set(self._variables.values())
        }
        pairs = zip(self._variables.items(), columns, strict=True)
        return pl.DataFrame(
            {name: labels[states].gather(rows.view(np.uint32)) for (name, states), rows in pairs}
        )

    def next_test(
        self,
        target: str,
        given: Given = None,
        costs: Any = None,
        prices: Any = None,
        *,
        among: SomeNames | None = None,
    ) -> pl.DataFrame:
        """The unobserved variables, or those `among` them, by what each would tell about `target`.

        They are ranked by `bits`. With the `costs` of acting on the target, they are ranked by `net_value`:
        the expected saving (`value`) less the `price` of finding out, which is 0 if not in `prices`.

        >>> from prudent import BayesNet
        >>> net = BayesNet().add("Rain", {"yes": 0.5, "no": 0.5}).add("Windy", {"yes": 0.3, "no": 0.7})
        >>> net = net.add("Wet", [[1, 0], [0, 1]], parents="Rain", states=["yes", "no"])
        >>> net.next_test("Rain").rows()
        [('Wet', 1.0), ('Windy', 0.0)]
        """
        (target,) = self._known([target])
        observed = {self._listing[variable][0] for variable in self._names.evidence(given).hard()}
        if target in observed:
            raise InputError(f"The target {target!r} is given, so no test can tell more. Leave it out.")
        names = self._variables if among is None else dict.fromkeys(self._known(among))
        candidates = [name for name in names if name != target and name not in observed]
        columns = worth_of_tests(self.marginals, target, candidates, given, costs)
        return ranked(columns, prices, self._variables, net=costs is not None)

    def independent(self, first: SomeNames, second: SomeNames, given: SomeNames = ()) -> bool:
        """Whether the graph alone makes them independent given some others: d-separation, in a Bayes net.

        >>> import prudent
        >>> rows = {"Rain": [0, 1], "Sprinkler": [0, 1], "Wet": [0, 1]}
        >>> net = prudent.BayesNet.from_data(rows, arcs=[("Rain", "Wet"), ("Sprinkler", "Wet")])
        >>> net.independent("Rain", "Sprinkler"), net.independent("Rain", "Sprinkler", given=["Wet"])
        (True, False)
        """
        one, other, known = map(self._known, (first, second, given))
        return graphs.connected(self._scopes_among(one + other + known), one, set(known)).isdisjoint(other)

    def markov_blanket(self, name: str) -> list[str]:
        """The variables that share a table with this one: its parents, children and their other parents.

        >>> import prudent
        >>> rows = {"Rain": [0, 1], "Sprinkler": [0, 1], "Wet": [0, 1]}
        >>> net = prudent.BayesNet.from_data(rows, arcs=[("Rain", "Wet"), ("Sprinkler", "Wet")])
        >>> sorted(net.markov_blanket("Rain"))
        ['Sprinkler', 'Wet']
        """
        (name,) = self._known([name])
        near = {other for factor in self.factors if name in factor.variables for other in factor.variables}
        return [other for other in self._variables if other in near and other != name]

    def _scopes_among(self, names: Collection[str]) -> list[tuple[str, ...]]:
        return [factor.variables for factor in self.factors]

    def _known(self, names: SomeNames) -> tuple[str, ...]:
        texts = listed(names)
        for name in texts:
            if name not in self._variables:
                raise unknown_variable(name, self._variables)
        return texts

    def _targets(self, names: SomeNames | None) -> Sequence[int]:
        if names is None:
            return range(len(self._variables))
        return list(dict.fromkeys(map(self._names.variable, listed(names))))

    def _by_name(self, vector: Floats, targets: Sequence[int]) -> Marginals:
        if type(targets) is range:
            numbers = iter(vector.tolist())
            return {name: dict(zip(states, numbers)) for name, states in self._listing}  # noqa: B905
        offsets, listing = self._exact.net.offsets, self._listing
        return {
            listing[v][0]: dict(zip(listing[v][1], vector[offsets[v] : offsets[v + 1]].tolist(), strict=True))
            for v in targets
        }

    @cached_property
    def _listing(self) -> list[tuple[str, tuple[str, ...]]]:
        return list(self._variables.items())

    @cached_property
    def _names(self) -> Names:
        if not self._variables:
            raise InputError("The net has no variables. `add` returns a new net, so keep what it returns.")
        return Names(self._variables)

    @cached_property
    def _exact(self) -> Exact:
        number, n_states = self._names.numbers.__getitem__, list(map(len, self._variables.values()))
        scopes = [tuple(map(number, factor.variables)) for factor in self.factors]
        tables = [factor.values for factor in self.factors]
        if not self.is_directed:
            for variable in sorted(set(range(len(n_states))).difference(*scopes)):  # Each needs some table.
                scopes.append((variable,))
                tables.append(np.ones(n_states[variable]))
        return Exact(Numbered(n_states, scopes, tables, self.is_directed))

    def __getstate__(self) -> dict[str, Any]:
        """Plans are left out, and made again."""
        return {name: value for name, value in vars(self).items() if name != "_exact"}
