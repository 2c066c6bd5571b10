"""One bounded pool of threads for all visitors, shared fairly."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Executor, Future
from functools import partial
from typing import Any, TypeAlias, TypeVar

import joblib

T = TypeVar("T")
_Call: TypeAlias = tuple[Future, Callable[[], Any], float]  # with its expected seconds


class Lane(Executor):
    """One job's view of the pool. A task must not wait for another task: both need a worker."""

    def __init__(self, pool: "FairPool", visitor: Hashable) -> None:
        self.pool = pool
        self.visitor = visitor
        self.tasks: deque[_Call] = deque()
        self.running = 0
        self.seconds = 0.0  # that its finished tasks took
        self.closed = False

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self.submit_with_cost(0.0, partial(fn, *args, **kwargs))

    def submit_with_cost(self, seconds: float, fn: Callable[..., T], /, *args: Any) -> Future[T]:
        future: Future[T] = Future()
        self.pool.enqueue(self, (future, partial(fn, *args), seconds))
        return future

    def close(self) -> None:
        """Cancel the tasks that have not started. A later `submit` raises CancelledError."""
        for future, _, _ in self.pool.withdraw(self):
            future.cancel()
            future.set_running_or_notify_cancel()  # Without this, `as_completed` waits for ever.

    @property
    def other_visitors(self) -> int:
        """How many others have work in the pool."""
        return len(self.pool.visitors - {self.visitor})


class FairPool:
    """The next task is from the job that will have had the least time once that task is done.

    A job submits its quick tasks first, so everyone's quick tasks come before anyone's slow ones,
    and a preview does not wait for a comparison. A visitor with several jobs gets one share.
    """

    def __init__(self, workers: int, clock: Callable[[], float] = time.thread_time) -> None:
        self.workers = workers
        self._clock = clock
        self._changed = threading.Condition()
        self._busy: dict[Lane, None] = {}  # those with a task waiting or running, oldest first
        self._threads = 0

    def lane(self, visitor: Hashable) -> Lane:
        return Lane(self, visitor)

    @property
    def visitors(self) -> set[Hashable]:
        """Those who have work in the pool."""
        with self._changed:
            return {lane.visitor for lane in self._busy}

    def enqueue(self, lane: Lane, task: _Call) -> None:
        with self._changed:
            if lane.closed:
                raise CancelledError
            self._busy[lane] = None
            lane.tasks.append(task)
            if self._threads < self.workers:
                self._threads += 1
                threading.Thread(target=self._serve, name="encexplorer-pool", daemon=True).start()
            self._changed.notify()

    def withdraw(self, lane: Lane) -> list[_Call]:
        with self._changed:
            lane.closed = True
            tasks = list(lane.tasks)
            lane.tasks.clear()
            self._release_if_idle(lane)
            return tasks

    def _serve(self) -> None:
        while True:
            # A call of its own, so that an idle worker holds nothing of its last task.
            self._run(*self._take())

    def _take(self) -> tuple[Lane, _Call]:
        with self._changed:
            waiting = self._changed.wait_for(lambda: [lane for lane in self._busy if lane.tasks])
            jobs = Counter(lane.visitor for lane in waiting)
            lane = min(waiting, key=lambda one: (one.seconds + one.tasks[0][2]) * jobs[one.visitor])
            lane.running += 1
            return lane, lane.tasks.popleft()

    def _run(self, lane: Lane, task: _Call) -> None:
        (future, call, _), started = task, self._clock()
        try:
            if future.set_running_or_notify_cancel():
                future.set_result(call())
        except BaseException as error:
            future.set_exception(error)
        finally:
            with self._changed:
                lane.running -= 1
                lane.seconds += self._clock() - started
                self._release_if_idle(lane)

    def _release_if_idle(self, lane: Lane) -> None:
        if not (lane.tasks or lane.running):
            self._busy.pop(lane, None)


POOL = FairPool(joblib.cpu_count())
