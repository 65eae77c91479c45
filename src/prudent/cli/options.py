"""The options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[str, Argument(metavar="DATA", help="A CSV, TSV, Parquet, Excel or ARFF file.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Report = Annotated[Path | None, Option(metavar="FILE", help="Also write the result as an HTML page.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
DayFirst = Annotated[
    bool | None,
    Option("--day-first/--month-first", help="How to read a date like 01/02/2020.", show_default=False),
]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark: . or ,")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text encoding, such as cp1252.")]
Threads = Annotated[int | None, Option(metavar="N", help="Threads to use. All cores if not given.")]
