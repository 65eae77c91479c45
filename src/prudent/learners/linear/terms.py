"""The terms of a polynomial in several numbers. A term is a tuple of them: (0, 0, 2) is x0² x2."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from prudent.core.arrays import Floats, Ints


def count_terms(n_numbers: int, degree: int) -> int:
    """With the constant."""
    return math.comb(n_numbers + degree, degree)


@functools.lru_cache(maxsize=16)
def terms_of(n_numbers: int, degree: int) -> dict[tuple[int, ...], int]:
    """Each term's place: lowest degree first, but the constant last."""
    powers = [*range(1, degree + 1), 0]
    terms = (itertools.combinations_with_replacement(range(n_numbers), power) for power in powers)
    return {term: place for place, term in enumerate(itertools.chain(*terms))}


@functools.lru_cache(maxsize=16)
def products_of(n_numbers: int, degree: int) -> Ints:
    """For each term above the first degree, the places of two earlier terms whose product it is."""
    places = terms_of(n_numbers, degree) if degree > 1 else {}
    pairs = [(places[term[:-1]], term[-1]) for term in places if len(term) > 1]
    return np.array(pairs, np.int64).reshape(-1, 2)


def name_of(term: tuple[int, ...], names: Sequence[str]) -> str:
    powers = Counter(term).items()
    return " * ".join(names[number] + (f"^{power}" if power > 1 else "") for number, power in powers)


def multiplied_out(coefficients: Floats, degree: int, centres: Floats, factors: Floats) -> Floats:
    """Polynomials in `(x - centres) * factors`, one to a row, as polynomials in x."""
    places, plain = terms_of(len(centres), degree), np.zeros_like(coefficients)
    for term, place in places.items():
        powers = Counter(term)
        for kept in itertools.product(*(range(power + 1) for power in powers.values())):
            part = coefficients[:, place]
            for (number, power), times in zip(powers.items(), kept, strict=True):
                constant = -centres[number] * factors[number]
                part = part * math.comb(power, times) * factors[number] ** times * constant ** (power - times)
            plain[:, places[tuple(Counter(dict(zip(powers, kept, strict=True))).elements())]] += part
    return plain
