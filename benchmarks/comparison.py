"""A table of ratios between us and the peers, one line for each table of data."""

import importlib.util
from argparse import Namespace
from collections.abc import Iterable, Iterator
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks import tables
from benchmarks.measure import Contender, Result, compare


class Section(NamedTuple):
    title: str
    header: list[str]
    rows: Iterable[list[str]]


def compared(title: str, contenders: list[Contender], names: list[str], form: str, n_threads: int) -> Section:
    """Ours comes first. A peer that is not installed is left out. `form` is "arrays" or "frames"."""
    present = [one for one in contenders if importlib.util.find_spec(one.module.split(".")[0])]
    return Section(f"{title}, from {form}", header(present), rows(present, names, form, n_threads))


def compared_on_suited(
    title: str, contenders: list[Contender], suited: list[str], options: Namespace
) -> Iterator[Section]:
    """A section for each form of input, on the tables asked for, or else on the `suited` ones at hand."""
    at_hand = {*tables.real_names(), *tables.GENERATED}
    names = options.tables or [name for name in suited if name in at_hand]
    for form in options.inputs:
        yield compared(title, contenders, names, form, options.threads)


def header(contenders: list[Contender]) -> list[str]:
    peers = [one.name for one in contenders[1:]]
    fits = [f"Fit vs {name}" for name in peers] + ["Fit vs fastest"] * (len(peers) > 1)
    return [
        "Table",
        "Rows",
        "Our fit, ms",
        *fits,
        "Batch",
        "One row",
        *(f"Loss / {name}" for name in peers),
        "Peak MB",
    ]


def rows(contenders: list[Contender], names: list[str], form: str, n_threads: int) -> Iterable[list[str]]:
    real = []
    for name in names:
        table = tables.load(name)
        results = compare(contenders, table.as_arrays() if form == "arrays" else table, n_threads)
        speeds, losses = ratios(*results)
        if name not in tables.GENERATED:
            real.append((speeds, losses))
        label = f"*{name}*" if name in tables.GENERATED else name
        memory = " / ".join(f"{result.memory:.0f}" for result in results)
        size = f"{len(table.y) + len(table.y_test):,}"
        yield [label, size, f"{results[0].fit * 1000:,.1f}", *formatted(speeds, losses), memory]
    if real:
        means = (map(geometric_mean, zip(*part, strict=True)) for part in zip(*real, strict=True))
        yield ["**Real tables**", "", "", *(f"**{cell}**" for cell in formatted(*means)), ""]


def ratios(ours: Result, *peers: Result) -> tuple[list[float], list[float]]:
    """How many times faster we are, and our loss over each peer's."""
    fastest = Result(*map(min, zip(*peers, strict=True)))
    fits = [peer.fit / ours.fit for peer in (*peers, fastest)[: len(peers) + (len(peers) > 1)]]
    return [*fits, fastest.batch / ours.batch, fastest.row / ours.row], [
        ours.loss / peer.loss for peer in peers
    ]


def formatted(speeds: Iterable[float], losses: Iterable[float]) -> list[str]:
    return [*(f"{speed:.1f}x" for speed in speeds), *(f"{loss:.3f}" for loss in losses)]
