"""Dates and timestamps from text.

A spelling is split into three date fields and a time. The fields mostly show their own order
(2024-01-02, 2 Jan 2024); for those that don't (01/02/2024), the whole column settles it.
"""

from dataclasses import dataclass

import polars as pl

from prudent.tables.text.spellings import (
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

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for spelling in (name, name[:3], name[:4])
}
_LAST_SHORT_YEAR = 49  # As in Excel: 49 is 2049, and 50 is 1950.

_FIELD = r"[0-9]{4}|[0-9]{1,2}|[a-z]{3,9}"
_GAP = r"(?:st|nd|rd|th)?(?: of |[-/]|[.,] ?| )"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_TIME = (
    r"(?:t|,? |,? at |:)(?P<hour>[0-9]{1,2})(?::(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]+))?)?)? ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>z|utc|gmt|(?:utc|gmt)?(?P<offset>[-+][0-9]{2}):?(?P<offset_minutes>[0-9]{2})?)?"
)
_DATE = rf"^(?:{_WEEKDAY})?(?P<a>{_FIELD}){_GAP}(?P<b>{_FIELD}){_GAP}(?P<c>{_FIELD})(?:{_TIME})?$"

# Other spellings, rewritten to fit _DATE.
_REWRITES = {
    r"^([0-9]{4})([0-9]{2})([0-9]{2})$": "$1-$2-$3",
    r"^([0-9]{4})([0-9]{2})([0-9]{2})t([0-9]{2})([0-9]{2})([0-9]{2})": "$1-$2-$3 $4:$5:$6",
    r"^([0-9]{1,2})([a-z]{3})([0-9]{2})": "$1 $2 $3",
    r"^([12][0-9]{3})[-/]([0-9]{2})$": "$1-$2-01",
    r"^([0-9]{1,2}/|[0-9]{2}-|[a-z]{3,9}[-/ ])([12][0-9]{3})$": "$2-${1}01",
    r"^([a-z]{3} [a-z]{3} [0-9]{1,2}) ([0-9:]{8}(?: utc| gmt| [-+][0-9]{4})?) ([0-9]{4})$": "$1 $3 $2",
    r"^([0-9]{4})年([0-9]{1,2})月([0-9]{1,2})日": "$1-$2-$3",
}
_VERSION_NUMBER = r"^[0-9]+\.[0-9]\.[0-9]{1,2}$|^[0-9]\.[0-9]+\.[0-9]{1,2}$"


@dataclass(frozen=True)
class DateFormat:
    """How a column writes dates. `day_first` is None if none of them needed an order.

    `zoned` times are converted to UTC; `offsets` says that some were not in UTC already.
    `strays` are the few words among the dates, which are taken as missing: tell the user.
    """

    day_first: bool | None = None
    has_time: bool = False
    zoned: bool = False
    offsets: bool = False
    short_years: bool = False
    strays: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "strays", tuple(self.strays))  # JSON gives a list back.

    def parse(
        self, cells: pl.Series, *, day_first: bool | None = None, decimal: str | None = None
    ) -> pl.Series:
        """The cells as Date or, with times, as Datetime (in UTC if the format is `zoned`).

        The order of day and month is the one that the cells show, else `day_first`, else this format's.
        """
        spellings = spellings_of(cells, self.strays)
        if (usual := self._parse_usual(spellings, day_first)) is not None:
            return spread(usual, spellings, cells)
        readings = _read_both_ways(spellings)
        require_readable(readings["day_first"].fill_null(readings["month_first"]), spellings, cells, "a date")
        order = _settle_order(readings, cells, self.day_first if day_first is None else day_first)
        dates = readings["day_first" if order else "month_first"]
        if self.has_time or readings["has_time"].any():
            dates = self._with_times(dates, readings, cells)
        return spread(dates, spellings, cells)

    def witness(self, cells: pl.Series) -> str | None:
        """A cell that shows whether its column has the day first, if there is one."""
        spellings = spellings_of(cells.filter(~cells.str.contains("^[0-9]{4}")), self.strays)
        if spellings.is_empty():
            return None
        readings = _read_both_ways(spellings)
        telling = spellings.filter(readings["day_first"].is_null() != readings["month_first"].is_null())
        return str(telling[0]) if len(telling) else None

    def _parse_usual(self, spellings: pl.Series, day_first: bool | None) -> pl.Series | None:
        """A shortcut, many times quicker, for cells that are all ISO dates or all fit the known order."""
        day_first = self.day_first if day_first is None else day_first
        for shape, pattern in _usual_spellings(self, day_first):
            if spellings.str.contains(shape).all():
                moments = spellings.str.strptime(
                    pl.Datetime("us") if self.has_time else pl.Date, pattern, strict=False
                )
                if not moments.has_nulls():
                    return moments.dt.replace_time_zone("UTC") if self.zoned else moments
        return None

    def _with_times(self, dates: pl.Series, readings: pl.DataFrame, cells: pl.Series) -> pl.Series:
        moments = dates.cast(pl.Datetime("us")) + readings["time"]
        if not self.zoned:
            return moments
        unzoned = readings["spelling"].filter(readings["has_time"] & ~readings["zoned"])
        if self.offsets and len(unzoned):
            raise cell_error(cells, unzoned[0], "has no time zone, as the column's other times do. Add it.")
        return (moments - readings["offset"]).dt.replace_time_zone("UTC")

    def describe(self) -> str:
        kind = "dates and times" if self.has_time else "dates"
        zone = " in UTC" if self.zoned else ""
        order = {None: "", True: ", day first", False: ", month first"}[self.day_first]
        years = f"; two-digit years are 19{_LAST_SHORT_YEAR + 1} to 20{_LAST_SHORT_YEAR}"
        return kind + zone + order + (years if self.short_years else "") + describe_strays(self.strays)


