"""A grid of text in pieces, which may wait on disk so that a file of any length takes little memory."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, TypeAlias

import polars as pl

_WIDTHS = "widths"


@dataclass(frozen=True, eq=False)
class Piece:
    """The rows of a grid from `start` on. In delimited text, each row was written with `widths` cells."""

    grid: pl.DataFrame
    start: int = 0
    widths: pl.Series = field(default_factory=pl.Series)

    @cached_property
    def filled(self) -> pl.Series:
        """The positions, in this piece, of the rows that have a cell."""
        if self.grid.is_empty():
            return pl.Series(dtype=pl.Int64)
        has_cell = self.grid.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        return has_cell.arg_true().cast(pl.Int64)


class Spool:
    """Pieces kept in a temporary `file`. They come back as wide as the widest."""

    def __init__(self, file: IO[bytes], pieces: Iterable[Piece]) -> None:
        self._file, self._places, self._names = file, list[tuple[int, int, int]](), list[str]()
        for piece in pieces:
            packed = io.BytesIO()
            piece.grid.with_columns(pl.Series(_WIDTHS, piece.widths)).write_ipc(packed, compression="lz4")
            self._places.append((piece.start, file.tell(), file.write(packed.getbuffer())))
            self._names = max(self._names, piece.grid.columns, key=len)

    def __iter__(self) -> Iterator[Piece]:
        return (self._read(*place) for place in self._places)

    def __reversed__(self) -> Iterator[Piece]:
        return (self._read(*place) for place in reversed(self._places))

    def _read(self, start: int, offset: int, size: int) -> Piece:
        self._file.seek(offset)
        grid = pl.read_ipc(self._file.read(size))
        widths = grid.drop_in_place(_WIDTHS)
        padding = {name: pl.lit(None, pl.String) for name in self._names[grid.width :]}
        return Piece(grid.with_columns(**padding) if padding else grid, start, widths)


Pieces: TypeAlias = list[Piece] | Spool
