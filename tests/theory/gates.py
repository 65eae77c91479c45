"""Small classes that several tests use."""

import itertools

from prudent import theory

CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]
GATES = theory.FiniteClass(
    {
        "x1": lambda x: x[0],
        "not x1": lambda x: not x[0],
        "x2": lambda x: x[1],
        "not x2": lambda x: not x[1],
        "true": lambda x: True,
        "false": lambda x: False,
        "OR": lambda x: x[0] or x[1],
        "AND": lambda x: x[0] and x[1],
        "XOR": lambda x: x[0] != x[1],
        "EQUIV": lambda x: x[0] == x[1],
    },
    points=CORNERS,
)


def bits(n):
    return list(itertools.product((0, 1), repeat=n))
