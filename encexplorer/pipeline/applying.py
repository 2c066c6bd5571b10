"""Encoding a file of any length with a saved pipeline: one row out for each row in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.date_formats import in_order
from encexplorer.core.number_text import with_decimal
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.copied_columns import with_kept
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.training_rows import TRAINING_ROWS, Lookup, bucket_counts, look_up
from encexplorer.predictors.card import TOTAL
from encexplorer.reading.files import File
from encexplorer.reading.options import Dialect, Options
from encexplorer.reading.streaming import Chunks
from encexplorer.sources import Date, Number, ReadColumn

_MANY_UNSEEN = 0.2
_CELLS_PER_CHUNK = 1_000_000
_MOST_ROWS_PER_CHUNK = 50_000


def respelled(
    fitted: FittedPipeline, options: Mapping[str, Any], also: Iterable[str] = ()
) -> FittedPipeline:
    """For a file whose decimal mark or date order is given among the reader's `options`."""
    given = Options(decimal=options.get("decimal"), day_first=options.get("day_first"))
    if given.decimal is None and given.day_first is None:
        return fitted
    schema, spellings = fitted.schema, {}
    numbers = {one.name for one in _readings(fitted) if isinstance(one, Number)}
    for name in dict.fromkeys([*fitted.required, *schema.spellings, *also]):
        spelling = schema.spelling(name)
        if given.decimal and (name in numbers or schema.kinds.get(name, "number") == "number"):
            spelling = with_decimal(spelling, given.decimal)
        if given.day_first is not None:
            spelling = in_order(spelling, given.day_first)
        spellings[name] = spelling
    return fitted.with_schema(replace(fitted.schema, spellings=spellings))


