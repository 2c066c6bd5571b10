"""Adding a file's rows to a pipeline's history, for the command and the page."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from encexplorer.dataset.updating import Added, added_to
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.applying import read_rows, respelled
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.setup import ROW_ARGUMENTS, Setup
from encexplorer.reports.phrases import counted

_NO_TARGET = (
    "The file has no target, so its rows wait for their outcomes. If it has one under another "
    "name, choose that column as the target."
)


@dataclass(frozen=True, eq=False)
class Update:
    pipeline: FittedPipeline
    added: Added
    new_levels: dict[str, int]  # of each step
    notices: list[str]

    @property
    def until(self) -> pd.Timestamp:
        """The time of the newest row."""
        return next(one.until for one in self.pipeline.features if one.history)

    @property
    def facts(self) -> dict[str, Any]:
        counts = {
            name: getattr(self.added, name) for name in ("rows", "outcomes", "late", "waiting")
        }
        return counts | {"new_levels": self.new_levels, "until": self.until.isoformat()}

    @property
    def verdict(self) -> str:
        added = self.added
        what = counted(added.rows, "row")
        if self.pipeline.has_target_history:
            what += f" and {counted(added.outcomes, 'outcome')}"
            what += f", {added.late:,} of them for rows that were waiting" * bool(added.late)
        levels = ", ".join(f"{n:,} in {title!r}" for title, n in self.new_levels.items() if n)
        waits = "row waits for its outcome", "rows wait for their outcomes"
        return (
            f"Added {what}. The history now runs until {self.until}."
            + f" New levels: {levels}." * bool(levels)
            + f" {counted(added.waiting, *waits)}." * bool(added.waiting)
        )


def update_file(
    old: FittedPipeline, file: Any, named: Mapping[str, str | None], options: Mapping[str, Any]
) -> Update:
    """`named` has the entries of the setup, such as the target, that differ from training's."""
    given = Setup(**{use: name for use, name in named.items() if name})  # type: ignore[arg-type]
    columns = old.setup.columns | given.columns
    reader = read_rows(old, file, also=columns.values(), **options)
    frame = pd.concat([piece.frame for piece in reader])
    arguments: dict[str, Any] = {"known_at": given.delay}
    for use, name in given.columns.items():
        if name not in frame:
            raise EncexplorerError(f"The new rows have no column {name!r} to use as the {use}.")
        arguments[ROW_ARGUMENTS.get(use, "y")] = frame[name]
    arguments.setdefault("y", frame.get(columns.get("target")))
    new, added = added_to(respelled(old, options, columns.values()), frame, **arguments)
    levels = {
        before.step.title: len(after.codebook.keys) - len(before.codebook.keys)
        for before, after in zip(old.features, new.features, strict=True)
        if before.history
    }
    lacks_target = arguments["y"] is None and old.has_target_history
    notices = [*reader.notices, *added.notices, *[_NO_TARGET] * lacks_target]
    return Update(new.with_schema(old.schema), added, levels, notices)
