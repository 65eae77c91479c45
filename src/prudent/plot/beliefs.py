"""Uncertainty: of a coin, and about hypotheses."""

import numpy as np
from matplotlib.axes import Axes

from prudent.learners.parameters import one_of, real, whole
from prudent.plot.canvas import (
    Entry,
    add_legend,
    as_counts,
    as_percent,
    canvas,
    name_axes,
    require,
    strokes,
    unsuitable,
)
from prudent.present.palette import FAINT, ORANGE, PAPER, SERIES, color_of
from prudent.theory.information import entropy
from prudent.theory.posteriors import Posterior

_MOST_BARS = 60


def binary_entropy(p: float | None = None, *, ax: Axes | None = None) -> Axes:
    """The entropy of two classes, by the share of one of them. A dot marks the share `p`.

    >>> import prudent
    >>> prudent.plot.binary_entropy(9 / 14).get_legend().get_texts()[0].get_text()
    'H(0.643) = 0.940 bits'
    """
    require("p", p, one_of(None) | real(at_least=0, at_most=1))
    shares = (1 - np.cos(np.linspace(0, np.pi, 201))) / 2  # Dense where the curve is steep.
    with canvas(ax) as ax:
        ax.plot(shares, list(map(_bits, shares)), **strokes(0))
        ax.set(xlim=(0, 1), ylim=(0, 1.05))
        name_axes(ax, "share of one class, p", "entropy in bits")
        if p is not None:
            dot = ax.scatter(p, _bits(p), 50, ORANGE, zorder=3, clip_on=False)
            add_legend(ax, [(dot, f"H({p:.3g}) = {_bits(p):.3f} bits")])
    return ax


def _bits(share: float) -> float:
    return entropy({"one": share, "other": 1 - share})


def posterior(belief: Posterior, *, top: int = 8, ax: Axes | None = None) -> Axes:
    """The result of `theory.posterior`: the prior, and then the posterior after each example.

    The `top` hypotheses, by the most that each ever had, get a colour. The rest are pooled.

    >>> import prudent
    >>> signs = {"plus": lambda x: "+", "minus": lambda x: "-"}
    >>> ax = prudent.plot.posterior(prudent.theory.posterior(signs, [1], ["+"]))
    >>> [label.get_text() for label in ax.get_legend().get_texts()]
    ['minus', 'plus']
    """
    if not isinstance(belief, Posterior):
        raise unsuitable(belief, "the result of prudent.theory.posterior")
    require("top", top, whole(at_least=1, at_most=len(SERIES)))
    names, history = list(belief.history[0]), np.array([[*step.values()] for step in belief.history]).T
    leading = np.lexsort((-history[:, -1], -history.max(axis=1)))[:top]
    leading = leading[np.argsort(-history[leading, -1], kind="stable")]
    layers = [(names[at], history[at], color_of(rank)) for rank, at in enumerate(leading)]
    if len(names) > top:
        layers.append((f"the other {len(names) - top:,}", 1 - history[leading].sum(axis=0), FAINT))
    steps, below = np.arange(history.shape[1]), np.zeros(history.shape[1])
    with canvas(ax) as ax:
        entries: list[Entry] = []
        for name, shares, color in layers:
            if len(steps) <= _MOST_BARS:
                drawn = ax.bar(steps, shares, 0.85, below, color=color, edgecolor=PAPER, linewidth=0.6)[0]
            else:
                drawn = ax.fill_between(steps, below, below + shares, color=color, linewidth=0, step="mid")
            entries.append((drawn, name))
            below = below + shares
        ax.set(xlim=(-0.5, len(steps) - 0.5), ylim=(0, 1))
        ax.grid(False)
        as_counts(ax.xaxis)
        as_percent(ax.yaxis)
        name_axes(ax, "examples seen", "probability")
        add_legend(ax, reversed(entries))
    return ax
