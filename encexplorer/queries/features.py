"""One feature in SQL: CASE expressions for a few levels, and a join for many."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sqlglot import exp

from encexplorer.core.arrays import Matrix, to_dense
from encexplorer.core.caching import cached_property
from encexplorer.core.levels import Kind
from encexplorer.core.text import level_key
from encexplorer.pipeline import lookups
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.lookups import (
    ignores_case,
    is_text,
    keys_of,
    listed_levels,
    spelled_out,
    spellings,
)
from encexplorer.sources import Source
from encexplorer.sql.dialects import SqlDialect
from encexplorer.sql.syntax import (
    Sql,
    Value,
    all_of,
    any_of,
    case,
    column,
    fill,
    number,
    one_of,
    values_table,
)
from encexplorer.sql.table import SqlTable

MOST_CASES = 50
_MOST_SPELLINGS_IN_A_CASE = 100


def needs_python(feature: Feature, kinds: Mapping[str, Kind], dialect: SqlDialect) -> str | None:
    """Why SQL cannot give this feature's unseen levels their values; None if it can."""
    return None if _hashes_in_sql(feature, kinds, dialect) else lookups.needs_python(feature, kinds)


def _hashes_in_sql(feature: Feature, kinds: Mapping[str, Kind], dialect: SqlDialect) -> bool:
    function, source = feature.codebook.function, feature.source
    is_md5 = function is not None and function.name == "md5_buckets"
    return is_md5 and dialect.has_md5 and is_text(source, kinds) and not ignores_case(source)


class _Part:
    """One part of a feature's source. `choices` has the values of each key; None is missing."""

    def __init__(
        self, source: Source, keys: Iterable[str | None], table: SqlTable, also: Sequence[str] = ()
    ) -> None:
        self.name, self.table = source.name, table
        labels = spellings(source, keys)
        present = {label for own in labels.values() for label in own if label is not None}
        self.key = source.sql_key(table, {*present, *also})
        self._value = self.key.value
        owners: dict[Value | None, str | None] = {}  # A value listed twice would double its rows.
        for key, own in labels.items():
            for label in own:
                for value in [None] if label is None else self.key.values_of(label):
                    owners.setdefault(value, key)
        self.choices: dict[str | None, list[Value | None]] = {key: [] for key in labels}
        for value, key in owners.items():
            self.choices[key].append(value)

    def respell(self, most: float) -> None:
        """Give a key with up to `most` spellings only one, so that no lookup repeats them."""
        groups = {k: [one for one in own if one is not None] for k, own in self.choices.items()}
        groups = {key: own for key, own in groups.items() if 2 < len(own) <= most}
        if not 0 < len(groups) <= MOST_CASES:
            return
        value, literal = self.table.let(self.name, self._value), self.table.literal
        tests = [(one_of(value, [*map(literal, own)]), literal(own[0])) for own in groups.values()]
        self._value = case(tests, value)
        for key, own in groups.items():
            self.choices[key] = [own[0], *[None] * (None in self.choices[key])]

    @cached_property
    def value(self) -> Sql:
        return self.table.let(self.name, self._value)

    @cached_property
    def is_missing(self) -> Sql:
        if self.key.missing is None:
            return fill(":x IS NULL", x=self.value)
        flag = case([(self.key.missing, number(1))], number(0))
        return one_of(self.table.let(f"{self.name[:30]} missing", flag), [number(1)])

    def holds(self, values: Sequence[Value | None]) -> Sql:
        present = [self.table.literal(one) for one in values if one is not None]
        tests = [one_of(self.value, present)] if present else []
        return any_of(tests + [self.is_missing.copy()] * (None in values))


