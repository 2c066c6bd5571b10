"""Edits of which tables are open, and of what their columns are for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from encexplorer.dataset.samples import SAMPLES
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.setup import Role, Setup
from encexplorer.workspace.project import Project
from encexplorer.workspace.tables import LoadedTable, Reading
from encexplorer.workspace.values import Values
from encexplorer.workspace.workspace import Edit, Workspace, which

_VIEWS_OF_ANY_TABLE = ("compare.", "learn.")
_FIELD_TITLES = {"positive": "event", "expand": "rows", "known_at": "outcome's delay"}


@dataclass(frozen=True)
class OpenProject(Edit):
    """A whole project, as from a file or a link, in place of the present one."""

    project: Project
    title: str
    is_work: bool = True

    @property
    def label(self) -> str:
        return self.title

    def applied_to(self, space: Workspace) -> Project:
        return self.project


@dataclass(frozen=True)
class OpenTable(Edit):
    """A new project. Only the choices that suit any table stay."""

    train: Reading
    setup: Setup

    @property
    def label(self) -> str:
        return f"Open {self.train.file.name}"

    def applied_to(self, space: Workspace) -> Project:
        return Project(self.train, self.setup, settings=space.settings.for_any_table())

    def view_after(self, space: Workspace) -> Values:
        return space.view.starting(*_VIEWS_OF_ANY_TABLE)


@dataclass(frozen=True)
class OpenSample(Edit):
    name: str
    is_work = False

    @property
    def label(self) -> str:
        return f"Open {SAMPLES[self.name].title}"

    def applied_to(self, space: Workspace) -> Project:
        return replace(Project.of_sample(self.name), settings=space.settings.for_any_table())

    def view_after(self, space: Workspace) -> Values:
        return space.view.starting(*_VIEWS_OF_ANY_TABLE)


@dataclass(frozen=True)
class SetTest(Edit):
    """A dropped column that the table lacks becomes ignored, so that it cannot come back unseen."""

    test: Reading | None

    @property
    def label(self) -> str:
        return f"Test on {self.test.file.name}" if self.test else "Remove the test table"

    def applied_to(self, space: Workspace) -> Project:
        project = replace(space.project, test=self.test)
        if self.test is None:
            return project
        has = LoadedTable.read(self.test, like=space.train).frame.columns
        unused = [name for name in space.plan.dropped if name in space.dataset.X]
        used = dict.fromkeys([*space.dataset.X.columns.drop(unused), *space.plan.columns])
        if absent := [name for name in used if name not in has]:
            raise EncexplorerError(
                f"The test table lacks {listing(absent)}, which the plan uses. It has "
                f"{listing(has)}. Add or rename the columns there, or drop them from the plan."
            )
        ignored = {name: "ignored" for name in unused if name not in has}
        return project.with_setup(roles={**project.setup.roles, **ignored}) if ignored else project


@dataclass(frozen=True, init=False)
class ChangeSetup(Edit):
    """Of fields of Setup: ``ChangeSetup(time="day")``."""

    changes: Values

    def __init__(self, **changes: Any) -> None:
        object.__setattr__(self, "changes", Values(changes))

    @classmethod
    def of(cls, field: str, value: Any) -> "ChangeSetup":
        return cls(**{field: value})

    @property
    def label(self) -> str:
        return f"Change the {' and '.join(_FIELD_TITLES.get(name, name) for name in self.changes)}"

    def applied_to(self, space: Workspace) -> Project:
        changes = {k: dict(v) if isinstance(v, Values) else v for k, v in self.changes.items()}
        project = space.project.with_setup(**changes)
        # The page sets a task only after the target, so it shows such a doubt and cannot refuse.
        if changes.keys() == {"target"} and (strays := space.train.strays(project.setup)):
            return project.with_setup(task=strays.task)
        return project


@dataclass(frozen=True)
class DescribeTarget(Edit):
    """Its `task` or its event, which is `positive`."""

    target: str
    field: str
    value: str

    @property
    def label(self) -> str:
        return ChangeSetup.of(self.field, self.value).label

    def applied_to(self, space: Workspace) -> Project:
        if self.target != space.setup.target:
            raise EncexplorerError(
                f"That was about {self.target!r}, and the target is now {space.setup.target!r}."
            )
        return ChangeSetup.of(self.field, self.value).applied_to(space)


@dataclass(frozen=True)
class SetRole(Edit):
    columns: Sequence[str]
    role: Role

    @property
    def label(self) -> str:
        return f"Make {which(self.columns)} {self.role}"

    def applied_to(self, space: Workspace) -> Project:
        new = dict.fromkeys(self.columns, self.role)
        project = space.project.with_setup(roles={**space.project.setup.roles, **new})
        return project.after_new_roles(space.dataset.roles, new)
