"""Numbers and lists as they appear in printed answers."""

import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

MOST_SHOWN = 12


def counted(count: float, noun: str = "", plural: str = "") -> str:
    """1 row, 1,899 rows, 1.27e30 rows. A count may be far too large for a float."""
    if count == math.inf:
        digits = "infinitely many"
    elif count < 10**15:
        digits = f"{count:,.0f}"
    else:
        power, rest = divmod(math.log10(count) + 1e-9, 1)
        digits = f"{10**rest:.3g}e{power:.0f}"
    return f"{digits} {noun if count == 1 else plural or (noun and noun + 's')}".rstrip()


def at_most(value: float) -> str:
    """An upper bound, rounded up, so that it is still true as printed."""
    return _rounded(value, ROUND_CEILING)


def at_least(value: float) -> str:
    return _rounded(value, ROUND_FLOOR)


def confidence(delta: float) -> str:
    """1 - delta, which is never rounded up to certainty."""
    return f"1 - {at_most(delta)}" if delta < 1e-6 else f"{float(100 - 100 * Decimal(at_most(delta))):.12g}%"


def shown(value: Any) -> str:
    """A point or a label."""
    if isinstance(value, tuple):
        return f"({', '.join(map(shown, value))})"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def described(hypothesis: Any) -> str:
    """A plain function would print as its address."""
    name = getattr(hypothesis, "__name__", None) or str(hypothesis)
    return "a function" if name == "<lambda>" else name


def signs(labels: Iterable[bool]) -> str:
    return " ".join("+" if label else "-" for label in labels)


def listed(items: Sequence[Any], total: int | None = None, separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    hidden = (len(items) if total is None else total) - MOST_SHOWN
    more = [f"and {counted(hidden)} more"] if hidden > 0 else []
    return separator.join([*map(shown, items[:MOST_SHOWN]), *more])


def aligned(rows: Iterable[Sequence[str]]) -> str:
    """An indented table."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _rounded(value: float, direction: str) -> str:
    without_noise = Decimal(f"{value:.14g}")
    return f"{float(Context(prec=4, rounding=direction).plus(without_noise)):g}"
