"""Weka's ARFF files, dense and sparse."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from prudent.core.arrays import Array
from prudent.core.errors import InputError
from prudent.core.findings import Finding
from prudent.tables.files.cells import Cells
from prudent.tables.files.layout import unique_names

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"""{_QUOTED}|[^\s,{{}}'"%][^\s,{{}}%]*"""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_VALUE})\s*(\{{.*\}}|\w+)\s*(.*)", re.IGNORECASE)
_WEIGHT = r",\s*\{[^{}]*\}\s*$"
_ESCAPES = {r"\n": "\n", r"\r": "\r", r"\t": "\t"} | {"\\" + plain: plain for plain in "\\'\"%"}

# Java's SimpleDateFormat, as strftime has it.
_DATE_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"},
    **{"EEEE": "%A", "EEE": "%a", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p"},
    **{"mm": "%M", "ss": "%S", "SSS": "%3f", "Z": "%#z", "X": "%#z", "XXX": "%#z"},
}
_ISO_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"


@dataclass(frozen=True)
class _Attribute:
    name: str
    dtype: pl.DataType
    omitted: str | None = None  # What a sparse row means by leaving it out.
    date_format: str | None = None


def is_arff(text: str) -> bool:
    return re.match(r"(?:\s*+%.*+)*+\s*+@(?:relation|attribute)\s", text, re.IGNORECASE) is not None


def read_arff(text: str) -> Cells:
    lines = _without_comments(text)
    marker = lines["text"].str.contains("(?i)^@data$").arg_true()
    if marker.is_empty():
        raise InputError("It has no @data line.")
    attributes = _read_header(lines.head(marker[0]))
    rows = lines.slice(marker[0] + 1)
    if rows.is_empty() or not attributes:
        raise InputError("It has a header, but no rows." if attributes else "It declares no attributes.")
    names, findings = unique_names([attribute.name for attribute in attributes])
    if rows["text"].str.contains(_WEIGHT).any():
        rows = rows.with_columns(pl.col("text").str.replace(_WEIGHT, ""))
        message = "The weights in braces were left out. To use them, put them in a column."
        findings.append(Finding("weights", None, message))
    columns = zip(_split_rows(rows, attributes), attributes, strict=True)
    typed = [_convert(cells, attribute, rows["line"]) for cells, attribute in columns]
    return Cells(pl.DataFrame(dict(zip(names, typed, strict=True))), tuple(findings), ".")


def _without_comments(text: str) -> pl.DataFrame:
    lines = pl.DataFrame({"text": text.split("\n")}).with_row_index("line", offset=1)
    if "%" in text:
        lines = lines.with_columns(pl.col("text").str.replace(rf"^((?:[\s,{{}}]|{_VALUE})*)(?:%.*)?$", "$1"))
    return lines.with_columns(pl.col("text").str.strip_chars()).filter(pl.col("text") != "")


def _read_header(lines: pl.DataFrame) -> list[_Attribute]:
    return [_declare(text, line) for line, text in lines.rows() if not text.lower().startswith("@relation")]


def _declare(text: str, line: int) -> _Attribute:
    if declared := _ATTRIBUTE.fullmatch(text):
        name, kind, rest = _unquote(declared[1]), declared[2], declared[3]
        if kind.startswith("{"):
            levels = list(dict.fromkeys(map(_unquote, re.findall(_VALUE, kind))))
            return _Attribute(name, pl.Enum(levels), omitted=next(iter(levels), None))
        if kind.lower() in ("numeric", "real", "integer"):
            return _Attribute(name, pl.Float64(), omitted="0")
        if kind.lower() == "string":
            return _Attribute(name, pl.String())
        if kind.lower() == "date":
            return _Attribute(
                name, pl.Date(), date_format=_strftime_format(_unquote(rest) or _ISO_PATTERN, line)
            )
    raise InputError(f"Line {line} is not a numeric, nominal, string or date attribute: {text[:60]!r}.")


def _strftime_format(pattern: str, line: int) -> str:
    def translate(piece: re.Match[str]) -> str:
        if piece[0].startswith("'"):
            return piece[0].strip("'")
        if piece[0] not in _DATE_FIELDS:
            raise InputError(f"Line {line} has the date field {piece[0]!r}, which is not supported.")
        return _DATE_FIELDS[piece[0]]

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, pattern)


