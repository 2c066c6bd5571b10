"""Background work, which survives clicks, page changes and reloads.

    def rank(run, dataset, contenders):  # On its own thread. It reads nothing but its arguments.
        return compare(..., executor=run.executor, progress=run.progress, cancel=run.cancelled)

    job = space.job("compare", rank, space.dataset, contenders)
    job.start().wait()
    job.result

A Run is the work itself, which every visitor who asks for the same shares. A Job is one visitor's
view of it.
"""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, Self, TypeAlias, TypeVar

from encexplorer.errors import EncexplorerError
from encexplorer.tasks import Runner
from encexplorer.workspace.pool import POOL, Lane
from encexplorer.workspace.sharing import key_of, shared

T = TypeVar("T")
JobState: TypeAlias = Literal["new", "running", "done", "cancelled", "failed"]

EXPECTED = (EncexplorerError, MemoryError)
UNEXPECTED = "Something went wrong in encexplorer itself"

_log = logging.getLogger(__name__)
_LOCK = threading.RLock()  # over who has joined which run


def explain(error: BaseException) -> str:
    """Any exception as a sentence for the user, in plain text."""
    if isinstance(error, EncexplorerError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Try fewer rows or a narrower encoding."
    return (
        f"{UNEXPECTED} ({type(error).__name__}). Your table and choices are kept. "
        "The details are in the server's log."
    )


class Run:
    """What a job's function is handed first. Its thread only coordinates.

    Heavy work goes to `executor` as one-thread tasks, or to `queued`, so that it waits its turn.
    The function may put anything in `partial` for the page to draw meanwhile, by replacing it.
    """

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...], executor: Lane) -> None:
        self.executor = executor
        self.cancelled = threading.Event()
        self.state: JobState = "running"
        self.result: Any = None
        self.partial: Any = None
        self.error = ""
        self.steps = (0, 0, "")
        self.started = time.monotonic()
        self.visitors = 0  # who have started it and not cancelled
        self.thread = threading.Thread(
            target=self._work, args=(function, args), name="encexplorer-job", daemon=True
        )
        self.thread.start()

    def progress(self, done: int, total: int, text: str = "") -> None:
        """The callback to hand to the library."""
        self.steps = (done, total, text)

    @property
    def runner(self) -> Runner:
        return Runner(executor=self.executor, progress=self.progress, cancel=self.cancelled)

    def queued(self, function: Callable[..., T], *args: Any) -> T:
        """One heavy call, made when its turn in the pool comes.

        A job that is only this is ``space.job(name, Run.queued, function, *args)``.
        """
        return self.executor.submit(function, *args).result()

    def stop(self) -> None:
        """Drop the queued tasks and ask the running ones to stop."""
        self.cancelled.set()
        self.executor.close()

    def can_be_joined(self) -> bool:
        return (self.state == "running" and not self.cancelled.is_set()) or self.state == "done"

    def _work(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        try:
            result = function(self, *args)
            if self.cancelled.is_set():
                raise CancelledError
            self.result, self.state = result, "done"
        except CancelledError:
            self.state = "cancelled"
        except BaseException as error:  # Even a panic in a library must end the job.
            if not isinstance(error, EXPECTED):
                _log.exception("The job %s failed", function.__qualname__)
            # Only the words are kept: the exception's traceback would keep the data alive.
            self.error, self.state = explain(error), "failed"
        finally:
            self.stop()  # Some task may have outlived the function.


@dataclass(eq=False)
class JobList:
    """The jobs that one visitor has started, the last one used at the end."""

    visitor: Hashable
    runs: dict["Job[Any]", Run] = field(default_factory=dict)
    cancelled: dict["Job[Any]", Any] = field(default_factory=dict)  # with the partial result

    def job(self, name: str, function: Callable[..., T], args: tuple, keep: int) -> "Job[T]":
        job = Job(name, key_of(function, args), function, args, keep, self)
        with _LOCK:
            if job in self.runs:
                self.runs[job] = self.runs.pop(job)
        return job

    def started(self, name: str | None = None, state: JobState | None = None) -> list["Job[Any]"]:
        with _LOCK:
            named = [job for job in self.runs if name in (None, job.name)]
        return [job for job in named if state in (None, job.state)]

    def stop_running(self) -> None:
        """The jobs become new again, as nobody chose to cancel them."""
        for job in self.started(state="running"):
            job.forget()


@dataclass(frozen=True)
class Job(Generic[T]):
    """One visitor's handle on `function(run, *args)`. `Workspace.job` makes it."""

    name: str
    key: Hashable = field(repr=False)
    function: Callable[..., T] = field(compare=False)
    args: tuple[Any, ...] = field(compare=False, repr=False)
    keep: int = field(compare=False)
    among: JobList = field(repr=False)

    @property
    def run(self) -> Run | None:
        return self.among.runs.get(self)

    @property
    def state(self) -> JobState:
        run = self.run
        return "new" if run is None else "cancelled" if self in self.among.cancelled else run.state

    @property
    def running(self) -> bool:
        return self.state == "running"

    @property
    def result(self) -> T | None:
        """None until the job is done."""
        return run.result if (run := self.run) and self.state == "done" else None

    @property
    def partial(self) -> Any:
        return self.among.cancelled.get(self, run.partial if (run := self.run) else None)

    @property
    def error(self) -> str:
        """A sentence, once the job has failed."""
        return run.error if (run := self.run) else ""

    def start(self) -> Self:
        """Join anyone's equal run, or begin one. Any other running job of this name stops."""
        with _LOCK:
            if self.state in ("running", "done"):
                return self
            done = self.among.started(self.name, "done")
            kept = done[max(len(done) - self.keep + 1, 0) :]
            for other in self.among.started(self.name):
                if other not in kept:
                    other.forget()
            lane = POOL.lane(self.among.visitor)
            run = shared(
                (Run, self.key), lambda: Run(self.function, self.args, lane), Run.can_be_joined
            )
            run.visitors += 1
            self.among.runs[self] = run
        return self

    def cancel(self) -> None:
        """Stop waiting. The run stops too, unless another visitor has joined it."""
        with _LOCK:
            if (run := self.run) and self.running:
                self.among.cancelled[self] = run.partial
                run.visitors -= 1
                if not run.visitors:
                    run.stop()

    def forget(self) -> None:
        """Cancel it, let go of its result, and make it new again."""
        with _LOCK:
            self.cancel()
            self.among.runs.pop(self, None)
            self.among.cancelled.pop(self, None)

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it ended in time."""
        if (run := self.run) and self.running:
            run.thread.join(seconds)
        return not self.running
