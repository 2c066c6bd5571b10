"""One visitor's work. Every page starts with ``space = workspace()``.

    space.dataset                              # never None: a first visit opens on a sample
    space.plan                                 # {column or cross: [Encoding, ...] or "drop"}
    space.assign("purpose", "woe")             # also unassign and set_plan
    space.memo(("iv", column), lambda: ...)    # computed once for this Dataset
    space.start_job("compare", work)           # see jobs.py
    space.results["comparison"] = comparison   # for Export's report

A method that refuses raises EncexplorerError and changes nothing. Never put visitors' data in
`st.cache_data` or in a module: both are shared by all.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar, cast

import pandas as pd
import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from encexplorer.dataset.dataset import Dataset, Setup
from encexplorer.dataset.samples import SAMPLES, SampleTable
from encexplorer.ui.jobs import Job
from encexplorer.ui.plan import Choices, Columns, Plan, checked_choices, complete_plan
from encexplorer.ui.pool import POOL
from encexplorer.ui.tables import LoadedTable, preset
from encexplorer.ui.visitors import VISITORS

T = TypeVar("T")

KEY = "workspace"
FIRST_SAMPLE = "german_credit"
MEMO_ENTRIES = 128


class Workspace:
    """`train` and `test` are the tables as read; `dataset` is what pages compute from.

    `results` holds the latest "comparison", "diagnosis" and "recommendation" for the report. Like
    the memo, it is emptied when the Dataset changes, so all that it holds is current.
    """

    def __init__(self, train: LoadedTable, dataset: Dataset) -> None:
        self.train = train
        self.test: LoadedTable | None = None
        self.dataset = dataset
        self.results: dict[str, Any] = {}
        self.jobs: dict[str, Job] = {}
        self._choices: Choices = {}
        self._memo: dict[Hashable, Any] = {}
        self._plan: Plan | None = None
        self._visitor = object()

    @classmethod
    def of_sample(cls, name: str = FIRST_SAMPLE) -> "Workspace":
        train = LoadedTable.of_sample(SAMPLES[name])
        return cls(train, train.dataset(preset(SAMPLES[name])))

    @classmethod
    def of_frame(
        cls, frame: pd.DataFrame, setup: Setup, test: pd.DataFrame | None = None
    ) -> "Workspace":
        train = LoadedTable.of_frame(frame, "table.csv")
        space = cls(train, train.dataset(setup))
        if test is not None:
            space.set_test(LoadedTable.of_frame(test, "test.csv"))
        return space

    @property
    def name(self) -> str:
        """The file's name, or the sample's title."""
        return self.train.name

    @property
    def sample(self) -> SampleTable | None:
        """The open sample, with its `period` and `orders`; None for an upload."""
        return self.train.sample

    @property
    def setup(self) -> Setup:
        return self.dataset.setup

    # The table and its setup

    def open(
        self,
        train: LoadedTable,
        dataset: Dataset,
        test: LoadedTable | None = None,
        *,
        keep_plan: bool = False,
    ) -> None:
        """Work on another table. Nothing of the last one is kept, not even stale results."""
        self.train, self.test = train, test
        self._choices = self._choices if keep_plan else {}
        self._use(dataset)
        self.jobs = {}

    def open_sample(self, name: str) -> None:
        other = Workspace.of_sample(name)
        self.open(other.train, other.dataset)

    def set_test(self, test: LoadedTable | None) -> None:
        self._use(self.train.dataset(self.setup, test))
        self.test = test

    def change_setup(self, **changes: Any) -> None:
        """Change fields of Setup. A new target has its task and event detected afresh."""
        if changes.get("target", self.setup.target) != self.setup.target:
            changes = {"task": None, "positive": None, **changes}
        elif changes.get("task", self.setup.task) != self.setup.task:
            changes = {"positive": None, **changes}
        setup = replace(self.setup, **changes)
        if setup != self.setup:
            self._use(self.train.dataset(setup, self.test))

    def set_role(self, columns: list[str], role: str) -> None:
        self.change_setup(roles={**self.setup.roles, **dict.fromkeys(columns, role)})

    def _use(self, dataset: Dataset) -> None:
        self.cancel_jobs()
        self.dataset = dataset
        self.results, self._memo, self._plan = {}, {}, None

    # The plan

    @property
    def plan(self) -> Plan:
        """Every categorical column in the table's order, then the crosses. It is a copy.

        A column with no choice, or whose choice does not suit the present task, gets "target".
        The columns of `Setup.normalize` have ``normalize=True`` in their encodings.
        """
        if self._plan is None:
            self._plan = complete_plan(self._choices, self.dataset)
        return {key: how if how == "drop" else list(how) for key, how in self._plan.items()}

    def assign(self, columns: Columns, encodings: Any) -> None:
        """Give a column, or a tuple to cross, a name, an Encoding, a list of those or "drop"."""
        self._choose(self._choices | checked_choices({columns: encodings}, self.dataset))

    def unassign(self, columns: Columns) -> None:
        """Remove a cross, or return a column to the default."""
        self._choose({key: how for key, how in self._choices.items() if key != columns})

    def set_plan(self, plan: Any) -> None:
        """Replace the plan with anything that TableEncoder accepts as one."""
        by_column = (
            plan if isinstance(plan, dict) else dict.fromkeys(self.dataset.categorical, plan)
        )
        self._choose(checked_choices(by_column, self.dataset))

    def _choose(self, choices: Choices) -> None:
        self._choices, self._plan = choices, None

    # Derived results

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, remembered until the Dataset changes. The key names all else it depends on.

        Only the most recently used entries are kept, so store summaries, not encoded tables.
        """
        memo = self._memo  # Should the Dataset change meanwhile, this goes to the old one.
        try:
            value = memo.pop(key)
        except KeyError:
            value = compute()
        memo[key] = value
        for oldest in list(memo)[:-MEMO_ENTRIES]:
            memo.pop(oldest, None)
        return cast(T, value)

    def start_job(self, name: str, work: Callable[[Job], Any], settings: Any = None) -> Job:
        """Run `work(job)` in the background, in place of any job of that name."""
        if name in self.jobs:
            self.jobs[name].cancel()
        job = Job(name, work, POOL.lane(self._visitor), self.dataset.token, settings)
        self.jobs[name] = job
        return job

    def job(self, name: str) -> Job | None:
        """The latest job of that name. A change of setup cancels it, or leaves it stale."""
        return self.jobs.get(name)

    def ensure_job(self, name: str, work: Callable[[Job], Any], settings: Any = None) -> Job:
        """For work that starts unasked: the job for this Dataset and settings, started if new."""
        job = self.job(name)
        if job is None or self.is_stale(job) or job.settings != settings:
            return self.start_job(name, work, settings)
        return job

    def forget_job(self, name: str) -> None:
        """Let `ensure_job` start it afresh."""
        self.jobs.pop(name, None)

    def is_stale(self, job: Job) -> bool:
        return job.token != self.dataset.token

    def cancel_jobs(self) -> None:
        for job in list(self.jobs.values()):
            job.cancel()


def workspace() -> Workspace:
    """This visitor's workspace. Call it from the page's thread, never from a job."""
    if KEY not in st.session_state:
        st.session_state[KEY] = space = Workspace.of_sample()
        if context := get_script_run_ctx():
            VISITORS.arrive(context.session_id, space)
    return st.session_state[KEY]
