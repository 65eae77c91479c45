import itertools
import math

import numpy as np
import polars as pl
import pytest

from prudent import BayesNet, InputError
from prudent.networks.learning import scores
from tests.networks import twins

TF = ["T", "F"]
NOISY = [[0.85, 0.15], [0.2, 0.8]]
LAWN = (
    BayesNet()
    .add("Rain", {"T": 0.4, "F": 0.6})
    .add("Hose", {"T": 0.3, "F": 0.7})
    .add("Wet", [[0.95, 0.05], [0.9, 0.1], [0.8, 0.2], [0.1, 0.9]], parents=["Rain", "Hose"], states=TF)
    .add("Slip", NOISY, parents="Wet", states=TF)
    .add("Fall", NOISY, parents="Slip", states=TF)
)


def hidden(rows, chances, names, seed=0):
    rng = np.random.default_rng(seed)
    return rows.with_columns(
        pl.when(pl.Series(rng.random(len(rows)) >= chances)).then(name) for name in names
    )


def bic(net, rows):
    refitted = net.refit(rows, prior_rows=0)
    return refitted.log_likelihoods(rows).sum() - net.n_parameters * math.log(len(rows)) / 2


def test_parameters_are_frequencies_with_a_little_prior():
    rows = {"A": list("xxxy"), "B": [1, 1, 10, 2]}
    net = BayesNet.from_data(rows, [("A", "B")], prior_rows=0)
    assert net.variables == {"A": ("x", "y"), "B": ("1", "2", "10")}
    assert net.table("B") == pytest.approx(np.array([[2 / 3, 0, 1 / 3], [0, 1, 0]]))
    assert BayesNet.from_data(rows, []).table("A") == pytest.approx([3.5 / 5, 1.5 / 5])


def test_em_recovers_the_parameters_with_half_the_cells_missing_at_random():
    rows = LAWN.sample(60_000, 0)
    rows = hidden(rows, np.where(rows["Slip"] == "T", 0.9, 0.28), ["Rain", "Hose", "Wet", "Fall"])
    assert 0.49 < sum(rows.null_count().row(0)) / (5 * len(rows)) < 0.52
    net = BayesNet.from_data(rows, LAWN.arcs)
    for name in LAWN.variables:
        assert net.table(name) == pytest.approx(LAWN.table(name), abs=0.03)
    assert abs((rows["Wet"] == "T").mean() - LAWN.probability({"Wet": "T"})) > 0.2  # Counting would fail.
    assert net.table("Wet").tolist() == BayesNet.from_data(rows, LAWN.arcs, n_jobs=1).table("Wet").tolist()


def test_em_ends_where_a_plain_step_would_leave_it():
    rng = np.random.default_rng(0)
    truth = twins.random_bayes_net(rng, 5)
    rows = hidden(truth.sample(200, 0), 0.3, [f"v{index}" for index in range(1, 5)])
    net = truth.refit(rows, prior_rows=0)
    cases = [{name: state for name, state in row.items() if state} for row in rows.to_dicts()]
    for factor in net.factors:
        counts = sum(twins.posterior(net, factor.variables, case) for case in cases)
        assert counts == pytest.approx(factor.values * counts.sum(axis=-1, keepdims=True), abs=0.03)


def test_a_hidden_variable_is_found_up_to_the_names_of_its_states():
    truth = BayesNet().add("Kind", {"T": 0.3, "F": 0.7})
    for name in "abcd":
        truth = truth.add(name, NOISY, parents="Kind", states=TF)
    net = BayesNet.from_data(truth.sample(20_000, 0).drop("Kind"), truth.arcs, states={"Kind": TF})
    assert sorted(net.table("Kind")) == pytest.approx([0.3, 0.7], abs=0.02)
    assert net.findings[0].kind == "hidden_variable"


@pytest.mark.parametrize("most_masks", [0, 600])
def test_scores_are_the_bic_by_counting(most_masks, monkeypatch):
    monkeypatch.setattr(scores, "_MOST_MASKS", most_masks)
    rng, sizes = np.random.default_rng(0), [2, 3, 1, 9, 4]
    columns = np.array([rng.binomial(size - 1, 0.3, 131) for size in sizes], np.int32)
    found = scores.Scores(columns, sizes)
    for child, *parents, last in itertools.chain(*(itertools.permutations(range(5), k) for k in (2, 3, 4))):
        counts = np.zeros([sizes[one] for one in (*parents, last, child)])
        np.add.at(counts, tuple(columns[[*parents, last, child]]), 1)
        fit = (counts * np.log(counts.clip(1) / counts.sum(axis=-1, keepdims=True).clip(1))).sum()
        expected = fit - math.log(131) / 2 * (counts.size - counts.size / sizes[child])
        assert found.with_each(child, frozenset(parents), [last]) == pytest.approx([expected], abs=1e-9)
        assert found.of(child, frozenset([*parents, last])) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("share_blank", [0, 0.3])
