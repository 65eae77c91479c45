"""The format of the UAI competitions, for Bayes nets and Markov nets. It has numbers in place of names."""

import itertools
import math
import re
from collections.abc import Iterator

from prudent.core.arrays import Floats
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.networks.bayes import BayesNet
from prudent.networks.formats.nodes import Allowance
from prudent.networks.formats.text import Mistake, excerpt, numbers, spelled
from prudent.networks.markov import MarkovNet

MOST_STATES = 2**22

_AGRUMS_SCOPE = re.compile(r"^(?:\d++ ){4,}+  # ", re.MULTILINE)  # Two parents or more, then a comment.


class _Words:
    """A file's words, taken in order."""

    def __init__(self, text: str) -> None:
        self._text = re.sub(r"#[^\n]*", "", text)
        self._words = self._text.split()
        self._taken = 0

    def take(self, count: int, what: str) -> list[str]:
        self._taken += count
        if self._taken > len(self._words):
            raise self.error(f"the file ends before {what}.")
        return self._words[self._taken - count : self._taken]

    def integer(self, what: str, least: int = 0, most: int = 10**18) -> int:
        (word,) = self.take(1, what)
        if not (word.isdecimal() and len(word) < 19 and least <= int(word) <= most):
            span = f"{least} to {most}" if most > least else least
            raise self.error(f"expected {what}{f' ({span})' if most < 10**18 else ''}, not {excerpt(word)}.")
        return int(word)

    def table(self, size: int, owner: str) -> Floats:
        words = self.take(size, f"the end of the table of {owner!r}")
        try:
            return numbers(words, owner, "", 0)
        except Mistake:
            self._taken -= size - 1
            try:  # Again, now that it is worth finding the place.
                return numbers(words, owner, self._text, self._offset())
            except Mistake as mistake:
                raise mistake.in_text(self._text) from None

    def end(self) -> None:
        if self._taken < len(self._words):
            raise self.error(f"expected the end of the file, not {excerpt(self.take(1, '')[0])}.")

    def error(self, message: str) -> InputError:
        """About the word last taken."""
        return Mistake(self._offset(), message).in_text(self._text)

    def _offset(self) -> int:
        word = next(itertools.islice(re.finditer(r"\S+", self._text), self._taken - 1, None), None)
        return word.start() if word else len(self._text)


def read_uai(text: str) -> BayesNet | MarkovNet:
    words = _Words(text)
    is_bayes = words.take(1, "BAYES or MARKOV")[0].upper() == "BAYES"
    n_variables = words.integer("the number of variables", least=1)
    sizes = [words.integer(f"the number of states of variable {n}", least=1) for n in range(n_variables)]
    if sum(sizes) > MOST_STATES:
        raise words.error(f"the variables have {sum(sizes):,} states, and the limit is {MOST_STATES:,}.")
    scopes = [_scope(words, n_variables) for _ in range(words.integer("the number of tables"))]

    tables, allowance = [], Allowance()
    for scope in scopes:
        names, shape = tuple(map(str, scope)), [sizes[variable] for variable in scope]
        owner = " ".join(names)
        allowance.take(owner, shape)
        size = words.integer(f"the size of the table of {owner!r}", math.prod(shape), math.prod(shape))
        tables.append((names, words.table(size, owner)))
    words.end()

    variables = {str(variable): tuple(map(str, range(size))) for variable, size in enumerate(sizes)}
    net = _as_bayes(variables, tables) if is_bayes else MarkovNet.from_arrays(variables, tables)
    if is_bayes and _AGRUMS_SCOPE.search(text):
        message = (
            "If pyAgrum wrote this, its tables don't follow UAI's order. Save the net from there as BIF."
        )
        net.findings += (Finding("table_order", None, message),)
    return net


def _scope(words: _Words, n_variables: int) -> list[int]:
    length = words.integer("the number of variables in a table", most=n_variables)
    return [words.integer("a variable", most=n_variables - 1) for _ in range(length)]


def _as_bayes(
    variables: dict[str, tuple[str, ...]], tables: list[tuple[tuple[str, ...], Floats]]
) -> BayesNet | MarkovNet:
    """Many BAYES files have evidence multiplied in. Their product still means something, as a Markov net."""
    own_tables = {scope[-1]: table for scope, table in tables if scope}
    if not len(own_tables) == len(tables) == len(variables):
        lacking = next((name for name in variables if name not in own_tables), None)
        if lacking is not None and len(tables) < len(variables):
            raise InputError(f"Variable {lacking!r} has no table. Add it, or start the file with MARKOV.")
        reason = "Not every variable ends exactly one table"
    else:
        try:
            return BayesNet.from_arrays(variables, {scope[-1]: scope[:-1] for scope, _ in tables}, own_tables)
        except InputError as error:
            reason = str(error).rpartition(". ")[0]
    net = MarkovNet.from_arrays(variables, tables)
    net.findings = (Finding("markov", None, f"{reason}, so this BAYES file was read as a MarkovNet."),)
    return net


def read_evidence(text: str) -> dict[str, str]:
    """A count, then pairs of a variable and its state. Older files start with the number of cases, 1."""
    words = _Words(text)
    if len(text.split()) % 2 == 0:
        words.integer("the number of cases", 1, 1)
    count = words.integer("the number of observed variables")
    evidence = {str(words.integer("a variable")): str(words.integer("a state")) for _ in range(count)}
    if len(evidence) < count:
        raise words.error("a variable is observed twice. Give it one state.")
    words.end()
    return evidence


def write_uai(net: BayesNet | MarkovNet) -> Iterator[str]:
    places = {name: place for place, name in enumerate(net.variables)}
    yield "BAYES" if isinstance(net, BayesNet) else "MARKOV"
    yield str(len(places))
    yield " ".join(str(len(states)) for states in net.variables.values())
    yield str(len(net.factors))
    for factor in net.factors:
        yield " ".join(map(str, [len(factor.variables), *map(places.get, factor.variables)]))
    for factor in net.factors:
        yield f"\n{factor.values.size}\n{spelled(factor.values)}"


def keeps_names(net: BayesNet | MarkovNet) -> bool:
    """Whether every name is the number that it would be given."""
    variables = net.variables
    lists = (variables, *variables.values())
    return all(name == str(place) for names in lists for place, name in enumerate(names))
