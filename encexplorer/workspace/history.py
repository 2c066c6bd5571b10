"""The projects that a visitor has had, for Undo and Redo."""

import hashlib
from dataclasses import dataclass, replace

from encexplorer.core.caching import cached_property
from encexplorer.workspace.project import Project
from encexplorer.workspace.saving import write_project
from encexplorer.workspace.tables import TableFile
from encexplorer.workspace.values import Values

MOST_EDITS = 200
MOST_UPLOADS = 4  # An old project holds its files, which may be large.


@dataclass(frozen=True)
class HistoryStep:
    label: str  # what was done, such as "Drop city"
    project: Project  # what came of it
    is_work: bool = True  # unlike a sample or a link that was merely opened

    @cached_property
    def digest(self) -> str:
        """Of the project. It is the same after a restart."""
        return hashlib.sha256(write_project(self.project, Values())).hexdigest()


@dataclass(frozen=True)
class UndoHistory:
    steps: tuple[HistoryStep, ...]
    position: int = 0

    @classmethod
    def of(cls, project: Project, is_work: bool = False) -> "UndoHistory":
        return cls((HistoryStep("Open", project, is_work),))

    @property
    def step(self) -> HistoryStep:
        return self.steps[self.position]

    @property
    def project(self) -> Project:
        return self.step.project

    @property
    def files(self) -> set[TableFile]:
        return {file for step in self.steps for file in step.project.files}

    @property
    def to_undo(self) -> str | None:
        return self.steps[self.position].label if self.position else None

    @property
    def to_redo(self) -> str | None:
        return next((step.label for step in self.steps[self.position + 1 :]), None)

    def after(self, step: HistoryStep) -> "UndoHistory":
        """What could be redone is forgotten, and so are the oldest edits past the limits."""
        if step.project == self.project:
            return self
        steps = (*self.steps[: self.position + 1], step)[-MOST_EDITS:]
        while len({file for one in steps for file in one.project.uploads}) > MOST_UPLOADS:
            steps = steps[1:]
        return UndoHistory(steps, len(steps) - 1)

    def moved(self, steps: int) -> "UndoHistory":
        return replace(self, position=min(max(self.position + steps, 0), len(self.steps) - 1))