def test_structure_is_recovered(share_blank):
    found = [
        BayesNet.from_data(hidden(LAWN.sample(5000, seed), share_blank, LAWN.variables)[:, ::-1]).arcs
        for seed in range(8)
    ]
    assert sum(set(arcs) == set(LAWN.arcs) for arcs in found) >= 6


def test_the_search_usually_scores_as_well_as_the_truth():
    rng, wins = np.random.default_rng(0), 0
    for seed in range(15):
        truth = twins.random_bayes_net(rng, 10, most_parents=2)
        rows = truth.sample(5000, seed)
        wins += bic(BayesNet.from_data(rows), rows) >= bic(truth, rows) - 1e-6
    assert wins >= 13


def test_the_search_keeps_to_its_limits():
    rows, forbidden = LAWN.sample(5000, 0), [("Wet", "Slip"), ("Slip", "Wet")]
    net = BayesNet.from_data(rows, required=[("Fall", "Hose")], forbidden=forbidden, max_parents=1)
    assert ("Fall", "Hose") in net.arcs
    assert set(net.arcs).isdisjoint(forbidden)
    assert max(map(len, net.parents.values())) == 1


def test_a_file_is_taken_as_it_is(tmp_path):
    sizes = np.random.default_rng(0).integers(100, 3000, 200)
    answers = np.where(sizes > 2000, "Yes", "No").astype(object)
    answers[:3] = ["?", answers[1].lower() + " ", ""]
    lines = [
        f'row {row},"${size:,}",{answer},'
        for row, (size, answer) in enumerate(zip(sizes, answers, strict=True))
    ]
    (path := tmp_path / "sales.csv").write_text("\n".join(["id,price,big,note", *lines]))
    net = BayesNet.from_data(path)
    assert list(net.variables) == ["price", "big"]
    assert net.variables["big"] == ("No", "Yes")
    assert {"unused_column", "ranges", "blank_marks", "merged_spellings"} <= {
        one.kind for one in net.findings
    }
    assert (
        net.probability({"big": "Yes"}, {"price": 2900})
        > 0.95
        > 0.05
        > net.probability({"big": "Yes"}, {"price": 7})
    )
    assert net.infer(path, "big")["big=Yes"][3:].round().to_list() == (sizes[3:] > 2000).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arcs": [("Rain", "Wett")]}, "no variable 'Wett'. Did you mean 'Wet'"),
        ({"arcs": [("Rain", "Wet"), ("Wet", "Rain")]}, "cycle"),
        ({"arcs": [("Rain", "Rain")]}, "cycle"),
        ({"arcs": ("Rain", "Wet")}, "pairs"),
        ({"arcs": [], "max_parents": 2}, "Leave out arcs"),
        ({"states": {"Rain": ["T"]}}, "'Rain' has no state 'F'"),
        ({"states": {"Rein": TF}}, "no column and no arc"),
        ({"prior_rows": -1}, "prior_rows"),
        ({"required": [("Rain", "Wet")], "forbidden": [("Rain", "Wet")]}, "both required and forbidden"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        BayesNet.from_data(LAWN.sample(20, 0), **options)


def test_a_stray_word_among_numbers_is_never_dropped_in_silence():
    rows = {"size": [*map(str, range(100)), "huge"]}
    net = BayesNet.from_data(rows)
    assert "'huge' is no number" in net.findings[0].message
    with pytest.raises(InputError, match="'size', row 101: 'huge' is not a number"):
        net.infer(rows)


def test_row_numbers_do_not_explain_a_sorted_table():
    rows = LAWN.sample(500, 0).sort("Wet").with_row_index("id")
    net = BayesNet.from_data(rows)
    assert list(net.variables) == list(LAWN.variables)
    assert [finding.column for finding in net.findings] == ["id"]
    assert "id" in BayesNet.from_data(rows, [("id", "Wet")]).variables


def test_a_mark_that_is_kept_as_a_state_is_reported():
    net = BayesNet.from_data({"Smoker": ["yes", "no", "NA"]})
    assert net.variables["Smoker"] == ("NA", "no", "yes")
    assert "'NA' is a state" in net.findings[0].message


def test_counting_in_parts_and_in_threads_finds_the_same_arcs(monkeypatch):
    rows = twins.random_bayes_net(np.random.default_rng(0), 20).sample(3000, 0)
    arcs = BayesNet.from_data(rows, n_jobs=1).arcs
    monkeypatch.setattr(scores, "_WORDS_IN_CACHE", 0)
    monkeypatch.setattr(scores, "_WORTH_THREADS", 0)
    assert BayesNet.from_data(rows, n_jobs=3).arcs == arcs != []
