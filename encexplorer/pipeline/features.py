"""The engine: one encoding, fitted to one source."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import Floats, Ints, Matrix, gather
from encexplorer.core.caching import cached_property
from encexplorer.core.codebook import Codebook
from encexplorer.core.columns import ColumnCache
from encexplorer.core.counted import Parts, looks_counted
from encexplorer.core.fold_tables import Holdout
from encexplorer.core.history import History
from encexplorer.core.levels import Key, Keys, Levels
from encexplorer.core.observations import Observations
from encexplorer.core.pooling import Pool, order_to_keep
from encexplorer.core.row_sums import EarlierRows
from encexplorer.core.statistics import LevelStats
from encexplorer.core.text_columns import places_of
from encexplorer.encoders.registry import Coding, TrainingData, Vocabulary
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import (
    Encoding,
    encoder_of,
    reads_levels,
    require_task,
    scheme_of,
    settings_of,
)
from encexplorer.pipeline.one_row import too_early
from encexplorer.pipeline.plan import Plan
from encexplorer.sources import Column, Date, ReadColumn, Source
from encexplorer.sources.clean import as_in_training, cleaned_key, merged, pooled
from encexplorer.tasks import in_threads

_NO_PLAN = Plan()


@dataclass(frozen=True, eq=False)
class Feature:
    """What serving needs: find each row's level in ``source``, and look it up."""

    step: Source  # as the plan names it
    source: Source  # as fitted: with its cleaning, edges and date formats
    encoding: Encoding
    codebook: Codebook
    suffixes: tuple[str, ...]  # what tells its outputs apart
    #: With a history, a row's value depends on its time, and the codebook only shows the latest.
    at: Date | None = None
    history: History | None = None

    @property
    def readings(self) -> tuple[ReadColumn, ...]:
        return (*self.source.readings, self.at) if self.at else self.source.readings

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that a new row must have."""
        return (*self.step.columns, self.at.name) if self.at else self.step.columns

    def key(self, label: object) -> Key:
        """The level that a label stands for; for a cross, a tuple of labels."""
        if self.source.is_cross and isinstance(label, tuple):
            return tuple(map(cleaned_key, self.source.parts, label))
        return cleaned_key(self.source, label)

    def encode(self, table: ColumnCache, as_sparse: bool = False) -> Matrix:
        """Rows × outputs for new rows. A sparse codebook always gives a sparse result."""
        return self.look_up(self.source.levels(table), as_sparse, table=table)

    def look_up(
        self,
        levels: Levels,
        as_sparse: bool = False,
        positions: Ints | None = None,
        table: ColumnCache | None = None,
    ) -> Matrix:
        """A history needs the ``table`` too, for the rows' times."""
        if self.history is None:
            return _rows(self.codebook.table_for(levels.keys, positions), levels.codes, as_sparse)
        assert table
        times = self.served_times(table)
        positions = self.codebook.positions(levels.keys) if positions is None else positions
        track = np.where(positions < 0, -1, self.history.track[positions])
        values = self.history.values(track[levels.codes], times)
        return sparse.csr_matrix(values) if as_sparse else values

    def served_times(self, table: ColumnCache) -> Ints:
        """It refuses a row that has no time, or is older than its history."""
        assert self.history and self.at
        times, name = self.at.ticks(table), self.at.name
        if (early := times < self.history.newest).any():
            where = places_of(table.column(name), early)
            raise EncexplorerError(too_early(name, where, self.until))
        return times

    @property
    def until(self) -> pd.Timestamp:
        """The time of the newest row in its history."""
        assert self.history
        return self.moment(self.history.newest)

    def moment(self, time: int) -> pd.Timestamp:
        """A time of its history, on the clock of its column."""
        moment = pd.Timestamp(np.datetime64(time, "us"))
        zone = self.at and self.at.zone
        return moment.tz_localize("UTC").tz_convert(zone) if zone else moment

    def with_levels(self, keys: Keys) -> tuple["Feature", Ints]:
        """With an empty track in its history for each level that is new, and each level's track."""
        book, history = self.codebook, self.history
        assert history
        positions = book.positions(keys)
        new = np.flatnonzero(positions < 0)
        positions[new] = len(book.keys) + np.arange(len(new))
        track = np.append(history.track, history.track.max() + 1 + np.arange(len(new)))
        feature = replace(self, codebook=book.extended(keys[new]))
        return replace(feature, history=replace(history, track=track)), track[positions]

    def with_history(self, history: History) -> "Feature":
        book = self.codebook.revalued(history.current(), history.unseen)
        return replace(self, codebook=book, history=history)


