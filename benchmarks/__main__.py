"""Print the benchmark as Markdown: `python -m benchmarks --help`.

Each module in MODULES has JOBS, a dict from a job's name to a function from the options to sections.
"""

import argparse
import importlib
import importlib.metadata
import platform
import sys

from benchmarks import tables
from benchmarks.comparison import Section
from prudent.core.threads import usable_cores

MODULES = [
    "accuracy",
    "trees",
    "linear",
    "svm",
    "neighbors",
    "neural",
    "ensembles",
    "selection",
    "networks",
    "diagrams",
    "associations",
    "theory",
    "command",
    "estimates",
    "decisions",
]
PACKAGES = [
    "numba",
    "numpy",
    "pandas",
    "lightgbm",
    "xgboost-cpu",
    "mlxtend",
    "pyAgrum",
    "pyfim",
    "scikit-learn",
    "scikit-learn-intelex",
    "torch",
]


def main() -> None:
    modules = [importlib.import_module(f"benchmarks.{name}") for name in MODULES]
    jobs = {name: job for module in modules for name, job in module.JOBS.items()}
    parser = argparse.ArgumentParser(description="Time prudent beside its peers.")
    parser.add_argument("--jobs", nargs="+", choices=list(jobs), default=list(jobs))
    parser.add_argument("--tables", nargs="+", help="by default, all that suit each job")
    parser.add_argument("--inputs", nargs="+", choices=["arrays", "frames"], default=["arrays", "frames"])
    parser.add_argument("--threads", type=int, default=usable_cores())
    options = parser.parse_args()
    if not tables.DATA.is_dir():
        print("No real tables: set PRUDENT_DATA to their folder.", file=sys.stderr)
    installed = {one.name: one.version for one in importlib.metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    print(f"{options.threads} threads, {platform.machine()}, Python {platform.python_version()}, {versions}.")
    for name in options.jobs:
        for section in jobs[name](options):
            show(section)


def show(section: Section) -> None:
    print(f"\n### {section.title}\n")
    print("|", " | ".join(section.header), "|\n|---|" + "--:|" * (len(section.header) - 1))
    for row in section.rows:
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
