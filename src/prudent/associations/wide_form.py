"""Tables with a basket in each row: a column for each item, or categories that become `column=value`."""

import re
from collections.abc import Sequence

import numpy as np

from prudent.associations.baskets import Baskets, Item, from_pairs, named
from prudent.associations.columns import Column, names_in
from prudent.associations.headings import is_price
from prudent.associations.shape import ABSENT, PRESENT
from prudent.core.arrays import Array, Floats
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.levels import learn_levels
from prudent.tables.raw import Coded, Numbers, text_of

_MOST_VALUES = 10  # More numbers than this are cut into ranges.
_N_RANGES = 4
_SPARSE = 0.3
_QUANTITY = re.compile(r"-?[\d.,]*\d")


def is_one_hot(columns: Sequence[Column]) -> bool:
    """Whether most columns hold yes and no, or quantities that are mostly none."""
    starts = [column.start for column in columns if column.kind != "date" and column.start.distinct]
    varied = [start for start in starts if len(start.distinct) < len(start.codes) or _are_flags(start)]
    n_flags = sum(_are_flags(start) or _is_sparse(start) for start in varied)
    return n_flags > 1 and 3 * n_flags >= 2 * len(varied)


def _are_flags(coded: Coded) -> bool:
    return {text.strip().casefold() for text in coded.texts()} <= PRESENT | ABSENT


def _is_sparse(coded: Coded) -> bool:
    texts = coded.texts()
    is_number = [text in ABSENT or _QUANTITY.fullmatch(text) for text in texts]
    is_none = coded.spread([text in ABSENT for text in texts], True)
    return (all(is_number) and bool(is_none.mean() >= _SPARSE)) or (len(texts) == 1 and bool(is_none.any()))


def from_wide(columns: Sequence[Column], as_flags: bool, merges_spellings: bool) -> Baskets:
    n_rows, has_names = columns[0].table.n_rows, columns[0].table.names is not None
    code_of: dict[Item, int] = {}
    purchases, findings = [], []
    skipped, categories = [], []
    first_row = int(n_rows > 2 and all(map(_starts_with_lone_dash, columns)))
    if first_row:
        findings.append(Finding("units", None, "Left out the row of dashes under the header."))
    for column in columns:
        if as_flags and (held := _held(column)) is not None:
            values, names = held.view(np.int8) - 1, [column.name if has_names else column.position]
        elif column.kind == "date" or _is_label(column) or (as_flags and is_price(column.name)):
            skipped.append(column)
            continue
        else:
            values, levels, notes = _levels(column, merges_spellings)
            names = [f"{column.name}={level}" for level in levels]
            categories.append(column)
            findings += notes
        values = values[first_row:]
        rows = np.flatnonzero(values >= 0).astype(np.int32)
        codes = np.array([code_of.setdefault(name, len(code_of)) for name in names], np.int32)
        purchases.append((rows, codes.astype(np.min_scalar_type(len(code_of)))[values[rows]]))
        column.forget()
    if not code_of:
        raise InputError(
            "No column holds items: each is a date, a label or blank. Name the layout (--layout)."
        )
    if skipped:
        findings.append(
            Finding("left_out", None, f"Left out as dates, labels or totals: {named(names_in(skipped))}.")
        )
    items: list[Item] = [str(item) if categories else item for item in code_of]
    baskets = from_pairs(purchases, n_rows - first_row, items).noting(findings)
    if not as_flags:
        return baskets.read_as("categories", "a row is a basket, and each cell is the item column=value")
    rest = f", but {named(names_in(categories))} as column=value" if categories else ""
    hint = ". To make an item of each 'no' too, ask for the layout 'categories'"
    return baskets.read_as("one-hot", f"a row is a basket, and each column an item{rest}{hint}")


def _starts_with_lone_dash(column: Column) -> bool:
    """As in a rule under the header, or a row of units where there are none."""
    codes, texts = column.start.codes, column.start.texts()
    return codes[0] >= 0 and set(texts[codes[0]].strip()) == {"-"} and codes[0] not in codes[1:]


def _held(column: Column) -> Array | None:
    """Which rows hold the column's item, if it has yes and no, or quantities."""
    if not isinstance(column.raw, Numbers):
        texts = [text.strip().casefold() for text in column.coded.texts()]
        if set(texts) <= PRESENT | ABSENT or set(texts) <= {column.name.casefold()} | ABSENT:
            return column.coded.spread(np.array([text not in ABSENT for text in texts], bool), False)
    numbers = column.numbers()
    if numbers is None or (numbers < 0).sum() > (numbers == 0).sum():  # A few are returns.
        return None
    held = numbers > 0
    are_flags = bool((numbers[held] == 1).all())
    are_quantities = (numbers == 0).mean() >= 0.02 or (
        ~held
    ).mean() >= _SPARSE  # And not ages, a few unknown.
    return held if are_flags or (are_quantities and not _is_label(column)) else None


def _is_label(column: Column) -> bool:
    """Whether the column names or numbers its rows."""
    n_rows = column.table.n_rows
    if column.kind == "word":
        return column.n_distinct > max(_MOST_VALUES, n_rows / 2) or column.n_distinct == n_rows > 3
    if column.repeats or n_rows < 3:
        return False
    numbers = column.numbers()
    return (
        numbers is None
        or column.role is not None
        or bool((np.diff(np.unique(numbers[~np.isnan(numbers)])) == 1).all())
    )


def _levels(column: Column, merges_spellings: bool) -> tuple[Array, Sequence[str], list[Finding]]:
    """Each row's level or -1, and the names of the levels."""
    coded = column.coded
    if not coded.declared and (numbers := column.numbers()) is not None:
        coded = Numbers(numbers).coded()
        if len(coded.distinct) > _MOST_VALUES:
            message = (
                f"Numbers were cut into {_N_RANGES} ranges of about as many rows, or fewer where they tie."
            )
            return *_ranges(numbers), [Finding("ranges", column.name, message)]
    if not merges_spellings:
        return coded.codes, coded.texts(), []
    levels = learn_levels(coded.texts(), coded.counts().tolist(), column.name)
    return coded.spread(np.array(levels.of_text, np.int64), -1), levels.names, levels.findings


def _ranges(numbers: Floats) -> tuple[Array, list[str]]:
    known = np.unique(numbers[~np.isnan(numbers)])
    tops = np.unique(np.nanquantile(numbers, np.arange(1, _N_RANGES + 1) / _N_RANGES, method="lower"))
    bottoms = known[np.concatenate([[0], known.searchsorted(tops[:-1], "right")])]
    names = [
        text_of(low) if low == high else f"{text_of(low)}..{text_of(high)}"
        for low, high in zip(bottoms, tops, strict=True)
    ]
    return np.where(np.isnan(numbers), -1, tops.searchsorted(numbers)), names
