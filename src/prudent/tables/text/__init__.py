"""Numbers, dates and Booleans from text, by one convention per column.

`infer_format` decides what a column holds. The format that it returns reads that column, and is
saved with a model to read the same column of later files.
"""

from prudent.tables.text.booleans import BooleanFormat
from prudent.tables.text.dates import DateFormat
from prudent.tables.text.infer import Format, infer_format
from prudent.tables.text.numbers import NumberFormat, decimal_marks_shown
from prudent.tables.text.spellings import labelled

__all__ = [
    "BooleanFormat",
    "DateFormat",
    "Format",
    "NumberFormat",
    "decimal_marks_shown",
    "infer_format",
    "labelled",
]
