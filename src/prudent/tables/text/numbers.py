"""Numbers from text: thousands marks, decimal commas, currencies, percentages and brackets.

Each spelling is read twice, once for each decimal mark. A spelling that only one reading accepts,
such as 1,5, shows the column's convention. One that both accept, such as 1,200, depends on it.
"""

from dataclasses import dataclass, replace

import polars as pl

from prudent.core.errors import InputError
from prudent.tables.text.spellings import (
    MISSING_MARKERS,
    MOST_STRAYS,
    as_strays,
    cell_error,
    describe_strays,
    locate,
    nearly_all,
    require_readable,
    spellings_of,
    spread,
)

_CURRENCY = r"(?:(?:US|[ACR])?\$|\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|kr\.?|zł)"
_SYMBOLS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "INR": "₹"}
_WRITTEN_WITH_POINT = ("$", "£", "¥", "₹")
_MARK_NAMES = {".": "point", ",": "comma"}
_EITHER_WAY = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_CODE = r"^\s*0[0-9]+\s*$"
_MOST_LEVELS = 30
_FULL_WIDTH = {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%"}
_PLAIN_CHARACTERS = _FULL_WIDTH | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
_UNIT = r"^\s*[-+\u2212]?[0-9][0-9.,]* ?([\p{L}°][\p{L}°/²³]{0,9})\s*$"


@dataclass(frozen=True)
class NumberFormat:
    """How a column writes numbers. `decimal` is None if nothing showed the mark.

    `strays` are the few words among the numbers, which are taken as missing: tell the user.
    """

    decimal: str | None = None
    currency: str | None = None
    unit: str | None = None
    percent: bool = False
    strays: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_decimal(self.decimal)
        object.__setattr__(self, "strays", tuple(self.strays))  # JSON gives a list back.

    def parse(
        self, cells: pl.Series, *, day_first: bool | None = None, decimal: str | None = None
    ) -> pl.Series:
        """The cells as Int64 if all are whole, else as Float64.

        The decimal mark is the one that the cells show, else `decimal` (the user's word, or what
        the rest of their file shows), else this format's.
        """
        cells = _without(self.unit, cells) if self.unit else cells
        plain = plain_numbers(cells)
        if plain is not None and (plain.dtype == pl.Int64 or (decimal or self.decimal) == "."):
            return plain
        spellings = spellings_of(cells, self.strays)
        readings = _read_both_ways(spellings)
        require_readable(readings["."].fill_null(readings[","]), spellings, cells, "a number")
        _single_currency(readings, cells, self.currency)
        mark = _mark_shown(readings, cells) or self._mark_assumed(readings, cells, decimal)
        return spread(_to_numbers(readings[mark or "."]), spellings, cells)

    def witness(self, cells: pl.Series) -> str | None:
        """A cell that shows its column's decimal mark, if there is one."""
        marked = cells.filter(cells.str.contains("[0-9][.,]|[.,][0-9]") & ~cells.str.contains(_EITHER_WAY))
        for some in (marked.head(16), marked) if len(marked) else ():
            readings = _read_both_ways(spellings_of(some, self.strays))
            if len(
                telling := readings["spelling"].filter(readings["."].is_null() != readings[","].is_null())
            ):
                return str(telling[0])
        return None

    def currency_witness(self, cells: pl.Series) -> str | None:
        """A cell that shows its column's currency, if there is one."""
        priced = spellings_of(cells.filter(cells.str.contains(_CURRENCY)), self.strays)
        return str(priced[0]) if len(priced) else None

    def _mark_assumed(self, readings: pl.DataFrame, cells: pl.Series, decimal: str | None) -> str | None:
        if (self.decimal, decimal) == (",", "."):
            # A file may be taken to use points merely because commas separate its cells.
            doubtful = _ambiguous(readings).filter(pl.col("spelling").str.contains(","))
            if len(doubtful):
                problem = "may have a decimal comma, as in training. Write it without a comma."
                raise cell_error(cells, doubtful["spelling"][0], problem)
        return decimal or self.decimal or _mark_implied(readings, cells)

    def describe(self) -> str:
        measure = self.currency or self.unit
        kind = f"amounts in {measure}" if measure else "numbers"
        mark = f" with a decimal {_MARK_NAMES[self.decimal]}" if self.decimal else ""
        percent = "; 12% is 0.12" if self.percent else ""
        return kind + mark + percent + describe_strays(self.strays)


def check_decimal(decimal: str | None) -> None:
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal (--decimal) must be '.' or ',', not {decimal!r}.")


def plain_numbers(cells: pl.Series) -> pl.Series | None:
    """The cells as numbers, if all are written as programs write them. This is the fast path."""
    first = cells.head(8)
    if first.cast(pl.Float64, strict=False).count() == 0 and not _all_missing(first):
        return None
    fractions = first.str.contains(".", literal=True).any()
    for dtype in (pl.Float64,) if fractions else (pl.Int64, pl.Float64):
        numbers = cells.cast(dtype, strict=False)
        if numbers.null_count() == cells.null_count() or _all_missing(cells.filter(numbers.is_null())):
            return numbers if dtype == pl.Int64 else numbers.fill_nan(None)
    return None


def _all_missing(cells: pl.Series) -> bool:
    return cells.str.contains(MISSING_MARKERS).all()


def infer_plain_numbers(cells: pl.Series, numbers: pl.Series, decimal: str | None) -> NumberFormat | None:
    """The format of cells that `plain_numbers` read, unless they are codes."""
    if numbers.null_count() == len(numbers):
        return None
    if numbers.dtype == pl.Int64:
        return None if cells.str.starts_with("0").any() and _are_codes(cells) else NumberFormat(decimal)
    pointed = cells.filter(cells.str.contains(".", literal=True) & numbers.is_not_null())
    if len(pointed) and (decimal == "." or not pointed.str.contains(_EITHER_WAY).all()):
        return NumberFormat(".")
    return infer_numbers(cells, spellings_of(cells), decimal)


def may_be_numbers(spellings: pl.Series) -> bool:
    """A cheap test that all numbers pass, and few other columns."""
    pieces = rf"[-+()%.,'0-9eE\s\u2010-\u2019\u2212\uff05-\uff19]|{_CURRENCY}|(?i:inf|infinity)"
    return nearly_all(spellings.str.contains(rf"^({pieces})+$"))


def infer_numbers(cells: pl.Series, spellings: pl.Series, decimal: str | None) -> NumberFormat | None:
    """The format of a column of numbers, however they are written, or None if it is not one."""
    readings = _read_both_ways(spellings)
    readable = readings["."].is_not_null() | readings[","].is_not_null()
    if not nearly_all(readable):
        return None
    readings, strays = readings.filter(readable), spellings.filter(~readable)
    if not readings["spelling"].str.contains("[.,]").any() and _are_labels(readings["."], len(strays)):
        return None
    if len(strays) > MOST_STRAYS:
        raise cell_error(cells, strays[0], "is not a number, as most of the column is. Correct such cells.")
    return NumberFormat(
        decimal=_mark_shown(readings, cells) or decimal or _mark_implied(readings, cells),
        currency=_single_currency(readings, cells),
        percent=readings["spelling"].str.contains("%").any(),
        strays=as_strays(strays),
    )


def infer_measurements(cells: pl.Series, spellings: pl.Series, decimal: str | None) -> NumberFormat | None:
    """The format of numbers that all carry one unit (12.5 kg), unless they are a few levels (36 months)."""
    if not spellings.head(1).str.contains(_UNIT).all():
        return None
    units = spellings.str.extract(_UNIT)
    few_levels = len(spellings) <= _MOST_LEVELS and not spellings.str.contains("[0-9][.,][0-9]").any()
    if few_levels or units.drop_nulls().n_unique() > 1 or not nearly_all(units.is_not_null()):
        return None
    format_ = infer_numbers(_without(units[0], cells), _without(units[0], spellings), decimal)
    return replace(format_, unit=units[0]) if format_ else None


def _without(unit: str, cells: pl.Series) -> pl.Series:
    return cells.str.replace(rf"([0-9.]) ?{pl.escape_regex(unit)}\s*$", "$1")


def decimal_marks_shown(cells: pl.Series) -> set[str]:
    """The decimal marks that the numbers among these cells can't be read without."""
    readings = _read_both_ways(cells)
    return {mark for mark in _MARK_NAMES if len(_needing(mark, readings))}


def _are_codes(texts: pl.Series) -> bool:
    return texts.str.contains(_CODE).any()


def _are_labels(integers: pl.Series, n_strays: int) -> bool:
    """Whether integers name things: postcodes, long IDs, invoice numbers, chromosomes 1 to 22 and X."""
    values = integers.cast(pl.Int64, strict=False)
    too_long = integers.filter(values.is_null()).str.contains(r"^[-+]?[0-9]+$").any()
    few_and_small = len(values) <= _MOST_LEVELS and values.is_between(0, _MOST_LEVELS).all()
    return _are_codes(integers) or too_long or n_strays > MOST_STRAYS or (n_strays > 0 and few_and_small)


def currencies_in(cells: pl.Series) -> pl.Series:
    """Each cell's currency, or null."""
    return cells.str.extract(_CURRENCY, 0).replace(_SYMBOLS)


def _read_both_ways(spellings: pl.Series) -> pl.DataFrame:
    """Per spelling: its currency, and under "." and "," its plain form if that is the decimal mark."""
    spelling = pl.col("spelling")
    bare = (
        spelling.str.strip_chars()
        .str.replace_many(_PLAIN_CHARACTERS)
        .str.replace(rf"^([-+(]?)\s*{_CURRENCY}\s*|\s*{_CURRENCY}(\)?)$", "${1}${2}")
        .str.replace(r"^\((.+)\)$|^([0-9].*)-$", "-${1}${2}")
        .str.replace(r"\s*%$", "e-2")  # Exact, where dividing by 100 would round twice.
    )
    both = {mark: _plain_form(pl.col("bare"), mark) for mark in _MARK_NAMES}
    currency = currencies_in(spellings)
    return spellings.to_frame("spelling").with_columns(bare=bare, currency=currency).with_columns(**both)


def _plain_form(bare: pl.Expr, mark: str) -> pl.Expr:
    thousands = rf"[{',' if mark == '.' else '.'}\s'\u2019]"
    grouped = rf"[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+"
    in_lakhs = r"|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    digits = rf"([0-9]+|{grouped}{in_lakhs})([{mark}][0-9]*)?|[{mark}][0-9]+"
    valid = bare.str.contains(rf"(?i)^[-+]?(({digits})(e[-+]?[0-9]+)?|inf|infinity)$")
    return pl.when(valid).then(bare.str.replace_all(thousands, "").str.replace(",", ".", literal=True))


def _to_numbers(plain_forms: pl.Series) -> pl.Series:
    whole = plain_forms.cast(pl.Int64, strict=False)
    return plain_forms.cast(pl.Float64) if whole.has_nulls() else whole


def _needing(mark: str, readings: pl.DataFrame) -> pl.Series:
    other = "," if mark == "." else "."
    return readings["spelling"].filter(readings[mark].is_not_null() & readings[other].is_null())


def _ambiguous(readings: pl.DataFrame) -> pl.DataFrame:
    return readings.filter(readings["."] != readings[","])


def _mark_shown(readings: pl.DataFrame, cells: pl.Series) -> str | None:
    points, commas = _needing(".", readings), _needing(",", readings)
    if len(points) and len(commas):
        problem = f"has a decimal comma, unlike {locate(cells, points[0])}. Use one mark throughout."
        raise cell_error(cells, commas[0], problem)
    return "." if len(points) else "," if len(commas) else None


def _mark_implied(readings: pl.DataFrame, cells: pl.Series) -> str | None:
    """The last resort, when neither the cells nor the caller show the mark. None if it is not needed."""
    ambiguous = _ambiguous(readings)
    if ambiguous.is_empty():
        return None
    # Whoever wrote 1.2 as 1,200 would write 35 as 35,000.
    padded = ambiguous["bare"].str.contains(",..0$").any()
    unpadded = readings["bare"].str.contains("^-?[1-9][0-9]*$").any()
    if (padded and unpadded) or ambiguous["currency"][0] in _WRITTEN_WITH_POINT:
        return "."
    first = ambiguous.row(0, named=True)
    problem = (
        f"could be {float(first['.']):g} or {float(first[',']):g}. "
        "Name the decimal mark, with decimal='.' or ',' (--decimal)."
    )
    raise cell_error(cells, first["spelling"], problem)


def _single_currency(readings: pl.DataFrame, cells: pl.Series, known: str | None = None) -> str | None:
    priced = readings.drop_nulls("currency")
    if priced.is_empty():
        return known
    currency: str = known or priced["currency"][0]
    others = priced["spelling"].filter(priced["currency"] != currency)
    if len(others):
        raise cell_error(cells, others[0], f"is not in {currency}, the column's currency. Convert it.")
    return currency