def _usual_spellings(format_: DateFormat, day_first: bool | None) -> list[tuple[str, str]]:
    """Regular expressions, each with the strptime pattern that reads what it matches as `parse` would."""
    iso = r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}"
    if format_.has_time:
        zone = "Z" * format_.zoned
        clock = r"[0-9]{2}:[0-9]{2}:[0-5][0-9]"
        return [(f"{iso}{gap}{clock}{zone}$", f"%Y-%m-%d{gap}%H:%M:%S{zone}") for gap in "T "]
    usual = [(iso + "$", "%Y-%m-%d")]
    if day_first is not None:
        year, year_pattern = ("[0-4][0-9]", "%y") if format_.short_years else ("[12][0-9]{3}", "%Y")
        usual.append(
            (rf"^[0-9]{{1,2}}/[0-9]{{1,2}}/{year}$", ("%d/%m/" if day_first else "%m/%d/") + year_pattern)
        )
    return [] if format_.zoned else usual


def may_be_dates(spellings: pl.Series) -> bool:
    """A cheap test that all dates pass, and few other columns."""
    month_name = "|".join(name[:3] for name in _MONTH_NAMES.split())
    signs = rf"(?i)[0-9][-/.年] ?[0-9]|[0-9] [0-9]+ [0-9]|[0-9]t[0-9]|({month_name}).*[0-9]{{2}}"
    return nearly_all(spellings.str.contains(signs))


def infer_dates(cells: pl.Series, spellings: pl.Series, day_first: bool | None) -> DateFormat | None:
    """The format of a column of dates, or None if it is not one."""
    readings = _read_both_ways(spellings)
    readable = readings["day_first"].is_not_null() | readings["month_first"].is_not_null()
    if not nearly_all(readable):
        return None
    readings, strays = readings.filter(readable), spellings.filter(~readable)
    if len(strays) > MOST_STRAYS:
        raise cell_error(cells, strays[0], "is not a date, as most of the column is. Correct such cells.")
    if day_first is None:
        _refuse_if_year_may_lead(readings, cells)
    return DateFormat(
        day_first=_settle_order(readings, cells, day_first),
        has_time=readings["has_time"].any(),
        zoned=readings["zoned"].any(),
        offsets=(readings["offset"].to_physical() != 0).any(),
        short_years=readings["short_year"].any(),
        strays=as_strays(strays),
    )


def _read_both_ways(spellings: pl.Series) -> pl.DataFrame:
    """Per spelling: its date if the day comes first, its date if the month does, and its time."""
    fields = _split(spellings)
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    valid = _valid_time() & ~pl.col("spelling").str.contains(_VERSION_NUMBER)
    year_leads, named_first, named_second = a.str.contains("^[0-9]{4}"), _is_name(a), _is_name(b)
    fixed = pl.when(~valid).then(None).when(year_leads).then("ymd")
    fixed = fixed.when(named_first).then("mdy").when(named_second).then("dmy")
    orders = fields.with_columns(ymd=_date(a, b, c), dmy=_date(c, b, a), mdy=_date(c, a, b))
    return orders.select(
        "spelling",
        "a",
        "c",
        day_first=fixed.otherwise("dmy"),
        month_first=fixed.otherwise("mdy"),
        short_year=~year_leads & (c.str.len_bytes() == 2),
        has_time=pl.col("hour").is_not_null(),
        zoned=pl.col("zone").is_not_null(),
        time=_time_of_day(),
        offset=_offset(),
    )


