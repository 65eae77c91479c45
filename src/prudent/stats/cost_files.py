"""Tables of costs and of prices, from dictionaries, frames and files."""

import dataclasses
import math
import os
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from prudent.core.errors import InputError
from prudent.tables.columns import NumberColumn
from prudent.tables.files import Cells, read_cells
from prudent.tables.files.layout import unique_names
from prudent.tables.levels import tidy
from prudent.tables.parsing import Origin
from prudent.tables.raw import Numbers, text_of
from prudent.tables.series import library_of
from prudent.tables.sources import Table, as_table
from prudent.tables.text import NumberFormat
from prudent.tables.text.numbers import currencies_in

SIDES = ("too_high", "too_low")
_LARGEST = 1e100  # So that sums of squares stay finite.
_COST_LAYOUT = "Give a row for each action and a column for each class, as in: action,good,bad"
_PRICE_LAYOUT = "Give a row for each column that can be bought, under the header: column,price"
_HEADS_CLASSES = re.compile(
    r"((actual|true|truth|real|observed)(_class|_outcome|_label)?|class|outcome|label|y_true)(_?[\\/].*)?"
)
_REMARKS = ("note", "notes", "comment", "comments", "remarks", "description")
_ACCOUNTANTS_ZERO = r"^(\p{Sc}\s*-|-\s*\p{Sc})$"
_PROSE = re.compile(r"\D*|.*[^\W\d]{2}.* .*[^\W\d]{2}.*")  # No digit, or several words.


def read_costs(source: Any, decimal: str | None = None) -> dict[Any, Any]:
    """`{action: {class: cost}}`, or `{"too_high": cost, "too_low": cost}`."""
    if not isinstance(source, Mapping):
        source = _cost_rows(_table_of(source, "costs", decimal))
    if set(source) == set(SIDES) and not isinstance(source["too_high"], Mapping):
        return dict(source)
    if not source or not all(isinstance(row, Mapping) and row for row in source.values()):
        raise InputError("Give costs by action and then by class, as in {'approve': {'good': 0, 'bad': 5}}.")
    _require_distinct(source, "The costs name the action")
    return {
        action: {label: amount_of(row[label], f"The cost of {action!r} for {label!r}") for label in row}
        for action, row in source.items()
    }


def read_prices(source: Any, decimal: str | None = None) -> dict[str, float]:
    """The price of finding out each column's value."""
    if library_of(source) == "pandas" and source.ndim == 1:
        source = source.to_dict()
    if not isinstance(source, Mapping):
        source = _price_rows(_table_of(source, "prices", decimal))
    prices = {str(column): amount_of(price, f"The price of {column!r}") for column, price in source.items()}
    for column, price in prices.items():
        if price < 0:
            raise InputError(f"The price of {column!r} can't be negative, but it is {price:g}.")
    return prices


def amount_of(value: Any, subject: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real | Decimal) or not abs(float(value)) < _LARGEST:
        shown = repr(value) if not isinstance(value, float) else "blank" if math.isnan(value) else str(value)
        raise InputError(f"{subject} must be a finite number, but it is {shown}.")
    return float(value)


def numbers_in(table: Table, position: int, name: str) -> Any:
    """A column of amounts, however they are written. A blank is NaN."""
    origin = Origin(name, decimal=table.decimal)
    return NumberColumn(NumberFormat()).encode(table.column(position), origin)[0]


def _table_of(source: Any, role: str, decimal: str | None) -> Table:
    if isinstance(source, str | os.PathLike):
        cells = read_cells(source)
        zeros = pl.col(pl.String).str.replace(_ACCOUNTANTS_ZERO, "0")
        cells = dataclasses.replace(cells, frame=cells.frame.with_columns(zeros))
        source = _with_header(cells) if role == "costs" else cells
    elif library_of(source) == "numpy":
        raise InputError(f"{role} must be a dict, a frame or a path, not a {type(source).__name__}.")
    elif library_of(source) == "pandas" and source.ndim == 2 and _is_named_by_index(source):
        source = source.reset_index(allow_duplicates=True)
    table = as_table(source)
    table.decimal = decimal or table.decimal
    return table


