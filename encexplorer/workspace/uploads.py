"""From a received file to the table in use. Until it is accepted, the project is untouched."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from encexplorer.dataset.dataset import Dataset
from encexplorer.errors import EncexplorerError, listing
from encexplorer.limits import MEGABYTE
from encexplorer.pipeline.setup import ROW_ARGUMENTS, Setup
from encexplorer.workspace.edits import OpenProject, OpenTable, SetTest
from encexplorer.workspace.jobs import EXPECTED, Job, Run, explain
from encexplorer.workspace.tables import DoubtfulTable, LoadedTable, Reading
from encexplorer.workspace.workspace import Workspace

Slot: TypeAlias = Literal["train", "test"]
SLOTS: tuple[Slot, ...] = ("train", "test")

# Larger files take turns in the pool, so that a class cannot unpack all of them at once.
SMALL_FILE_BYTES = 2 * MEGABYTE
_LEAST_SHARED = 0.5


@dataclass(eq=False)
class Pending:
    """A file that is not in use: not read yet, or refused and open to other options."""

    reading: Reading
    insisted: bool = False
    refusal: str = ""
    read: LoadedTable | None = None  # Set if it could be read, though not used.
    may_insist: bool = False


def offer(space: Workspace, slot: str, reading: Reading, insisted: bool = False) -> None:
    """A file in one of the `SLOTS` is read and put to use. Any other is held for its page."""
    space.pending[slot] = Pending(reading, insisted)


def held(space: Workspace, slot: str) -> Reading | None:
    return space.pending[slot].reading if slot in space.pending else None


def held_for_pages(space: Workspace) -> dict[str, Reading]:
    return {slot: one.reading for slot, one in space.pending.items() if slot not in SLOTS}


def read_again(space: Workspace, slot: str, option: str, value: Any) -> None:
    """The file that is on offer or in use there now, with one option changed."""
    reading = held(space, slot) or (getattr(space.project, slot) if slot in SLOTS else None)
    if reading is None:
        raise EncexplorerError("That file has been removed.")
    offer(space, slot, reading.with_options(**{option: value}))


def dismiss(space: Workspace, *slots: str) -> None:
    for slot in slots:
        space.pending.pop(slot, None)


def reading_job(space: Workspace, slot: Slot) -> Job[LoadedTable] | None:
    """The job that reads the file on offer, unless there is none or it has been refused."""
    pending = space.pending.get(slot)
    if pending is None or pending.refusal:
        return None
    like = space.train if slot == "test" else None
    return space.job("upload", _read, pending.reading, like, keep=1)


def settle(space: Workspace, slot: Slot, job: Job[LoadedTable]) -> str:
    """Once the job has ended: put its table to use, or note why not.

    Returns what became of the visitor's earlier choices, if they had made any.
    """
    pending, remark = space.pending[slot], ""
    pending.read, error = job.result, job.error
    job.forget()
    try:
        if pending.read is None:
            raise EncexplorerError(error or "The reading was interrupted. Upload the file again.")
        if slot == "train":
            remark = _open_train(space, pending.read, pending.insisted)
        else:
            pending.read.table.check_cells(space.dataset.roles)
            space.apply(SetTest(pending.reading))
        del space.pending[slot]
    except Exception as error:
        pending.refusal, pending.may_insist = explain(error), isinstance(error, DoubtfulTable)
        if not isinstance(error, EXPECTED):
            raise
    return remark


def _read(run: Run, reading: Reading, like: LoadedTable | None) -> LoadedTable:
    if len(reading.file.content) <= SMALL_FILE_BYTES:
        return LoadedTable.read(reading, like)
    return run.queued(LoadedTable.read, reading, like)


def _open_train(space: Workspace, train: LoadedTable, insisted: bool) -> str:
    file, old, had_work = train.reading.file, space.setup, space.history.step.is_work
    if file is space.project.train.file:
        _carry_on(space, train, insisted, f"Read {train.name} another way")
        return ""
    if not _is_alike(space, train):
        space.apply(OpenTable(train.reading, train.guess_setup(insisted)))
        dismiss(space, "test")
        new = f"{train.name} has other columns, so it starts a new project. Undo goes back."
        return new if had_work else ""
    _carry_on(space, train, insisted, f"Open {train.name}")
    used = {*old.columns.values(), *space.history.moved(-1).project.plan.columns}
    lost = [
        use for use in ("target", *ROW_ARGUMENTS) if getattr(old, use) != getattr(space.setup, use)
    ]
    words = f"Your choices carry over to {train.name}."
    if absent := sorted(name for name in used if name not in train.frame):
        words += f" It lacks {listing(absent)}."
    if lost:
        words += f" Check its {' and '.join(lost)} column, as the earlier one does not fit."
    return words if had_work else ""


def _is_alike(space: Workspace, train: LoadedTable) -> bool:
    """Such as next month's file: it has the target, and most of the other columns."""
    shared = [name for name in space.train.frame if name in train.frame]
    return space.setup.target in shared and len(shared) > _LEAST_SHARED * space.train.frame.shape[1]


def _carry_on(space: Workspace, train: LoadedTable, insisted: bool, label: str) -> None:
    """With as much of the project as still fits."""
    dataset = _with_choices_that_fit(train, space.project.setup, insisted)
    project = replace(space.project, train=train.reading, setup=dataset.setup)
    project = project.after_new_roles(space.dataset.roles, dataset.roles)
    try:
        space.apply(OpenProject(project, label))
    except EncexplorerError as error:
        if project.test is None:
            raise
        space.apply(OpenProject(replace(project, test=None), label))
        space.pending["test"] = Pending(project.test, refusal=str(error))


def _with_choices_that_fit(train: LoadedTable, old: Setup, insisted: bool) -> Dataset:
    with suppress(EncexplorerError):
        return train.dataset(old)
    try:
        found = train.dataset(Setup(old.target, old.task, old.positive))
    except EncexplorerError:
        found = train.dataset(train.guess_setup(insisted))
    # One choice at a time, so that a column which is gone costs only the choices about it.
    for name, role in old.roles.items():
        with suppress(EncexplorerError):
            found = train.dataset(replace(found.setup, roles={**found.setup.roles, name: role}))
    for name in (*ROW_ARGUMENTS, "lag", "expand", "seed"):
        with suppress(EncexplorerError):
            found = train.dataset(replace(found.setup, **{name: getattr(old, name)}))
    return found
