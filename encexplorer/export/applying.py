"""Encoding a file of any length with a saved pipeline."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd

from encexplorer.core.columns import ColumnCache
from encexplorer.errors import EncexplorerError, listing
from encexplorer.export.kept import with_kept
from encexplorer.pipeline.plans import source_title
from encexplorer.pipeline.table_encoder import TableEncoder
from encexplorer.reading.files import Source
from encexplorer.reading.names import match_column
from encexplorer.reading.streaming import read_chunks

_MANY_UNSEEN = 0.2
_CELLS_PER_CHUNK = 1_000_000
_MOST_ROWS_PER_CHUNK = 50_000


class Applier:
    """Encodes one file, and counts what it meets. The counts are complete once it is read."""

    def __init__(
        self, encoder: TableEncoder, keep: Sequence[str] = (), predict: bool = False
    ) -> None:
        if predict and encoder._model is None:
            raise EncexplorerError(
                "This pipeline carries no model, so it cannot predict. Fit it again with --model."
            )
        self.encoder, self.fitted = encoder, encoder._fitted
        self.keep, self.predict = keep, predict
        self.rows = self.rows_with_unseen = 0
        self.unseen = {source_title(feature.source): 0 for feature in self.fitted.features}
        required = set(self.fitted.required)
        self.kinds = {one.name: one.kind for one in self.fitted.inputs if one.name in required}
        self._reader_notices: list[str] = []

    @property
    def unseen_shares(self) -> dict[str, float]:
        return {name: count / self.rows for name, count in self.unseen.items()}

    @property
    def verdict(self) -> str:
        rows = f"{self.rows:,} row{'s' * (self.rows != 1)}"
        if not self.rows_with_unseen:
            return f"Encoded {rows}, with no unseen level."
        share = self.rows_with_unseen / self.rows
        return (
            f"Encoded {rows}, of which {self.rows_with_unseen:,} ({share:.1%}) had an unseen level."
        )

    @property
    def notices(self) -> list[str]:
        strange = [name for name, share in self.unseen_shares.items() if share > _MANY_UNSEEN]
        warning = (
            f"Over {_MANY_UNSEEN:.0%} of the rows hold an unseen level in {listing(strange)}. "
            "Check that the labels are spelled as they were in training."
        )
        return self._reader_notices + [warning] * bool(strange)

    def chunks(
        self, source: Source, progress: Callable[..., None] | None = None, **options: Any
    ) -> Iterator[pd.DataFrame]:
        """The encoded rows of a file. `options` are the reader's."""
        width = max(len(self.fitted.output_names), len(self.kinds), 1)
        rows = min(max(_CELLS_PER_CHUNK // width, 10), _MOST_ROWS_PER_CHUNK)
        reader = read_chunks(source, like=self.kinds, chunk_rows=rows, **options)
        for frame, done in reader:
            yield self.encode(frame)
            if progress:
                progress(int(done * 100), 100, f"{self.rows:,} rows")
        self._reader_notices = reader.notices

    def encode(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Rows that were read with ``like=self.kinds``."""
        self.fitted.require_columns(frame.columns)
        keep = [match_column(name, frame.columns) for name in self.keep]
        levels = ColumnCache(frame)
        self._count_unseen(levels)
        if self.predict:
            predictions = self._predictions(frame)
            kept = frame[keep].rename(columns=lambda n: f"{n}_original" if n in predictions else n)
            return pd.concat([kept, predictions], axis=1)
        encoded = self.fitted.frame(levels)
        return with_kept(encoded, frame, keep, self.fitted)

    def _count_unseen(self, levels: ColumnCache) -> None:
        unseen: dict[str, Any] = {}
        for feature in self.fitted.features:
            own = feature.source.levels(levels)
            name = source_title(feature.source)
            unknown = feature.codebook.positions(own.keys) < 0
            unseen[name] = unseen.get(name, False) | unknown[own.codes]
        for name, rows in unseen.items():
            self.unseen[name] += int(rows.sum())
        self.rows += len(levels.frame)
        self.rows_with_unseen += int(pd.DataFrame(unseen).any(axis=1).sum())

    def _predictions(self, rows: pd.DataFrame) -> pd.DataFrame:
        assert self.encoder._model is not None
        scores = self.encoder._model.scores(self.fitted, rows)
        if not self.fitted.classes:
            return pd.DataFrame({"prediction": scores}, rows.index)
        shares = pd.DataFrame(scores, rows.index, [f"probability_{c}" for c in self.fitted.classes])
        shares.insert(0, "prediction", self.encoder.classes_[scores.argmax(axis=1)])
        return shares