def history_feature(
    step: Source,
    source: Source,
    encoding: Encoding,
    at: Date,
    keys: Keys,
    history: History,
    classes: tuple[str, ...],
) -> Feature:
    book = Codebook(keys, history.current(), history.unseen)
    return Feature(step, source, encoding, book, classes if book.width > 1 else ("0",), at, history)


def fit_source(
    step: Source, encoding: Encoding, table: ColumnCache, observations: Observations, plan: Plan
) -> Source:
    """Labels are led back to their training spelling, merged, and then crossed.

    A cross sees each of its columns as the plan's step for that column merges and pools it.
    """
    settings = settings_of(encoding)
    named = [label for key in ("order", "mapping") for label in settings.get(key) or ()]

    def fitted(part: Source) -> Source:
        own = plan.cleaning(part) if part is not step else {}
        if isinstance(part, Column):
            merge = {**own.get("merge", {}), **(settings["merge"] or {})}
            source = as_in_training(part, table, [*named, *merge], merge, observations.weights)
        else:
            source = part.fit(table, observations)
        source = merged(source, table, own.get("merge", {}), own.get("normalize", False))
        source = pooled(source, table, observations, own.get("min_count", 0))
        return merged(source, table, settings["merge"] or {}, settings["normalize"])

    return step.map_parts(fitted) if step.is_cross else fitted(step)


