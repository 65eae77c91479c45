"""The depth-first search for frequent, closed and maximal itemsets: Eclat on bit sets.

A node is an itemset, its *cover* (the baskets that hold it), and the *candidates* that could be added and
leave it frequent, rarest first. A child adds one candidate, and its own children add only later ones, so
that each itemset is met once. Three facts save most of the work:

- An item in every basket of the cover is *implied*. It is not searched, as adding it changes no count.
- If an item that was passed over is implied, nothing from here down is closed or maximal.
- If the itemset with all its later candidates is frequent, nothing else from here down can be maximal.

No node needs to know what another has found, so threads can search under different first items (*roots*).
"""

from typing import NamedTuple

from prudent.associations.bitsets import count_common, fill, intersect
from prudent.associations.database import Database
from prudent.associations.projection import project, rarer_item_reaches
from prudent.core.arrays import Array, Ints
from prudent.core.kernels import inline, kernel, subroutine, unsigned

ALL, CLOSED, MAXIMAL = range(3)

# Where a search is, so that it can return to Python and carry on.
NEXT_ROOT, STOP_ROOT, DEPTH, WIDTH = range(4)
# A node's candidates are candidates[FIRST:END], of which NEXT is to be tried. It has SIZE items in `path`.
FIRST, NEXT, END, SIZE = range(4)
# A record is these three numbers and then items. Each choice of the optional items is an itemset.
COUNT, N_REQUIRED, N_OPTIONAL, HEADER = range(4)

_COLUMN = 2**32 - 1  # A candidate is count << 32 | column, so that candidates sort by count.
_WORK_PER_STEP = 16  # What counting costs beside its words.
_WORK_PER_HOLDER = 256


class Goal(NamedTuple):
    kind: int
    min_count: int
    max_length: int


class Stack(NamedTuple):
    """The nodes from the empty itemset, at depth 0, to the current one."""

    place: Ints
    nodes: Ints
    covers: Ints
    candidates: Ints
    path: Ints  # Each node's own item, and then those that it implies.
    columns: Ints  # The baskets of each item...
    items: Ints  # ...and the rank of that item.
    tallies: Ints
    touched: Ints
    pairs: Ints


@kernel
def search(data: Database, goal: Goal, stack: Stack, records: Array, room: int, work: int) -> int:
    """Write records until the search ends, `room` is passed or `work` is used up. Returns their length."""
    place, nodes = stack.place, stack.nodes
    depth, length = place[DEPTH], 0
    while length < room and work > 0:
        if depth > 0 and nodes[depth, NEXT] == nodes[depth, END]:
            depth -= 1
            continue
        if depth == 0:
            if place[NEXT_ROOT] >= place[STOP_ROOT]:
                break
            work -= _open_root(data, goal, stack)
        work -= (nodes[depth, END] - nodes[depth, FIRST]) * (place[WIDTH] + _WORK_PER_STEP)
        count = _make_child(goal, stack, depth)
        if not count or (goal.kind != ALL and _is_dead_end(data, goal, stack, depth + 1, count)):
            continue
        depth += 1
        if goal.kind == MAXIMAL:
            count = _look_ahead(data, goal, stack, depth, count)
        if count:
            length = _record(goal, stack, depth, count, records, length)
    place[DEPTH] = depth
    return length


@subroutine
def _open_root(data: Database, goal: Goal, stack: Stack) -> int:
    """Set up the empty itemset, with the next root as its next candidate. Returns the work done."""
    root = stack.place[NEXT_ROOT]
    stack.place[NEXT_ROOT] += 1
    if data.is_dense:
        n_columns, width = len(data.counts), data.width
        own = n_columns - 1 - root
        for column in range(n_columns):
            stack.candidates[n_columns - 1 - column] = column
    else:
        n_columns, width = project(
            data, root, goal.min_count, stack.tallies, stack.touched, stack.pairs, stack.items, stack.columns
        )
        own = 0
        for column in range(n_columns):
            stack.candidates[column] = column
    stack.candidates[own] |= data.counts[root] << 32
    stack.place[WIDTH] = width
    stack.nodes[0, FIRST], stack.nodes[0, NEXT], stack.nodes[0, END], stack.nodes[0, SIZE] = (
        0,
        own,
        n_columns,
        0,
    )
    fill(stack.covers, 0, width, -1)
    return 0 if data.is_dense else int(_WORK_PER_HOLDER * data.counts[root])


