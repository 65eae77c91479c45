"""The command, timed as whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.comparison import Section
from benchmarks.tables import DATA

# A process inherits its parent's peak memory, so the command is started from a small one.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def rows() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}

        def timed(label: str, *arguments: object) -> list[str]:
            line = [
                sys.executable,
                "-S",
                "-c",
                _LAUNCHER,
                sys.executable,
                "-m",
                "prudent",
                *map(str, arguments),
            ]
            start = time.perf_counter()
            peak = subprocess.run(line, env=environment, check=True, capture_output=True, text=True).stdout
            return [label, f"{time.perf_counter() - start:.2f}", f"{float(peak):,.0f}"]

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


JOBS = {"command": lambda _: [Section("The command", ["Run", "Seconds", "Peak MB"], rows())]}
