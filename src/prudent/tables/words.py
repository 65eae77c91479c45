"""Choosing the words of a text column that are worth a feature, and finding them in texts.

The choice never looks at the target: if it did, cross-validation would be flattered.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Ints
from prudent.tables.distinct import number_keys
from prudent.tables.tokens import Tokens, tokenize

FEWEST_TEXTS = 5  # A word that fewer different texts have could give one of them away.
PROSE = 6  # Words per text, from which on the texts are phrases and not names or codes.
_MOST_WORDS = 1_000
_WORDS_PER_PLACE = 32  # Longer texts need a larger vocabulary.
_LEAST_COVERED = 0.1  # Of the cells. In random codes, a few pieces repeat by chance.
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 50_000, 1 << 22
_BLOCK_CHARACTERS = 1 << 18
_HASH = re.compile(r"(?i)\W*[0-9a-f-]{16,}\W*")
_FILLERS = frozenset(
    re.findall(
        r"\w+",
        """a about after also am an and any are as at be because been before being by can could d did do
        does for from had has have he her here him his how i if in into is it its just ll m me my of on or
        other our out over re s she so some such than that the their them then there these they this those
        to up us ve was we were what when where which while who will with would you your""",
    )
)


class Vocabulary(NamedTuple):
    """The chosen words, likeliest to matter first, and the mean number of words in a text."""

    words: tuple[str, ...]
    mean_length: float


def room_for_words(n_rows: int) -> int:
    """Each word costs a number in every row, so long tables get fewer: 640 for 10,000 rows, 64 for 1e6."""
    return min(_MOST_WORDS, int(64_000 / math.sqrt(n_rows)))


def learn_vocabulary(texts: Sequence[str], counts: Ints) -> Vocabulary:
    """The commonest words that set some rows apart. `counts` has the rows of each of the distinct `texts`."""
    if all(map(_HASH.fullmatch, texts)):
        return Vocabulary((), 1)
    n_rows = int(counts.sum())
    step = 1 + max(len(texts) // _SAMPLE_TEXTS, sum(map(len, texts)) // _SAMPLE_CHARACTERS)
    tokens, shares = tokenize(texts[::step]), counts[::step] / counts[::step].sum()
    mean_length = len(tokens.keys) / len(shares)
    word_of_token, first_tokens = number_keys(tokens.keys)
    # A word counts once in each text.
    pairs = number_keys(tokens.owners * len(first_tokens) + word_of_token)[1]
    owners, words = tokens.owners[pairs], word_of_token[pairs]

    n_texts, share = np.bincount(words), np.bincount(words, shares[owners]).round(12)
    least_share = math.sqrt(n_rows) / 3 / n_rows
    is_shared = np.minimum(n_texts, len(shares) - n_texts) >= FEWEST_TEXTS
    useful = np.flatnonzero(is_shared & (np.minimum(share, 1 - share) >= least_share))
    spelling = {word: tokens.spell(first_tokens[word]) for word in useful.tolist()}
    fillers = _FILLERS if mean_length >= PROSE else ()
    ranked = sorted(spelling, key=lambda w: (spelling[w] in fillers, -share[w], spelling[w]))
    room = min(room_for_words(n_rows), int(_WORDS_PER_PLACE * mean_length))
    chosen = _without_echoes(ranked, owners, words)[:room]
    if shares[np.unique(owners[np.isin(words, chosen)])].sum() < _LEAST_COVERED:
        return Vocabulary((), mean_length)
    return Vocabulary(tuple(spelling[word] for word in chosen), mean_length)


def _without_echoes(ranked: list[int], owners: Ints, words: Ints) -> list[int]:
    """Of words that are in just the same texts, as those of a stock phrase are, keep the first."""
    marks = np.random.default_rng(0).random(owners.max(initial=0) + 1)
    signatures = np.bincount(words, marks[owners])
    first: dict[float, int] = {}
    for word in ranked:
        first.setdefault(signatures[word], word)
    return list(first.values())


def find_words(keys: Array, texts: Sequence[str]) -> tuple[Array, Ints]:
    """Words by texts, whether the text has the word of each key; and the number of words in each text."""
    found, lengths = np.zeros((len(keys), len(texts)), np.bool_), np.zeros(len(texts), np.int64)
    for start, stop, tokens in _in_blocks(texts):
        # Keys are numbered as they first appear, so the known ones keep their positions.
        words = number_keys(np.concatenate([keys, tokens.keys]))[0][len(keys) :]
        known = np.flatnonzero(words < len(keys))
        found[words[known], start + tokens.owners[known]] = True
        lengths[start:stop] = np.bincount(tokens.owners, minlength=stop - start)
    return found, lengths


def _in_blocks(texts: Sequence[str]) -> Iterator[tuple[int, int, Tokens]]:
    """So that the tokens stay in the processor's cache."""
    size = 1 + _BLOCK_CHARACTERS * len(texts) // (1 + len(texts) + sum(map(len, texts)))
    for start in range(0, len(texts), size):
        block = texts[start : start + size]
        yield start, start + len(block), tokenize(block)
