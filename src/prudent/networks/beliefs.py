"""Belief propagation between tables and variables. It is exact where they form a tree, as in a polytree.

A variable's belief is the product of its evidence and the messages from its tables. What it tells a table is
that belief without the table's own message. Everything is kept as logs.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.kernels import inline, kernel, subroutine
from prudent.networks.estimates import Estimate
from prudent.networks.evidence import Evidence, Impossible
from prudent.networks.links import LOG_SUM, plus
from prudent.networks.numbered import Numbered
from prudent.networks.ordering import end_to_end

_SETTLED = 1e-9
_UNDAMPED_SWEEPS = 20  # Messages that still move after these may be swinging to and fro.


def estimate_by_messages(
    net: Numbered, tables: Sequence[int], evidence: Evidence, most_sweeps: int
) -> Estimate:
    """Sweep to the first table and back out again, which on a tree settles every message at once."""
    outwards = _breadth_first(net, tables)
    members, bounds = end_to_end(net.scopes)
    offsets, starts = np.array(net.offsets), np.array(net.starts)
    slots = np.concatenate([[0], np.diff(offsets)[members].cumsum()])  # Where each message lies.
    beliefs, (messages, told, heard) = evidence.log_likelihoods(net), np.zeros((3, slots[-1]))
    schedule, picks = np.array(outwards[::-1] + outwards, np.int64), np.zeros(len(members), np.int64)
    for sweep in range(1, most_sweeps + 1):
        damping = 0.5 * (sweep > _UNDAMPED_SWEEPS)
        graph = members, bounds, slots, offsets, starts
        change = _sweep(schedule, *graph, net.log_cells, damping, beliefs, messages, told, heard, picks)
        if math.isnan(change):
            raise Impossible
        if change < _SETTLED:
            break
    totals = np.logaddexp.reduceat(beliefs, offsets[:-1])
    trouble = f"after {sweep} sweeps its messages still move by {change:.2g}. Try a sampling method."
    return Estimate(
        np.exp(beliefs - totals.repeat(net.n_states)), None, sweep, None if change < _SETTLED else trouble
    )


def _breadth_first(net: Numbered, tables: Sequence[int]) -> list[int]:
    holders: dict[int, list[int]] = {}
    for table in tables:
        for variable in net.scopes[table]:
            holders.setdefault(variable, []).append(table)
    found: dict[int, None] = {}
    for first in tables:
        level = [] if first in found else [first]
        while level:
            found.update(dict.fromkeys(level))
            near = itertools.chain(
                *(holders.pop(variable, ()) for table in level for variable in net.scopes[table])
            )
            level = [table for table in near if table not in found]
    return list(found)


@kernel
def _sweep(
    schedule: Ints,
    members: Ints,
    bounds: Ints,
    slots: Ints,
    offsets: Ints,
    starts: Ints,
    logs: Floats,
    damping: float,
    beliefs: Floats,
    messages: Floats,
    told: Floats,
    heard: Floats,
    picks: Ints,
) -> float:
    """Renew each table's messages in turn. Returns the greatest change, or NaN if no state is possible."""
    change = 0.0
    for table in schedule:
        first, last = bounds[table], bounds[table + 1]
        for edge in range(first, last):
            for slot in range(slots[edge], slots[edge + 1]):
                belief = beliefs[offsets[members[edge]] + slot - slots[edge]]
                told[slot], heard[slot] = belief - messages[slot] if belief > -math.inf else belief, -math.inf
        if not _marginalize(
            logs[starts[table] : starts[table + 1]], slots[first : last + 1], told, heard, picks
        ):
            return math.nan
        for edge in range(first, last):
            own, belief = slice(slots[edge], slots[edge + 1]), beliefs[offsets[members[edge]] :]
            change = max(change, _renew(heard[own], told[own], damping, messages[own], belief))
    return change


@subroutine
def _marginalize(table: Floats, slots: Ints, told: Floats, heard: Floats, picks: Ints) -> bool:
    """Sum the table, times all that it was told, onto each of its variables. Returns whether any is left."""
    n_axes, is_possible = len(slots) - 1, False
    for axis in range(n_axes):
        picks[axis] = slots[axis]
    for weight in table:
        for axis in range(n_axes):
            weight += told[picks[axis]]
        if weight > -math.inf:
            is_possible = True
            for axis in range(n_axes):
                heard[picks[axis]] = plus(heard[picks[axis]], weight, LOG_SUM)
        for axis in range(n_axes - 1, -1, -1):  # On to the next cell, like an odometer.
            picks[axis] += 1
            if picks[axis] < slots[axis + 1]:
                break
            picks[axis] = slots[axis]
    return is_possible


@inline
def _renew(heard: Floats, told: Floats, damping: float, message: Floats, belief: Floats) -> float:
    """The new message is what the table heard, without what this variable told it."""
    top, change = -math.inf, 0.0
    for state in range(len(heard)):
        if heard[state] > -math.inf:
            heard[state] = (1 - damping) * (heard[state] - told[state]) + damping * message[state]
        top = max(top, heard[state])
    for state in range(len(heard)):
        new = heard[state] - top
        change = max(change, abs(math.exp(new) - math.exp(message[state])))
        message[state], belief[state] = new, told[state] + new
    return change
