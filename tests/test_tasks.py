import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest

from encexplorer import EncexplorerError
from encexplorer.core.libraries import load_library
from encexplorer.tasks import INLINE, Runner


@pytest.mark.parametrize("n_jobs", [1, 3, None, -2])
def test_each_keeps_the_order_and_reports_progress(n_jobs):
    seen = []
    runner = Runner(progress=lambda *step: seen.append(step), n_jobs=n_jobs)
    assert list(runner.each("squaring", lambda n: n * n, [3, 1, 2]).items()) == [
        (3, 9),
        (1, 1),
        (2, 4),
    ]
    assert seen == [(done, 3, "squaring") for done in range(4)]


def test_one_job_stays_on_the_calling_thread_and_three_run_side_by_side():
    assert INLINE.one("", threading.current_thread) is threading.current_thread()
    together = threading.Barrier(3, timeout=20)
    assert sorted(Runner(n_jobs=3).each("", lambda _: together.wait(), "abc").values()) == [0, 1, 2]


def test_a_cancel_stops_the_tasks_that_have_not_started():
    cancel, started = threading.Event(), []
    with pytest.raises(CancelledError):
        Runner(cancel=cancel, n_jobs=1).each("", lambda n: (started.append(n), cancel.set()), "ab")
    assert started == ["a"]


def test_a_shared_executor_is_told_the_costs():
    class Shared(ThreadPoolExecutor):
        def submit_with_cost(self, cost, *call):
            told.append(cost)
            return self.submit(*call)

    told = []
    with Shared(1) as executor:
        results = Runner(10, executor).run(lambda data, n, _: data + n, [1, 2], [0.1, 5])
        assert dict(results) == {0: 11, 1: 12}
    assert told == [0.1, 5]


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2", True])
def test_a_wrong_n_jobs_is_refused(n_jobs):
    with pytest.raises(EncexplorerError, match="n_jobs must be"):
        Runner(n_jobs=n_jobs)


def test_a_missing_library_and_a_missing_runtime_are_told_apart(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(EncexplorerError, match="pip install lightgbm"):
        load_library("lightgbm")
    monkeypatch.delitem(sys.modules, "lightgbm")
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(EncexplorerError, match=r"libgomp\.so\.1.*OpenMP.*brew install libomp"):
        load_library("lightgbm")
