"""New rows, counted piece by piece as the training rows were."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Levels, key_array
from encexplorer.core.observations import Observations, read_weights
from encexplorer.core.spelling import with_spellings
from encexplorer.core.text_columns import UnreadableCell
from encexplorer.dataset.targets import known_targets
from encexplorer.diagnostics.rates import target_values
from encexplorer.errors import EncexplorerError
from encexplorer.monitoring.periods import Calendar
from encexplorer.monitoring.staleness import Staleness
from encexplorer.pipeline.distributions import Distribution
from encexplorer.pipeline.fitted import FittedPipeline, counted_source
from encexplorer.pipeline.watched import computed_features
from encexplorer.reports.findings import Finding
from encexplorer.sources import Date, ReadColumn, Source
from encexplorer.tasks import in_threads

MOST_NEW_LEVELS = 200_000  # Past this, a column is counted no further, so memory stays bounded.
TARGET, SCORE = "(target)", "(score)"  # are counted beside the sources
ALL, LABELLED = "all", "labelled"  # the parts of the rows; a period's is its number

#: Some rows of a piece, or None for all of them, and what is known of those rows.
Parts = Mapping[Hashable, tuple[Ints | None, Observations]]


class BatchCounts:
    """Call ``add`` for each piece. ``new[source, part]`` matches ``references[source]``."""

    def __init__(self, fitted: FittedPipeline, times: Iterable[pd.Series] | None = None) -> None:
        """``times`` holds every piece's, since the periods must be known before any is counted."""
        self.fitted, self.has_times, self.has_target = fitted, times is not None, False
        self.calendar = None if times is None else Calendar.of(map(self._spelled, times))
        self.periods = self.calendar.names if self.calendar else []
        sources = fitted.distributions or _levels_alone(fitted)
        self.references: dict[Any, Distribution] = _with_added_levels(fitted, sources)
        others = {TARGET: fitted.target_distribution, SCORE: fitted.score_distribution}
        self.references |= {key: one for key, one in others.items() if one}
        #: What gets a verdict. An input is judged by the first source that reads it as it is.
        self.inputs: dict[str, Source] = {}
        for source in sources:
            if source.is_column:
                self.inputs.setdefault(source.columns[0], source)
        self.computed = {
            source.title: source
            for source in fitted.distributions
            if source in dict(computed_features(source)) and source.title not in fitted.required
        }
        self._uncounted = [one for one in _readings(fitted) if one not in self.references]
        self.new: dict[tuple[Any, Hashable], Distribution] = {}
        self.problems: dict[str, Finding] = {}  # of the inputs that the pipeline refuses
        self.staleness = {one.at.name: Staleness(one) for one in fitted.features if one.at}
        self._new_levels: Counter[Any] = Counter()
        self.cut_short: set[Any] = set()
        self.rows = self.unlabelled = 0
        self.rows_by_period = np.zeros(len(self.periods), dtype=np.intp)
        self.weight, self.is_weighted = 0.0, False
        #: The weight of the blank rows of each input that no source reads as it is.
        self.blank = {name: 0.0 for name in fitted.required if name not in self.inputs}

    def add(
        self,
        frame: pd.DataFrame,
        y: pd.Series | None = None,
        times: pd.Series | None = None,
        sample_weight: pd.Series | None = None,
        exposure: pd.Series | None = None,
    ) -> None:
        if not len(frame):
            return
        table = ColumnCache(frame)
        weights = None if sample_weight is None else read_weights(self._spelled(sample_weight))
        everyone = Observations(table.size, weights=weights)
        self.rows += table.size
        self.weight += table.size if weights is None else weights.sum()
        self.is_weighted |= weights is not None
        self.has_target |= y is not None
        whole: Parts = {ALL: (None, everyone)}
        parts = {**whole, **self._periods(times, everyone)}
        labelled = self._labelled(y, weights, exposure)
        self._inspect(table, weights)
        judged = {*self.inputs.values(), *self.computed.values()}

        def count(source: Source) -> None:
            if any(name in self.problems for name in source.columns):
                return
            try:
                has_levels = self.references[source].form == "levels"
                values = source.levels(table) if has_levels else _numbers(source, table)
            except EncexplorerError as error:
                self._refuse(source.columns[0], "refused", error=str(error))
            else:
                self._count(source, values, {**parts, **labelled} if source in judged else whole)

        # A cross waits for its columns, so that no two threads factorize the same one.
        sources = [one for one in self.references if isinstance(one, Source)]
        for alone in (True, False):
            in_threads(count, [s for s in sources if (len(s.columns) == 1) == alone], table.size)
        if SCORE in self.references and not self.problems:
            self._count(SCORE, self.fitted.scores(table).astype(float), parts)

    def _periods(self, times: pd.Series | None, everyone: Observations) -> Parts:
        if self.calendar is None or times is None:
            return {}
        codes = self.calendar.codes(self._spelled(times))
        self.rows_by_period += np.bincount(codes + 1, minlength=len(self.periods) + 1)[1:]
        rows = {at: np.flatnonzero(codes == at) for at in np.unique(codes[codes >= 0]).tolist()}
        return {period: (own, everyone.take(own)) for period, own in rows.items()}

    def _labelled(
        self, y: pd.Series | None, weights: Floats | None, exposure: pd.Series | None
    ) -> Parts:
        """The rows that have a usable target, which is counted here."""
        setup = self.fitted.setup
        if y is None or TARGET not in self.references or setup.task is None:
            return {}
        if exposure is None and setup.exposure is not None:
            raise EncexplorerError(
                "This pipeline was fitted with an exposure, so the new rows' target needs one "
                "too. Give it as exposure=, or name its column with --exposure."
            )
        exposure = None if exposure is None else self._spelled(exposure)
        rows, target = known_targets(self._spelled(y), setup.task, self.fitted.classes, exposure)
        self.unlabelled += len(y) - len(rows)
        known = Observations(len(rows), target, None if weights is None else weights[rows])
        self._count(TARGET, target_values(target), {ALL: (None, known)})
        return {LABELLED: (None if len(rows) == len(y) else rows, known)}

    def _count(self, key: Any, values: Levels | Floats, parts: Parts) -> None:
        if self._new_levels[key] > MOST_NEW_LEVELS:
            self.cut_short.add(key)
            return
        reference = self.references[key]
        for part, (rows, observations) in parts.items():
            found = reference.count(values if rows is None else values.take(rows), observations)
            if not found.counts.any():
                continue
            before = self.new.get((key, part))
            self.new[key, part] = found = before + found if before else found
            if part == ALL and found.keys is not None and len(found.keys) > MOST_NEW_LEVELS:
                looked_at = len(before.counts) if before and key in self._new_levels else 0
                added = set(found.keys[looked_at:]).difference(reference.positions)
                self._new_levels[key] += len(added)

    def _inspect(self, table: ColumnCache, weights: Floats | None) -> None:
        """Refuse what the pipeline would, of all that has no distribution to be counted in."""
        for name in self.fitted.required:
            if name not in table.names:
                self._refuse(name, "absent")
        blanks = {}
        for reading in (one for one in self._uncounted if one.name in table.names):
            try:
                blanks[reading.name] = np.isnan(_numbers(reading, table))
            except EncexplorerError as error:
                self._refuse(reading.name, "refused", error=str(error))
        for name in self.staleness.keys() - self.problems.keys():
            try:
                self.staleness[name].add(table)
            except EncexplorerError as error:
                kind = "refused" if isinstance(error, UnreadableCell) else "refused_times"
                self._refuse(name, kind, error=str(error))
        for name in self.blank.keys() - self.problems.keys():
            blank = blanks[name] if name in blanks else table.column(name).isna().to_numpy()
            self.blank[name] += blank.sum() if weights is None else weights @ blank

    def _spelled(self, column: pd.Series) -> pd.Series:
        """A target, weight or time, to be read as the column of its name was in training."""
        spellings = self.fitted.schema.spellings
        if (name := column.name) not in spellings:
            return column
        return with_spellings(column.to_frame(), {name: spellings[name]})[name]

    def _refuse(self, name: str, kind: str, **facts: str) -> None:
        self.problems.setdefault(name, Finding(kind, "bad", (name,), facts))


