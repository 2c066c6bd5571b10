"""Projects on disk, so that they outlive the server: a folder for each visitor."""

import hashlib
import re
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from encexplorer.errors import EncexplorerError
from encexplorer.workspace.project import Project
from encexplorer.workspace.saving import read_project, write_project
from encexplorer.workspace.settings import Settings
from encexplorer.workspace.tables import TableFile

KEEP_DAYS = 30
_PROJECT = "project.json"


class Store:
    """A folder is named by a digest of the visitor's cookie, which it therefore does not reveal."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder

    def save(self, token: str, project: Project, view: Settings) -> None:
        """Tables first and old ones last, so that a crash at any point leaves a whole project."""
        folder = self._folder(token)
        folder.mkdir(mode=0o700, exist_ok=True)
        tables = {folder / f"{file.digest}.table": file for file in project.uploads}
        for path, file in tables.items():
            if not path.exists():
                _write(path, file.content)
        _write(folder / _PROJECT, write_project(project, view))
        for path in set(folder.glob("*.table")) - set(tables):
            path.unlink()

    def load(self, token: str, public: Iterable[TableFile]) -> tuple[Project, Settings] | None:
        folder = self._folder(token)
        if not (folder / _PROJECT).exists():
            return None
        tables = [TableFile("", path.read_bytes()) for path in folder.glob("*.table")]
        return read_project((folder / _PROJECT).read_bytes(), [*public, *tables])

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
