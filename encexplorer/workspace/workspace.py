"""One visitor's work.

    space.dataset, space.plan                   # from the current project
    space.apply(edit); space.undo()             # each edit is one step of the history
    space.cached(describe, space.dataset)       # a quick result
    space.job("compare", rank, space.dataset)   # a slow one: see jobs.py

An edit that refuses raises EncexplorerError and changes nothing.
"""

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.samples import SampleTable
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.setup import Setup
from encexplorer.workspace.history import HistoryStep, UndoHistory
from encexplorer.workspace.jobs import Job, JobState
from encexplorer.workspace.project import Project
from encexplorer.workspace.results import Results, data_key
from encexplorer.workspace.settings import Settings
from encexplorer.workspace.tables import LoadedTable, TableFile
from encexplorer.workspace.values import Values

T = TypeVar("T")

FIRST_SAMPLE = "german_credit"
MOST_DATASETS = 6  # whose results are held for Undo


class Edit:
    """A small frozen value that changes whichever project is current. They are all in edits/."""

    is_work: bool = True  # unlike opening a sample or a link

    @property
    def label(self) -> str:
        """What Undo calls it, such as "Drop city"."""
        raise NotImplementedError

    def applied_to(self, space: "Workspace") -> Project:
        """What the current project becomes. It leaves the workspace as it is."""
        raise NotImplementedError

    def view_after(self, space: "Workspace") -> Values:
        return space.view


@dataclass(eq=False)
class Tab:
    """One of a browser's tabs. They share the project, and each has a view of its own."""

    view: Values | None = None
    drawn: UndoHistory | None = None


class Workspace:
    """`view` holds what is on show, such as the chosen column, which Undo leaves alone."""

    def __init__(self, start: Project | UndoHistory, view: Values | None = None) -> None:
        self.view = view or Values()
        self.lock = threading.RLock()  # The tabs of one browser take turns.
        self.visitor = object()
        self.pending: dict[str, Any] = {}  # the uploads that are not in use yet
        self._held: dict[Hashable, Results] = {}
        self._in_one_step = False
        self._plan: Plan | None = None
        self._tab: Tab | None = None  # whose turn it is
        self._last_editor: Tab | None = None
        self._show(start if isinstance(start, UndoHistory) else UndoHistory.of(start))

    @classmethod
    def of_sample(cls, name: str = FIRST_SAMPLE) -> Self:
        return cls(Project.of_sample(name))

    # The current project

    @property
    def project(self) -> Project:
        return self.history.project

    @property
    def train(self) -> LoadedTable:
        return self._results.train

    @property
    def test(self) -> LoadedTable | None:
        return self._results.test

    @property
    def dataset(self) -> Dataset:
        return self._results.dataset

    @property
    def setup(self) -> Setup:
        return self.dataset.setup

    @property
    def settings(self) -> Settings:
        return self.project.settings

    @property
    def files(self) -> list[TableFile]:
        """Every file at hand: in use, on offer, or in the history."""
        offered = [pending.reading.file for pending in self.pending.values()]
        return [*self.project.files, *offered, *self.history.files]

    @property
    def name(self) -> str:
        """The file's name, or the sample's title."""
        return self.train.name

    @property
    def sample(self) -> SampleTable | None:
        return self.train.sample

    @property
    def plan(self) -> Plan:
        """What was chosen, as far as it suits the roles and task, with defaults for the rest."""
        if self._plan is None:
            self._plan = self.project.plan_in_force(self.dataset)
        return self._plan

    # Edits

    def apply(self, edit: Edit) -> None:
        with self.lock:
            project = edit.applied_to(self)
            self._move(self.history.after(HistoryStep(edit.label, project, edit.is_work)))
            self.view = edit.view_after(self)

    def undo(self) -> None:
        self._travel(-1)

    def redo(self) -> None:
        self._travel(1)

    @contextmanager
    def turn_of(self, tab: Tab) -> Iterator[None]:
        """Meanwhile `view` is that tab's. A new tab starts with the view of the last one."""
        with self.lock:
            if tab is not self._tab and tab.view is not None:
                self.view = tab.view
            self._tab = tab
            try:
                yield
            finally:
                tab.view = self.view

    @contextmanager
    def one_step(self, label: str) -> Iterator[None]:
        """Several edits as one, all or nothing."""
        with self.lock:
            before, nested, self._in_one_step = self.history, self._in_one_step, True
            try:
                yield
                before = before.after(HistoryStep(label, self.project))
            finally:
                self._in_one_step = nested
                self._show(before)

    def start_over(self, project: Project, view: Values) -> None:
        """Forget the history, the uploads and every result."""
        with self.lock:
            self.stop_jobs()
            self.view, self.pending, self._held = view, {}, {}
            self._show(UndoHistory.of(project))

    def change_view(self, changes: Mapping[str, Any]) -> None:
        self.view = self.view.changed(changes)

    def _travel(self, steps: int) -> None:
        with self.lock:
            tab = self._tab
            if tab and self._last_editor not in (None, tab) and tab.drawn is not self.history:
                raise EncexplorerError(
                    "The project was changed in another tab, so that would have taken back an edit "
                    "that this page did not show. It has now caught up."
                )
            self._move(self.history.moved(steps))

    def _move(self, history: UndoHistory) -> None:
        if history != self.history:
            self._show(history)
            self._last_editor = self._tab

    def _show(self, history: UndoHistory) -> None:
        key = data_key(history.project)
        results = self._held.get(key) or Results(history.project, self.visitor)
        self._held.pop(key, None)
        self._held[key] = self._results = results
        self.history = history
        self._plan = None
        if self._in_one_step:  # It may yet be taken back.
            return
        files = history.files
        for age, (key, old) in enumerate(list(self._held.items())[-2::-1], 1):
            old.jobs.stop_running()
            if age >= MOST_DATASETS or not files.issuperset(old.files):
                del self._held[key]
                old.jobs.runs.clear()  # They point back at their list, which would keep them.

    # Results

    def cached(self, function: Callable[..., T], *args: Any) -> T:
        """`function(*args)`, computed once. Others may hold it too, so never change it."""
        return self._results.cached(function, args)

    def job(self, name: str, function: Callable[..., T], *args: Any, keep: int = 8) -> Job[T]:
        """The handle on `function(run, *args)`. The last `keep` results of that name are held."""
        return self._results.jobs.job(name, function, args, keep)

    def latest(self, name: str, state: JobState = "done") -> Job[Any] | None:
        """The last such job on this Dataset. Its other arguments may be out of date."""
        return next(reversed(self._results.jobs.started(name, state)), None)

    @property
    def started(self) -> list[Job[Any]]:
        return self._results.jobs.started()

    @property
    def running(self) -> list[Job[Any]]:
        return [job for job in self.started if job.running]

    def free_memory(self) -> bool:
        """Let go of the results that are held only for Undo. Returns whether there were any."""
        held, self._held = self._held, {data_key(self.project): self._results}
        return len(held) > 1

    def close(self) -> None:
        """Let go of everything, since the web server may hold on to its last visitor's session."""
        if self.lock.acquire(blocking=False):  # Unless a page is still being drawn from it.
            self.stop_jobs()
            for results in self._held.values():
                results.jobs.runs.clear()
            vars(self).clear()

    def stop_jobs(self) -> None:
        self._results.jobs.stop_running()


def which(names: Sequence[str]) -> str:
    """The columns of an edit, for its label."""
    return names[0] if len(names) == 1 else f"{len(names):,} columns" if names else "all columns"
