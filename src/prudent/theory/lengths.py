"""The length of a message that sends a hypothesis, and then the labels with its help."""

from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class DescriptionLength:
    """length(h) and length(D | h) in bits, each with the code that gives it."""

    hypothesis: float
    data: float
    hypothesis_code: str
    data_code: str

    @property
    def total(self) -> float:
        return self.hypothesis + self.data

    def __repr__(self) -> str:
        return (
            f"{self.total:,.1f} bits in all\n"
            f"  length(h)     = {self.hypothesis:,.1f}: {self.hypothesis_code}\n"
            f"  length(D | h) = {self.data:,.1f}: {self.data_code}"
        )
