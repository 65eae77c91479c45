import threading
from contextlib import ExitStack

import pytest
import threadpoolctl

from prudent import InputError
from prudent.core.threads import map_in_threads, one_blas_thread, spans, thread_count, usable_cores


@pytest.mark.parametrize("n_threads", [1, 2, 16])
def test_results_keep_the_order_of_the_tasks(n_threads):
    assert map_in_threads(lambda x: x * x, range(100), n_threads) == [x * x for x in range(100)]


def test_nesting_deeper_than_the_pool_finishes():
    def count_leaves(depth):
        return 1 if depth == 0 else sum(map_in_threads(count_leaves, [depth - 1] * 4, 4))

    assert count_leaves(4) == 256


def test_an_error_in_any_task_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_in_threads(lambda x: 1 / (x - 50), range(100), 4)


def test_n_jobs_counts_as_in_scikit_learn():
    assert thread_count(None) == thread_count(-1) == usable_cores()
    assert thread_count(3) == 3
    assert thread_count(-1000) == 1
    with pytest.raises(InputError, match="n_jobs"):
        thread_count(0)


def test_spans_cover_the_range():
    assert spans(7, 3) == [(0, 3), (3, 6), (6, 7)]
    assert spans(0, 3) == []


def test_a_helpers_error_does_not_hide_ctrl_c():
    both_started = threading.Barrier(2, timeout=60)

    def fail(_):
        both_started.wait()
        raise KeyboardInterrupt if threading.current_thread() is caller else ValueError

    caller = threading.current_thread()
    with pytest.raises(KeyboardInterrupt):
        map_in_threads(fail, range(2), 2)


def test_overlapping_limits_on_blas_leave_it_as_it_was():
    def blas_threads():
        return {each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"}

    with threadpoolctl.threadpool_limits(2, "blas"), ExitStack() as second:
        before = blas_threads()
        with one_blas_thread():
            second.enter_context(one_blas_thread())
        assert 1 in blas_threads()
        second.close()
        assert blas_threads() == before
