"""Printing users' text as text."""

import re
import sys

from prudent.core.findings import Finding

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text` on one line, with the characters that would command a terminal spelled out."""
    return _CONTROLS.sub(lambda control: repr(control[0])[1:-1], text)


def say(message: str) -> None:
    """Print a line that is not part of the result."""
    print(printable(message), file=sys.stderr)


def sentence(finding: Finding) -> str:
    return finding.message if finding.column is None else f"{finding.column}: {finding.message}"
