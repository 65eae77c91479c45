"""Users' text, made safe to show."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text` on one line, with the characters that would command a terminal spelled out."""
    return _CONTROLS.sub(lambda control: repr(control[0])[1:-1], text)
