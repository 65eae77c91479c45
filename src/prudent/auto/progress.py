"""How `learn` tells its caller what it is doing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias


@dataclass(frozen=True)
class Step:
    """What `learn` is about to do. While searching, `done` of `total` fits are behind it."""

    stage: Literal["reading", "compiling", "searching", "estimating"]
    message: str
    done: int = 0
    total: int | None = None


Progress: TypeAlias = Callable[[Step], None]

COMPILING = Step("compiling", "Compiling for this machine. It happens once, and the budget doesn't pay.")


def silent(step: Step) -> None:
    """The progress display that shows nothing."""
