"""The command, timed as whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.comparison import Section
from benchmarks.tables import DATA
from prudent.auto.warm_up import warm_up

# A process inherits its parent's peak memory, so the command is started from a small one.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def _timed(environment: Mapping[str, str], label: str, *arguments: object) -> list[str]:
    line = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, "-m", "prudent", *map(str, arguments)]
    start = time.perf_counter()
    peak = subprocess.run(line, env=environment, check=True, capture_output=True, text=True).stdout
    return [label, f"{time.perf_counter() - start:.2f}", f"{float(peak):,.0f}"]


def large_table() -> Iterator[list[str]]:
    """Sixteen numbers, three categories and a date."""
    rng, n_rows = np.random.default_rng(0), 3_000_000
    numbers = rng.normal(size=(n_rows, 16)).round(4)
    signal = np.sin(2 * numbers[:, 0]) + numbers[:, 1] * numbers[:, 2] + numbers[:, 3:8].sum(axis=1) / 2
    frame = pl.DataFrame(numbers).with_columns(
        day=pl.Series(rng.integers(18_000, 19_000, n_rows)).cast(pl.Date)
    )
    for n_levels in (4, 40, 4_000):
        levels = rng.integers(n_levels, size=n_rows)
        frame = frame.with_columns(("kind_" + pl.Series(levels).cast(pl.String)).alias(f"of {n_levels}"))
        signal += rng.normal(size=n_levels)[levels] / 2
    with tempfile.TemporaryDirectory() as name:
        frame.with_columns(y=signal + rng.logistic(size=n_rows) > 0).write_csv(
            path := Path(name) / "large.csv"
        )
        warm_up()
        options = ["--target", "y", "--budget", 300, "--out", name]
        yield _timed(
            os.environ,
            "`learn` on a CSV of 3 million rows by 20 columns, budget 300",
            "learn",
            path,
            *options,
        )


def rows() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timed = partial(_timed, os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")})
        yield timed("`--help`", "--help")
        if not DATA.is_dir():
            return
        for label, file, target in [
            ("german_credit, compiling", "german_credit.csv", "class"),
            ("german_credit", "german_credit.csv", "class"),
            ("adult", "adult.csv.gz", "income"),
            ("flights", "flights.csv.gz", "arr_delay"),
        ]:
            yield timed(f"`learn` {label}", "learn", DATA / file, "--target", target, "--out", folder)
            if "compiling" not in label:
                output = ["--out", folder / "predictions.csv"]
                yield timed(f"`predict` {label}", "predict", folder / "model.prudent", DATA / file, *output)


_HEADER = ["Run", "Seconds", "Peak MB"]
JOBS = {
    "command": lambda _: [Section("The command", _HEADER, rows())],
    "large-table": lambda _: [Section("A large table", _HEADER, large_table())],
}
