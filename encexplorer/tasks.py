"""The task runner: one-thread tasks on threads, on any Executor or on a Dask cluster.

    runner = Runner(executor=executor, progress=progress, cancel=cancel)
    profiles = runner.each("measuring each column", measure, names)  # {name: measure(name)}

Where tasks share a large value, hand it to the runner. It then reaches a cluster only once:

    with Runner(data, executor, cancel) as runner:
        for position, result in runner.run(work, items):  # work(data, item, stop), as they finish
            ...
        results = runner.map(work, more_items)            # in the order of the items

For other processes, the work, the data, the items and the results must pickle. A task must not
wait for another task of the same executor, since both need a worker.
"""

import html
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from numbers import Integral
from queue import Empty, SimpleQueue
from typing import Any, Protocol, Self, TypeAlias, TypeVar

from encexplorer.errors import EncexplorerError

T = TypeVar("T")
Item = TypeVar("Item")
Progress: TypeAlias = Callable[[int, int, str], object]

CONNECT_SECONDS = 10
SCHEDULER_VARIABLE = "ENCEXPLORER_SCHEDULER"
_POLL_SECONDS = 0.1
ROWS_WORTH_THREADS = 100_000


class Signal(Protocol):
    def is_set(self) -> bool: ...


def stop_if(signal: Signal | None) -> None:
    if signal is not None and signal.is_set():
        raise CancelledError


class _Stop:
    """Set when any of its events is. A copy in another process has none, so its task finishes."""

    def __init__(self, *events: Signal | None) -> None:
        self.events = [event for event in events if event is not None]

    def is_set(self) -> bool:
        return any(event.is_set() for event in self.events)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Stop, ()


class Runner:
    """`executor` is an Executor or a Dask Client. Without one, `n_jobs` threads do the work.

    `n_jobs` of None or -1 is every usable core, -2 is all but one, and 1 is the calling thread.
    """

    def __init__(
        self,
        data: Any = None,
        executor: Any = None,
        cancel: Signal | None = None,
        *,
        progress: Progress | None = None,
        n_jobs: int | None = None,
    ) -> None:
        distributed = sys.modules.get("distributed")
        self._is_cluster = distributed is not None and isinstance(executor, distributed.Client)
        if not (executor is None or self._is_cluster or isinstance(executor, Executor)):
            raise EncexplorerError(
                "executor must be a concurrent.futures.Executor or a Dask Client, "
                f"not {executor!r:.80}."
            )
        self.executor, self.cancel, self.progress = executor, cancel, progress
        self._data, self._threads = data, _count_threads(n_jobs)
        self._on_cluster: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._on_cluster = None

    def check(self) -> None:
        """Raise CancelledError if the work was cancelled. A long task calls this now and then."""
        stop_if(self.cancel)

    def each(self, text: str, work: Callable[[Item], T], items: Iterable[Item]) -> dict[Item, T]:
        """``{item: work(item)}`` in the order of the items, reporting progress under `text`."""
        wanted, done = list(items), count()

        def report() -> None:
            if self.progress:
                self.progress(next(done), len(wanted), text)

        report()
        return dict(zip(wanted, self.map(partial(_alone, work), wanted, report), strict=True))

    def one(self, text: str, work: Callable[[], T]) -> T:
        return self.each(text, lambda _: work(), [None])[None]

    def map(
        self,
        work: Callable[..., T],
        items: Sequence[Any],
        after_each: Callable[[], object] | None = None,
    ) -> list[T]:
        results = {}
        for position, result in self.run(work, items):
            results[position] = result
            if after_each:
                after_each()
        return [results[position] for position in range(len(items))]

    def run(
        self, work: Callable[..., T], items: Sequence[Any], costs: Sequence[float] | None = None
    ) -> Iterator[tuple[int, T]]:
        """Start the items in order; yield each one's position and result as it finishes.

        `costs` are rough CPU seconds. An executor that others share gets them through its
        ``submit_with_cost(cost, function, *arguments)``, so that it can put cheap tasks first.
        """
        self.check()
        if self.executor is None and min(self._threads, len(items)) <= 1:
            for position, item in enumerate(items):
                yield position, _call(work, item, _Stop(self.cancel), self._data)
            return
        executor = self.executor or ThreadPoolExecutor(self._threads)
        over = threading.Event()
        stop = _Stop(over, self.cancel)
        finished: SimpleQueue[int] = SimpleQueue()
        pending = {}
        try:
            for position, item in enumerate(items):
                task = partial(_call, work, item, stop)
                if self._is_cluster:
                    future = executor.submit(task, self._sent(), priority=-position, pure=False)
                elif costs and hasattr(executor, "submit_with_cost"):
                    future = executor.submit_with_cost(costs[position], task, self._data)
                else:
                    future = executor.submit(task, self._data)
                pending[position] = future
                future.add_done_callback(partial(lambda at, _: finished.put(at), position))
            while pending:
                self.check()
                try:
                    position = finished.get(timeout=_POLL_SECONDS)
                except Empty:
                    continue
                yield position, self._result(pending.pop(position))
        finally:
            over.set()
            for future in pending.values():
                future.cancel()
            if executor is not self.executor:
                executor.shutdown()

    def _sent(self) -> Any:
        """The data as a task and not by `scatter`, so the scheduler can replace a lost copy."""
        if self._on_cluster is None:
            import dask

            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
                load = partial(pickle.loads, _pickled(self._data))
                self._on_cluster = self.executor.submit(load, pure=False)
        return self._on_cluster

    def _result(self, future: Any) -> Any:
        if not self._is_cluster:
            return future.result()
        from distributed import KilledWorker

        try:
            return future.result()
        except (CancelledError, KilledWorker, OSError, ImportError) as error:
            self.check()
            raise EncexplorerError(
                f"The Dask cluster could not finish the work ({type(error).__name__}). Check "
                "that its scheduler is still running, and that its workers have enough memory "
                "and the same version of encexplorer."
            ) from error


