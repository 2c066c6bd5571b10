"""Small builders of sqlglot's syntax trees. Users' text enters a query only through these."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, reduce
from typing import Any, TypeAlias

import sqlglot
from sqlglot import exp

Sql: TypeAlias = Any  # a node of the tree

# An editor may change a raw line end, and Spark replaces ${name} even inside quotes.
_FRAGILE = re.compile(r"([\x00-\x1f]|\$(?=\{))")
# SQLite misjudges the length of a much longer list, and then scans it for every row.
_MOST_VALUES = 16_000


def fill(template: str, **parts: Sql) -> Sql:
    """A fixed piece of DuckDB's SQL, with each ``:name`` replaced by a copy of that part."""
    return exp.replace_placeholders(_parsed(template), **parts)


@cache
def _parsed(template: str) -> Sql:
    return sqlglot.parse_one(template, read="duckdb")


def text(label: str) -> Sql:
    pieces = [
        exp.Chr(expressions=[number(ord(piece))]) if position % 2 else exp.Literal.string(piece)
        for position, piece in enumerate(_FRAGILE.split(label))
        if piece or not label
    ]
    return _balanced(exp.DPipe, pieces)


def number(value: float) -> Sql:
    """With an exponent, because without one DuckDB and Spark read a rounded decimal."""
    whole = value % 1 == 0 and abs(value) < 2**31
    digits = str(int(value)) if whole else repr(float(value))
    return exp.Literal(this=digits if whole or "e" in digits else f"{digits}e0", is_string=False)


def column(table: str, name: str, quoted: bool = False) -> Sql:
    """Always with its table: SQLite takes a lone quoted name that it cannot find for text."""
    return exp.Column(this=exp.to_identifier(name, quoted), table=exp.to_identifier(table))


def named(value: Sql, name: str, quoted: bool = False) -> Sql:
    return exp.Alias(this=value, alias=exp.to_identifier(name, quoted))


def one_of(value: Sql, choices: Sequence[Sql]) -> Sql:
    if len(choices) == 1:
        return exp.EQ(this=value.copy(), expression=choices[0])
    return exp.In(this=value.copy(), expressions=list(choices))


def all_of(conditions: Iterable[Sql]) -> Sql:
    return reduce(lambda left, right: exp.And(this=left, expression=right), conditions)


def any_of(conditions: Iterable[Sql]) -> Sql:
    """Of conditions that are plain or joined by AND, so that none needs brackets."""
    return reduce(lambda left, right: exp.Or(this=left, expression=right), conditions)


def case(branches: Iterable[tuple[Sql, Sql]], otherwise: Sql) -> Sql:
    ifs = [exp.If(this=condition, true=value) for condition, value in branches]
    return exp.Case(ifs=ifs, default=otherwise) if ifs else otherwise


def values_table(name: str, rows: Sequence[Sequence[Sql]]) -> tuple[Sql, list[Sql]]:
    """A table of constants to join, and its columns."""
    # SQLite gives the columns of VALUES these names, and accepts no others.
    names = [f"column{at + 1}" for at in range(len(rows[0]))]
    parts = [
        exp.Values(
            expressions=[exp.Tuple(expressions=list(row)) for row in rows[at : at + _MOST_VALUES]],
            alias=exp.TableAlias(
                this=exp.to_identifier(name), columns=list(map(exp.to_identifier, names))
            ),
        )
        for at in range(0, len(rows), _MOST_VALUES)
    ]
    table: Sql = parts[0]
    if len(parts) > 1:
        selects = [exp.select("*").from_(part, copy=False) for part in parts]
        table = exp.union(*selects, distinct=False, copy=False).subquery(name, copy=False)
    return table, [column(name, one) for one in names]


def _balanced(join: Any, pieces: Sequence[Sql]) -> Sql:
    """A shallow tree, as databases limit the depth and a label may hold a thousand lines."""
    if len(pieces) <= 8:
        return reduce(lambda left, right: join(this=left, expression=right), pieces)
    half = len(pieces) // 2
    right = exp.Paren(this=_balanced(join, pieces[half:]))
    return join(this=_balanced(join, pieces[:half]), expression=right)
