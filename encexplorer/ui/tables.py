"""A table as the app holds it: read once, with its origin and its shared level codes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from encexplorer.core.levels import LevelCache, kind_of
from encexplorer.data.dataset import Dataset, Setup
from encexplorer.data.reading import Dialect, Table, read_table
from encexplorer.data.roles import Suggestion, suggest_roles
from encexplorer.data.samples import SampleTable
from encexplorer.errors import EncexplorerError

TARGET_NAMES = ("target", "label", "y", "outcome", "class", "default", "churn", "bad", "survived")
MOST_GUESSES = 30


@dataclass(frozen=True, eq=False)
class Upload:
    """A visitor's file, kept so that it can be read again with other `read_table` options."""

    name: str
    content: bytes = field(repr=False)
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class LoadedTable:
    name: str
    table: Table
    levels: LevelCache
    upload: Upload | None = None
    sample: SampleTable | None = None

    @classmethod
    def of_sample(cls, sample: SampleTable) -> "LoadedTable":
        table = sample.read()
        return cls(sample.title, table, LevelCache(table.frame), sample=sample)

    @classmethod
    def of_upload(cls, upload: Upload, like: "LoadedTable | None" = None) -> "LoadedTable":
        kinds = {str(name): kind_of(cells) for name, cells in like.frame.items()} if like else None
        table = read_table(upload.content, name=upload.name, like=kinds, **upload.options)
        return cls(upload.name, table, LevelCache(table.frame), upload=upload)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, name: str) -> "LoadedTable":
        return cls(name, Table(frame, [], Dialect("frame")), LevelCache(frame))

    @property
    def frame(self) -> pd.DataFrame:
        return self.table.frame

    @property
    def suggestions(self) -> dict[str, Suggestion]:
        return self.levels.once(suggest_roles)

    def dataset(self, setup: Setup, test: "LoadedTable | None" = None) -> Dataset:
        return Dataset.from_table(self.frame, setup, test and test.frame, self.levels)

    def guess_dataset(self) -> tuple[Dataset, list[str]]:
        """With the likeliest usable target, and why a likelier one could not be used."""
        if self.frame.shape[1] < 2:
            raise EncexplorerError(
                "The file was read as a single column, but a target and at least one feature are "
                "needed. If it has more columns, set the separator or the header row."
            )

        def unlikeliness(name: str) -> tuple[bool, bool]:
            feature = self.suggestions[name].role in ("categorical", "numeric")
            return name.casefold() not in TARGET_NAMES, not feature

        refusals: list[str] = []
        last_first = reversed(self.suggestions)
        for name in sorted(last_first, key=unlikeliness)[:MOST_GUESSES]:
            try:
                return self.dataset(Setup(name)), refusals[:1]
            except EncexplorerError as error:
                refusals.append(f"{name!r} cannot be the target. {error}")
        raise EncexplorerError(f"No usable target was found. {refusals[0]}")


def preset(sample: SampleTable) -> Setup:
    return Setup(
        sample.target, sample.task, sample.positive, sample.roles, sample.group, sample.time
    )
