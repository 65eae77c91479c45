"""Texts cut into words, each known by a 64-bit key.

A word is a run of letters and digits, in any case. One that is letters and then digits, such as
C85, is two words, so that codes with one prefix have something in common. Chinese and Japanese
put no spaces between words, so there each character is a word.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Ints
from prudent.core.kernels import inline, kernel, unsigned

_END = "\0"
_UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff])")
_FNV_OFFSET, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_LETTER, _DIGIT = 1, 2
_KINDS = np.array(
    [_LETTER if byte > 127 or chr(byte).isalpha() else _DIGIT * chr(byte).isdigit() for byte in range(256)],
    np.uint8,
)


class Tokens(NamedTuple):
    """For each word in turn: its key, the position of its text, and its place in `data`."""

    keys: Array
    owners: Ints
    starts: Ints
    stops: Ints
    data: bytes

    def spell(self, position: int) -> str:
        return self.data[self.starts[position] : self.stops[position]].decode()


def tokenize(texts: Sequence[str]) -> Tokens:
    joined = _END.join(texts) + _END
    if joined.count(_END) > len(texts):
        joined = _END.join(text.replace(_END, " ") for text in texts) + _END
    data = (joined.lower() if joined.isascii() else _folded(joined)).encode()
    keys, places = np.empty(len(data), np.uint64), np.empty((len(data), 3), np.int64)
    n_words = _cut(np.frombuffer(data, np.uint8), _KINDS, keys, places)
    return Tokens(keys[:n_words], places[:n_words, 0], places[:n_words, 1], places[:n_words, 2], data)


def _folded(text: str) -> str:
    """In one case and one spelling, and with only letters, accents and digits beyond ASCII."""
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    for character in set(text):
        if not character.isascii() and unicodedata.category(character)[0] not in "LMN":
            text = text.replace(character, " ")
    return _UNSPACED.sub(r" \1 ", text)


@kernel
def _cut(data: Array, kinds: Array, keys: Array, places: Ints) -> int:
    """`data` ends with a zero byte, as each of its texts does."""
    n_words = owner = start = 0
    while start < len(data):
        letters_end = _skip(data, start, kinds, _LETTER)
        digits_end = _skip(data, letters_end, kinds, _DIGIT)
        stop = _skip(data, digits_end, kinds, _LETTER | _DIGIT)
        if start < letters_end < digits_end == stop:
            _record(data, owner, start, letters_end, n_words, keys, places)
            n_words, start = n_words + 1, letters_end
        if start < stop:
            _record(data, owner, start, stop, n_words, keys, places)
            n_words += 1
        owner += data[stop] == 0
        start = stop + 1
    return n_words


@inline
def _skip(data: Array, position: int, kinds: Array, wanted: int) -> int:
    while kinds[data[unsigned(position)]] & wanted:
        position += 1
    return position


@inline
def _record(data: Array, owner: int, start: int, stop: int, word: int, keys: Array, places: Ints) -> None:
    key = _FNV_OFFSET
    for position in range(start, stop):
        key = (key ^ unsigned(data[unsigned(position)])) * _FNV_PRIME
    keys[word], places[word, 0], places[word, 1], places[word, 2] = key, owner, start, stop
