"""The projects that a visitor has had, for Undo and Redo."""

from dataclasses import dataclass, replace

from encexplorer.workspace.project import Project
from encexplorer.workspace.tables import TableFile

MOST_EDITS = 200
MOST_UPLOADS = 4  # An old project holds its files, which may be large.


@dataclass(frozen=True)
class Edit:
    label: str  # what was done, such as "Drop city"
    project: Project  # what came of it


@dataclass(frozen=True)
class History:
    edits: tuple[Edit, ...]
    position: int = 0

    @property
    def project(self) -> Project:
        return self.edits[self.position].project

    @property
    def files(self) -> set[TableFile]:
        return {file for edit in self.edits for file in edit.project.files}

    @property
    def to_undo(self) -> str | None:
        return self.edits[self.position].label if self.position else None

    @property
    def to_redo(self) -> str | None:
        return next((edit.label for edit in self.edits[self.position + 1 :]), None)

    def after(self, edit: Edit) -> "History":
        """What could be redone is forgotten, and so are the oldest edits past the limits."""
        if edit.project == self.project:
            return self
        edits = (*self.edits[: self.position + 1], edit)[-MOST_EDITS:]
        while len({file for one in edits for file in one.project.uploads}) > MOST_UPLOADS:
            edits = edits[1:]
        return History(edits, len(edits) - 1)

    def moved(self, steps: int) -> "History":
        return replace(self, position=min(max(self.position + steps, 0), len(self.edits) - 1))
