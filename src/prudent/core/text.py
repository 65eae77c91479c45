"""Users' text, made safe to show; and figures that several outputs share."""

import math
import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text` on one line, with the characters that would command a terminal spelled out."""
    return _CONTROLS.sub(lambda control: repr(control[0])[1:-1], text)


def chance_of(log_probability: float) -> str:
    """Also where the probability itself is too small for a float."""
    if log_probability > -700:
        return f"{math.exp(log_probability):.4g}"
    return f"10^{log_probability / math.log(10):.1f}"
