"""What one visitor has computed from one table and setup."""

from collections.abc import Callable, Hashable
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from encexplorer.dataset.dataset import Dataset
from encexplorer.workspace.jobs import JobList
from encexplorer.workspace.project import Project
from encexplorer.workspace.sharing import key_of, shared
from encexplorer.workspace.tables import LoadedTable

T = TypeVar("T")

MOST_CACHED = 128


@dataclass(frozen=True, eq=False)
class _Held:
    """Gives a list or a number something that a weak reference can point at."""

    value: Any


def data_key(project: Project) -> Hashable:
    """The parts of a project that its Dataset is made from."""
    return key_of(Results, (project.train, project.test, asdict(project.setup)))


class Results:
    """It holds results so that they stay alive. What makes one current is its key alone."""

    def __init__(self, project: Project, visitor: Hashable) -> None:
        self.files = project.files
        self.train = LoadedTable.read(project.train)
        self.test = LoadedTable.read(project.test, like=self.train) if project.test else None
        self.dataset: Dataset = shared(
            data_key(project), lambda: self.train.dataset(project.setup, self.test)
        )
        self.jobs = JobList(visitor)
        self._cached: dict[Hashable, _Held] = {}

    def cached(self, function: Callable[..., T], args: tuple[Any, ...]) -> T:
        key = key_of(function, args)
        held = self._cached.pop(key, None) or shared(key, lambda: _Held(function(*args)))
        self._cached[key] = held
        for oldest in list(self._cached)[:-MOST_CACHED]:
            self._cached.pop(oldest, None)
        return held.value
