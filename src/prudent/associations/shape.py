"""Whether the rows of a file are baskets, or a table's. In a table, each column has values of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from prudent.associations.headings import are_numbered, role_of
from prudent.core.errors import InputError
from prudent.tables.files.header import find_header
from prudent.tables.files.rows import Row, filled_cells, kind_of, usual_kind

SAMPLE_ROWS = 500
PRESENT = {"1", "1.0", "true", "t", "yes", "y", "x", "✓"}
ABSENT = {"0", "0.0", "false", "f", "no", "n", "?", "-", "", "na", "n/a", "nan"}

_TOP_ROWS = 30
_MANY = 10


def unclear(doubt: str, *choices: str) -> InputError:
    return InputError(f"The layout is unclear: {doubt}. Give {', or '.join(choices)}.")


def layout_option(layout: str) -> str:
    return f"layout={layout!r} (--layout {layout})"


def is_table(sample: Sequence[Row]) -> bool:
    """Judge by a file's first rows, whose cells are trimmed, or None where blank."""
    rows = _without_titles(sample)
    if len(rows) < 2:
        return False
    if len(filled_cells(rows[0])) < 2:  # A basket of one item, or a title right above two unnamed columns.
        are_pairs = all(len(filled_cells(row)) == 2 for row in rows[1:])
        return are_pairs and len(rows) > _MANY and _is_bare_table(rows[1:])
    first, body = rows[0], [row for row in rows[1:] if row != rows[0]] or rows[1:]
    seen = Counter(cell for row in body for cell in filled_cells(row))
    names = filled_cells(first)
    may_be_names = are_numbered(names) or any(kind_of(name) != "number" for name in names)
    has_header = may_be_names and not any(name in seen for name in names)
    if (
        _share(len(row) == len(first) for row in body) < 0.75
    ):  # Only a table that drops its last blanks is ragged.
        fits = has_header and max(map(len, body)) <= len(first)
        return fits and (_share(map(_has_gap, body)) > 0.1 or (len(body) > _MANY and _wandering(body) < 0.1))
    if {cell.casefold() for cell in seen} <= PRESENT | ABSENT and len(first) > 1 + (not has_header):
        return True
    return _is_headed_table(names, body, seen) if has_header else _is_bare_table(rows)


def _is_headed_table(names: list[str], body: list[Row], seen: Counter[str]) -> bool:
    """The first row is like no other. It names columns, or it is a basket of rare things."""
    like_baskets = _wandering(body) > 0.5 and _share(map(_has_repeat, body)) < 0.2
    if are_numbered(names) or are_numbered(names[1:]):
        return not like_baskets and (_share(map(_has_repeat, body)) >= 0.2 or not _vary_in_size(body))
    above_values = usual_kind(names) == "word" and any(
        usual_kind(column) != "word" for column in _columns(body)
    )
    if above_values or any(map(role_of, names)):
        return True
    if like_baskets and _vary_in_size(body):
        return False
    if like_baskets or _share(all(seen[cell] == 1 for cell in filled_cells(row)) for row in body) > 0.1:
        doubt = f"the first row, which starts with {names[0]!r}, may be a basket or the names of columns"
        raise unclear(doubt, layout_option("lines"), layout_option("categories"), layout_option("long"))
    return True


def _is_bare_table(rows: list[Row]) -> bool:
    """The rows have one length and no header."""
    repeating = _share(map(_has_repeat, rows))
    if repeating > 0.8:
        return True
    if _vary_in_size(rows):
        return False
    columns = _columns(rows)
    if any(is_grouped(column) and len(set(column)) >= _MANY for column in columns):
        return True
    is_long = len(columns) == 2 and usual_kind(columns[0]) != usual_kind(columns[1])
    if is_long or (len(columns) == 2 and is_grouped(columns[0]) and all(map(_ends_in_digit, columns[0]))):
        return True
    if len(columns) == 2 and len(rows) > _MANY and all(map(_ends_in_digit, columns[0])):
        doubt = "each row may be a basket of two items, or a basket's number and one item"
        raise unclear(doubt, layout_option("lines"), layout_option("long"))
    if repeating > 0.4 and len(rows) > _MANY:
        doubt = "each row may be a basket with items repeated, or a value for each of several columns"
        raise unclear(doubt, layout_option("lines"), layout_option("categories"))
    return False


def is_grouped(column: Sequence[object]) -> bool:
    """Whether values repeat, and equal ones are mostly side by side, as the number of an order is."""
    n_runs = sum(1 for _ in groupby(column))
    return 1 < n_runs <= min(1.1 * len(set(column)), 0.85 * len(column))


def _without_titles(sample: Sequence[Row]) -> list[Row]:
    positions = [position for position, row in enumerate(sample) if any(row)]
    top = [sample[position] for position in positions[:_TOP_ROWS]]
    if not top:
        return []
    width = max(map(len, top))
    start, has_header = find_header(
        [(*row, *[None] * (width - len(row))) for row in top], positions[:_TOP_ROWS]
    )
    rows = [sample[position] for position in positions]
    later = {cell for row in rows[start:] for cell in filled_cells(row) if kind_of(cell) == "word"}
    were_baskets = any(cell in later for row in rows[:start] for cell in row)
    return rows[start:] if not were_baskets and (has_header or 2 * start < len(rows)) else rows


def _columns(rows: Sequence[Row]) -> list[list[str]]:
    columns = defaultdict(list)
    for row in rows:
        for position, cell in enumerate(row):
            if cell is not None:
                columns[position].append(cell)
    return [columns[position] for position in sorted(columns)]


def _wandering(rows: Sequence[Row]) -> float:
    """The share of cells whose value is met in more than one column."""
    columns = _columns(rows)
    n_columns = Counter(cell for column in columns for cell in set(column))
    return _share(n_columns[cell] > 1 for column in columns for cell in column)


def _vary_in_size(rows: Sequence[Row]) -> bool:
    """Whether many rows are padded at the end, and few elsewhere."""
    sizes = Counter(len(filled_cells(row)) for row in rows)
    return max(sizes.values()) < 0.8 * len(rows) and _share(map(_has_gap, rows)) < 0.1


def _has_gap(row: Row) -> bool:
    return sum(is_filled for is_filled, _ in groupby(row, key=bool)) > 1


def _has_repeat(row: Row) -> bool:
    return len(set(cells := filled_cells(row))) < len(cells)


def _ends_in_digit(cell: str) -> bool:
    return cell[-1].isdigit()


def _share(flags: Iterable[bool]) -> float:
    counts = Counter(flags)
    return counts[True] / max(1, counts.total())
