"""All that exported files are made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from encexplorer.dataset.samples import SampleTable
from encexplorer.export.fitting import Training
from encexplorer.export.sql import SqlOptions
from encexplorer.pipeline.fitted import FittedPlan
from encexplorer.pipeline.table_encoder import TableEncoder


@dataclass(frozen=True)
class Origin:
    """The file that the training rows came from, and the reader's settings that were given."""

    file: str = "table.csv"
    options: Mapping[str, Any] = field(default_factory=dict)
    sample: SampleTable | None = None

    @property
    def title(self) -> str:
        return self.sample.title if self.sample else PurePath(self.file).name


@dataclass(frozen=True, eq=False)
class Contents:
    """An encoder is enough. With its training rows, the report and the zip hold more."""

    encoder: TableEncoder
    sql: SqlOptions = field(default_factory=SqlOptions)
    training: Training | None = None
    origin: Origin = field(default_factory=Origin)
    results: Mapping[str, Any] = field(default_factory=dict)  # "comparison", "diagnosis", ...

    @property
    def fitted(self) -> FittedPlan:
        return self.encoder._fitted
