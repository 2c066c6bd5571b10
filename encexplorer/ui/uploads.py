"""From a received file to the table in use. Until it is accepted, the old work is untouched."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import streamlit as st

from encexplorer.errors import EncexplorerError
from encexplorer.limits import MEGABYTE
from encexplorer.ui.jobs import Job
from encexplorer.ui.state import Workspace
from encexplorer.ui.tables import DoubtfulTable, LoadedTable, Upload
from encexplorer.ui.text import bold
from encexplorer.ui.widgets import EXPECTED, explain

Slot = Literal["train", "test"]

# Larger files take turns in the pool, so that a class cannot unpack all of them at once.
SMALL_FILE_BYTES = 2 * MEGABYTE
_JOB = "upload"


@dataclass(eq=False)
class Pending:
    """An upload that is not in use: not read yet, or refused and open to other options."""

    upload: Upload
    insisted: bool = False
    refusal: str = ""
    read: LoadedTable | None = None  # Set if it could be read, though not used.
    may_insist: bool = False


def pending_uploads() -> dict[Slot, Pending]:
    return st.session_state.setdefault("pending-uploads", {})


def offer(slot: Slot, upload: Upload, insisted: bool = False) -> None:
    """For a widget's callback. The run that follows reads the file."""
    pending_uploads()[slot] = Pending(upload, insisted)


def open_new_uploads(space: Workspace) -> None:
    """Read what was just offered, before any page is drawn from the workspace."""
    waiting = pending_uploads()
    place = st.empty()  # Always there, so that the page below it is not rebuilt.
    for slot in ("train", "test"):
        pending = waiting.get(slot)
        if pending is None or pending.refusal:
            continue
        # In a job, because a click would otherwise abandon the reading and start it again.
        like = space.train if slot == "test" else None
        job = space.ensure_job(_JOB, partial(_read, pending.upload, like), settings=pending)
        with place, st.spinner(f"Reading {bold(pending.upload.name)}…", show_time=True):
            job.wait()
        space.jobs.pop(_JOB, None)
        if job.state != "done":
            pending.refusal = job.error or "The reading was interrupted. Upload the file again."
            continue
        pending.read = job.result
        try:
            if slot == "train":
                _open_train(space, job.result, pending, waiting)
            else:
                space.set_test(job.result)
            waiting.pop(slot, None)
        except Exception as error:
            pending.refusal, pending.may_insist = explain(error), isinstance(error, DoubtfulTable)
            if not isinstance(error, EXPECTED):
                raise


def _read(upload: Upload, like: LoadedTable | None, job: Job) -> LoadedTable:
    if len(upload.content) <= SMALL_FILE_BYTES:
        return LoadedTable.of_upload(upload, like)
    return job.executor.submit(LoadedTable.of_upload, upload, like).result()


def _open_train(
    space: Workspace, train: LoadedTable, pending: Pending, waiting: dict[Slot, Pending]
) -> None:
    if not space.train.is_from(pending.upload):
        space.open(train, train.guess_dataset(pending.insisted))
        waiting.pop("test", None)
        return
    # The same file, read another way: carry on with the same setup if it still fits.
    try:
        dataset = train.dataset(space.setup)
    except EncexplorerError:
        dataset = train.guess_dataset(pending.insisted)
    if space.test and space.test.upload:  # Read again, as it takes the training file's types.
        waiting["test"] = Pending(space.test.upload)
    space.open(train, dataset, keep_plan=True)
