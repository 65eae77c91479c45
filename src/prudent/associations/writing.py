"""Rules in words, and in files."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from prudent.associations.baskets import Item
from prudent.associations.rules import Found
from prudent.core.output import replacing
from prudent.tables.files import check_writable_format, to_json, write_table
from prudent.tables.files.cells import counted

_LEAST_P = 1e-300


def sentences(found: Found) -> Iterator[str]:
    for antecedent, consequent, _, confidence, lift, p_value, count, of in found.frame.iter_rows():
        chance = f"p = {p_value:.2g}" if p_value >= _LEAST_P else f"p < {_LEAST_P:g}"
        have = "has" if count == 1 else "have"
        yield (
            f"Of {counted(of, 'basket')} with {_listed(antecedent)}, {count:,} also {have} "
            f"{_listed(consequent)}: {_percent(confidence)}, against {_percent(confidence / lift)} of all "
            f"(lift {lift:.{1 if lift >= 2 else 2}f}, {chance})."
        )


def summary(found: Found) -> str:
    rules = counted(len(found.frame), "rule")
    more = " Raise --top for any others." if found.is_cut_short else ""
    if found.is_plain:
        return (
            f"{rules} with that support and confidence, real or not. --significant keeps the real ones.{more}"
        )
    if found.frame.is_empty():
        return (
            "No rule stands out from chance and basket size. --min-support lists rules without testing them."
        )
    return f"{rules} that chance, basket size and simpler rules don't explain.{more}"


def check_format(path: Path) -> None:
    if path.suffix.lower() != ".json":
        check_writable_format(path)


def write_rules(frame: pl.DataFrame, path: Path) -> None:
    """JSON and Parquet keep each side of a rule as a list."""
    if path.suffix.lower() == ".json":
        with replacing(path) as file:
            file.write(f"{to_json(frame)}\n".encode())
    else:
        write_table(frame if ".parquet" in path.name.lower() else _flattened(frame), path)


def _flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """Each side in one cell, as `bread & butter`. A name that holds ` & ` or `"` is quoted."""
    name = pl.element().cast(pl.String)
    quoted = '"' + name.str.replace_all('"', '""', literal=True) + '"'
    safe = pl.when(name.str.contains('(^| )&( |$)|"')).then(quoted).otherwise(name)
    return frame.with_columns(pl.col("antecedent", "consequent").list.eval(safe).list.join(" & "))


def _listed(items: list[Item]) -> str:
    """Quoted, since a name may be a number, or hold a comma or an "and"."""
    *others, last = (f'"{item}"' for item in items)
    return f"{', '.join(others)} and {last}" if others else last


def _percent(share: float) -> str:
    """With enough digits that nothing is rounded to 0% or 100%."""
    if share < 0.095:
        return f"{100 * share:.2g}%"
    return f"{share:.0%}" if share < 0.995 or share > 1 - 1e-12 else "over 99%"
