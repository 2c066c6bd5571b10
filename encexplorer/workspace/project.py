"""All that a visitor has decided, as one value. An edit gives a new one."""

from dataclasses import dataclass, field, replace
from typing import Any

from encexplorer.dataset.dataset import Setup
from encexplorer.dataset.samples import SAMPLES
from encexplorer.errors import not_found
from encexplorer.pipeline.plan import Plan
from encexplorer.workspace.settings import Settings
from encexplorer.workspace.tables import Reading, TableFile, sample_file


@dataclass(frozen=True)
class Project:
    """`plan` holds only what was chosen. A choice outlives a change of role or task, and returns
    with it: `Workspace.plan` is the plan in force.
    """

    train: Reading
    setup: Setup
    test: Reading | None = None
    plan: Plan = field(default_factory=Plan)
    settings: Settings = field(default_factory=Settings)

    @classmethod
    def of_sample(cls, name: str) -> "Project":
        if name not in SAMPLES:
            raise not_found("sample", name, SAMPLES)
        one = SAMPLES[name]
        setup = Setup(one.target, one.task, one.positive, one.roles, one.group, one.time)
        return cls(Reading(sample_file(name)), setup)

    @property
    def files(self) -> list[TableFile]:
        return [reading.file for reading in (self.train, self.test) if reading]

    @property
    def uploads(self) -> list[TableFile]:
        """The files that only this visitor has."""
        return [file for file in self.files if not file.public]

    def with_setup(self, **changes: Any) -> "Project":
        """A new target has its task and event detected afresh, and a new task its event."""
        if changes.get("target", self.setup.target) != self.setup.target:
            changes = {"task": None, "positive": None, **changes}
        elif changes.get("task", self.setup.task) != self.setup.task:
            changes = {"positive": None, **changes}
        if changes.get("weight", self.setup.weight) != self.setup.weight:
            changes = {"expand": False, **changes}
        return replace(self, setup=replace(self.setup, **changes))