class FeatureSql:
    """``outputs`` gives one expression for each output, and they may need ``join``."""

    def __init__(self, feature: Feature, table: SqlTable) -> None:
        self.feature, self.table = feature, table
        self.known_only = needs_python(feature, table.kinds, table.dialect) is not None
        hashed = _hashes_in_sql(feature, table.kinds, table.dialect)
        levels, sources = listed_levels(feature, table.kinds), feature.source.level_parts
        # Any label is hashed, so the query must be ready for numbers and booleans.
        self.parts = [
            _Part(source, (level[at] for level in levels), table, ("1", "True") * hashed)
            for at, source in enumerate(sources)
        ]
        for part in self.parts * (not hashed):
            part.respell(np.inf if len(sources) > 1 else _MOST_SPELLINGS_IN_A_CASE)
        self.rows, owners = spelled_out(feature, levels, [part.choices for part in self.parts])
        self.values = feature.codebook.table_for(keys_of(levels))[owners]
        self.bucket = self._hash() if hashed else None
        self.join: Sql = None
        self.lookup: list[list[Value]] = []  # the columns of the table that it joins

    def outputs(self, lookup: str | None, stored: bool = False) -> list[Sql]:
        """With a name for the lookup table, the levels are joined and not listed in CASEs.

        A `stored` lookup is a table of the database, and any other is written into the query.
        """
        if lookup is None and len(self.parts) == 1 and not sparse.issparse(self.values):
            return [self._by_label(output) for output in range(self.values.shape[1])]
        if lookup is None:
            return list(self._cases(self.values, self._listed))
        if not sparse.issparse(self.values):
            found = self._join(lookup, self.values.T.tolist(), stored)
            return [
                exp.Coalesce(this=value, expressions=[self._otherwise(output)])
                for output, value in enumerate(found)
            ]
        # Mostly zeros: the lookup only numbers each level's pattern, which keeps it narrow.
        rows = self.values.tolil()
        numbers: dict[tuple, int] = {}
        patterns = [
            numbers.setdefault((*outputs, *values), len(numbers))
            for outputs, values in zip(rows.rows, rows.data, strict=True)
        ]
        (pattern,) = self._join(lookup, [[*patterns]], stored)

        def among(wanted: Sequence[int] | None) -> Sql:
            if wanted is None:
                return fill(":x >= 0", x=pattern)
            return one_of(pattern, list(map(number, wanted)))

        return list(self._cases(self.values[np.unique(patterns, return_index=True)[1]], among))

    def _hash(self) -> Sql:
        """Each row's bucket. Only labels that were merged, pooled or missing stay listed."""
        book, labels = self.feature.codebook, [level_key(row[0]) for row in self.rows]
        assert book.function is not None
        hashed = book.function(labels, book.width, as_sparse=True)
        differs = (sparse.csr_matrix(self.values) != hashed).getnnz(axis=1) > 0
        kept = np.flatnonzero(differs | [label is None for label in labels])
        self.rows, self.values = [self.rows[row] for row in kept], self.values[kept]
        digest = self.table.let("digest", fill("MD5(:x)", x=self.parts[0].value), costly=True)
        return self.table.let("bucket", _remainder(digest, book.width))

    def _otherwise(self, output: int) -> Sql:
        if self.bucket is not None:
            return case([(one_of(self.bucket, [number(output)]), number(1))], number(0))
        unseen = self.feature.codebook.unseen[output]
        return exp.Null() if self.known_only else self.table.output(unseen)

    def _cases(self, values: Matrix, among: Callable[[Sequence[int] | None], Sql]) -> Iterator[Sql]:
        """``among(rows)`` tests for those rows of ``values``, and ``among(None)`` for any."""
        constant = self.bucket is None and not self.known_only
        by_output = values.T.tocsr() if sparse.issparse(values) else values.T
        for output, unseen in enumerate(self.feature.codebook.unseen):
            own = to_dense(by_output[output]).ravel()
            usual = unseen if constant else 0
            rows_of = defaultdict(list)
            for row in np.flatnonzero(own != usual).tolist():
                rows_of[own[row]].append(row)
            branches = [(among(rows), self.table.output(value)) for value, rows in rows_of.items()]
            if not constant and (own == usual).any():
                branches.append((among(None), number(usual)))
            yield case(branches, self._otherwise(output))

    def _by_label(self, output: int) -> Sql:
        """The form of CASE in which a database cleans the label once, not for each branch."""
        (part,), labels = self.parts, (row[0] for row in self.rows)
        own = map(self.table.output, self.values[:, output].tolist())
        values = dict(zip(labels, own, strict=True))
        missing = [(part.is_missing.copy(), values[None])] if None in values else []
        literal = self.table.literal
        branches = [(literal(one), value) for one, value in values.items() if one is not None]
        return case(branches, case(missing, self._otherwise(output)), of=part.value.copy())

    def _listed(self, positions: Sequence[int] | None) -> Sql:
        rows = self.rows if positions is None else [self.rows[at] for at in positions]
        if len(self.parts) == 1:
            return self.parts[0].holds([row[0] for row in rows])
        return any_of(
            all_of(part.holds([one]) for part, one in zip(self.parts, row, strict=True))
            for row in rows
        )

    def _join(self, name: str, outputs: list[list[Any]], stored: bool) -> list[Sql]:
        """Set ``join`` and ``lookup``, and return the lookup's columns of outputs.

        Only plain equalities make a fast join, and NULL equals nothing. So a missing cell is
        joined on a flag, with any label standing in for its value.
        """
        ours, literal = [], self.table.literal
        keys: list[list[Value]] = []
        for part, values in zip(self.parts, zip(*self.rows, strict=True), strict=True):
            stand_in = next((one for one in values if one is not None), None)
            if None in values:
                ours.append(case([(part.is_missing.copy(), number(1))], number(0)))
                keys.append([int(one is None) for one in values])
            if stand_in is not None:
                value = part.value.copy()
                if None in values:
                    value = case([(part.is_missing.copy(), literal(stand_in))], value)
                elif self.table.dialect.name == "sqlite":  # it builds no index against a bare CAST
                    value = exp.Coalesce(this=value, expressions=[exp.Null()])
                ours.append(value)
                keys.append([stand_in if one is None else one for one in values])
        self.lookup = keys + outputs
        columns = [column(name, f"column{at + 1}") for at in range(len(self.lookup))]
        table = lookup_table(self.table, name, keys, outputs, stored)
        on = all_of(one_of(left, [right]) for left, right in zip(columns, ours, strict=False))
        self.join = exp.Join(this=table, side="LEFT", on=on)
        return columns[len(ours) :]


def lookup_table(
    table: SqlTable, name: str, keys: list[list[Value]], outputs: list[list[float]], stored: bool
) -> Sql:
    """A table with these columns, to join."""
    if stored:
        return table.beside(f"_{name}", name)
    cells = [[*map(table.literal, own)] for own in keys]
    cells += [[*map(table.output, own)] for own in outputs]
    return values_table(name, list(zip(*cells, strict=True)))


def _remainder(digest: Sql, buckets: int) -> Sql:
    """A 32-digit hexadecimal number modulo ``buckets``, digit by digit, as it fits no SQL type."""
    weights = {place: pow(16, 32 - place, buckets) for place in range(1, 33)}
    terms = [
        f"(STRPOS('0123456789abcdef', SUBSTRING(:x, {place}, 1)) - 1) * {weight}"
        for place, weight in weights.items()
        if weight
    ]
    return fill(f"({' + '.join(terms) or 0}) % {buckets}", x=digest)
