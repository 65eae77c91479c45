"""Influence diagrams, beside pyAgrum's solver. Both read the same XMLBIF file, and must agree.

pyAgrum lets a decision forget, so these are diagrams in which remembering gains nothing.
"""

import importlib
import importlib.util
import math
import tempfile
import timeit
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import prudent
from benchmarks import tables
from benchmarks.comparison import Section


def stages(n_stages: int, n_states: int) -> prudent.InfluenceDiagram:
    """A Markov decision process."""
    rng, states = np.random.default_rng(0), [f"s{state}" for state in range(n_states)]
    diagram = prudent.InfluenceDiagram().add("S0", rng.dirichlet(np.ones(n_states)), states=states)
    for stage in range(n_stages):
        now, moves = [f"S{stage}", f"D{stage}"], rng.dirichlet(np.ones(n_states), (n_states, 3))
        diagram = diagram.add_decision(now[1], ["a", "b", "c"], parents=now[0])
        diagram = diagram.add_utility(f"U{stage}", rng.random((n_states, 3)), parents=now)
        diagram = diagram.add(f"S{stage + 1}", moves, parents=now, states=states)
    return diagram


def diagnosis(net: prudent.BayesNet) -> prudent.InfluenceDiagram:
    """One decision that sees five of a net's leaves, and whose utility depends on two roots."""
    states, parents, inner = net.variables, net.parents, {parent for parent, _ in net.arcs}
    leaves = [name for name in states if name not in inner][:5]
    roots = [name for name in states if not parents[name]][:2]
    return prudent.InfluenceDiagram.from_arrays(
        {**states, "Action": ["a", "b", "c"]},
        {**parents, "Action": leaves, "Gain": [*roots, "Action"]},
        {name: net.table(name) for name in states},
        decisions=["Action"],
        utilities={"Gain": np.random.default_rng(0).random([*(len(states[root]) for root in roots), 3])},
    )


def diagrams() -> Iterator[tuple[str, prudent.InfluenceDiagram]]:
    for path in sorted(tables.DATA.parent.glob("diagrams/*.bifxml")):
        yield path.stem, prudent.read_network(path)
    for name in ("alarm", "insurance", "hailfinder", "andes"):
        if (path := tables.DATA.parent / "networks" / "bif" / f"{name}.bif").exists():
            yield f"*a decision on {name}*", diagnosis(prudent.read_network(path))
    yield "*20 stages of 10 states*", stages(20, 10)
    yield "*100 stages of 5 states*", stages(100, 5)


def compare(name: str, diagram: prudent.InfluenceDiagram, path: Path) -> list[str]:
    gum = importlib.import_module("pyagrum.influence_diagram")
    prudent.write_network(diagram, path)
    twin = gum.loadID(str(path))

    def theirs() -> float:
        engine = gum.ShaferShenoyLIMIDInference(twin)
        engine.makeInference()
        return engine.MEU()["mean"]

    if not math.isclose(diagram.solve().expected_utility, theirs(), rel_tol=1e-6):
        raise AssertionError(f"The expected utilities of {name} differ.")
    ours, peer = (min(timeit.repeat(solve, number=1, repeat=9)) for solve in (diagram.solve, theirs))
    return [name, str(len(diagram.parents)), f"{ours * 1000:.2f}", f"{peer / ours:.1f}x"]


def solving(options: Namespace) -> Iterator[Section]:
    if importlib.util.find_spec("pyagrum"):
        with tempfile.TemporaryDirectory() as folder:
            rows = [compare(*named, Path(folder) / "diagram.bifxml") for named in diagrams()]
        yield Section("Solving an influence diagram", ["Diagram", "Nodes", "Ours, ms", "vs pyAgrum"], rows)


JOBS = {"diagrams": solving}
