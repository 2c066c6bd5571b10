"""A table as the app holds it: read once, with its origin and its shared level codes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import kind_of
from encexplorer.dataset.dataset import Dataset, Setup
from encexplorer.dataset.roles import Suggestion, suggest_roles
from encexplorer.dataset.samples import SampleTable
from encexplorer.errors import EncexplorerError
from encexplorer.reading.table import Dialect, Table, read_table

# The likeliest first: "default" and "class" are often features too.
TARGET_NAMES = ("target", "label", "y", "outcome", "survived", "churn", "bad", "default", "class")
MOST_GUESSES = 30


class DoubtfulTable(EncexplorerError):
    """Probably the wrong file, but the visitor may open it anyway."""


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
    levels: ColumnCache
    upload: Upload | None = None
    sample: SampleTable | None = None

    @classmethod
    def of_sample(cls, sample: SampleTable) -> "LoadedTable":
        table = sample.read()
        return cls(sample.title, table, ColumnCache(table.frame), sample=sample)

    @classmethod
    def of_upload(cls, upload: Upload, like: "LoadedTable | None" = None) -> "LoadedTable":
        kinds = {str(name): kind_of(cells) for name, cells in like.frame.items()} if like else None
        table = read_table(upload.content, name=upload.name, like=kinds, **upload.options)
        return cls(upload.name, table, ColumnCache(table.frame), upload=upload)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, name: str) -> "LoadedTable":
        return cls(name, Table(frame, [], Dialect("frame")), ColumnCache(frame))

    @property
    def frame(self) -> pd.DataFrame:
        return self.table.frame

    @property
    def suggestions(self) -> dict[str, Suggestion]:
        return self.levels.once(suggest_roles)

    def dataset(self, setup: Setup, test: "LoadedTable | None" = None) -> Dataset:
        return Dataset.from_table(self.frame, setup, test and test.frame, self.levels)

    def is_from(self, upload: Upload) -> bool:
        """Whether it was read from that very file, with whatever options."""
        return self.upload is not None and self.upload.content is upload.content

    def guess_dataset(self, insisted: bool = False) -> Dataset:
        """With the likeliest usable target. Raises DoubtfulTable, unless the visitor insisted."""
        if self.frame.shape[1] < 2:
            raise EncexplorerError(
                "The file was read as a single column, but a target and at least one feature are "
                "needed. If it has more, set the separator, the header row or the sheet."
            )
        likeliest, *others = self._likely_targets()
        try:
            dataset = self.dataset(Setup(likeliest))
        except EncexplorerError as error:
            why = f"{likeliest!r} cannot be the target. {error}"
            dataset = self._first_usable(others, why)
            # A last column of free text was never meant as the target; a constant one may be.
            meant = likeliest.casefold() in TARGET_NAMES or self.frame[likeliest].nunique() < 2
            if meant and not insisted:
                raise DoubtfulTable(f"{why} To do so, open it anyway.") from None
        codes = any(self.suggestions[name].maybe_categorical for name in dataset.numeric)
        if not (dataset.categorical or codes or insisted):
            raise DoubtfulTable(
                f"With {dataset.setup.target!r} as the target, it has no categorical columns to "
                "encode. If some of its numbers are really codes, or the target is another "
                "column, open it anyway and say so."
            )
        return dataset

    def _likely_targets(self) -> list[str]:
        """By name, and then from the last column to the first."""
        ranks = {name: rank for rank, name in enumerate(TARGET_NAMES)}

        def unlikeliness(name: str) -> tuple[int, bool]:
            feature = self.suggestions[name].role in ("categorical", "numeric")
            return ranks.get(name.casefold(), len(ranks)), not feature

        last_first = reversed(self.suggestions)
        return sorted(last_first, key=unlikeliness)[:MOST_GUESSES]

    def _first_usable(self, targets: list[str], why_not: str) -> Dataset:
        for name in targets:
            with suppress(EncexplorerError):
                return self.dataset(Setup(name))
        raise EncexplorerError(f"No usable target was found. {why_not}")


def preset(sample: SampleTable) -> Setup:
    return Setup(
        sample.target, sample.task, sample.positive, sample.roles, sample.group, sample.time
    )
