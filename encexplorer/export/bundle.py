"""All that an export is made from. Saving as JSON needs it, so it imports little."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from encexplorer.sql.options import CsvLayout, SqlOptions

if TYPE_CHECKING:
    import pandas as pd

    from encexplorer.dataset.samples import SampleTable
    from encexplorer.dataset.training import Training
    from encexplorer.estimators.base import PipelineEstimator
    from encexplorer.pipeline.fitted import FittedPipeline
    from encexplorer.reading.options import Dialect
    from encexplorer.scorecard.rating import RatingValidation
    from encexplorer.scorecard.validation import Validation


@dataclass(frozen=True)
class TrainingFile:
    """`options` are the reader's settings that were given, and `dialect` is what it found."""

    name: str = ""  # only to be shown: it may come from a visitor
    options: Mapping[str, Any] = field(default_factory=dict)
    dialect: Dialect | None = None
    content: bytes | Path | None = None
    sample: SampleTable | None = None

    @property
    def title(self) -> str:
        return self.sample.title if self.sample else PurePath(self.name).name

    @property
    def format(self) -> str:
        """Where it is not known, new rows are expected as CSV."""
        return self.dialect.format if self.dialect else "delimited"

    @property
    def csv_layout(self) -> CsvLayout:
        if not self.dialect or self.format != "delimited":
            return CsvLayout()
        encoding, header_row = self.dialect.encoding, self.dialect.header_row
        return CsvLayout(
            self.dialect.separator,
            1 if header_row is None else header_row,
            None if encoding in ("utf-8", "utf-8-sig", "ascii") else encoding,
        )


@dataclass(frozen=True, eq=False)
class Bundle:
    """A fitted estimator is enough. With more of its training, the documents and zip hold more."""

    estimator: PipelineEstimator
    sql: SqlOptions = field(default_factory=SqlOptions)
    file: TrainingFile = field(default_factory=TrainingFile)
    training: Training | None = None  # of an encoder
    results: Mapping[str, Any] = field(default_factory=dict)  # "comparison", "diagnosis", ...
    validation: Validation | None = None  # of a scorecard
    rating_validation: RatingValidation | None = None

    def __post_init__(self) -> None:
        """New rows are expected to be laid out as the training file was."""
        object.__setattr__(self, "sql", replace(self.sql, csv=self.file.csv_layout))

    @property
    def pipeline(self) -> FittedPipeline:
        return self.estimator.pipeline_

    @property
    def noun(self) -> str:
        return "scorecard" if self.pipeline.card else "pipeline"

    @property
    def stem(self) -> str:
        """What its files are called."""
        return "card" if self.pipeline.card else "pipeline"

    @property
    def woe_tables(self) -> Mapping[str, pd.DataFrame]:
        diagnosis = self.results.get("diagnosis")
        return diagnosis.woe_tables() if diagnosis else {}
