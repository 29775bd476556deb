import itertools
import threading
from contextlib import nullcontext

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trocar.video.ahead import work_ahead


def run(jobs, work, **options):
    return work_ahead(jobs, open_tool=nullcontext, work=lambda _, job: work(job), **options)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.integers(), max_size=9)), st.integers(1, 5), st.integers(1, 6))
def test_results_come_in_order(jobs, workers, limit):
    assert list(run(jobs, iter, workers=workers, limit=limit)) == list(itertools.chain(*jobs))


def test_endless_jobs_run_only_a_little_ahead_and_end_on_closing():
    made, threads = itertools.count(), threading.active_count()
    results = run(
        range(3), lambda job: (next(made) for _ in itertools.count()), workers=3, limit=10
    )
    assert len(list(itertools.islice(results, 500))) == 500
    results.close()
    assert next(made) < 530
    assert threading.active_count() == threads


def test_a_workers_failure_reaches_the_reader():
    with pytest.raises(ZeroDivisionError):
        list(run([1, 0, 2], lambda job: [1 / job], workers=2, limit=4))
