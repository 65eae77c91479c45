"""What the readers and writers of text share: lines, quoted names and numbers."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from prudent.core.arrays import Floats
from prudent.core.errors import InputError

# Inside quotes, what would part one word from the next is swapped for a lone surrogate, which decoded
# text never holds. A reader can then use str.split, which is many times faster than a tokeniser.
_SPACES = "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
_SEPARATORS = _SPACES + "".join(map(chr, range(0x2000, 0x200B))) + '",;|=(){}[]'
_HIDDEN = {ord(separator): 0xD800 + place for place, separator in enumerate(_SEPARATORS)}
_REVEALED = {stand_in: separator for separator, stand_in in _HIDDEN.items()}


def hide_separators(quoted: str) -> str:
    return quoted.translate(_HIDDEN)


def reveal(word: str) -> str:
    return word if word.isascii() else word.translate(_REVEALED)


def blank(text: str) -> str:
    """What stands in for a comment, so that later lines keep their numbers."""
    return " " + "\n" * text.count("\n")


class Mistake(Exception):
    """Something wrong at an offset in the text. Only if there is one do lines have to be counted."""

    def __init__(self, offset: int, message: str) -> None:
        self.offset, self.message = offset, message

    def in_text(self, text: str) -> InputError:
        return on_line(line_at(text, self.offset), self.message)


def line_at(text: str, offset: int) -> int:
    """The line of the first thing at or after `offset`."""
    start = len(text) - len(text[offset:].lstrip() or text[len(text.rstrip()) :])
    return text.count("\n", 0, start) + 1


def on_line(line: int, message: str) -> InputError:
    return InputError(f"Line {line}: {message}")


def excerpt(text: str) -> str:
    """The start of some text, to show in a message."""
    return repr(reveal(" ".join(text[:200].split()))[:40])


def numbers(words: Sequence[str], owner: str, text: str, offset: int) -> Floats:
    """The `words` of a variable's table, which come from `text` at or after `offset`."""
    try:
        return np.fromiter(map(float, words), np.float64, len(words))
    except ValueError:
        word = next(word for word in words if not _is_number(word))
        found = re.compile(rf"(?<![\w.]){re.escape(word[:100])}(?![^()]{{0,200}}\)\s*[\d.])").search(
            text, offset
        )
        raise Mistake(
            found.start() if found else offset,
            f"the table of {owner!r} holds {excerpt(word)}, which is not a number.",
        ) from None


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def spelled(values: Floats, separator: str = " ") -> str:
    """Numbers with just the digits that read back exactly."""
    return separator.join(map(repr, values.ravel().tolist()))


def identifiers(names: Iterable[str], word: re.Pattern[str]) -> dict[str, str]:
    """A distinct identifier for each name. A name that is already such a `word` is kept."""
    chosen = {name: name if word.fullmatch(name) else "" for name in names}
    taken = set(chosen.values())
    for place, name in enumerate(chosen):
        if not chosen[name]:
            candidate = _stem(name)
            while candidate in taken or not word.fullmatch(candidate):
                candidate += f"_{place}"
            chosen[name] = candidate
            taken.add(candidate)
    return chosen


def original_name(identifier: str, recorded: str | None) -> str:
    """The name that an identifier was made from, unless another program has since renamed it."""
    made_from_it = recorded and re.fullmatch(rf"{_stem(recorded)}(_\d+)*", identifier)
    return recorded if recorded and made_from_it else identifier


def _stem(name: str) -> str:
    stem = re.sub(r"[^A-Za-z0-9_]", "_", name)
    return stem if stem[:1].isalpha() else f"x{stem}"
