import gzip

import numpy as np
import pytest

from prudent import read_network
from prudent.networks.formats.files import read_evidence

# pyAgrum rejects or is slow on the others, but for engine.xdsl, whose parents it takes backwards.
READ_BY_PYAGRUM = [
    *(f"bif/{name}.bif" for name in ["alarm", "andes", "asia", "cancer", "earthquake", "hailfinder"]),
    *(f"bif/{name}.bif" for name in ["insurance", "sachs", "survey"]),
    *(f"bif/{name}.bif.gz" for name in ["mildew", "pathfinder", "water"]),
    *(f"hugin/{name}.net" for name in ["agrum_test1", "agrum_test2", "alarm", "unbbayes_asia"]),
    *(f"xdsl/{name}.xdsl" for name in ["bayesnets_sample", "venture"]),
    *(f"xmlbif/{name}.bifxml" for name in ["alarm", "dog", "hailfinder", "insurance"]),
]


@pytest.mark.parametrize("name", READ_BY_PYAGRUM)
def test_marginals_match_pyagrums(reference_data, tmp_path, name):
    gum = pytest.importorskip("pyagrum")
    net = read_network(path := reference_data / "networks" / name)
    if path.suffix == ".gz":
        (tmp_path / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
        path = tmp_path / path.stem
    theirs = gum.loadBN(str(path))
    ids = {name: name if theirs.exists(name) else place for place, name in enumerate(net.variables)}
    for variable in ids.values():
        theirs.cpt(variable).normalizeAsCPT()  # It takes Hugin's weights, and rounded rows, as they are.
    last = net.topological_order()[-1]
    prior = net.marginals(variables=last)[last]
    given = {last: max(prior, key=prior.get)}
    engine = gum.LazyPropagation(theirs)
    engine.setEvidence({ids[last]: net.variables[last].index(given[last])})
    for variable, ours in net.marginals(given).items():
        assert np.allclose(list(ours.values()), engine.posterior(ids[variable]).toarray(), rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", ["CSP_12", "Pedigree_11", "Promedus_24", "Promedus_26"])
def test_marginals_match_the_uai_references(reference_data, name):
    path = reference_data / "networks" / "uai" / f"{name}.uai"
    marginals = read_network(path).marginals(read_evidence(f"{path}.evid"))
    ours = [number for states in marginals.values() for number in (len(states), *states.values())]
    reference = np.array(path.with_suffix(".uai.MAR").read_text().split()[2:], float)
    assert np.allclose(ours, reference, rtol=0, atol=1e-5)
