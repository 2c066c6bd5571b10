"""What every export format says of itself. Each is one file in `formats`."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

import pandas as pd

from encexplorer.core.columns import ColumnCache
from encexplorer.export.bundle import Bundle
from encexplorer.export.read_calls import ReadCall
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.predictions import prediction_frame
from encexplorer.pipeline.rating import is_rating

Files = dict[str, bytes]
#: From raw rows to what `outputs_of` gives.
Transform = Callable[[pd.DataFrame], pd.DataFrame]


class Snippet(NamedTuple):
    code: str
    language: str = "python"
    caption: str = ""


class Format:
    """Every format holds an encoder or a scorecard. Those that compute also hold a model."""

    suffixes: ClassVar[tuple[str, ...]]  # the first is also the name of its module
    title: ClassVar[str]
    noun: ClassVar[str]  # as in "Download workbook"
    rank: ClassVar[int]  # its place among the others
    holds_model: ClassVar[bool] = False
    shows_findings: ClassVar[bool] = False  # so that a diagnosis is worth making for it
    within_sql: ClassVar[bool] = False  # whether it computes no more than a query can

    def about(self, bundle: Bundle) -> str:
        """What it is for, in a sentence or two."""
        raise NotImplementedError

    def write(self, bundle: Bundle) -> bytes:
        raise NotImplementedError

    def require_fits(self, pipeline: FittedPipeline) -> None:
        """Refuse a pipeline that is too large for it, without the work of writing it."""

    def file_name(self, bundle: Bundle) -> str:
        return bundle.stem + self.suffixes[0]

    def files(self, bundle: Bundle) -> Files:
        """As a page or the zip gives it, where it can bring other files along."""
        return {self.file_name(bundle): self.write(bundle)}

    def snippets(self, bundle: Bundle) -> list[Snippet]:
        """The code and the commands that use it."""
        return []

    def holds(self, pipeline: FittedPipeline) -> bool:
        """Whether it has all of the pipeline. Any format can show a rating table."""
        return pipeline.model is None or self.holds_model or is_rating(pipeline)

    def leaves_out(self, bundle: Bundle) -> str | None:
        """Whoever hands out the file must say this."""
        if self.holds(bundle.pipeline):
            return None
        return f"The {self.noun} holds the encoding without its model."


class RunnableFormat(Format):
    """One that computes. The self-check and the tests run it."""

    holds_model = True
    runs_in: ClassVar[str]  # the answer to "Where will it run?"
    how_run: ClassVar[str]  # as in "Loaded with pickle"
    refuses_cells: ClassVar[bool] = True  # or else a row with a cell that it cannot read is NaN

    def load(self, bundle: Bundle) -> Transform:
        """Write it, and then use nothing but what was written."""
        raise NotImplementedError

    def read_call(self, bundle: Bundle) -> ReadCall | None:
        """How its user reads a file for it. None where that is not known."""
        raise NotImplementedError

    def encodes_unseen(self, pipeline: FittedPipeline) -> bool:
        """Whether what `load` gives also has values for every level that training never saw."""
        return True


def outputs_of(pipeline: FittedPipeline, rows: pd.DataFrame) -> pd.DataFrame:
    """What every runnable format must give: the predictions, the points, or else the features."""
    if pipeline.model:
        return prediction_frame(pipeline, rows)
    return pipeline.points(ColumnCache(rows)) if pipeline.card else pipeline.encode(rows)
