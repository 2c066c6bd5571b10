"""What a table's columns are for, apart from how they are encoded."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal, get_args

from encexplorer.core.durations import is_duration
from encexplorer.core.target import is_rate_task

Role = Literal["categorical", "numeric", "date", "id", "ignored"]

#: The columns that describe the rows, each with the argument that gives it in Python.
ROW_ARGUMENTS = {
    "weight": "sample_weight",
    "group": "groups",
    "time": "times",
    "known_at": "known_at",
    "exposure": "exposure",
}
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
        is_delay = isinstance(self.known_at, str) and is_duration(self.known_at)
        return self.known_at if is_delay else None

    @property
    def names(self) -> dict[str, str]:
        """The name of the target, and of each column that describes the rows. It may be UNNAMED."""
        names = {use: getattr(self, use) for use in ("target", *ROW_ARGUMENTS)}
        names["known_at"] = None if self.delay else self.known_at
        return {use: name for use, name in names.items() if name is not None}

    @property
    def columns(self) -> dict[str, str]:
        """Those of ``names`` that a table can have."""
        return {use: name for use, name in self.names.items() if name}

    @property
    def never_features(self) -> list[str]:
        """The columns that describe a row's weight or its outcome."""
        names = (self.columns.get(use) for use in ("weight", "known_at", "exposure"))
        return [name for name in names if name and (name != self.time or name == self.weight)]

    def row_arguments(self, column: Callable[[str], Any]) -> dict[str, Any]:
        """The arguments of ``fit`` that describe the rows. ``column`` gives one by its name."""
        names = {use: name for use, name in self.columns.items() if use != "target"}
        if self.expand:
            names.pop("weight", None)
        given = {ROW_ARGUMENTS[use]: column(name) for use, name in names.items()}
        return given | ({"known_at": self.delay} if self.delay else {})

    def changed(self, **changes: Any) -> "Setup":
        """Without the choices that depended on what is changed, unless they are given too."""
        new, reset = replace(self, **changes), dict[str, Any]()
        if new.target != self.target:
            reset |= {"task": None, "positive": None, "exposure": None}
        elif new.task != self.task:
            reset |= {"positive": None} | ({} if is_rate_task(new.task) else {"exposure": None})
        if changes.get("exposure") and not is_rate_task(new.task):
            reset |= {"task": None, "positive": None}
        if new.weight != self.weight:
            reset["expand"] = False
        if self.time is not None and new.time is None:
            reset |= {"known_at": None, "lag": None}
        return replace(self, **reset | changes)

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
