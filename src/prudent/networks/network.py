"""What Bayes nets and Markov nets share: named variables, and factors whose product is their distribution."""

from collections.abc import Iterable

from prudent.core.findings import Finding
from prudent.networks.checks import Variables, listed, unknown_variable
from prudent.networks.factors import Factor


class Network:
    """Nets never change: whatever would change one returns a new one."""

    def __init__(self) -> None:
        self._variables: Variables = {}
        self.factors: tuple[Factor, ...] = ()
        self.findings: tuple[Finding, ...] = ()

    @property
    def variables(self) -> dict[str, tuple[str, ...]]:
        """Each variable's states. Names and states are text."""
        return dict(self._variables)

    def _known(self, names: str | Iterable[str]) -> tuple[str, ...]:
        texts = listed(names)
        for name in texts:
            if name not in self._variables:
                raise unknown_variable(name, self._variables)
        return texts
