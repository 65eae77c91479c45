"""Table files in and out: CSV, TSV, Parquet, Excel and ARFF."""

from prudent.tables.files.cells import Cells
from prudent.tables.files.reading import read_cells, read_table
from prudent.tables.files.writing import check_writable_format, to_json, write_batches, write_csv, write_table

__all__ = [
    "Cells",
    "check_writable_format",
    "read_cells",
    "read_table",
    "to_json",
    "write_batches",
    "write_csv",
    "write_table",
]
