"""The engine: one encoding, fitted to one column or cross."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Floats, Ints, Matrix, gather
from encexplorer.core.codebook import Codebook
from encexplorer.core.fold_tables import Portion
from encexplorer.core.levels import Levels, cross
from encexplorer.core.observations import Observations
from encexplorer.core.presteps import LabelCleaner, Pool
from encexplorer.core.statistics import LevelStats
from encexplorer.encoders.registry import Coding, Vocabulary
from encexplorer.pipeline.encoding import Encoding, encoder_of, require_task, scheme_of, settings_of
from encexplorer.pipeline.plans import Source


@dataclass(frozen=True, eq=False)
class Feature:
    """What serving needs: clean each source column's labels, cross them, look them up."""

    source: Source
    encoding: Encoding
    cleaner: LabelCleaner
    codebook: Codebook
    suffixes: tuple[str, ...]  # what tells its outputs apart

    def levels(self, columns: Sequence[Levels]) -> Levels:
        return cross([self.cleaner(column) for column in columns])

    def encode(self, columns: Sequence[Levels], as_sparse: bool = False) -> Matrix:
        """Rows × outputs for new rows. A sparse codebook always gives a sparse result."""
        levels = self.levels(columns)
        return _rows(self.codebook.table_for(levels.keys), levels.codes, as_sparse)


class Fit:
    """Fits ``feature``, and can then give the training rows their values under the scheme.

    ``columns`` holds the training rows' levels, one entry for each column of ``source``.
    """

    def __init__(
        self,
        source: Source,
        columns: Sequence[Levels],
        encoding: Encoding,
        observations: Observations,
    ) -> None:
        self.encoder, self.scheme = encoder_of(encoding), scheme_of(encoding)
        self.settings, self.observations = settings_of(encoding), observations
        if self.encoder.supervised:
            require_task(encoding, observations.known_target.task)
        own = {spec.name: self.settings[spec.name] for spec in self.encoder.parameters}
        self._rule = partial(self.encoder.rule, **own)

        merge, normalize = self.settings["merge"] or {}, self.settings["normalize"]
        cleaner = LabelCleaner.fit(columns, merge, normalize)
        levels = cross([cleaner(column) for column in columns])
        pool = Pool.find(levels, observations.weights, self.settings["min_count"])
        #: The levels as the rule sees them: merged, crossed and pooled.
        self.levels = pool.gather(levels) if pool else levels

        coding = self._learn_target() if self.encoder.supervised else self._learn_levels(cleaner)
        self._codebook = codebook = _codebook(coding, self.levels)
        suffixes = tuple(coding.names or map(str, range(codebook.width)))
        self.feature = Feature(
            source, encoding, cleaner, pool.spread(codebook) if pool else codebook, suffixes
        )

    def training_values(self, as_sparse: bool = False) -> Matrix:
        """Rows × outputs for the rows that were fitted on."""
        if not self.encoder.supervised:
            book, keys = self._codebook, self.levels.keys
            table = book.values if book.keys is keys else book.table_for(keys)
            return _rows(table, self.levels.codes, as_sparse)
        values = self._cross_fitted()
        if self.settings["noise"]:
            own_stream = zlib.crc32(repr((self.feature.source, self.feature.encoding)).encode())
            generator = np.random.default_rng([self.observations.seed, own_stream])
            values += generator.normal(0, self.settings["noise"], values.shape)
        return sparse.csr_matrix(values) if as_sparse else values

    def table(self, stats: LevelStats) -> Coding:
        """The supervised rule on some statistics, with the neutral value for empty entries."""
        with np.errstate(divide="ignore", invalid="ignore"):  # empty entries divide by zero
            coding = self._rule(stats)
        neutral = np.full(coding.values.shape[1], coding.neutral, dtype=float)
        values = np.where(stats.weight > 0, coding.values, neutral)
        return replace(coding, values=values, neutral=neutral)

    def _learn_levels(self, cleaner: LabelCleaner) -> Coding:
        keys, weights = self.levels.keys, self.levels.counts(self.observations.weights)
        if not weights.all():
            keys, weights = keys[weights > 0], weights[weights > 0]
        coding = self._rule(Vocabulary(keys, weights, self.levels.order, cleaner.key))
        return coding if coding.keys is not None else replace(coding, keys=keys)

    def _learn_target(self) -> Coding:
        self.stats = LevelStats.of_all_rows(
            self.levels.codes, len(self.levels.keys), self.observations
        )
        self._refitted = served = self.table(self.stats)
        if self.settings.get("serve") == "fold_mean":
            served = self._mean_of_fold_tables()
        seen = self.stats.weight[:, 0] > 0
        if seen.all():
            return served
        return replace(served, values=served.values[seen], keys=self.levels.keys[seen])

    def _mean_of_fold_tables(self) -> Coding:
        values, neutral = (
            np.zeros_like(self._refitted.values),
            np.zeros_like(self._refitted.neutral),
        )
        count = 0
        for portion in self.scheme.tables(self.stats).portions:
            for table in map(self.table, portion.tables):
                values, neutral, count = values + table.values, neutral + table.neutral, count + 1
        if not count:
            return self._refitted
        return replace(self._refitted, values=values / count, neutral=neutral / count)

    def _cross_fitted(self) -> Floats:
        if self.scheme.name == "in_sample":
            return gather(self._refitted.values, self.levels.codes)
        tables = self.scheme.tables(self.stats, self.encoder.row_by_row)
        parts = list(map(self._mean_of_tables, tables.portions))
        return parts[0] if tables.entries is None else gather(np.vstack(parts), tables.entries)

    def _mean_of_tables(self, portion: Portion) -> Floats:
        tables = (self.table(stats).values for stats in portion.tables)
        total, count = next(tables, None), 1
        if total is None:
            return np.tile(self._refitted.neutral, (portion.size, 1))
        for table in tables:
            total += table
            count += 1
        total = total if portion.kept is None else total[portion.kept]
        return total / count if count > 1 else total


def _codebook(coding: Coding, levels: Levels) -> Codebook:
    keys = levels.keys if coding.keys is None else coding.keys
    # A contrast of one level has no columns; one of zeros keeps the column in the output.
    values = coding.values if coding.values.shape[1] else np.zeros((len(keys), 1))
    unseen = np.full(values.shape[1], coding.neutral, dtype=float)
    return Codebook(keys, values.astype(float, copy=False), unseen, coding.function)


def _rows(table: Matrix, codes: Ints, as_sparse: bool) -> Matrix:
    return gather(sparse.csr_matrix(table) if as_sparse else table, codes)
