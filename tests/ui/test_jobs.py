import gc
import threading
import time
import weakref
from concurrent.futures import CancelledError, as_completed, wait

import pytest

from encexplorer.errors import EncexplorerError
from encexplorer.ui.jobs import Job
from encexplorer.ui.pool import FairPool, Queue
from encexplorer.ui.visitors import JOB_GRACE_SECONDS, Visitors


@pytest.fixture
def blocked():
    """A pool whose one worker is busy until the gate is set."""
    pool, started, gate = FairPool(1), threading.Event(), threading.Event()
    pool.lane("blocker").submit(lambda: (started.set(), gate.wait()))
    assert started.wait(10)
    yield pool, gate
    gate.set()


def order_served(gate, lanes):
    order = []
    futures = [lane.submit(order.append, name) for name, lane, n in lanes for _ in range(n)]
    gate.set()
    assert not wait(futures, 10).not_done
    return "".join(order)


def test_a_late_visitor_does_not_wait_behind_a_long_job(blocked):
    pool, gate = blocked
    lanes = [("a", pool.lane("ann"), 5), ("b", pool.lane("bob"), 2), ("c", pool.lane("cy"), 1)]
    assert order_served(gate, lanes) == "abcabaaa"


def test_a_second_job_takes_its_own_visitors_turns_and_nobody_elses(blocked):
    pool, gate = blocked
    lanes = [("a", pool.lane("ann"), 2), ("A", pool.lane("ann"), 2), ("b", pool.lane("bob"), 4)]
    assert order_served(gate, lanes) == "abAbabAb"


def test_no_more_tasks_run_at_once_than_there_are_workers():
    pool, pair = FairPool(2), threading.Barrier(2, timeout=10)

    def task():
        pair.wait()
        return threading.get_ident()

    futures = [pool.lane(visitor).submit(task) for visitor in range(20)]
    assert len({future.result(10) for future in futures}) == 2


def test_the_queue_counts_own_steps_and_other_visitors(blocked):
    pool, _ = blocked
    ann = pool.lane("ann")
    for lane in (ann, ann, ann, pool.lane("bob")):
        lane.submit(int)
    assert ann.queue() == Queue(running=0, waiting=3, other_visitors=2, workers=1)


def test_a_failing_task_does_not_cost_the_pool_its_worker():
    lane = FairPool(1).lane("ann")
    assert isinstance(lane.submit(divmod, 1, 0).exception(10), ZeroDivisionError)
    assert lane.submit(divmod, 7, 2).result(10) == (3, 1)


def test_cancel_ends_a_queued_job_at_once_and_spares_the_others(blocked):
    pool, gate = blocked
    ran, queued = [], threading.Event()

    def work(job):
        futures = [job.executor.submit(ran.append, i) for i in range(3)]
        job.partial = "so far"
        queued.set()
        return [future.result() for future in as_completed(futures)]

    job = Job("compare", work, pool.lane("ann"))
    other = pool.lane("bob").submit(abs, -1)
    assert queued.wait(10)
    job.cancel()
    assert job.wait(10)  # Though the worker is still busy.
    gate.set()
    assert (job.state, job.partial, other.result(10), ran) == ("cancelled", "so far", 1, [])
    with pytest.raises(CancelledError):
        job.executor.submit(int)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (EncexplorerError("Too few rows."), "Too few rows."),
        (MemoryError(), "not enough memory"),
        (KeyError("x"), "Something went wrong"),
    ],
)
def test_a_failure_becomes_a_sentence(error, words):
    def work(job):
        raise error

    job = Job("compare", work, FairPool(1).lane("ann"))
    assert job.wait(10)
    assert job.state == "failed"
    assert words in job.error


@pytest.mark.parametrize("ending", ["done", "cancelled", "failed"])
def test_an_ended_job_holds_none_of_its_input(ending):
    class Data:
        pass

    def start(data):
        def task(job, _):
            if ending == "failed":
                raise EncexplorerError("No.")
            if ending == "cancelled":
                job.cancel()

        def work(job):
            return job.executor.submit(task, job, data).result()

        return Job("compare", work, FairPool(1).lane("ann")), weakref.ref(data)

    job, data = start(Data())
    assert job.wait(10)
    deadline = time.monotonic() + 10
    while data() is not None and time.monotonic() < deadline:
        gc.collect()
    assert (job.state, data()) == (ending, None)


def test_an_absent_visitor_loses_first_their_jobs_and_then_their_session():
    class Space:
        cancelled = False

        def cancel_jobs(self):
            self.cancelled = True

    visitors, stays, leaves = Visitors(), Space(), Space()
    visitors.watched = True
    visitors.arrive("stays", stays)
    visitors.arrive("leaves", leaves)

    def sweep(now, connected=("stays",)):
        return visitors.sweep(connected.__contains__, now, keep=120), leaves.cancelled

    assert sweep(1000, connected=("stays", "leaves")) == ([], False)
    assert sweep(1002) == ([], False)  # A blip in the network costs nothing.
    assert sweep(1000 + JOB_GRACE_SECONDS) == ([], True)
    assert sweep(1120) == (["leaves"], True)
    assert sweep(9999) == ([], True)
    assert not stays.cancelled
