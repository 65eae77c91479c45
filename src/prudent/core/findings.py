"""What prudent noticed or decided about the data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One thing that a user should know about their data. `column` is None if it is about the table."""

    kind: str
    column: str | None
    message: str
