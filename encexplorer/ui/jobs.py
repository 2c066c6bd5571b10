"""Background jobs, which survive clicks and page changes.

    def work(job):  # Runs on its own thread: it must never touch `st` or the workspace.
        return compare(..., executor=job.executor, progress=job.progress, cancel=job.cancelled)

    if st.button("Run"):
        space.start_job("compare", work)
    if job := space.job("compare"):
        show_job(job, "Comparing", partial=draw_rows_so_far)
        if job.state == "done":
            draw(job.result)

The job's thread only coordinates. Heavy work goes to `job.executor` as one-thread tasks, so
that it waits its turn; for a single call, `job.executor.submit(function, ...).result()`.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any, Literal

import streamlit as st

from encexplorer.ui.pool import Lane
from encexplorer.ui.text import counted, escape
from encexplorer.ui.widgets import EXPECTED, boundary, explain

REFRESH_SECONDS = 0.7

_log = logging.getLogger(__name__)


class Job:
    """One piece of background work. Start it with `Workspace.start_job`.

    `result` is set once `state` is "done", and `error`, a sentence, once it is "failed".
    The work may store anything in `partial` for the page to draw meanwhile; it should replace
    the value and not change it in place. `token` is that of the Dataset it was started on, and
    `settings` is whatever the page wants to remember about the run.
    """

    def __init__(
        self,
        name: str,
        work: Callable[["Job"], Any],
        executor: Lane,
        token: object = None,
        settings: Any = None,
    ) -> None:
        self.name = name
        self.executor = executor
        self.token = token
        self.settings = settings
        self.cancelled = threading.Event()
        self.state: Literal["running", "done", "cancelled", "failed"] = "running"
        self.result: Any = None
        self.partial: Any = None
        self.error = ""
        self.steps = (0, 0, "")
        self.started = time.monotonic()
        self._thread = threading.Thread(
            target=self._run, args=(work,), name="encexplorer-job", daemon=True
        )
        self._thread.start()

    @property
    def running(self) -> bool:
        return self.state == "running"

    def progress(self, done: int, total: int, text: str = "") -> None:
        """The callback to hand to the library."""
        self.steps = (done, total, text)

    def cancel(self) -> None:
        """Drop the queued tasks and ask the running ones to stop. `partial` stays."""
        if self.running:
            self.cancelled.set()
            self.executor.close()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it ended in time. A short wait spares quick work a flash of progress bar."""
        self._thread.join(seconds)
        return not self.running

    def _run(self, work: Callable[["Job"], Any]) -> None:
        try:
            result = work(self)
            if self.cancelled.is_set():
                raise CancelledError
            self.result, self.state = result, "done"
        except CancelledError:
            self.state = "cancelled"
        except BaseException as error:  # Even a panic in a library must end the job.
            if not isinstance(error, EXPECTED):
                _log.exception("The job %r failed", self.name)
            # Only the words are kept: the exception's traceback would keep the data alive.
            self.error, self.state = explain(error), "failed"
        finally:
            self.cancelled.set()  # Stops any task that outlived the work.
            self.executor.close()


def show_job(job: Job, label: str, partial: Callable[[Any], object] | None = None) -> None:
    """Show progress, the queue and Cancel while the job runs; afterwards, any failure.

    `label` is a word or two such as "Comparing". `partial` draws `job.partial`, when there is
    one, at each refresh. The whole page reruns when the job ends.
    """
    if job.running:
        pace = _pace(job)
        st.fragment(_watch, run_every=pace)(job, label, partial, pace)
    elif job.state == "failed":
        st.error(escape(job.error), icon=":material/error:")
    elif job.state == "cancelled":
        st.caption(f"{label} was cancelled.")


def _pace(job: Job) -> float:
    """Seconds between refreshes. Those of a whole class would take the cores from its work."""
    return REFRESH_SECONDS * max(1, job.executor.queue().other_visitors / 3)


def _watch(job: Job, label: str, partial: Callable[[Any], object] | None, pace: float) -> None:
    if not job.running or not pace / 2 < _pace(job) < pace * 2:
        st.rerun()
    done, total, text = job.steps
    stopping = job.cancelled.is_set()
    words = "Stopping…" if stopping else f"{label}: {escape(text)}" if text else f"{label}…"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(done / total, 1.0) if total else 0.0, words)
        st.button("Cancel", key=f"cancel-{job.name}", on_click=job.cancel, disabled=stopping)
    st.caption(_status(job))
    if partial is not None and job.partial is not None:
        with boundary():
            partial(job.partial)


def _status(job: Job) -> str:
    queue = job.executor.queue()
    words = f"{time.monotonic() - job.started:.0f} s so far."
    if queue.running or queue.waiting:
        words += f" {counted(queue.running, 'step')} running, {queue.waiting:,} in the queue."
    if queue.other_visitors:
        words += (
            f" You are taking turns with {counted(queue.other_visitors, 'other visitor')}"
            f" on {counted(queue.workers, 'core')}."
        )
    return words + " You can visit other pages meanwhile."
