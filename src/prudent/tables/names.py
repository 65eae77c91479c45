"""Column names: making them distinct, and finding them again in a later table."""

from collections import Counter
from collections.abc import Iterable, Sequence

from prudent.core.errors import InputError, did_you_mean


def distinct_names(labels: Iterable[object]) -> tuple[str, ...]:
    """Labels as text. A name that comes again is numbered: price, price_2, price_3."""
    names = list(map(str, labels))
    taken = set(names)
    if len(taken) < len(names):
        seen: Counter[str] = Counter()
        for position, name in enumerate(names):
            seen[name] += 1
            if seen[name] > 1:
                while (numbered := f"{name}_{seen[name]}") in taken:
                    seen[name] += 1
                names[position] = numbered
                taken.add(numbered)
    return tuple(names)


def find_columns(wanted: Iterable[str], present: Sequence[str], known: Iterable[str] = ()) -> list[int]:
    """Where each wanted name is. Case and padding may differ, unless that makes another `known` name."""
    positions = {name: position for position, name in enumerate(present)}
    wanted = list(wanted)
    if missing := [name for name in wanted if name not in positions]:
        spare = sorted(set(present).difference(wanted, known))
        for name in missing:
            matches = [other for other in spare if other.strip().casefold() == name.strip().casefold()]
            if len(matches) != 1:
                hint = did_you_mean(name, spare)
                raise InputError(f"Column {name!r} is missing, and the model needs it.{hint}")
            positions[name] = positions[matches[0]]
            spare.remove(matches[0])
    return [positions[name] for name in wanted]


def free_prefix(new_names: list[str], old_names: Iterable[str]) -> str:
    """What sets new columns apart from old ones. Case is ignored, as it is in spreadsheets."""
    taken, prefix = {name.casefold() for name in old_names}, ""
    while any((prefix + name).casefold() in taken for name in new_names):
        prefix += "prudent_"
    return prefix