def _call(work: Callable[..., T], item: Any, stop: Signal, data: Any) -> T:
    stop_if(stop)
    return work(data, item, stop)


def _alone(work: Callable[[Item], T], _data: Any, item: Item, _stop: Signal) -> T:
    return work(item)


def _pickled(data: Any) -> bytes:
    import cloudpickle  # Dask brings it. It can carry a scorer that was defined in a notebook.

    return cloudpickle.dumps(data, protocol=5)


def _count_threads(n_jobs: Any) -> int:
    if n_jobs is None:
        n_jobs = -1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise EncexplorerError(
            f"n_jobs must be a number of threads, or -1 for every core, not {n_jobs!r:.80}."
        )
    if int(n_jobs) > 0:
        return int(n_jobs)
    import joblib

    return max(joblib.cpu_count() + 1 + int(n_jobs), 1)


INLINE = Runner(n_jobs=1)


def in_threads(
    work: Callable[[Item], T], items: Iterable[Item], rows: int, costs: Sequence[float] = ()
) -> list[T]:
    """Work on columns of so many rows, side by side: NumPy and Arrow release the interpreter lock.

    The costliest start first. The results are in the order of the items, and so is the error if
    several fail.
    """
    wanted = list(items)
    if rows < ROWS_WORTH_THREADS or len(wanted) < 2:
        return [work(item) for item in wanted]
    with ThreadPoolExecutor(_count_threads(None)) as pool:
        order = sorted(range(len(wanted)), key=lambda at: -costs[at] if costs else 0)
        started = {at: pool.submit(work, wanted[at]) for at in order}
        try:
            return [started[at].result() for at in range(len(wanted))]
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def notebook_progress(label: str) -> Iterator[Progress | None]:
    """In a notebook, a callback that draws a bar until the block ends. Elsewhere, None."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        yield None
        return
    from IPython.display import HTML, display

    output = display(HTML(""), display_id=True)

    def progress(done: int, total: int, text: str = "") -> None:
        words = html.escape(f"{label}: {text}" if text else label)
        output.update(HTML(f'<progress value="{done}" max="{total or 1}"></progress> {words}'))

    try:
        yield progress
    finally:
        output.update(HTML(""))


def scheduler_address() -> str | None:
    """The Dask cluster that the app's operator named. Visitors cannot choose one."""
    return os.environ.get(SCHEDULER_VARIABLE) or None


@contextmanager
def cluster_or(executor: Any, address: str | None) -> Iterator[Any]:
    """A Client of the Dask scheduler at `address`; without an address, `executor`."""
    if not address:
        yield executor
        return
    try:
        from distributed import Client
    except ImportError:
        raise EncexplorerError(
            "A scheduler needs Dask. Install it with: pip install 'encexplorer[dask]'"
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError):
        raise EncexplorerError(
            f"No Dask scheduler answered at {address!r}. Check that it is running and that the "
            "address looks like tcp://host:8786, or leave out --scheduler to use this machine."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise EncexplorerError(
                f"The Dask scheduler at {address!r} has no workers. Start one with: "
                f"dask worker {address}"
            ) from None
        yield client
