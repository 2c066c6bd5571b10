"""One feature in SQL: CASE expressions for a few levels, and a join for many."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
from scipy import sparse
from sqlglot import exp

from encexplorer.core.arrays import Matrix, to_dense
from encexplorer.export.lookups import Labels, spelled_out, values_for
from encexplorer.export.sql.dialects import SqlDialect
from encexplorer.export.sql.keys import BOOLEAN_LABELS, as_text, key_of
from encexplorer.export.sql.syntax import (
    Sql,
    all_of,
    any_of,
    case,
    column,
    fill,
    named,
    number,
    one_of,
    values_table,
)
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import Input
from encexplorer.sources.clean import listed_spellings, normalizes

SOURCE, KEYED = "src", "keyed"
MOST_CASES = 50


def needs_python(feature: Feature, inputs: Mapping[str, Input], dialect: SqlDialect) -> str | None:
    """Why SQL cannot give this feature's unseen levels their values; None if it can."""
    if feature.codebook.function and not _hashes_in_sql(feature, inputs, dialect):
        return f"{feature.encoding.name} computes a new level's values from its text"
    if normalizes(feature.source) and any(
        inputs[name].kind == "text" for name in feature.source.columns
    ):
        return "a new spelling may be a known level in another case or spacing"
    return None


def _hashes_in_sql(feature: Feature, inputs: Mapping[str, Input], dialect: SqlDialect) -> bool:
    function, kinds = (
        feature.codebook.function,
        [inputs[name].kind for name in feature.source.columns],
    )
    is_md5 = function is not None and function.name == "md5_buckets"
    return is_md5 and dialect.has_md5 and kinds == ["text"] and not normalizes(feature.source)


class Keyed:
    """The inner query, which reads each source column once for all the outputs that use it."""

    def __init__(self) -> None:
        self.columns: dict[str, Sql] = {}

    def add(self, about: str, value: Sql) -> Sql:
        stem = re.sub(r"[^a-z0-9]+", "_", about.lower())[:40].strip("_0123456789") or "cell"
        new = named(value.copy(), f"{stem}_{len(self.columns) + 1}")
        kept: Sql = self.columns.setdefault(value.sql("duckdb"), new)
        return column(KEYED, kept.alias)