def _levels_alone(fitted: FittedPipeline) -> dict[Source, Distribution]:
    """What a pipeline without distributions knows of its inputs: their levels, with no counts."""
    known: dict[Source, dict[Any, None]] = {}
    for feature in fitted.features:
        known.setdefault(counted_source(feature), {}).update(dict.fromkeys(feature.codebook.keys))
    return {
        source: Distribution("levels", np.ones(len(keys)), key_array(keys))
        for source, keys in known.items()
    }


def _with_added_levels(
    fitted: FittedPipeline, trained: Mapping[Source, Distribution]
) -> dict[Any, Distribution]:
    """Where only histories encode a source, a level that an update brought is no longer unseen.
    It counts as one training row, so a large one still shows as a change of shares."""
    references: dict[Any, Distribution] = dict(trained)
    frozen = {counted_source(one) for one in fitted.features if not one.history}
    for feature in fitted.features:
        source, keys = counted_source(feature), feature.codebook.keys
        if source in frozen or (old := references.get(source)) is None or old.keys is None:
            continue
        added = key_array([key for key in keys if key not in old.positions])
        counts = np.append(old.counts, np.full(len(added), old.row_weight))
        references[source] = replace(old, keys=np.concatenate([old.keys, added]), counts=counts)
    return references


def _readings(fitted: FittedPipeline) -> list[ReadColumn]:
    """The nodes that refuse a cell which is no number, or no date."""
    parts = (part for feature in fitted.features for part in feature.source.level_parts)
    sources = [part for part in parts if not part.is_column]
    sources += [block.number for block in fitted.blocks if block.number]
    sources += fitted.schema.passed_numbers.values()
    return list(dict.fromkeys(reading for source in sources for reading in source.readings))


def _numbers(source: Source, table: ColumnCache) -> Floats:
    """A date is only there or not."""
    if isinstance(source, Date):
        return np.where(source.moments(table).isna(), np.nan, 0.0)
    return source.numbers(table)
