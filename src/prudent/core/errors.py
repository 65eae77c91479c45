"""The error that bad input raises."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Input that prudent can't use. The message is one line, naming the cause and the fix.

    >>> import prudent
    >>> try:
    ...     prudent.TreeClassifier().fit([[1], [2], [3]], ["a", "b"])
    ... except prudent.InputError as error:
    ...     print(error)
    X has 3 rows, but y has 2.
    """


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence suggesting the known name nearest to `name`, or nothing if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
