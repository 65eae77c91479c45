"""Print the benchmark as Markdown: `python -m benchmarks --help`."""

import argparse
import importlib.metadata
import importlib.util
import platform
import sys
from collections.abc import Iterable
from statistics import geometric_mean

from benchmarks import command, tables
from benchmarks.contenders import JOBS, Contender
from benchmarks.measure import Result, compare
from prudent.core.threads import usable_cores

PACKAGES = ["numba", "numpy", "pandas", "lightgbm", "xgboost-cpu", "scikit-learn", "scikit-learn-intelex"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Time prudent beside its peers.")
    parser.add_argument("--jobs", nargs="+", choices=[*JOBS, "command"], default=[*JOBS, "command"])
    parser.add_argument("--tables", nargs="+", default=[*tables.real_names(), *tables.GENERATED])
    parser.add_argument("--inputs", nargs="+", choices=["arrays", "frames"], default=["arrays", "frames"])
    parser.add_argument("--threads", type=int, default=usable_cores())
    options = parser.parse_args()
    if not tables.DATA.is_dir():
        print("No real tables: set PRUDENT_DATA to their folder.", file=sys.stderr)
    installed = {one.name: one.version for one in importlib.metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    print(f"{options.threads} threads, {platform.machine()}, Python {platform.python_version()}, {versions}.")
    for job in options.jobs:
        if job == "command":
            print("\n### The command\n")
            print_table(["Run", "Seconds", "Peak MB"], command.rows())
            continue
        contenders = [one for one in JOBS[job] if importlib.util.find_spec(one.module.split(".")[0])]
        for form in options.inputs:
            print(f"\n### {job.capitalize()}, from {form}\n")
            print_table(header(contenders), rows(contenders, options.tables, form, options.threads))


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


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print("|", " | ".join(header), "|\n|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
