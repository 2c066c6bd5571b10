"""Projects on disk, so that they outlive the server: a folder for each visitor."""

import hashlib
import json
import re
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from encexplorer.errors import EncexplorerError
from encexplorer.workspace.history import HistoryStep, UndoHistory
from encexplorer.workspace.project import Project
from encexplorer.workspace.saving import (
    explaining_damage,
    read_project,
    read_reading,
    write_project,
    write_reading,
)
from encexplorer.workspace.tables import Reading, TableFile
from encexplorer.workspace.values import Values

KEEP_DAYS = 30
_PROJECT = "project.json"


@dataclass(frozen=True)
class Stored:
    """All that a visitor finds again after a restart."""

    history: UndoHistory
    view: Values
    held: dict[str, Reading]  # the files of pages such as Monitor


class Store:
    """A folder is named by a digest of the visitor's cookie, which it therefore does not reveal."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder

    def save(self, token: str, work: Stored) -> None:
        """New files first and old ones last, so that a crash at any point leaves a whole project.

        project.json is an ordinary project file, which also lists the steps and the held files.
        """
        folder, history = self._folder(token), work.history
        folder.mkdir(mode=0o700, exist_ok=True)
        uploads = [file for file in history.files if not file.public]
        files = [*uploads, *(reading.file for reading in work.held.values())]
        tables = {folder / f"{file.digest}.table": file for file in files}
        steps = {folder / f"{step.digest}.step": step for step in history.steps}
        present = {*folder.glob("*.table"), *folder.glob("*.step")}
        for path in tables.keys() - present:
            _write(path, tables[path].content)
        for path in steps.keys() - present:
            _write(path, write_project(steps[path].project, Values()))
        document = json.loads(write_project(history.project, work.view)) | {
            "steps": [[step.label, step.digest, step.is_work] for step in history.steps],
            "position": history.position,
            "held": {slot: write_reading(reading) for slot, reading in work.held.items()},
        }
        _write(folder / _PROJECT, json.dumps(document).encode())
        for path in present - tables.keys() - steps.keys():
            path.unlink()

    def load(self, token: str, public: Iterable[TableFile]) -> Stored | None:
        """An earlier step that cannot be opened, as after a change of `--open`, is left out."""
        folder = self._folder(token)
        if not (folder / _PROJECT).exists():
            return None
        known = [*public, *(TableFile("", path.read_bytes()) for path in folder.glob("*.table"))]

        def read(path: Path) -> tuple[Project, Values]:
            project, view = read_project(path.read_bytes(), known)
            known[:0] = project.files  # Every step must hold the very same files.
            return project, view

        project, view = read(folder / _PROJECT)
        with explaining_damage("project file"):
            document = json.loads((folder / _PROJECT).read_bytes())
            listed = document.get("steps", [["Open", "", True]])  # Version 1 stored no history.
            steps, position = list[HistoryStep](), 0
            for at, (label, digest, is_work) in enumerate(listed):
                if at == document.get("position", 0):
                    position = len(steps)
                    steps.append(HistoryStep(label, project, is_work))
                    continue
                with suppress(EncexplorerError, OSError):
                    steps.append(HistoryStep(label, read(folder / f"{digest}.step")[0], is_work))
            held = {
                slot: read_reading(one, known) for slot, one in document.get("held", {}).items()
            }
        return Stored(UndoHistory(tuple(steps), position), view, held)

    def delete(self, token: str) -> None:
        if (folder := self._folder(token)).exists():
            try:
                shutil.rmtree(folder)
            except OSError as error:
                raise EncexplorerError(f"The stored copy remains: {error.strerror}.") from None

    def delete_abandoned(self) -> None:
        oldest = time.time() - KEEP_DAYS * 86_400
        for path in self.folder.glob(f"*/{_PROJECT}"):
            ours = re.fullmatch("visitor-[0-9a-f]{64}", path.parent.name)
            if ours and path.stat().st_mtime < oldest:
                shutil.rmtree(path.parent, ignore_errors=True)

    def _folder(self, token: str) -> Path:
        return self.folder / f"visitor-{hashlib.sha256(token.encode()).hexdigest()}"


def _write(path: Path, content: bytes) -> None:
    part = path.with_suffix(".part")
    part.write_bytes(content)
    part.replace(path)
