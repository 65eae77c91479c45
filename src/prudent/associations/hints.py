"""What the user says about how their baskets are laid out."""

import re
from dataclasses import dataclass
from typing import Any, get_args

from prudent.associations.baskets import Layout, named
from prudent.core.errors import InputError
from prudent.tables.text.numbers import check_decimal


@dataclass(frozen=True)
class Hints:
    layout: Layout | None
    basket: list[Any]
    item: str | None
    separator: str | None
    ignore: list[Any]  # A table's reader takes out those that name its columns. The rest name items.
    decimal: str | None

    def __post_init__(self) -> None:
        check_decimal(self.decimal)
        layout, mark = self.layout, self.separator
        if layout not in (None, *get_args(Layout)):
            raise InputError(f"layout (--layout) must be one of {named(get_args(Layout))}, not {layout!r}.")
        if mark is not None and not (isinstance(mark, str) and re.fullmatch(r"[\t !#-~]", mark)):
            raise InputError(f"separator (--separator) must be one character, such as ',', not {mark!r}.")
        if layout in ("one-hot", "categories") and (self.basket or self.item is not None):
            raise InputError(f"basket and item name columns of the layout 'long', not of {layout!r}.")

    @property
    def mean_table(self) -> bool:
        return self.layout not in (None, "lines") or bool(self.basket) or self.item is not None

    @property
    def leave_layout_open(self) -> bool:
        return self.layout is None and not self.mean_table