@inline
def _make_child(goal: Goal, stack: Stack, depth: int) -> int:
    """Add the node's next candidate. Returns the child's count, or 0 if a passed-over item is implied."""
    nodes, candidates, covers, columns = stack.nodes, stack.candidates, stack.covers, stack.columns
    chosen, first, size, width = nodes[depth, NEXT], nodes[depth, END], nodes[depth, SIZE], stack.place[WIDTH]
    nodes[depth, NEXT] += 1
    count, column, cover = candidates[chosen] >> 32, candidates[chosen] & _COLUMN, (depth + 1) * width
    intersect(covers, cover, covers, depth * width, columns, column * width, width)
    stack.path[size] = stack.items[column]
    size += 1

    start = chosen if goal.kind == ALL else nodes[depth, FIRST]
    stop = chosen if goal.kind == ALL and depth + 1 == goal.max_length else first
    end = later = first
    for other in range(start, stop):
        if other == chosen:
            later = end
            continue
        column = candidates[unsigned(other)] & _COLUMN
        together = count_common(covers, cover, columns, column * width, width)
        if together == count:
            if other < chosen:
                return 0
            stack.path[size] = stack.items[column]
            size += 1
        else:
            candidates[unsigned(end)] = together << 32 | column
            end += together >= goal.min_count
    if depth + 2 < goal.max_length:  # The order of leaves saves nothing.
        _sort(candidates, later, end)
    child = depth + 1
    nodes[child, FIRST], nodes[child, NEXT], nodes[child, END], nodes[child, SIZE] = first, later, end, size
    return int(count)


@inline
def _sort(keys: Ints, start: int, stop: int) -> None:
    """By insertion: a child's candidates are nearly in their parent's order."""
    for unplaced in range(start + 1, stop):
        key, position = keys[unsigned(unplaced)], unplaced
        while position > start and keys[unsigned(position - 1)] > key:
            keys[unsigned(position)] = keys[unsigned(position - 1)]
            position -= 1
        keys[unsigned(position)] = key


@inline
def _is_dead_end(data: Database, goal: Goal, stack: Stack, depth: int, count: int) -> bool:
    """Whether the node is too long, or implies an item that has no column."""
    return stack.nodes[depth, SIZE] > goal.max_length or _hidden_item_extends(
        data, stack, depth, count, count
    )


@inline
def _hidden_item_extends(data: Database, stack: Stack, depth: int, count: int, needed: int) -> bool:
    root, cover = stack.path[0], depth * stack.place[WIDTH]
    return not data.is_dense and rarer_item_reaches(
        data, root, stack.covers, cover, count, needed, stack.tallies, stack.touched
    )


@subroutine
def _look_ahead(data: Database, goal: Goal, stack: Stack, depth: int, count: int) -> int:
    """If the node stays frequent with all its later candidates, add them, which leaves it no children.

    Returns its count if it is then maximal, or else 0.
    """
    nodes, covers, columns, width = stack.nodes, stack.covers, stack.columns, stack.place[WIDTH]
    later, end, size = nodes[depth, NEXT], nodes[depth, END], nodes[depth, SIZE]
    cover, reach = depth * width, depth
    for other in range(later, end):
        column = stack.candidates[other] & _COLUMN
        count = count_common(covers, cover, columns, column * width, width)
        if count < goal.min_count:
            return 0
        reach = depth + 1
        intersect(covers, reach * width, covers, cover, columns, column * width, width)
        cover, stack.path[size] = reach * width, stack.items[column]
        size += 1
    nodes[depth, NEXT], nodes[depth, SIZE] = end, size
    for other in range(nodes[depth, FIRST], later):
        column = stack.candidates[other] & _COLUMN
        if count_common(covers, cover, columns, column * width, width) >= goal.min_count:
            return 0
    return (
        0
        if size > goal.max_length or _hidden_item_extends(data, stack, reach, count, goal.min_count)
        else count
    )


@inline
def _record(goal: Goal, stack: Stack, depth: int, count: int, records: Array, length: int) -> int:
    """Append the node, and return the new length. Among all itemsets, implied items are optional."""
    size = stack.nodes[depth, SIZE]
    n_required = depth if goal.kind == ALL else size
    records[length + COUNT], records[length + N_REQUIRED] = count, n_required
    records[length + N_OPTIONAL] = size - n_required
    level, optional = 0, length + HEADER + n_required
    for position in range(size):
        if goal.kind != ALL or position == stack.nodes[unsigned(level), SIZE]:
            records[unsigned(length + HEADER + level)] = stack.path[unsigned(position)]
            level += 1
        else:
            records[unsigned(optional)] = stack.path[unsigned(position)]
            optional += 1
    return int(length + HEADER + size)
