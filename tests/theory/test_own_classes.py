"""Classes that users write, with the slips that they make."""

import pytest

from prudent import InputError, theory


class Multiples(theory.HypothesisClass):
    size = 10

    def consistent(self, points, labels):
        for k in range(1, 11):
            if all((x % k == 0) == label for x, label in zip(points, labels, strict=True)):
                return lambda x, k=k: x % k == 0
        return None


class Prefixes(theory.HypothesisClass):
    def consistent(self, points, labels):
        for start in ("a", "ab", "b"):
            if all(x.startswith(start) == label for x, label in zip(points, labels, strict=True)):
                return lambda x, start=start: x.startswith(start)
        return None


def answering(answer):
    return type(
        "Slip", (theory.HypothesisClass,), {"consistent": lambda *_: answer, "__module__": __name__}
    )()


def test_a_class_that_states_its_size_still_works_without_a_list():
    space = theory.version_space(Multiples(), [6, 7], [True, False])
    assert (space.draw(0)(6), space.draw(0)(7)) == (True, False)
    assert space.worst_error(lambda x: x % 2 == 0, range(1, 7)) == pytest.approx(0.5)
    assert len(theory.next_question(space, range(1, 7)).answers) == 2
    assert "too large" not in repr(space)
    assert "0x" not in repr(space) + repr(theory.shatters(Multiples(), [2]))


def test_drawing_makes_up_no_numbers_for_a_class_of_texts():
    assert theory.version_space(Prefixes(), ["ab", "b"], [1, 0]).draw(0)("abc")


@pytest.mark.parametrize(
    ("answer", "message"), [(False, "function or None"), (lambda x: x > 0, "does not label")]
)
def test_a_wrong_answer_from_consistent_is_not_taken_as_evidence(answer, message):
    for call in (theory.shatters, theory.vc_dimension, lambda slip, points: slip.on(points)):
        with pytest.raises(InputError, match=message):
            call(answering(answer), [1, 2])
    with pytest.raises(InputError, match=message):
        theory.version_space(answering(answer), [1], [False])


def test_a_stated_vc_dimension_is_put_to_the_test():
    class Mine(theory.Intervals):
        pass

    hypotheses = Mine()
    assert "assumed" in theory.vc_dimension(hypotheses).reason
    hypotheses.known_vc_dimension = 1
    for points in (None, [1, 2, 3]):
        with pytest.raises(InputError, match="more than its known_vc_dimension"):
            theory.vc_dimension(hypotheses, points)


def test_a_hypothesis_that_returns_nothing_is_blamed_and_not_the_example():
    with pytest.raises(InputError, match="A hypothesis gives None for 7"):
        theory.version_space([lambda x: None], [7], [True])
