"""Fitting that starts unasked: at once on a small table, with progress and Cancel on a large."""

import time
from collections.abc import Callable
from typing import Any

import streamlit as st

from encexplorer.ui.jobs import Job, show_job
from encexplorer.ui.state import Workspace

PATIENCE_SECONDS = 1.5
_ROWS_WORTH_QUEUING = 50_000


def start(space: Workspace, name: str, settings: Any, compute: Callable[[Job], Any]) -> Job:
    """The job of that name, started unless it has these settings already. It is the cache."""
    light = len(space.dataset.frame) < _ROWS_WORTH_QUEUING

    def work(job: Job) -> Any:
        # Light work does not queue: it would wait behind a running comparison's models.
        return compute(job) if light else job.executor.submit(compute, job).result()

    return space.ensure_job(name, work, settings)


def result_of(space: Workspace, job: Job, label: str) -> Any:
    """The result, or None with progress or the reason drawn in its place."""
    job.wait(max(job.started + PATIENCE_SECONDS - time.monotonic(), 0))
    if job.state == "done":
        return job.result
    show_job(job, label)
    if job.state == "cancelled":
        st.button("Try again", key=f"again-{job.name}", on_click=forget, args=(space, job.name))
    elif job.state == "done":  # It ended between the two looks, and no progress bar is watching.
        return job.result
    return None


def forget(space: Workspace, name: str) -> None:
    if job := space.jobs.pop(name, None):
        job.cancel()
