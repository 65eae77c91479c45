"""Itemsets beside pyfim and mlxtend, and the time and memory that large or hopeless requests take."""

import contextlib
import importlib.util
import multiprocessing
import signal
import tempfile
import timeit
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import prudent
from benchmarks import tables
from benchmarks.comparison import Section
from benchmarks.measure import MOST_TURNS, megabytes

FOLDER = tables.DATA.with_name("baskets")
SUPPORTS = {
    "groceries.csv": (0.01, 0.0005),
    "bakery_long.csv": (0.01, 0.0003),
    "chess.dat.gz": (0.8, 0.5),
    "mushroom.dat.gz": (0.3, 0.1),
    "retail.dat.gz": (0.01, 0.0005),
}
PYFIM = ["eclat", "fpgrowth", "apriori", "relim", "sam"]
MILLION = 1_000_000
MOST_SECONDS = 2
_RUNS = 200
_FEW_ITEMSETS = 10_000  # With more, mlxtend's Apriori is slower than its FP-growth, and needs gigabytes.


def best_seconds(calls: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """Over alternating turns, with no garbage collection. What is far behind its like gets one turn.

    A quick call is made twice in its turn, since whoever follows mlxtend finds the caches emptied.
    """
    best = {name: seconds_for(call) for name, call in calls.items()}
    quickest = min((best[name] for name in PYFIM if name in best), default=0)
    for _ in range(MOST_TURNS):
        for name, call in calls.items():
            if name == "prudent" or best[name] < (2 * quickest if name in PYFIM else 0.1):
                best[name] = min(best[name], *(seconds_for(call) for _ in range(1 + (best[name] < 0.1))))
    return best


def seconds_for(call: Callable[[], Any]) -> float:
    """mlxtend can take minutes, so it is stopped, and its ratio is then a lower bound."""

    def stop(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, stop)
    signal.alarm(MOST_SECONDS)
    try:
        return min(timeit.timeit(call, number=1), MOST_SECONDS)
    except TimeoutError:
        return MOST_SECONDS
    finally:
        signal.alarm(0)


def with_mlxtend(algorithm: str, baskets: list[list[str]], support: float) -> Any:
    """Rare items are dropped first: a column for each would cost it more than the search."""
    from mlxtend import frequent_patterns, preprocessing

    counts = Counter(chain.from_iterable(baskets))
    common = {item for item, count in counts.items() if count / len(baskets) >= support}
    encoder = preprocessing.TransactionEncoder()
    table = encoder.fit_transform([common.intersection(basket) for basket in baskets])
    return getattr(frequent_patterns, algorithm)(pd.DataFrame(table, columns=encoder.columns_), support, True)


def contenders(
    baskets: list[list[str]], support: float, kind: str, n_threads: int
) -> tuple[dict[str, Any], int]:
    ours = partial(prudent.frequent_itemsets, baskets, support, kind=kind, n_jobs=n_threads)
    calls, found = {"prudent": ours}, ours()
    if importlib.util.find_spec("fim"):
        fim, target = importlib.import_module("fim"), kind[0]
        for name in PYFIM if kind == "all" else PYFIM[:2]:
            calls[name] = partial(getattr(fim, name), baskets, target=target, supp=100 * support)
        # pyfim leaves out the itemset that is in every basket.
        assert len(found) - len(calls["eclat"]()) in (0, 1)
    if kind == "all" and importlib.util.find_spec("mlxtend"):
        for name in ["fpgrowth", "apriori"][: 1 + (len(found) < _FEW_ITEMSETS)]:
            calls[f"mlxtend {name}"] = partial(with_mlxtend, name, baskets, support)
    return calls, len(found)


def compared(kind: str, n_threads: int) -> Iterator[list[str]]:
    ratios: dict[str, list[float]] = {"pyfim": [], "mlxtend": []}
    for file, supports in SUPPORTS.items():
        # A string of its own for each purchase, as splitting lines gives.
        baskets = ["\n".join(basket).split("\n") for basket in prudent.read_baskets(FOLDER / file)]
        for support in supports:
            calls, n_itemsets = contenders(baskets, support, kind, n_threads)
            seconds = best_seconds(calls)
            row = [file.split(".")[0], f"{support:g}", f"{n_itemsets:,}", f"{1000 * seconds['prudent']:,.1f}"]
            for peer, found in ratios.items():
                names = [
                    name for name in seconds if name.startswith(peer) or (peer == "pyfim" and name in PYFIM)
                ]
                if fastest := min(names, key=seconds.__getitem__, default=None):
                    found.append(seconds[fastest] / seconds["prudent"])
                over = "over " if seconds.get(fastest) == MOST_SECONDS else ""
                row.append(f"{over}{found[-1]:,.1f}x ({fastest.split()[-1]})" if fastest else "")
            yield row
    yield [
        "**Geometric mean**",
        "",
        "",
        "",
        *(f"**{geometric_mean(one):,.1f}x**" if one else "" for one in ratios.values()),
    ]


def itemsets(options: Namespace) -> Iterator[Section]:
    header = ["Baskets", "Support", "Itemsets", "Ours, ms", "vs pyfim's fastest", "vs mlxtend's fastest"]
    for kind in ["all", "closed", "maximal"] if FOLDER.is_dir() else []:
        yield Section(
            f"{kind.title()} frequent itemsets, from lists", header, compared(kind, options.threads)
        )


def write_shop(folder: Path) -> None:
    """A million baskets of 20,000 products, a few of which go together, as lines and as a till's export."""
    rng = np.random.default_rng(0)
    owners = np.repeat(np.arange(MILLION), rng.geometric(1 / 8, MILLION))
    products = (20_000 * rng.random(len(owners)) ** 3).astype(np.int32)
    follows = np.flatnonzero((products[:-1] % 500 == 7) & (np.diff(owners) == 0))[::2]
    products[follows + 1] = products[follows] + 1
    sales = pl.DataFrame({"Receipt": owners, "code": products}).select(
        Date=pl.date(2024, 1, 1) + pl.duration(days=pl.col("Receipt") // 3000),
        Receipt="Receipt",
        Product=pl.format("Tea no. {}", "code"),
        Quantity=1 + pl.col("code") % 3,
        Price=pl.col("code") % 997 / 100,
    )
    sales.write_csv(folder / "till.csv")
    lines = sales.group_by("Receipt", maintain_order=True).agg(pl.col("Product").str.join(","))
    lines.select("Product").write_csv(folder / "lines.csv", include_header=False, quote_style="never")
    np.save(folder / "dense.npy", rng.integers(0, 10, (MILLION, 40), np.int8) < 6)


def answer(function: str, source: Any, options: dict[str, Any]) -> list[str]:
    warnings.simplefilter("ignore")
    if isinstance(source, Path) and source.suffix == ".npy":
        source = np.load(source)
    call, result = partial(getattr(prudent, function), source, **options), "refused"
    start = timeit.default_timer()
    with contextlib.suppress(prudent.InputError):
        result = f"{len(call()):,}"
    return [result, f"{timeit.default_timer() - start:.2f}", f"{megabytes('VmHWM'):,.0f}"]


def requests(n_threads: int) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as name:
        lines, till, dense = (Path(name, file) for file in ("lines.csv", "till.csv", "dense.npy"))
        write_shop(Path(name))
        prudent.association_rules([[1, 2], [3, 4]] * 50)  # So that nothing below has to compile.
        for label, function, source, options in [
            ("A million lines: rules", "association_rules", lines, {}),
            ("A million baskets from a till: rules", "association_rules", till, {}),
            ("A million lines: itemsets at 0.00005", "frequent_itemsets", lines, {"min_support": 5e-5}),
            ("A million lines: itemsets at 0.000002", "frequent_itemsets", lines, {"min_support": 2e-6}),
            ("A million dense rows: rules", "association_rules", dense, {}),
            ("A million dense rows: itemsets at 0.01", "frequent_itemsets", dense, {"min_support": 0.01}),
            ("chess: itemsets at 0.1", "frequent_itemsets", FOLDER / "chess.dat.gz", {"min_support": 0.1}),
            (
                "chess: closed at 0.1",
                "frequent_itemsets",
                FOLDER / "chess.dat.gz",
                {"min_support": 0.1, "kind": "closed"},
            ),
            ("chess: plain rules at 0.5", "association_rules", FOLDER / "chess.dat.gz", {"min_support": 0.5}),
        ]:
            if source.exists():
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
                    yield [
                        label,
                        *worker.submit(answer, function, source, options | {"n_jobs": n_threads}).result(),
                    ]


def false_alarms(n_threads: int) -> Iterator[list[str]]:
    """How often any rule appears once a real shop's items are parted from each other."""
    for file in list(SUPPORTS)[:2]:
        baskets = prudent.read_baskets(FOLDER / file)
        n_baskets, owners = len(baskets), np.repeat(np.arange(len(baskets)), np.diff(baskets.starts))
        codes = np.repeat(np.arange(len(baskets.items)), baskets.counts)
        alarms = Counter[str]()
        for rng in map(np.random.default_rng, range(_RUNS)):
            shuffled = np.concatenate(
                [rng.choice(n_baskets, count, replace=False) for count in baskets.counts]
            )
            for how, rows in {"shuffled": shuffled, "dealt": rng.permutation(owners)}.items():
                matrix = sparse.coo_array(
                    (np.ones(len(rows)), (rows, codes)), (n_baskets, len(baskets.items))
                )
                alarms[how] += not prudent.association_rules(matrix, n_jobs=n_threads).is_empty()
        yield [file.split(".")[0], str(alarms["shuffled"]), str(alarms["dealt"])]


def at_scale(options: Namespace) -> Iterator[Section]:
    header = ["Request", "Rows", "Seconds", "Process's peak MB"]
    yield Section("Large requests for itemsets and rules", header, requests(options.threads))
    if FOLDER.is_dir():
        header = ["Baskets", "Items shuffled independently", "Dealt into baskets of the real sizes"]
        yield Section(f"Runs of {_RUNS} in which chance gives a rule", header, false_alarms(options.threads))


JOBS = {"itemsets": itemsets, "rules": at_scale}