def _with_header(cells: Cells) -> Cells:
    """Classes called 0 and 1 look like a row of costs, but a table of costs always has a header."""
    if all(finding.kind != "no_header" for finding in cells.findings):
        return cells
    names, _ = unique_names([None if cell is None else text_of(cell) for cell in cells.frame.row(0)])
    body = cells.frame.slice(1)
    body.columns = names
    return Cells(body, decimal=cells.decimal)


def _is_named_by_index(frame: Any) -> bool:
    names = {_key(name) for name in frame.columns}
    has_labels = names & {"action", *SIDES} or (names and frame.dtypes.iloc[0].kind not in "fiu")
    return not has_labels


def _cost_rows(table: Table) -> dict[Any, Any]:
    names = table.names or ()
    keys = [_key(name) for name in names]
    if sorted(keys) == sorted(SIDES) and table.n_rows == 1:
        _require_one_currency(table, range(len(keys)))
        return {key: numbers_in(table, position, key)[0] for position, key in enumerate(keys)}
    if len(names) < 2 or table.n_rows == 0:
        raise InputError(f"The costs have too few rows or columns. {_COST_LAYOUT}")
    labelled = keys.index("action") if "action" in keys else 0
    has_row_per_class = bool(_HEADS_CLASSES.fullmatch(keys[labelled]))
    labels = _labels(table, labelled, "class" if has_row_per_class else "action")
    # A class taken for remarks will be missed, and named. An action would be lost without a word.
    is_remarks = [
        key in _REMARKS if has_row_per_class else _is_prose(table, at) for at, key in enumerate(keys)
    ]
    priced = [at for at in range(len(names)) if at != labelled and not is_remarks[at]]
    columns = {names[at]: numbers_in(table, at, names[at]) for at in priced}
    _require_one_currency(table, priced)
    if len(priced) == 1 and sorted(map(_key, labels)) == sorted(SIDES):
        return dict(zip(map(_key, labels), columns[names[priced[0]]], strict=True))
    if has_row_per_class:
        return {action: dict(zip(labels, costs, strict=True)) for action, costs in columns.items()}
    return {action: {name: columns[name][row] for name in columns} for row, action in enumerate(labels)}


def _require_one_currency(table: Table, positions: Iterable[int]) -> None:
    texts = pl.Series([text for at in positions for text in _texts(table, at)], dtype=pl.String)
    if len(currencies := currencies_in(texts).drop_nulls().unique(maintain_order=True)) > 1:
        raise InputError(f"The costs are in both {currencies[0]} and {currencies[1]}. Convert them to one.")


def _is_prose(table: Table, position: int) -> bool:
    return all(map(_PROSE.fullmatch, _texts(table, position)))


def _texts(table: Table, position: int) -> list[str]:
    return table.column(position).coded().texts()


def _price_rows(table: Table) -> dict[Any, Any]:
    names = table.names or ()
    keys = [_key(name) for name in names]
    if len(names) < 2 or (len(names) > 2 and not {"column", "price"} <= set(keys)):
        raise InputError(f"The prices need two columns. {_PRICE_LAYOUT}")
    priced = keys.index("price") if "price" in keys else 1
    labelled = keys.index("column") if "column" in keys else 1 - priced
    columns = _labels(table, labelled, "column")
    return dict(zip(columns, numbers_in(table, priced, names[priced]), strict=True))


def _labels(table: Table, position: int, noun: str) -> list[Any]:
    raw = table.column(position)
    coded = raw.coded()
    if (coded.codes < 0).any():
        raise InputError(f"Row {np.argmin(coded.codes) + 1} of the table of amounts names no {noun}.")
    names = coded.distinct if isinstance(raw, Numbers) else coded.texts()
    labels = [names[code] for code in coded.codes]
    _require_distinct(labels, f"The table names the {noun}")
    return labels


def _require_distinct(labels: Iterable[Any], subject: str) -> None:
    seen = set()
    for text in (tidy(text_of(label)) for label in labels):
        if text in seen:
            raise InputError(f"{subject} {text!r} twice. Keep one.")
        seen.add(text)


def _key(name: Any) -> str:
    return tidy(str(name)).casefold().replace(" ", "_")
