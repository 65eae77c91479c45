"""Ranking what could be found out, net of its price."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from prudent.networks.checks import unknown_variable

if TYPE_CHECKING:
    import polars as pl


def ranked(columns: Mapping[str, Collection[Any]], prices: Any, known: Collection[str]) -> "pl.DataFrame":
    """A frame, best first: by net value, then value, then bits. What has no price is free."""
    import polars as pl

    kinds = {name: pl.String if name in ("variable", "before") else pl.Float64 for name in columns}
    frame = pl.DataFrame(columns, schema=kinds)
    if prices is not None:
        price_of = dict(prices)
        for name in price_of:
            if name not in known:
                raise unknown_variable(name, known)
        frame = frame.with_columns(
            price=pl.Series([price_of.get(name, 0.0) for name in columns["variable"]], dtype=pl.Float64)
        )
        if "value" in columns:
            frame = frame.with_columns(net_value=pl.col("value") - pl.col("price"))
    keys = [key for key in ("net_value", "value", "bits") if key in frame.columns]
    return frame.sort(keys, descending=True, maintain_order=True)