def _split(spellings: pl.Series) -> pl.DataFrame:
    text = spellings.str.strip_chars().str.to_lowercase().str.replace_all(r"\s\s+|[^\S ]", " ")
    if not text.str.contains(_DATE).all():
        for pattern, replacement in _REWRITES.items():
            text = text.str.replace(pattern, replacement)
    return text.str.extract_groups(_DATE).struct.unnest().with_columns(spelling=spellings)


def _is_name(field: pl.Expr) -> pl.Expr:
    return field.str.contains("^[a-z]")


def _integer(field: pl.Expr) -> pl.Expr:
    return field.cast(pl.Int64, strict=False)


def _date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    """The date that three fields spell, or null if the calendar has none."""
    digits = year.str.len_bytes()
    century = pl.when(_integer(year) <= _LAST_SHORT_YEAR).then(2000).otherwise(1900)
    full_year = pl.when(digits == 4).then(_integer(year)).when(digits == 2).then(_integer(year) + century)
    month_number = pl.coalesce(_integer(month), month.replace_strict(_MONTHS, default=None))
    iso = pl.concat_str(pl.when(full_year >= 1000).then(full_year), month_number, day, separator="-")
    return iso.str.to_date("%Y-%m-%d", strict=False)


def _valid_time() -> pl.Expr:
    hour, twelve_hour_clock = _integer(pl.col("hour")), pl.col("half").is_not_null()
    on_full_clock = (hour < 24) & pl.col("minute").is_not_null()
    return hour.is_null() | pl.when(twelve_hour_clock).then(hour <= 12).otherwise(on_full_clock)


def _time_of_day() -> pl.Expr:
    hour, minute, second = (_integer(pl.col(name)).fill_null(0) for name in ("hour", "minute", "second"))
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p").cast(pl.Int64))
    microseconds = _integer(pl.col("fraction").str.pad_end(6, "0").str.head(6)).fill_null(0)
    return pl.duration(hours=hour, minutes=minute, seconds=second, microseconds=microseconds)


def _offset() -> pl.Expr:
    hours, minutes = pl.col("offset"), pl.col("offset_minutes").fill_null("0")
    total = 60 * _integer(hours) + _integer(hours.str.head(1) + minutes)  # The sign covers both parts.
    return pl.duration(minutes=total.fill_null(0))


def _settle_order(readings: pl.DataFrame, cells: pl.Series, assumed: bool | None) -> bool | None:
    """Whether the day comes first: as the cells show, else as assumed. None if it makes no difference."""
    spellings = readings["spelling"]
    day_first = spellings.filter(readings["month_first"].is_null())
    month_first = spellings.filter(readings["day_first"].is_null())
    if len(day_first) and len(month_first):
        problem = f"has the day first, unlike {locate(cells, month_first[0])}. Use one order throughout."
        raise cell_error(cells, day_first[0], problem)
    if len(day_first) or len(month_first):
        return len(day_first) > 0
    ambiguous = spellings.filter(readings["day_first"] != readings["month_first"])
    if assumed is None and len(ambiguous):
        problem = (
            "could have the day or the month first. "
            "Say which, with day_first=True or False (--day-first or --month-first)."
        )
        raise cell_error(cells, ambiguous[0], problem)
    return assumed


def _refuse_if_year_may_lead(readings: pl.DataFrame, cells: pl.Series) -> None:
    """24-01-15, 24-01-16 are more likely two days of 2024 than the 24th of January in two years."""
    if not readings["short_year"].all():
        return
    first, last = (readings[field].cast(pl.Int64, strict=False).fill_null(0) for field in "ac")
    if (first > 12).all() and last.is_between(1, 31).all() and last.n_unique() > first.n_unique():
        problem = (
            "could have the year or the day first. "
            "Write years with four digits, or say day_first=True (--day-first)."
        )
        raise cell_error(cells, readings["spelling"][0], problem)
