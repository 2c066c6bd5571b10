"""What a table's columns are for, apart from how they are encoded."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, get_args

from encexplorer.core.durations import is_duration

Role = Literal["categorical", "numeric", "date", "id", "ignored"]

#: The columns that describe the rows, each with the argument that gives it in Python.
ROW_ARGUMENTS = {"weight": "sample_weight", "group": "groups", "time": "times"}
UNNAMED = ""  # in place of a column's name, for values that were given as a bare array


@dataclass(frozen=True)
class Setup:
    """The user's choices. ``roles`` overrides the suggested roles.

    A fitted pipeline holds the setup as it was settled: with the task and the event that were
    used, or with no task if the target was not.
    """

    target: str = UNNAMED
    task: str | None = None
    positive: str | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    seed: int = 0
    expand: bool = False  # the weights are counts, and each row is repeated that often
    known_at: str | None = None  # a duration after the time, or else a column's name
    lag: str | None = None
    exposure: str | None = None

    @property
    def delay(self) -> str | None:
        """``known_at``, where it is a duration."""
        return self.known_at if self.known_at and is_duration(self.known_at) else None

    @property
    def columns(self) -> dict[str, str]:
        """The name of the target, and of each column that describes the rows, that has one."""
        names = {use: getattr(self, use) for use in ("target", *ROW_ARGUMENTS, "exposure")}
        names["known_at"] = None if self.delay else self.known_at
        return {use: name for use, name in names.items() if name}

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Setup":
        """An entry that is absent has its default. Raises ValueError or TypeError for damage."""
        setup, usual = cls(**data), cls()
        for one in fields(cls):
            value, default = getattr(setup, one.name), getattr(usual, one.name)
            if value != default and type(value) is not (str if default is None else type(default)):
                raise ValueError(f"its {one.name} is of the wrong kind")
        if not set(setup.roles.values()) <= set(get_args(Role)):
            raise ValueError("a column's role is unknown")
        return setup
