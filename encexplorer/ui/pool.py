"""One bounded pool of threads for all visitors, shared fairly."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Executor, Future
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import joblib

T = TypeVar("T")
Task = tuple[Future, Callable[[], Any]]


@dataclass(frozen=True)
class Queue:
    """What one job sees of the pool."""

    running: int
    waiting: int
    other_visitors: int
    workers: int


class Lane(Executor):
    """One job's view of the pool. A task must not wait for another task: both need a worker."""

    def __init__(self, pool: "FairPool", visitor: Hashable) -> None:
        self.pool = pool
        self.visitor = visitor
        self.tasks: deque[Task] = deque()
        self.closed = False

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        self.pool.enqueue(self, (future, partial(fn, *args, **kwargs)))
        return future

    def close(self) -> None:
        """Cancel the tasks that have not started. A later `submit` raises CancelledError."""
        for future, _ in self.pool.withdraw(self):
            future.cancel()
            future.set_running_or_notify_cancel()  # Without this, `as_completed` waits for ever.

    def queue(self) -> Queue:
        return self.pool.queue(self)


class FairPool:
    """Visitors take turns, and so do each visitor's jobs: a long job delays nobody for long."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._changed = threading.Condition()
        # Both levels are in turn order: whoever was served goes to the back.
        self._waiting: dict[Hashable, deque[Lane]] = {}
        self._running: list[Lane] = []
        self._threads = 0

    def lane(self, visitor: Hashable) -> Lane:
        return Lane(self, visitor)

    def enqueue(self, lane: Lane, task: Task) -> None:
        with self._changed:
            if lane.closed:
                raise CancelledError
            if not lane.tasks:
                self._waiting.setdefault(lane.visitor, deque()).append(lane)
            lane.tasks.append(task)
            if self._threads < self.workers:
                self._threads += 1
                threading.Thread(target=self._serve, name="encexplorer-pool", daemon=True).start()
            self._changed.notify()

    def withdraw(self, lane: Lane) -> list[Task]:
        with self._changed:
            lane.closed = True
            tasks = list(lane.tasks)
            lane.tasks.clear()
            if tasks:
                self._waiting[lane.visitor].remove(lane)
                if not self._waiting[lane.visitor]:
                    del self._waiting[lane.visitor]
            return tasks

    def queue(self, lane: Lane) -> Queue:
        with self._changed:
            visitors = {*self._waiting, *(busy.visitor for busy in self._running)}
            others = len(visitors - {lane.visitor})
            return Queue(self._running.count(lane), len(lane.tasks), others, self.workers)

    def _serve(self) -> None:
        while True:
            # A call of its own, so that an idle worker holds nothing of its last task.
            self._run(*self._take())

    def _take(self) -> tuple[Lane, Task]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            visitor = next(iter(self._waiting))
            lanes = self._waiting.pop(visitor)
            lane = lanes.popleft()
            task = lane.tasks.popleft()
            if lane.tasks:
                lanes.append(lane)
            if lanes:
                self._waiting[visitor] = lanes
            self._running.append(lane)
            return lane, task

    def _run(self, lane: Lane, task: Task) -> None:
        future, call = task
        try:
            if future.set_running_or_notify_cancel():
                future.set_result(call())
        except BaseException as error:
            future.set_exception(error)
        finally:
            with self._changed:
                self._running.remove(lane)


POOL = FairPool(joblib.cpu_count())
