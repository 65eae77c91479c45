"""Ranking what could be found out, net of its price."""

from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from prudent.core.errors import InputError
from prudent.networks.checks import unknown_variable
from prudent.stats.cost_files import read_prices
from prudent.tables.levels import LevelFinder


def ranked(
    columns: Mapping[str, Collection[Any]], prices: Any, known: Collection[str], *, net: bool = False
) -> pl.DataFrame:
    """A frame, best first: by net value, then value, then bits. What has no price is free.

    With `net`, the columns of prices are there even if none are given.
    """
    kinds = {name: pl.String if name in ("variable", "before") else pl.Float64 for name in columns}
    frame = pl.DataFrame(columns, schema=kinds)
    if prices is not None or net:
        price_of = _by_variable(read_prices({} if prices is None else prices), list(known))
        frame = frame.with_columns(
            price=pl.Series([price_of.get(name, 0.0) for name in columns["variable"]], dtype=pl.Float64)
        )
        if "value" in columns:
            frame = frame.with_columns(net_value=pl.col("value") - pl.col("price"))
    keys = [key for key in ("net_value", "value", "bits") if key in frame.columns]
    return frame.sort(keys, descending=True, maintain_order=True)


def _by_variable(prices: Mapping[str, float], names: list[str]) -> dict[str, float]:
    """Case and padding may differ, where that leaves no doubt."""
    find, matched = LevelFinder(names), {}
    for label, price in prices.items():
        if (place := find(label)) < 0:
            raise unknown_variable(label, names)
        if names[place] in matched:
            raise InputError(f"The prices name the variable {names[place]!r} twice. Keep one.")
        matched[names[place]] = price
    return matched
