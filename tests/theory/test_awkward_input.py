"""Input that could be read in two ways, and answers that could be misread."""

import math

import numpy as np
import pytest

from prudent import InputError, theory

CUTS = {"low": lambda x: x > 1, "high": lambda x: x > 2}


def test_three_classes_are_not_merged_into_yes_and_no():
    with pytest.raises(InputError, match="both 0 and -1"):
        theory.version_space(theory.Intervals(), [1, 2, 3], [-1, 1, 0])


def test_labels_read_as_text():
    assert repr(theory.find_s(theory.Intervals(), [1, 2, 3], ["0", "1", "\N{MINUS SIGN}"])) == "x = 2"


def test_probabilities_are_not_counted_as_labels():
    with pytest.raises(InputError, match="as a dict"):
        theory.entropy([0.5, 0.5])
    assert (theory.entropy([0.0, 1.0]), theory.entropy([0.1, 0.2]), theory.joint_entropy([0.5, 0.5])) == (
        1,
        1,
        0,
    )


def test_series_and_frames_keep_their_names():
    pd = pytest.importorskip("pandas")
    belief = theory.posterior(CUTS, prior=pd.Series({"high": 0.9, "low": 0.1}))
    assert belief.probabilities == pytest.approx({"low": 0.1, "high": 0.9})
    with pytest.raises(InputError, match="to_dict"):
        theory.true_error(CUTS["low"], CUTS["high"], pd.Series({1: 0.2, 2: 0.8}))
    table = theory.FiniteClass.from_table(pd.DataFrame([[0, 1], [1, 1]], index=["u", "v"], columns=[5, 6]))
    assert theory.version_space(table, [5], [1]).names == ["v"]


def test_a_label_that_one_hypothesis_in_a_thousand_gives():
    table = np.random.default_rng(0).integers(2, size=(1000, 3))
    table[1, 0] = 2
    assert theory.version_space(theory.FiniteClass.from_table(table), [0], [2]).names == ["h1"]


def test_noise_counts_the_labels_that_only_hypotheses_give():
    colours = {name: lambda x, name=name: name for name in ("red", "green", "blue")}
    with pytest.raises(InputError, match="classes=3"):
        theory.posterior(colours, [1], ["red"], noise=theory.LabelNoise(0.2))


def test_chances_reads_labels_as_the_examples_were_read():
    belief = theory.posterior(theory.Thresholds().on([1, 2, 3]), [2], ["+"])
    assert belief.chances(3, ["+", "-"]) == {"+": 1, "-": 0}


def test_a_nearly_impossible_answer_gives_nearly_no_bits():
    table = theory.FiniteClass.from_table([[0, 0], [0, 1], [1, 0]])
    question = theory.next_question(theory.posterior(table, prior=[0.5, 0.5, 1e-320]))
    assert (question.point, question.bits) == (1, 1)
    assert "No question is left" in repr(theory.next_question(theory.version_space(table, [0], [1])))


def test_functions_will_do_as_a_class_in_a_bound():
    assert theory.samples_needed(0.1, 0.2, CUTS) == theory.samples_needed(0.1, 0.2, 2)


def test_nothing_is_guaranteed_below_the_error_that_was_seen():
    statement = theory.holdout_bound(errors=12, rows=100, epsilon=0.1).statement
    assert "not shown" in statement
    assert "guaranteed" not in statement


def test_a_bound_that_prints_as_1_is_vacuous():
    assert theory.pac_bound(hypotheses=1, rows=1, delta=math.exp(-0.99999)).is_vacuous
    assert theory.pac_bound(hypotheses=1, rows=1, epsilon=1e-6).is_vacuous


def test_a_learner_that_leaves_the_class_is_pointed_out():
    def memorise(points, labels):
        known = dict(zip(points, labels, strict=True))
        return lambda x: known.get(x, False)

    run = theory.simulate(CUTS, CUTS["low"], range(500), epsilon=0.1, delta=0.1, learner=memorise, trials=10)
    assert "check its assumptions" in repr(run)


def test_the_worst_error_in_a_class_too_large_to_list():
    ones, odd = (1,) * 20, (0,) + (1,) * 19
    space = theory.version_space(theory.Conjunctions(20), [ones], [True])
    assert space.worst_error(lambda x: True, {ones: 0.7, odd: 0.3}) == pytest.approx(0.3)


def test_one_number_is_no_list_of_points():
    with pytest.raises(InputError, match="one number"):
        theory.shatters(theory.Intervals(), np.array(3))


def test_rectangles_know_a_frame_s_columns():
    pd = pytest.importorskip("pandas")
    cars, labels = pd.DataFrame({"price": [1, 2, 5], "power": [10, 30, 70]}), [1, 1, 0]
    space = theory.version_space(theory.Rectangles(2), cars, labels)
    assert repr(space.general) == "[price < 5, power < 70]"
    for hypothesis in (space.specific[0], space.draw(0), theory.find_s(theory.Rectangles(2), cars, labels)):
        assert theory.training_error(hypothesis, cars[["power", "price"]], labels) == 0


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_entropy_given_several_columns(library):
    frame = pytest.importorskip(library).DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    for given in (frame, frame.to_numpy(), frame.to_numpy().tolist()):
        assert theory.conditional_entropy([1, 0, 0, 1], given) == 0
    assert theory.conditional_entropy([1, 0, 0, 1], frame["a"]) == 1


@pytest.mark.parametrize("cells", ["hello", None, 3, np.array(3), [(1, 2), (3,)], np.empty((0, 2))])
def test_entropy_refuses_what_is_no_column(cells):
    with pytest.raises(InputError):
        theory.entropy(cells)


def test_points_with_too_few_cells_for_a_function():
    with pytest.raises(InputError, match="takes 2 values"):
        theory.version_space([lambda a, b: a & b], [1], [1])


def test_errors_alone_asks_for_the_rows():
    with pytest.raises(InputError, match="number of test rows"):
        theory.holdout_bound(errors=5)
