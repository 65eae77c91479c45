import threading

import pytest

from prudent.core import threads
from prudent.core.deadline import Deadline, OutOfTime
from prudent.learners.tasks import fit_in_threads


def test_an_error_in_one_task_stops_the_other_and_is_the_one_raised():
    deadline, both_started = Deadline(30), threading.Barrier(2, timeout=30)

    def fit(fails):
        both_started.wait()
        while not fails:
            deadline.check()
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        fit_in_threads(fit, [False, True], 2, deadline)


def test_ctrl_c_while_waiting_for_the_helpers_ends_their_deadline(monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(threads, "wait", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit_in_threads(abs, [1, 2], 2, deadline := Deadline())
    with pytest.raises(OutOfTime):
        deadline.check()
