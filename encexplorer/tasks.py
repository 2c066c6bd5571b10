"""Running one-thread tasks on threads, on any Executor or on a Dask cluster.

    with Runner(data, executor, cancel) as runner:
        for position, result in runner.run(work, items):  # work(data, item, stop), as they finish
            progress(...)
        results = runner.map(work, more_items)            # in the order of the items

`data` reaches a cluster once, however many calls follow. For other processes, `work` must be a
module-level function, and the data, the items and the results must pickle.
"""

import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Protocol, Self, TypeAlias, TypeVar

import joblib

from encexplorer.errors import EncexplorerError

T = TypeVar("T")
Progress: TypeAlias = Callable[[int, int, str], object]

CONNECT_SECONDS = 10
_POLL_SECONDS = 0.1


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
    """`executor` is None for threads on the usable cores, an Executor, or a Dask Client."""

    def __init__(self, data: Any, executor: Any = None, cancel: Signal | None = None) -> None:
        self._data, self._cancel = data, cancel
        self._client, self._options = _dask_client(executor)
        if not (executor is None or self._client or isinstance(executor, Executor)):
            raise EncexplorerError(
                "executor must be a concurrent.futures.Executor or a Dask Client, "
                f"not {executor!r:.80}."
            )
        self._owns_executor = executor is None
        self._executor = ThreadPoolExecutor(joblib.cpu_count()) if executor is None else executor
        self._on_cluster: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._on_cluster = None
        if self._owns_executor:
            self._executor.shutdown(cancel_futures=True)

    def run(self, work: Callable[..., T], items: Sequence[Any]) -> Iterator[tuple[int, T]]:
        """Start the items in order; yield each one's position and result as it finishes."""
        stop_if(self._cancel)
        over = threading.Event()
        stop = _Stop(over, self._cancel)
        finished: SimpleQueue[int] = SimpleQueue()
        pending = {}
        try:
            for position, item in enumerate(items):
                future = pending[position] = self._submit(
                    partial(_call, work, item, stop), position
                )
                future.add_done_callback(lambda _, position=position: finished.put(position))
            while pending:
                stop_if(self._cancel)
                try:
                    position = finished.get(timeout=_POLL_SECONDS)
                except Empty:
                    continue
                yield position, self._result(pending.pop(position))
        finally:
            over.set()
            for future in pending.values():
                future.cancel()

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

    def _submit(self, task: Callable[[Any], Any], position: int) -> Any:
        if not self._client:
            return self._executor.submit(task, self._data)
        if self._on_cluster is None:
            import dask

            # A task and not `scatter`: the scheduler can then replace what a lost worker held.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
                load = partial(pickle.loads, pickle.dumps(self._data, protocol=5))
                self._on_cluster = self._client.submit(load, **self._options)
        return self._client.submit(task, self._on_cluster, priority=-position, **self._options)

    def _result(self, future: Any) -> Any:
        if not self._client:
            return future.result()
        from distributed import KilledWorker

        try:
            return future.result()
        except (CancelledError, KilledWorker, OSError, ImportError) as error:
            stop_if(self._cancel)
            raise EncexplorerError(
                f"The Dask cluster could not finish the work ({type(error).__name__}). Check "
                "that its scheduler is still running, and that its workers have enough memory "
                "and the same version of encexplorer."
            ) from error


def _call(work: Callable[..., T], item: Any, stop: Signal, data: Any) -> T:
    stop_if(stop)
    return work(data, item, stop)


def _dask_client(executor: Any) -> tuple[Any, dict[str, Any]]:
    """The Client behind `executor`, if any, and the options to submit with."""
    if "distributed" in sys.modules:
        from distributed import Client
        from distributed.cfexecutor import ClientExecutor

        if isinstance(executor, Client):
            return executor, {"pure": False}
        if isinstance(executor, ClientExecutor):
            return executor._client, executor._kwargs | {"pure": False}
    return None, {}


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
