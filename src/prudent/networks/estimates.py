"""What the approximate methods return."""

from typing import NamedTuple

from prudent.core.arrays import Floats
from prudent.core.display import Displayed

Marginals = dict[str, dict[str, float]]


class Estimate(NamedTuple):
    """Vectors over all states of all variables. `trouble` says why they should not be trusted."""

    beliefs: Floats
    errors: Floats | None
    n_steps: int
    trouble: str | None = None


class Approximation(Displayed, Marginals):
    """Approximate marginals: a dictionary like the exact ones, that also says how far to trust it.

    Attributes:
        method: How they were found.
        standard_errors: A dictionary of the same shape; None for belief propagation, which draws nothing.
        converged: False if the messages did not settle, the chains disagree, or too few samples count.
        n_steps: The samples drawn, or the sweeps of belief propagation.
    """

    method: str
    standard_errors: Marginals | None
    converged: bool
    n_steps: int

    def __repr__(self) -> str:
        notes = [self.method, "converged" if self.converged else "NOT converged"]
        if self.standard_errors:
            greatest = max(max(errors.values()) for errors in self.standard_errors.values())
            notes.append(f"standard errors up to {greatest:.2g}")
        return f"Approximation({super().__repr__()}; {', '.join(notes)})"