def _unquote(value: str) -> str:
    if not value.startswith(("'", '"')):
        return value
    return re.sub(r"\\.", lambda escape: _ESCAPES.get(escape[0], escape[0]), value[1:-1])


def _split_rows(rows: pl.DataFrame, attributes: list[_Attribute]) -> list[pl.Series]:
    """Each attribute's cells. Dense and sparse rows alike fill a matrix of positions in a list of values."""
    tokens = rows["text"].str.extract_all(_VALUE)
    counts = tokens.list.len().to_numpy().astype(np.int64)
    sparse = rows["text"].str.starts_with("{").to_numpy()
    width = len(attributes)
    _refuse(rows, ~rows["text"].str.contains(_well_formed()).to_numpy(), "has an unclosed quote or brace")
    _refuse(rows, np.where(sparse, counts % 2, counts != width), f"does not fit the {width} attributes")

    values = tokens.filter(counts > 0).explode()
    row = np.repeat(np.arange(len(rows)), counts)
    column = np.arange(len(values)) - np.repeat(np.cumsum(counts) - counts, counts)
    is_index = sparse[row] & (column % 2 == 0)
    indices = values.filter(is_index).cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
    _refuse(rows[row[is_index]], (indices < 0) | (indices >= width), f"has an index outside 0 to {width - 1}")
    column[np.flatnonzero(is_index) + 1] = indices

    # The values for omitted cells go at the end of the list.
    positions = np.repeat(len(values) + np.arange(width, dtype=np.uint32)[:, None], len(rows), axis=1)
    positions[column[~is_index], row[~is_index]] = np.flatnonzero(~is_index)
    omitted = pl.Series([attribute.omitted for attribute in attributes], dtype=pl.String)
    values = pl.concat([_unquote_all(values), omitted], rechunk=True)
    return [values.gather(of_attribute) for of_attribute in positions]


def _well_formed() -> str:
    values = rf"(?:[\s,]|{_VALUE})*"
    return rf"^(?:{values}|\{{{values}\}})$"


def _refuse(rows: pl.DataFrame, faulty: Array, problem: str) -> None:
    if faulty.any():
        line, text = rows.row(int(faulty.argmax()))
        raise InputError(f"Line {line} {problem}: {text[:60]!r}.")


def _unquote_all(values: pl.Series) -> pl.Series:
    """Only a bare ? is missing; in quotes it is a value."""
    value = pl.col("value")
    inner = value.str.slice(1).str.head(-1).str.replace_many(_ESCAPES)
    unquoted = pl.when(value.str.contains("^['\"]")).then(inner).when(value != "?").then(value)
    return values.cast(pl.String).to_frame("value").select(unquoted).to_series()


def _convert(cells: pl.Series, attribute: _Attribute, lines: pl.Series) -> pl.Series:
    if attribute.date_format:
        try:
            values = _to_dates(cells, attribute.date_format)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"The date pattern of {attribute.name!r} is not supported.") from error
    else:
        values = cells.cast(attribute.dtype, strict=False)
    if values.null_count() > cells.null_count():
        row = (values.is_null() & cells.is_not_null()).arg_true()[0]
        problem = f"{cells[row][:60]!r} is not a value that attribute {attribute.name!r} allows"
        raise InputError(f"Line {lines[row]}: {problem}.")
    return values


def _to_dates(cells: pl.Series, date_format: str) -> pl.Series:
    if not re.search("%[HI]", date_format):
        return cells.str.to_date(date_format, strict=False)
    if "%M" not in date_format:  # The parser won't take hours without minutes.
        cells, date_format = cells + " 00", date_format + " %M"
    return cells.str.to_datetime(date_format, time_unit="us", strict=False)
