"""Bayes nets, against pyAgrum.

Each query has new evidence, drawn from the net, on half of its leaves. pyAgrum reuses one engine, and gets
the quicker of its two exact ones for each job. It reads unpacked files, leaves its answers in its own
tensors and its samples in its own generator. In learning, both sides are given the same CSV file and the
variables' states, and reading it is timed. A file is pyAgrum's quickest route; the note gives the ratio when
both start from the same pandas frame of text.
"""

import gzip
import math
import multiprocessing
import resource
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import polars as pl

import prudent
from benchmarks import tables
from benchmarks.comparison import Section

FOLDER = tables.DATA.parent / "networks" / "bif"
LARGE = ["munin", "link", "munin1"]
_SECONDS = 0.15  # For each contender at each job, unless one turn takes longer.
_MOST_QUERIES = 50


def best_time(work: Callable[[], Any]) -> float:
    times: list[float] = []
    while sum(times) < _SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def queries(net: prudent.BayesNet, count: int) -> list[dict[str, str]]:
    inner, rng = {parent for parent, _ in net.arcs}, np.random.default_rng(0)
    leaves = [name for name in net.variables if name not in inner]
    return [
        {name: row[name] for name in rng.permutation(leaves)[: max(1, len(leaves) // 2)].tolist()}
        for row in net.sample(count, 0).to_dicts()
    ]


class Peer:
    def __init__(self, folder: str, n_threads: int) -> None:
        import pyagrum

        pyagrum.setNumberOfThreads(n_threads)
        self.gum, self.folder, self.n_threads = pyagrum, Path(folder), n_threads
        self.engines = [pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference]

    def unpacked(self, name: str) -> str:
        source, path = next(FOLDER.glob(f"{name}.bif*")), self.folder / f"{name}.bif"
        path.write_bytes(
            gzip.decompress(source.read_bytes()) if source.suffix == ".gz" else source.read_bytes()
        )
        return str(path)

    def both(self, name: str) -> tuple[prudent.BayesNet, Any]:
        return prudent.read_network(path := self.unpacked(name)), self.gum.loadBN(path)

    def answer(self, engine: Any, nodes: list[int], cases: list[dict[str, str]]) -> None:
        for case in cases:
            engine.setEvidence(case)
            engine.makeInference()
            for node in nodes:
                engine.posterior(node)

    def quickest(self, theirs: Any, cases: list[dict[str, str]], target: str | None = None) -> float:
        """Seconds for each case, once the engine has answered one."""
        times, nodes = [], [theirs.idFromName(target)] if target else list(theirs.nodes())
        for kind in self.engines:
            engine = kind(theirs)
            if target:
                engine.setTargets({target})
            self.answer(engine, nodes, cases[-1:])
            times.append(best_time(partial(self.answer, engine, nodes, cases)) / len(cases))
        return min(times)

    def first_answer(self, path: str, kind: Any, case: dict[str, str]) -> None:
        theirs = self.gum.loadBN(path)
        self.answer(kind(theirs), list(theirs.nodes()), [case])

    def difference(self, ours: prudent.BayesNet, theirs: Any, case: dict[str, str]) -> float:
        self.answer(engine := self.engines[0](theirs), [], [case])
        pairs = (
            (engine.posterior(name).toarray(), own.values()) for name, own in ours.marginals(case).items()
        )
        return max(np.abs(found - list(own)).max() for found, own in pairs)


def _queries(peer: Peer, names: list[str]) -> Iterator[list[str]]:
    ratios = []
    for name in names:
        try:
            ratios.append(result := _query_ratios(peer, name))
        except peer.gum.FatalError:
            yield [name, "pyAgrum can't read it", "", "", "", ""]
            continue
        query, speed, first, first_speed, gap = result
        yield [
            name,
            f"{query * 1e3:,.3f}",
            f"{speed:.1f}x",
            f"{first * 1e3:,.2f}",
            f"{first_speed:.1f}x",
            f"{gap:.0e}",
        ]
    if ratios:
        means = [f"**{geometric_mean(row[column] for row in ratios):.1f}x**" for column in (1, 3)]
        yield ["**Geometric mean**", "", means[0], "", means[1], ""]


def _query_ratios(peer: Peer, name: str) -> tuple[float, ...]:
    (ours, theirs), path = peer.both(name), peer.unpacked(name)
    cases = queries(ours, _MOST_QUERIES)
    once, gap = timed(lambda: peer.difference(ours, theirs, cases[-1]))
    cases = cases[: max(3, int(_SECONDS / 2 / once))]
    query = best_time(lambda: [ours.marginals(case) for case in cases]) / len(cases)
    first = best_time(lambda: prudent.read_network(path).marginals(cases[0]))
    their_first = min(best_time(partial(peer.first_answer, path, kind, cases[0])) for kind in peer.engines)
    return query, peer.quickest(theirs, cases) / query, first, their_first / first, gap


def _bulk(peer: Peer) -> Iterator[list[str]]:
    def row(job: str, ours: float, theirs: float, note: str = "") -> list[str]:
        return [job, f"{ours * 1e3:,.1f}", f"{theirs / ours:,.1f}x", note]

    ours, theirs = peer.both("alarm")
    frame = pl.DataFrame(cases := queries(ours, 10_000), infer_schema_length=None)
    for target in None, "HYPOVOLEMIA":
        seconds = best_time(partial(ours.infer, frame, target, n_jobs=peer.n_threads))
        their_seconds = peer.quickest(theirs, cases[:250], target) * len(cases)
        yield row(
            f"10,000 cases on alarm, {target or 'all marginals'}", seconds, their_seconds, "Theirs from 250"
        )
    for name in "alarm", "insurance", "hailfinder":
        ours, theirs = peer.both(name)
        their_seconds = best_time(partial(peer.gum.BNDatabaseGenerator(theirs).drawSamples, 100_000))
        seconds = best_time(partial(ours.sample, 100_000, 0, n_jobs=peer.n_threads))
        yield row(f"Sampling 100,000 rows of {name}", seconds, their_seconds)
        yield row(f"Structure from 100,000 rows of {name}", *_structure(peer, ours, theirs))
    for name, n_rows in ("asia", 2000), ("alarm", 100):
        yield row(f"EM on {n_rows:,} rows of {name}, 30% blank", *_em(peer, *peer.both(name), n_rows))


def _structure(peer: Peer, truth: prudent.BayesNet, template: Any) -> tuple[float, float, str]:
    rows, path = truth.sample(100_000, 1), str(peer.folder / "rows.csv")
    rows.write_csv(path)

    def bic(arcs: list[tuple[str, str]]) -> float:
        net = prudent.BayesNet.from_data(rows, arcs, prior_rows=0)
        return net.log_likelihoods(rows).sum() - net.n_parameters * math.log(len(rows)) / 2

    def climb(data: Any) -> list[tuple[str, str]]:
        learner = peer.gum.BNLearner(data, template)
        learner.useGreedyHillClimbing().useScoreBIC().useNoPrior()
        return [
            (learner.nameFromId(tail), learner.nameFromId(head)) for tail, head in learner.learnDAG().arcs()
        ]

    frame = rows.cast(pl.String).to_pandas()
    learn = partial(prudent.BayesNet.from_data, states=truth.variables, n_jobs=peer.n_threads)
    arcs, their_arcs = learn(path).arcs, climb(path)
    seconds, theirs = (min(timed(partial(work, path))[0] for _ in range(2)) for work in (learn, climb))
    from_frame = timed(partial(climb, frame))[0] / best_time(partial(learn, frame))
    scores = (
        f"BIC {bic(arcs):,.0f}; their hill climbing {bic(their_arcs):,.0f}; true arcs {bic(truth.arcs):,.0f}"
    )
    return seconds, theirs, f"{scores}. From a frame, {from_frame:.1f}x"


def _em(peer: Peer, truth: prudent.BayesNet, template: Any, n_rows: int) -> tuple[float, float, str]:
    rng, path = np.random.default_rng(0), str(peer.folder / "blanks.csv")
    rows = truth.sample(n_rows, 1).select(
        pl.when(pl.Series(rng.random(n_rows) > 0.3)).then(n) for n in truth.variables
    )
    rows.write_csv(path, null_value="?")

    def their_em() -> Any:
        return peer.gum.BNLearner(path, template).useEM(1e-4).useBDeuPrior(1).learnParameters(template.dag())

    learn = partial(
        prudent.BayesNet.from_data, path, truth.arcs, states=truth.variables, n_jobs=peer.n_threads
    )
    ours, (their_seconds, theirs) = learn(), timed(their_em)
    peer.gum.saveBN(theirs, saved := str(peer.folder / "learned.bifxml"))
    fits = [net.log_likelihoods(rows).sum() for net in (ours, prudent.read_network(saved))]
    return best_time(learn), their_seconds, f"Log-likelihood {fits[0]:,.1f}; theirs {fits[1]:,.1f}"


def _large(name: str) -> list[str]:
    prudent.read_network(FOLDER / "alarm.bif").marginals()
    net = prudent.read_network(FOLDER / f"{name}.bif.gz")
    seconds = [f"{timed(partial(net.marginals, case))[0]:.2f}" for case in queries(net, 2)]
    return [name, *seconds, f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f}"]


def _each_in_a_process(names: list[str]) -> Iterator[list[str]]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        yield from pool.map(_large, names)


def _names(options: Namespace) -> list[str]:
    at_hand = sorted(path.name.split(".")[0] for path in FOLDER.glob("*.bif*"))
    return [name for name in at_hand if name in (options.tables or at_hand)]


def queries_job(options: Namespace) -> Iterator[Section]:
    header = [
        "Network",
        "Our query, ms",
        "Speed",
        "Our file to first answer, ms",
        "Speed",
        "Greatest difference",
    ]
    with tempfile.TemporaryDirectory() as folder:
        names = [name for name in _names(options) if name not in LARGE[1:]]
        yield Section(
            "All marginals, against pyAgrum", header, _queries(Peer(folder, options.threads), names)
        )


def bulk_job(options: Namespace) -> Iterator[Section]:
    with tempfile.TemporaryDirectory() as folder:
        rows = _bulk(Peer(folder, options.threads))
        yield Section(
            "Cases, samples and learning, against pyAgrum", ["Job", "Ours, ms", "Speed", "Notes"], rows
        )


def large_job(options: Namespace) -> Iterator[Section]:
    header = ["Network", "First query, s", "Second query, s", "Peak MB of the process"]
    yield Section(
        "All marginals of large nets", header, _each_in_a_process([n for n in _names(options) if n in LARGE])
    )


JOBS = (
    {"networks": queries_job, "network-data": bulk_job, "large-networks": large_job}
    if FOLDER.is_dir()
    else {}
)
