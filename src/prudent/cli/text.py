"""Printing users' text as text."""

import sys

from prudent.core.findings import Finding
from prudent.core.text import printable as printable


def say(message: str) -> None:
    """Print a line that is not part of the result."""
    print(printable(message), file=sys.stderr)


def sentence(finding: Finding) -> str:
    return finding.message if finding.column is None else f"{finding.column}: {finding.message}"