class FeatureSql:
    """``outputs`` gives one expression for each output, and they may need ``join``."""

    def __init__(
        self, feature: Feature, inputs: Mapping[str, Input], dialect: SqlDialect, keyed: Keyed
    ) -> None:
        self.feature, self.dialect, self.keyed = feature, dialect, keyed
        self.known_only = needs_python(feature, inputs, dialect) is not None
        cells = [column(SOURCE, name, quoted=True) for name in feature.source.columns]
        self.bucket = None
        if _hashes_in_sql(feature, inputs, dialect):
            label = as_text(cells[0], dialect, may_be_number=True)
            digest = fill("MD5(:x)", x=label)
            self.bucket = keyed.add("bucket", _remainder(digest, feature.codebook.width))
        labels, values = self._entries(inputs)
        self.keys = [
            key_of(inputs[name], cell, _present(row[at] for row in labels), dialect)
            for at, (name, cell) in enumerate(zip(feature.source.columns, cells, strict=True))
        ]
        possible = [
            position
            for position, row in enumerate(labels)
            if all(
                one is None or one in key.labels for one, key in zip(row, self.keys, strict=True)
            )
        ]
        self.labels = [labels[position] for position in possible]
        self.values = values[possible]
        self.join: Sql = None
        self._value, self._missing = cache(self._add_value), cache(self._add_missing)

    def outputs(self, lookup: str | None) -> list[Sql]:
        """With a name for the lookup table, the levels are joined and not listed in CASEs."""
        if lookup is None:
            return list(self._cases(self.values, self._listed))
        if not sparse.issparse(self.values):
            found = self._join(lookup, self.values.tolist())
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
        (pattern,) = self._join(lookup, [[one] for one in patterns])

        def among(wanted: Sequence[int] | None) -> Sql:
            if wanted is None:
                return fill(":x >= 0", x=pattern)
            return one_of(pattern, list(map(number, wanted)))

        return list(self._cases(self.values[np.unique(patterns, return_index=True)[1]], among))

    def _entries(self, inputs: Mapping[str, Input]) -> tuple[list[Labels], Matrix]:
        labels, values = spelled_out(self.feature)
        source, function = self.feature.source.columns, self.feature.codebook.function
        if len(source) > 1 or not (function or normalizes(self.feature.source)):
            return labels, values
        # These are certain to be encoded as transform does, even if training never saw them.
        sure = [None, *(BOOLEAN_LABELS if inputs[source[0]].kind == "boolean" else ())]
        extra = [(label,) for label in [*sure, *listed_spellings(self.feature.source)]]
        labels = list(dict.fromkeys([*labels, *extra]))
        values = values_for(self.feature, labels)
        if function and self.bucket is not None:
            # Only those that were merged, pooled or missing differ from their own hash.
            hashed = function([row[0] for row in labels], values.shape[1], as_sparse=True)
            differs = (sparse.csr_matrix(values) != hashed).getnnz(axis=1) > 0
            rows = np.flatnonzero(differs | [row[0] is None for row in labels])
            return [labels[row] for row in rows], values[rows]
        return labels, values

    def _otherwise(self, output: int) -> Sql:
        if self.bucket is not None:
            return case([(one_of(self.bucket, [number(output)]), number(1))], number(0))
        return exp.Null() if self.known_only else number(self.feature.codebook.unseen[output])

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
            branches = [(among(rows), number(value)) for value, rows in rows_of.items()]
            if not constant and (own == usual).any():
                branches.append((among(None), number(usual)))
            yield case(branches, self._otherwise(output))

    def _add_value(self, at: int) -> Sql:
        return self.keyed.add(self.feature.source.columns[at], self.keys[at].value)

    def _add_missing(self, at: int) -> Sql:
        flag = case([(self.keys[at].is_missing.copy(), number(1))], number(0))
        return self.keyed.add(f"{self.feature.source.columns[at][:30]} missing", flag)

    def _listed(self, rows: Sequence[int] | None) -> Sql:
        labels = self.labels if rows is None else [self.labels[row] for row in rows]

        def holds(at: int, wanted: Sequence[str | None]) -> Sql:
            if wanted == [None]:
                return one_of(self._missing(at), [number(1)])
            return one_of(self._value(at), [self.keys[at].literal(str(one)) for one in wanted])

        if len(self.keys) > 1:
            return any_of(all_of(holds(at, [one]) for at, one in enumerate(row)) for row in labels)
        present = [row[0] for row in labels if row[0] is not None]
        groups: list[Sequence[str | None]] = [present, [None] * (len(present) < len(labels))]
        return any_of(holds(0, group) for group in groups if group)

    def _join(self, lookup: str, values: list[list[float]]) -> list[Sql]:
        """Set ``join``, and return the lookup's columns of values.

        Only plain equalities make a fast join, and NULL equals nothing. So a missing cell is
        joined on a flag, with any label standing in for its value.
        """
        ours, theirs = [], []
        for at, key in enumerate(self.keys):
            labels = [row[at] for row in self.labels]
            stand_in = min(key.labels, default=None)
            if None in labels:
                ours.append(self._missing(at).copy())
                theirs.append([number(label is None) for label in labels])
            if stand_in is not None:
                value = self._value(at).copy()
                if None in labels:
                    value = case([(one_of(ours[-1], [number(1)]), key.literal(stand_in))], value)
                elif self.dialect.name == "sqlite":  # it builds no index against a bare CAST
                    value = exp.Coalesce(this=value, expressions=[exp.Null()])
                ours.append(value)
                theirs.append([key.literal(stand_in if one is None else one) for one in labels])
        theirs += [list(map(number, output)) for output in zip(*values, strict=True)]
        table, columns = values_table(lookup, list(zip(*theirs, strict=True)))
        on = all_of(one_of(left, [right]) for left, right in zip(columns, ours, strict=False))
        self.join = exp.Join(this=table, side="LEFT", on=on)
        return columns[len(ours) :]


def _present(labels: Iterable[str | None]) -> set[str]:
    return {label for label in labels if label is not None}


def _remainder(digest: Sql, buckets: int) -> Sql:
    """A 32-digit hexadecimal number modulo ``buckets``, digit by digit, as it fits no SQL type."""
    weights = {place: pow(16, 32 - place, buckets) for place in range(1, 33)}
    terms = [
        f"(STRPOS('0123456789abcdef', SUBSTRING(:x, {place}, 1)) - 1) * {weight}"
        for place, weight in weights.items()
        if weight
    ]
    return fill(f"({' + '.join(terms) or 0}) % {buckets}", x=digest)