def read_rows(
    fitted: FittedPipeline,
    file: File,
    *,
    also: Iterable[str] = (),
    copy: Sequence[str] | None = (),
    optional: bool = False,
    name: str | None = None,
    **options: Any,
) -> Chunks:
    """A file's chunks, with the text of the pipeline's inputs. `options` are the reader's.

    The chunks are for `respelled(fitted, options)` to read. `also` names further columns to find.
    With `optional`, an input may be absent.
    """
    schema = respelled(fitted, options, also := list(also)).schema
    wanted = {name: schema.spelling(name) for name in [*also, *fitted.required]}
    width = max(len(fitted.output_names), len(wanted), 1)
    rows = min(max(_CELLS_PER_CHUNK // width, 10), _MOST_ROWS_PER_CHUNK)
    require = None if optional else fitted.require_columns
    clean, known = schema.clean_file, fitted.known_names
    return Chunks(file, wanted, Options(**options), name, copy, rows, require, clean, known)


def read_with_setup(
    fitted: FittedPipeline, file: File, named: Mapping[str, str | None], options: Mapping[str, Any]
) -> Chunks:
    """Those that a file has of the inputs, and of the columns `named` for the target and so on."""
    return read_rows(fitted, file, also=filter(None, named.values()), optional=True, **options)


class Applier:
    """Encodes one file, and counts what it meets. The counts are complete once it is read.

    `keep` names the columns to copy. With None, those are all that the pipeline does not read.
    """

    def __init__(
        self,
        fitted: FittedPipeline,
        keep: Sequence[str] | None = (),
        predict: bool = False,
    ) -> None:
        if predict and fitted.predictor is None:
            raise EncexplorerError(
                "This pipeline carries no model, so it cannot predict. Fit it again with --model."
            )
        self.fitted = fitted
        self.keep, self.predict = keep, predict
        self.rows = self.rows_with_unseen = 0
        self.unseen = {feature.step.title: 0 for feature in self.fitted.features}
        self.dialect: Dialect | None = None  # how the file was read
        self._reader_notices: list[str] = []
        self._buckets: list[Ints] = []  # of each chunk, while all may be training rows

    @property
    def unseen_shares(self) -> dict[str, float]:
        return {name: count / self.rows for name, count in self.unseen.items()}

    @property
    def verdict(self) -> str:
        rows = f"{self.rows:,} row{'s' * (self.rows != 1)}"
        if not self.rows_with_unseen:
            return f"Encoded {rows}, with no unseen level."
        unseen = f"{self.rows_with_unseen:,} ({self.rows_with_unseen / self.rows:.1%})"
        return f"Encoded {rows}, of which {unseen} had an unseen level."

    @property
    def notices(self) -> list[str]:
        strange = [name for name, share in self.unseen_shares.items() if share > _MANY_UNSEEN]
        warning = (
            f"Over {_MANY_UNSEEN:.0%} of the rows hold an unseen level in {listing(strange)}. "
            "Check that the labels are spelled as they were in training."
        )
        mark = self.fitted.fingerprint
        is_training = bool(mark and self._buckets and mark.matches(np.sum(self._buckets, axis=0)))
        return self._reader_notices + [warning] * bool(strange) + [TRAINING_ROWS] * is_training

    def chunks(
        self, source: File, progress: Callable[..., None] | None = None, **options: Any
    ) -> Iterator[pd.DataFrame]:
        """The encoded rows of a file. `options` are the reader's."""
        reader = read_rows(self.fitted, source, copy=self.keep, **options)
        fitted = respelled(self.fitted, options)
        for frame, copies, done in reader:
            encoded = self._encode(fitted, frame, copies)
            yield encoded.set_axis(range(self.rows - len(frame), self.rows))
            if progress:
                progress(int(done * 100), 100, f"{self.rows:,} rows")
        self._reader_notices, self.dialect = reader.notices, reader.dialect

    def _encode(
        self, fitted: FittedPipeline, frame: pd.DataFrame, copies: pd.DataFrame
    ) -> pd.DataFrame:
        """The outputs, behind the `copies` of some columns."""
        table = ColumnCache(frame)
        self._count_unseen(fitted, table)
        outputs = self._outputs(fitted, table)
        if self.predict or self.fitted.card:
            kept = copies.rename(columns=lambda n: f"{n}_original" if n in outputs else n)
            return pd.concat([kept, outputs], axis=1)
        for block in self.fitted.blocks:
            if block.kind == "passed" and block.step.name in copies:
                outputs[block.names[0]] = copies[block.step.name]
        return with_kept(outputs, copies, copies.columns, self.fitted)

    def _outputs(self, fitted: FittedPipeline, table: ColumnCache) -> pd.DataFrame:
        index = table.frame.index
        if not (self.predict and fitted.predictor):
            return fitted.points(table) if fitted.card else fitted.frame(table)
        inputs, labels = fitted.matrix(table), fitted.predictor.labels
        predicted = fitted.predictions(inputs)
        if not fitted.classes:
            return pd.DataFrame({"prediction": predicted}, index)
        columns = {"prediction": labels.values[predicted.argmax(axis=1)]}
        columns |= {f"probability_{c}": predicted[:, labels.keys.index(c)] for c in fitted.classes}
        if fitted.card:
            columns[TOTAL] = fitted.card.scores(inputs)
        return pd.DataFrame(columns, index)

    def _count_unseen(self, fitted: FittedPipeline, table: ColumnCache) -> None:
        unseen: dict[str, Any] = {}
        found: dict[int, Lookup] = {}
        for at, feature in enumerate(fitted.features):
            codes, positions = found[at] = look_up(feature, feature.source.levels(table))
            name = feature.step.title
            unseen[name] = unseen.get(name, False) | (positions < 0)[codes]
        for name, rows in unseen.items():
            self.unseen[name] += int(rows.sum())
        self.rows += table.size
        if fitted.fingerprint and not self.predict and self.rows <= fitted.fingerprint.rows:
            self._buckets.append(bucket_counts(fitted, table, found))
        else:
            self._buckets.clear()
        self.rows_with_unseen += int(pd.DataFrame(unseen).any(axis=1).sum())


def date_sources(fitted: FittedPipeline) -> list[Date]:
    return [one for one in _readings(fitted) if isinstance(one, Date)]


def _readings(fitted: FittedPipeline) -> list[ReadColumn]:
    readers = [*fitted.features, *(one.number for one in fitted.blocks)]
    return [reading for one in readers if one for reading in one.readings]
