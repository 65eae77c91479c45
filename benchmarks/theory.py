"""Learning theory. No library offers these, so there are no peers."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.comparison import Section
from prudent import RectangleClassifier, theory

_HYPOTHESES, _EXAMPLES = 1_000_000, 100


def _row(label: str, work: Callable[[], object]) -> list[str]:
    """The best of three times, and what the work found."""
    times = []
    for _ in range(3):
        start, result = time.perf_counter(), work()
        times.append(time.perf_counter() - start)
    return [label, f"{min(times):.3f}", str(result)]


def _filtering(label: str, table: np.ndarray) -> list[str]:
    def work() -> str:
        space = theory.version_space(theory.FiniteClass.from_table(table), range(_EXAMPLES), table[0])
        return f"{space.size:,} left"

    return _row(f"Filter {_HYPOTHESES:,} hypotheses by {_EXAMPLES} examples: {label}", work)


def _simulation() -> str:
    run = theory.simulate(
        theory.Rectangles(2),
        lambda x: 0.2 < x[0] < 0.8 and 0.3 < x[1] < 0.9,
        lambda random, n: random.random((n, 2)),
        epsilon=0.1,
        delta=0.05,
    )
    return f"{run.failures} failures"


def _command(line: str) -> str:
    subprocess.run([sys.executable, "-m", "prudent", "bound", *line.split()], check=True, capture_output=True)
    return ""


def rows() -> Iterator[list[str]]:
    random = np.random.default_rng(0)
    table = random.integers(2, size=(_HYPOTHESES, _EXAMPLES), dtype=np.uint8)
    yield _filtering("random bytes", table)
    yield _filtering("random int64", table.astype(np.int64))
    yield _filtering("all alike", np.ones_like(table))
    yield _filtering("all alike, by column", np.ones_like(table, order="F"))
    yield _row("Simulate 1,000 samples of 176 rows for a rectangle", _simulation)
    X = random.random((100_000, 10))
    y = (np.abs(X[:, :3] - 0.5) < 0.4).all(axis=1) != (random.random(len(X)) < 0.05)
    label = "Fit and score `RectangleClassifier` on 100,000 by 10, with 5% noise"
    yield _row(label, lambda: f"accuracy {RectangleClassifier().fit(X, y).score(X, y):.3f}")
    for line in ("--hypotheses 10 --epsilon 0.1 --delta 0.2", "--errors 3 --rows 200"):
        yield _row(f"`prudent bound {line}`, whole process", lambda line=line: _command(line))


JOBS = {"theory": lambda _: [Section("Learning theory", ["Job", "Seconds", "Result"], rows())]}
