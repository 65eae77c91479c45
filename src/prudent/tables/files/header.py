"""Which row is the header, if any is."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from prudent.tables.files.rows import Row, filled_cells, is_missing, kind_of, usual_kind

_YEARS = range(1900, 2101)


def find_header(rows: Sequence[Row], positions: Sequence[int]) -> tuple[int, bool]:
    """The index of the table's first row among a grid's top filled rows, and whether it is a header."""
    uncommented = [row for row in rows if not _is_comment(row)] or rows
    width = max(len(filled_cells(row)) for row in uncommented)
    gap_below = [below - above > 1 for above, below in pairwise(positions)]
    start = next((i for i, gap in enumerate(gap_below) if not _is_title(rows[i], width, gap)), len(rows) - 1)
    # What looked like a title may be a header that leaves columns unnamed, or a sparse first row.
    for candidate in range(start, -1, -1):
        if _is_header(rows[candidate], rows[candidate + 1 :]):
            return candidate, True
        if candidate == 0 or gap_below[candidate - 1] or _is_caption(rows[candidate - 1], width):
            break
    return candidate, False


def _is_comment(row: Row) -> bool:
    return (row[0] or "").startswith(("# ", "##", "//"))


def _is_caption(row: Row, width: int) -> bool:
    """Whether a row can only be a line of prose."""
    cells = filled_cells(row)
    return _is_comment(row) or (len(cells) == 1 and width > 2 and kind_of(cells[0]) == "word")


def _is_title(row: Row, width: int, gap_below: bool) -> bool:
    cells = filled_cells(row)
    if _is_comment(row):
        return len(cells) != width or width == 1
    if len(cells) >= width or (row[0] is None and row[-1] is not None and len(cells) == width - 1):
        return False  # The second form is a header above an unnamed index.
    holds_values = any(kind_of(cell) != "word" for cell in cells)
    return 2 * len(cells) <= width or gap_below or holds_values or cells[0].endswith(":")


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    """A row is a header unless it is like the rows below it."""
    below = [other for other in below if other != row]
    above_values, recurs = [], []
    for position, top in enumerate(row):
        column = filled_cells([other[position] for other in below])
        if top is None or not column or (is_missing(top) and len(row) > 1):
            continue
        kind = usual_kind(column)
        if kind == "word":
            recurs.append(top in column)
        elif kind_of(top) != kind and top not in column:
            return True
        else:
            above_values.append((top, column))
    if above_values:
        tops = [top for top, _ in above_values]
        return _label_a_scale(tops) or all(_is_year_above_others(*pair) for pair in above_values)
    if not recurs:
        return any(kind_of(cell) == "word" for cell in filled_cells(row))
    return 2 * sum(recurs) <= len(recurs)


def may_be_data(header: Row, below: Sequence[Row]) -> bool:
    """Whether a header above nothing but words could as well be a row of them."""
    columns = [filled_cells(column) for column in zip(*below, strict=True)]
    if any(usual_kind(column) != "word" for column in columns):
        return False
    recurs = any(top in column for top, column in zip(header, columns, strict=False))
    # Only above a few values, each seen again and again, does a new word stand out as a name.
    return recurs or not any(column and min(Counter(column).values()) > 1 for column in columns)


def is_units_row(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row under a header has only labels such as kg or $, and those above numbers."""
    n_labels = 0
    for position, cell in enumerate(row):
        if cell is None or is_missing(cell):
            continue
        column = filled_cells([other[position] for other in below])
        fits_column = usual_kind(column) == "word" and not cell.startswith(("(", "["))
        if kind_of(cell) != "word" or cell in column or fits_column:
            return False
        n_labels += 1
    return n_labels > 0 and len(row) > 1 and len(below) > 1


def _is_year_above_others(top: str, column: Sequence[str]) -> bool:
    return _is_year(top) and not any(cell.isdecimal() and len(cell) == 4 for cell in column)


def _is_year(cell: str) -> bool:
    return cell.isdecimal() and len(cell) == 4 and int(cell) in _YEARS


def _label_a_scale(tops: Sequence[str]) -> bool:
    """Whether numbers above numbers are names all the same: 0, 1, 2; or 2019, 2020; or 400, 410, 420..."""
    if not all(top.isdecimal() and len(top) < 10 for top in tops):
        return False
    numbers = [int(top) for top in tops]
    steps = {after - before for before, after in pairwise(numbers)}
    if numbers[0] == 0 and steps == {1}:
        return len(numbers) >= 3
    if steps == {1} and all(map(_is_year, tops)):
        return True
    return len(numbers) >= 5 and len(steps) == 1 and min(steps) > 0
