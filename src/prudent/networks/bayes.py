"""Bayes nets: a table for each variable given its parents."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.networks import graphs
from prudent.networks.checks import (
    SomeNames,
    Variables,
    check_dictionaries,
    checked_parents,
    checked_states,
    counted,
    threads_for,
    unknown_variable,
)
from prudent.networks.conditionals import conditionals, wrong_sum
from prudent.networks.factors import Factor
from prudent.networks.learning.fitting import Arcs, Learned, Options, learn_arcs_too, learn_with_arcs, relearn
from prudent.networks.network import Network
from prudent.networks.sampling import seed_of
from prudent.networks.written import states_named


class BayesNet(Network):
    """A joint distribution, as a table for each variable given its parents.

    `factors` has the tables in the order of `variables`, each over the parents and then the variable.

    >>> net = BayesNet().add("Rain", {"yes": 0.4, "no": 0.6})
    >>> wet = {"yes": {"yes": 0.9, "no": 0.1}, "no": {"yes": 0.2, "no": 0.8}}
    >>> net = net.add("Wet", parents=["Rain"], table=wet)
    >>> net
    BayesNet(2 variables, 1 arc, 3 parameters)
    """

    is_directed = True

    def __init__(self) -> None:
        super().__init__()
        self._tables: dict[str, Factor] = {}

    def add(
        self, name: str, table: Any = None, *, parents: SomeNames = (), states: Sequence[str] | None = None
    ) -> Self:
        """A net with one more variable. This net is left as it is.

        The table is keyed by the parents' states, nested or as tuples, and then by the variable's own.
        With `states`, each row may be a list, or the whole table an array.

        >>> net = BayesNet().add("Rain", {"yes": 0.4, "no": 0.6})
        >>> net.add("Wet", [[0.9, 0.1], [0.2, 0.8]], parents="Rain", states=["yes", "no"]).arcs
        [('Rain', 'Wet')]
        """
        name = str(name)
        parents = checked_parents(name, parents)
        if name in self._variables:
            raise InputError(f"The net has a variable {name!r} already. Give the new one another name.")
        if table is None:
            raise _no_table(name)
        if states is None and not (states := states_named(table, len(parents))):
            raise InputError(
                f"The table of {name!r} does not name its states. Key it by the state of each parent and "
                "then by its own, or give states=[...]."
            )
        variables, family = {**self._variables, name: checked_states(name, states)}, (*parents, name)
        (factor,), empty_rows = conditionals(variables, [family], {name: table}, are_weights=False)
        return self._of(variables, {**self._tables, name: factor})._checked(empty_rows)

    @classmethod
    def from_arrays(
        cls,
        variables: Mapping[str, Sequence[str]],
        parents: Mapping[str, Sequence[str]],
        tables: Mapping[str, Any],
        *,
        normalize: bool = False,
    ) -> Self:
        """A net from each variable's states, parents (if it has any) and table, in any order.

        A table has an axis for each parent and then one for the variable, or is those numbers as rows
        or flat. With `normalize`, rows are weights, which may have any sum.

        >>> states = {"Wet": ["yes", "no"], "Rain": ["yes", "no"]}
        >>> BayesNet.from_arrays(states, {"Wet": ["Rain"]}, {"Rain": [0.4, 0.6], "Wet": [0.9, 0.1, 0.2, 0.8]})
        BayesNet(2 variables, 1 arc, 3 parameters)
        """
        check_dictionaries(variables=variables, parents=parents, tables=tables)
        known = {str(name): checked_states(name, states) for name, states in variables.items()}
        for name in (*parents, *tables):
            if name not in variables:
                raise unknown_variable(name, known)
        for name in variables:
            if name not in tables:
                raise _no_table(name)
        families = [(*checked_parents(str(name), parents.get(name)), str(name)) for name in variables]
        tables = {str(name): table for name, table in tables.items()}
        factors, empty_rows = conditionals(known, families, tables, normalize)
        net = cls._of(known, dict(zip(known, factors, strict=True)))
        net.topological_order()
        return net._checked(empty_rows)

    @classmethod
    def from_data(
        cls,
        data: Any,
        arcs: Arcs | None = None,
        *,
        states: Mapping[str, Sequence[str]] | None = None,
        prior_rows: float = 1.0,
        max_parents: int | None = None,
        required: Arcs = (),
        forbidden: Arcs = (),
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> Self:
        """A net learned from a frame or file, with a variable for each column. Blanks are handled by EM.

        Without `arcs`, which are (parent, child) pairs, they are chosen by BIC too. The other options are
        described in docs/networks.md.

        >>> days = {"Rain": ["yes", "yes", "no", "no", "no"], "Wet": ["yes", "yes", "yes", "no", None]}
        >>> net = BayesNet.from_data(days, [("Rain", "Wet")], prior_rows=0)
        >>> round(net.probability({"Wet": "yes"}), 2)
        0.7
        """
        options = Options(prior_rows, seed_of(random_state), threads_for(n_jobs))
        if arcs is None:
            return cls._learned(learn_arcs_too(data, required, forbidden, max_parents, states, options))
        if required or forbidden or max_parents is not None:
            raise InputError("required, forbidden and max_parents guide the search for arcs. Leave out arcs.")
        return cls._learned(learn_with_arcs(data, arcs, states, options))

    def refit(self, data: Any, *, prior_rows: float = 1.0, n_jobs: int | None = None) -> Self:
        """A net with these states and arcs, and numbers learned from `data`. EM starts at this net's.

        >>> net = BayesNet().add("Rain", {"yes": 0.4, "no": 0.6})
        >>> net.refit({"Rain": ["yes", "no", "no", "no"]}, prior_rows=0).table("Rain").tolist()
        [0.25, 0.75]
        """
        options = Options(prior_rows, None, threads_for(n_jobs))
        return self._learned(relearn(data, self._variables, self._exact.net, options))

    @classmethod
    def _learned(cls, learned: Learned) -> Self:
        names, numbered = list(learned.variables), learned.net
        parents = {names[child]: [names[one] for one in own] for child, own in numbered.parents.items()}
        tables = dict(zip(names, numbered.split(numbered.cells), strict=True))
        net = cls.from_arrays(learned.variables, parents, tables)
        net.findings = tuple(learned.findings)
        return net

    @classmethod
    def _of(cls, variables: Variables, tables: dict[str, Factor]) -> Self:
        net = cls()
        net._variables, net._tables, net.factors = variables, tables, tuple(tables.values())
        return net

    def _checked(self, empty_rows: Mapping[str, list[int]]) -> Self:
        """This net, if the rows that held only zeros are for states that can't occur."""
        for name, rows in empty_rows.items():
            chances = self.joint_factor(self.parents[name]).values.ravel()
            for row in rows:
                if chances[row] > 0:
                    raise wrong_sum(self._variables, self._tables[name].variables, row, 0)
        return self

    @property
    def parents(self) -> dict[str, tuple[str, ...]]:
        """Each variable's parents, in the order of its table's axes."""
        return {name: factor.variables[:-1] for name, factor in self._tables.items()}

    @property
    def arcs(self) -> list[tuple[str, str]]:
        """Every (parent, child)."""
        return [(parent, name) for name, parents in self.parents.items() for parent in parents]

    @property
    def n_parameters(self) -> int:
        """The numbers that are free to choose: all but one in each row."""
        return sum(table.values.size - table.values.size // table.values.shape[-1] for table in self.factors)

    def table(self, name: str) -> Floats:
        """P(variable | parents), read-only, with an axis for each parent and then one for the variable.

        >>> BayesNet().add("Rain", {"yes": 0.4, "no": 0.6}).table("Rain").tolist()
        [0.4, 0.6]
        """
        return self._tables[self._known([name])[0]].values

    def topological_order(self) -> list[str]:
        """The variables, each after its parents.

        >>> rows = {"Wet": ["yes", "no"], "Rain": ["yes", "no"]}
        >>> list(BayesNet.from_data(rows, arcs=[("Rain", "Wet")]).topological_order())
        ['Rain', 'Wet']
        """
        return graphs.topological_order(self.parents)

    def _scopes_among(self, names: Collection[str]) -> list[tuple[str, ...]]:
        """Cutting every path among the families of the ancestors is the same as d-separation."""
        return [self._tables[name].variables for name in graphs.ancestors(self.parents, names)]

    def __repr__(self) -> str:
        counts = {"variable": len(self._variables), "arc": len(self.arcs), "parameter": self.n_parameters}
        return f"BayesNet({', '.join(counted(number, noun) for noun, number in counts.items())})"


def _no_table(name: str) -> InputError:
    return InputError(f"Variable {name!r} has no table. Give its probabilities.")
