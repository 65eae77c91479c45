"""Tree-augmented naive Bayes: besides the class, each feature may have one other as a parent."""

import math

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.kernels import kernel, subroutine, unsigned
from prudent.core.threads import map_in_threads
from prudent.networks.junction import Scope

MOST_LINKED = 256  # Every pair is counted, so only the features that say most about the class take part.
_MOST_STATES = 64
_WORTH_THREADS = 2**20


def augmenting_tree(
    states: Array, n_states: Ints, weights: Floats, n_threads: int, deadline: Deadline
) -> list[Scope]:
    """Each variable's parents and then itself. The last row of `states` is the class.

    Chow and Liu's tree: the one whose arcs gain the most log-likelihood, given the class. An arc must gain
    more than 1 for each parameter that it adds, or the features would be better left apart.
    """
    label = len(states) - 1
    linked = np.flatnonzero((n_states[:-1] > 1) & (n_states[:-1] <= _MOST_STATES))
    nothing = np.zeros_like(states[label])
    scratch = int(n_states[label]) * (int(n_states[linked].max(initial=1)) + 1) ** 2

    def gains_with(groups: Array, n_groups: int, feature: int, others: Ints) -> Floats:
        gains = np.zeros(len(others))
        with deadline.expiring_on_error():
            deadline.check()
            cells = groups * np.int32(n_states[feature]) + states[feature]
            room = np.empty(2 * scratch)
            _gains(cells, n_groups, int(n_states[feature]), states, n_states, others, weights, room, gains)
        return gains

    # The strongest feature comes first, and is its tree's root.
    linked = linked[np.argsort(-gains_with(nothing, 1, label, linked).round(6), kind="stable")[:MOST_LINKED]]
    rows = map_in_threads(
        lambda place: gains_with(states[label], int(n_states[label]), linked[place], linked[:place]),
        range(len(linked)),
        n_threads if len(linked) ** 2 * len(weights) > _WORTH_THREADS else 1,
    )
    gains = np.zeros((len(linked), len(linked)))
    for place, row in enumerate(rows):
        gains[place, :place] = gains[:place, place] = row.round(6)
    scopes: list[Scope] = [*((label, feature) for feature in range(label)), (label,)]
    for child, parent in _rooted_forest(gains).items():
        scopes[linked[child]] = (label, int(linked[parent]), int(linked[child]))
    return scopes


def _rooted_forest(gains: Floats) -> dict[int, int]:
    """The parents in a forest of the greatest total gain, grown by Prim's method from its first node."""
    parents: dict[int, int] = {}
    reach, nearest = np.zeros(len(gains)), np.zeros(len(gains), np.int64)
    for _ in range(len(gains)):
        joining = int(reach.argmax())
        if reach[joining] > 0:
            parents[joining] = int(nearest[joining])
        reach[joining] = -1
        is_nearer = (reach >= 0) & (gains[joining] > reach)
        reach[is_nearer], nearest[is_nearer] = gains[joining, is_nearer], joining
    return parents


@kernel
def _gains(
    cells: Array,
    n_groups: int,
    height: int,
    states: Array,
    n_states: Ints,
    others: Ints,
    weights: Floats,
    room: Floats,
    gains: Floats,
) -> None:
    """For a feature and each of `others`: their information within groups, times the weight, less its cost.

    `cells` has each row's group times `height`, plus its state of the feature.
    """
    for place in range(len(others)):
        own, width = states[others[place]], n_states[others[place]]
        counts, margins = room[: n_groups * height * width], room[n_groups * height * width :]
        counts[:] = 0
        for row in range(len(cells)):
            counts[unsigned(cells[row] * width + own[row])] += weights[row]
        for group in range(n_groups):
            gains[place] += _gain(
                counts[group * height * width :], margins[:height], margins[height : height + width]
            )


@subroutine
def _gain(counts: Floats, by_row: Floats, by_column: Floats) -> float:
    by_row[:] = 0
    by_column[:] = 0
    fit = total = 0.0
    for row in range(len(by_row)):
        for column in range(len(by_column)):
            count = counts[row * len(by_column) + column]
            by_row[row] += count
            by_column[column] += count
            total += count
            fit += count * math.log(count) if count else 0.0
    n_parameters = 1
    for margin in (by_row, by_column):
        n_seen = 0
        for count in margin:
            fit -= count * math.log(count) if count else 0.0
            n_seen += count > 0
        n_parameters *= n_seen - 1
    return fit + total * math.log(total) - n_parameters if total else 0.0
