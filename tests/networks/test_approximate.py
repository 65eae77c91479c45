import numpy as np
import pytest

from prudent import BayesNet, InputError
from tests.networks import twins

TF = ["T", "F"]


def _possible(rng, make, **options):
    while True:
        net = make(rng, **options)
        if net.probability(given := twins.random_evidence(rng, net)) > 0.02:
            return net, given


@pytest.mark.filterwarnings("ignore:.*has not converged")
@pytest.mark.parametrize(
    ("method", "make"),
    [
        ("rejection", twins.random_bayes_net),
        ("likelihood_weighting", twins.random_bayes_net),
        ("gibbs", twins.random_bayes_net),
        ("gibbs", twins.random_markov_net),
    ],
)
def test_standard_errors_are_the_size_of_the_errors(method, make):
    rng, scores = np.random.default_rng(0), []
    for seed in range(30):
        net, given = _possible(rng, make)
        found = net.marginals(given, method=method, n_samples=10_000, random_state=seed)
        errors, misses = twins.flat(found.standard_errors), twins.flat(found) - twins.marginals(net, given)
        assert misses[errors == 0] == pytest.approx(0)
        scores += (misses[errors > 5e-4] / errors[errors > 5e-4]).tolist()
    assert 0.8 < np.std(scores) < 1.25
    assert np.mean(np.abs(scores) < 2) > 0.9


@pytest.mark.parametrize("method", ["forward", "gibbs"])
def test_threads_do_not_change_an_estimate(method):
    net = twins.random_bayes_net(np.random.default_rng(0))
    one, three = (net.marginals(method=method, random_state=0, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert one == three
    assert one.converged
    assert f"{method}, converged, standard errors up to 0.0" in repr(one)


def test_belief_propagation_is_exact_on_polytrees_in_one_sweep():
    rng = np.random.default_rng(0)
    for _ in range(20):
        parents = {str(node): [] for node in range(30)}
        for node in range(1, 30):
            child, parent = rng.permutation([node, rng.integers(max(0, node - 3), node)])
            parents[str(child)].append(str(parent))
        tables = {name: rng.random(3 ** (len(own) + 1)) ** 3 for name, own in parents.items()}
        net = BayesNet.from_arrays(dict.fromkeys(parents, ("a", "b", "c")), parents, tables, normalize=True)
        given = twins.random_evidence(rng, net)
        found = net.marginals(given, method="belief_propagation")
        assert twins.flat(found) == pytest.approx(twins.flat(net.marginals(given)))
        assert (found.converged, found.n_steps) == (True, 2)  # The second sweep sees that nothing moves.


def test_loopy_belief_propagation_answers_a_grid_that_is_too_large_to_be_exact():
    near = twins.grid(8, 1.3).marginals({"0,0": "1"})["1,1"]["1"]
    found = twins.grid(40, 1.3).marginals({"0,0": "1"}, method="belief_propagation")
    assert found.converged
    assert found["1,1"]["1"] == pytest.approx(near, abs=1e-3)


def test_doubtful_estimates_say_so():
    net = BayesNet().add("A", {"T": 0.001, "F": 0.999}).add("B", np.eye(2), parents="A", states=TF)
    with pytest.warns(UserWarning, match="zeros in the tables"):
        assert not net.marginals(method="gibbs", random_state=0).converged
    with pytest.warns(UserWarning, match="worth only"):
        assert not net.marginals({"B": "T"}, method="rejection", n_samples=10_000, random_state=0).converged
    with pytest.warns(UserWarning, match="chains disagree"):
        assert not twins.grid(6, 50).marginals(method="gibbs", n_samples=5000, random_state=0).converged


@pytest.mark.parametrize("method", ["rejection", "likelihood_weighting", "gibbs", "belief_propagation"])
def test_impossible_evidence_is_an_error(method):
    net = BayesNet().add("A", {"T": 1, "F": 0}).add("B", np.eye(2), parents="A", states=TF)
    with pytest.raises(InputError, match=r"impossible|probability 0"):
        net.marginals({"B": "F"}, method=method, n_samples=1000)


def test_no_method_stands_in_for_another():
    with pytest.raises(InputError, match="needs a Bayes net"):
        twins.grid(2).marginals(method="forward")
    with pytest.raises(InputError, match="method must be one of"):
        twins.grid(2).marginals(method="loopy")


@pytest.mark.parametrize("make", [twins.random_bayes_net, twins.random_markov_net])
def test_samples_follow_the_joint_distribution(make):
    rng = np.random.default_rng(0)
    for seed in range(10):
        net, given = _possible(rng, make, n_variables=7, zeros=0.3)
        given = given if seed % 2 else None
        rows = net.sample(40_000, seed, given=given)
        assert rows.equals(net.sample(40_000, seed, given=given, n_jobs=1))
        chances = twins.posterior(net, list(net.variables), given)
        counts = np.zeros(chances.shape)
        np.add.at(counts, tuple(column.to_physical().to_numpy() for column in rows), 1)
        assert not counts[chances == 0].any()
        assert (np.abs(counts - 40_000 * chances) < 5 * np.sqrt(40_000 * chances) + 3).all()


def test_gibbs_owns_up_to_a_rare_region_that_its_chains_never_reach():
    net = BayesNet().add("A", {"T": 0.003, "F": 0.997})
    for name in "BCD":
        net = net.add(name, [[0.999, 0.001], [0.001, 0.999]], parents="A", states=TF)
    with pytest.warns(UserWarning, match="chains disagree"):
        found = [net.marginals(method="gibbs", n_samples=3000, random_state=seed) for seed in range(10)]
    assert sum(abs(one["A"]["T"] - 0.003) < 3 * one.standard_errors["A"]["T"] for one in found) >= 9
