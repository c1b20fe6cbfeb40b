import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from ctxlab import CtxlabError
from ctxlab.analysis.jobs import MOST_WAITING, run_each


def test_jobs_run_in_other_processes_and_may_be_lambdas():
    results = list(run_each(lambda number: (number * 2, os.getpid()), [1, 2, 3]))
    assert {done.item: done.value[0] for done in results} == {1: 2, 2: 4, 3: 6}
    assert os.getpid() not in {done.value[1] for done in results}


def test_a_failure_is_reported_for_its_item_and_the_rest_run():
    def job(number):
        if number == 2:
            raise CtxlabError("Two is refused.")
        return 1 / number

    results = {done.item: (done.value, done.error) for done in run_each(job, [0, 1, 2], workers=1)}
    assert results == {
        0: (None, "ZeroDivisionError: division by zero"),
        1: (1.0, ""),
        2: (None, "Two is refused."),
    }


def test_a_given_executor_gets_a_bounded_number_of_jobs_and_stays_open():
    started = []
    with ThreadPoolExecutor(2) as pool:
        results = run_each(started.append, range(MOST_WAITING * 3), executor=pool)
        next(results)
        assert len(started) <= MOST_WAITING
        assert len(list(results)) == MOST_WAITING * 3 - 1
        assert pool.submit(int, "7").result() == 7


def test_a_worker_that_dies_is_an_error_with_a_cause():
    with pytest.raises(CtxlabError, match="worker process ended early"):
        list(run_each(os._exit, [1, 1]))