class Fit:
    """Fits ``feature``, and can then give the training rows their values under the scheme.

    ``plan`` is the plan that the step belongs to. ``source`` is the step as fitted before, to keep.
    """

    def __init__(
        self,
        step: Source,
        encoding: Encoding,
        table: ColumnCache,
        observations: Observations,
        plan: Plan = _NO_PLAN,
        source: Source | None = None,
    ) -> None:
        self.encoder, self.scheme = encoder_of(encoding), scheme_of(encoding)
        self.settings, self.observations = settings_of(encoding), observations
        if self.encoder.supervised:
            require_task(encoding, observations.known_target.task)
        self._table, self._plan = table, plan
        self._source_saw_target = source is None and step.uses_target
        source = source or fit_source(step, encoding, table, observations, plan)
        self._step, self._encoding, self._source = step, encoding, source

        #: The levels that the codebook lists, and those that the rule sees, which are pooled.
        self.source_levels = levels = source.levels(table)
        own = {spec.name: self.settings[spec.name] for spec in self.encoder.parameters}
        key_of: Callable[[Any], Key] = partial(cleaned_key, source)
        min_count = self.settings["min_count"]
        order = order_to_keep(levels, own, key_of) if min_count else ()
        pool = Pool.find(levels, observations.weights, min_count, order)
        self.levels = pool.gather(levels) if pool else levels
        own = pool.placed_in(own, key_of) if pool else own
        if self.encoder.prepare:
            columns = partial(self._all_columns, step)
            data = TrainingData(self.levels, table, observations, columns)
            own = self.encoder.prepare(data, **own)
        self._rule = partial(self.encoder.rule, **own)

        supervised = self.encoder.supervised
        coding = self._learn_target() if supervised else self._learn_levels(key_of, source.ranges)
        self._codebook = codebook = _codebook(coding, self.levels)
        suffixes = tuple(coding.names or map(str, range(codebook.width)))
        served = pool.spread(codebook) if pool else codebook
        self.feature = Feature(step, source, encoding, served, suffixes)

    def training_values(self, as_sparse: bool = False) -> Matrix:
        """Rows × outputs for the rows that were fitted on."""
        if self.encoder.from_earlier and self.observations.times is not None:
            own = {spec.name: self.settings[spec.name] for spec in self.encoder.parameters}
            earlier = EarlierRows(self.levels.codes, self.observations)
            values = self.encoder.from_earlier(earlier, self._table, **own)
            values = np.where(np.isnan(values), self._codebook.unseen, values)
            return sparse.csr_matrix(values) if as_sparse else values
        if not self.encoder.supervised:
            book, keys = self._codebook, self.levels.keys
            table = book.values if book.keys is keys else book.table_for(keys)
            return _rows(table, self.levels.codes, as_sparse)
        values = self._before_noise()
        if self.settings["noise"]:
            titles = tuple(part.title for part in self.feature.step.level_parts)
            own_stream = zlib.crc32(repr((titles, self.feature.encoding)).encode())
            generator = np.random.default_rng([self.observations.seed, own_stream])
            values += generator.normal(0, self.settings["noise"], values.shape)
        return sparse.csr_matrix(values) if as_sparse else values

    def table(self, stats: LevelStats) -> Coding:
        """The supervised rule on some statistics, with the neutral value for empty entries."""
        with np.errstate(divide="ignore", invalid="ignore"):  # empty entries divide by zero
            coding = self._rule(stats)
        given = coding.neutral if stats.base is stats else self._refitted.neutral
        neutral = np.full(coding.values.shape[1], given, dtype=float)
        if coding.make_function:  # It gives a level without rows a value from its text.
            return replace(coding, neutral=neutral)
        values = np.where(stats.weight > 0, coding.values, neutral)
        return replace(coding, values=values, neutral=neutral)

    def fold_fits(self) -> list[tuple[Ints, "Fit | None"]]:
        """For a source that uses the target: each fold's rows, and this encoding on the source as
        learned from the rows that may feed them. None where no row may."""
        folds, observations = self.scheme.folds_of(self.observations), self.observations
        step, encoding = self._step, self._encoding

        def fit(feeding: Ints) -> Fit:
            rows = self._table.take(feeding), observations.take(feeding)
            source = fit_source(step, encoding, *rows, self._plan)
            return Fit(step, encoding, self._table, observations, self._plan, source)

        feedings = (np.flatnonzero(folds.feeding(fold)) for fold in range(len(folds.feeds)))
        return [
            (np.flatnonzero(folds.of_row == fold), fit(feeding) if len(feeding) else None)
            for fold, feeding in enumerate(feedings)
        ]

    @cached_property
    def in_parts(self) -> "tuple[Fit, Parts, Ints] | None":
        """For a table of counts: the fit on parts of its rows, and the part that stands for each.

        A count lies within one group or time, so with those it is held out whole.
        """
        observations = self.observations
        is_free = observations.groups is None and observations.times is None
        if self.scheme.name == "in_sample" or not is_free:
            return None
        if not looks_counted(self._table, observations):
            return None
        count = self.scheme.parts_of_a_count(observations.size)
        parts = observations.once(("parts", count), partial(Parts.of, observations, count))
        of_parts = observations.once(parts, partial(parts.observations, observations))
        table, source = self._table.take(parts.row), self._source
        kept = None if self._source_saw_target else source
        fit = Fit(self._step, self._encoding, table, of_parts, self._plan, kept)
        return fit, parts, parts.representatives(self.levels.codes, observations.seed)

    @property
    def has_one_value(self) -> bool:
        """A lone level has none to differ from, so its values could only tell the folds apart."""
        is_lone = np.count_nonzero(self.stats.weight) == 1
        return bool(is_lone) and not self.scheme.is_literal(self.observations)

    def _before_noise(self) -> Floats:
        if self.in_parts:
            fit, _, chosen = self.in_parts
            return fit._before_noise()[chosen]
        refit = self._source_saw_target and self.scheme.name != "in_sample"
        return self._refitting_the_source() if refit else self._cross_fitted()

    def _refitting_the_source(self) -> Floats:
        values = np.tile(self._refitted.neutral, (self.observations.size, 1))
        for rows, fit in self.fold_fits():
            if fit:
                values[rows] = fit._cross_fitted()[rows]
        return values

    def _all_columns(self, step: Source) -> tuple[list[Levels], list[Floats]]:
        table, columns, numbers = self._table, [], []
        for name in table.names:
            planned = self._plan.get(Column(name))
            if step == Column(name):
                columns.append(self.levels)
            elif name in step.columns or planned == ():
                continue
            elif planned and reads_levels(planned[0]):
                columns.append(table[name])
            elif table.holds_numbers(name):
                numbers.append(table.numbers(name))
        return columns + [self.levels] * (not step.is_raw), numbers

    def _learn_levels(self, key_of: Callable[[Any], Key], ranges: list[str]) -> Coding:
        keys, weights = self.levels.keys, self.levels.counts(self.observations.weights)
        if not weights.all():
            keys, weights = keys[weights > 0], weights[weights > 0]
        coding = self._rule(Vocabulary(keys, weights, self.levels.order, key_of, ranges))
        return coding if coding.keys is not None else replace(coding, keys=keys)

    def _learn_target(self) -> Coding:
        codes, keys = self.levels.codes, self.levels.keys
        self.stats = LevelStats.of_all_rows(codes, len(keys), self.observations)
        self._refitted = served = self.table(self.stats)
        if self.settings.get("serve") == "fold_mean":
            served = self._mean_of_fold_tables()
        seen = self.stats.weight[:, 0] > 0
        if seen.all():
            return served
        return replace(served, values=served.values[seen], keys=keys[seen])

    def _mean_of_fold_tables(self) -> Coding:
        if self.in_parts:
            return self.in_parts[0]._mean_of_fold_tables()
        values, neutral, count = np.zeros(1), np.zeros(1), 0
        for holdout in self.scheme.tables(self.stats).holdouts:
            for table in map(self.table, holdout.tables):
                values, neutral, count = values + table.values, neutral + table.neutral, count + 1
        if not count:
            return self._refitted
        return replace(self._refitted, values=values / count, neutral=neutral / count)

    def _cross_fitted(self) -> Floats:
        if self.scheme.name == "in_sample" or self.has_one_value:
            return gather(self._refitted.values, self.levels.codes)
        tables = self.scheme.tables(self.stats, self.encoder.row_by_row)
        if self.encoder.from_text and self.scheme.name == "kfold":  # Each fold solves a regression.
            parts = in_threads(self._mean_of_tables, tables.holdouts, len(self.levels.keys))
        else:
            parts = list(map(self._mean_of_tables, tables.holdouts))
        return parts[0] if tables.entries is None else gather(np.vstack(parts), tables.entries)

    def _mean_of_tables(self, holdout: Holdout) -> Floats:
        tables = (self.table(stats).values for stats in holdout.tables)
        neutral = self._refitted.neutral
        # Where every table has this neutral value, their mean must have it to the last digit.
        centred = self.scheme.name == "nested" and self.scheme.rebases(self.observations)
        tables = (table - neutral for table in tables) if centred else tables
        total, count = next(tables, None), 1
        if total is None:
            return np.tile(neutral, (holdout.size, 1))
        for table in tables:
            total += table
            count += 1
        total = total if holdout.kept is None else total[holdout.kept]
        mean = total / count if count > 1 else total
        return mean + neutral if centred else mean


def _codebook(coding: Coding, levels: Levels) -> Codebook:
    keys = levels.keys if coding.keys is None else coding.keys
    # A contrast of one level has no columns; one of zeros keeps the column in the output.
    values = coding.values if coding.values.shape[1] else np.zeros((len(keys), 1))
    unseen = np.full(values.shape[1], coding.neutral, dtype=float)
    function = coding.make_function() if coding.make_function else coding.function
    return Codebook(keys, values.astype(float, copy=False), unseen, function)


def _rows(table: Matrix, codes: Ints, as_sparse: bool) -> Matrix:
    return gather(sparse.csr_matrix(table) if as_sparse else table, codes)
