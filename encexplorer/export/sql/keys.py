"""Level identity in SQL. A column is compared as the kind of thing that it held in training.

So where it held numbers, ``1``, ``1.0`` and ``'1'`` are one level whatever the column's SQL type,
and where it held text, ``'007'`` and ``'7'`` are two.
"""

import math
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd
from sqlglot import exp

from encexplorer.core.text import level_key
from encexplorer.errors import EncexplorerError
from encexplorer.export.sql.dialects import SqlDialect
from encexplorer.export.sql.syntax import Sql, fill, number, text
from encexplorer.pipeline.fitted import Input

BOOLEAN_LABELS = ("False", "True")

_TEXT = "CAST(:x AS TEXT)"
_BOOLEAN = """CASE WHEN LOWER(CAST(:x AS TEXT)) IN ('true', '1', '1.0') THEN 'True'
    WHEN LOWER(CAST(:x AS TEXT)) IN ('false', '0', '0.0') THEN 'False' END"""
_WHOLE = re.compile(r"-?\d+")


@dataclass(frozen=True)
class Key:
    """How to recognise the labels of one input column."""

    value: Sql  # NULL for a missing cell, and for one that is not of the column's kind
    is_missing: Sql
    labels: Collection[str]  # those that a cell of this kind can have
    literal: Callable[[str], Sql]


def key_of(source: Input, cell: Sql, labels: Collection[str], dialect: SqlDialect) -> Key:
    is_missing = fill(":x IS NULL", x=cell)
    if source.kind == "boolean":
        return Key(fill(_BOOLEAN, x=cell), is_missing, set(labels) & {*BOOLEAN_LABELS}, text)
    if source.kind == "date":
        return _date_key(source.name, cell, is_missing, labels, dialect)
    if source.kind == "number":
        if dialect.is_nan:
            is_missing = fill(f"(:x IS NULL OR {dialect.is_nan})", x=cell)
        return _number_key(cell, is_missing, labels, dialect)
    possible = {label for label in labels if dialect.holds_nul or "\0" not in label}
    numbered = any(map(_WHOLE.fullmatch, possible))
    return Key(as_text(cell, dialect, may_be_number=numbered), is_missing, possible, text)


def as_text(cell: Sql, dialect: SqlDialect, may_be_number: bool) -> Sql:
    """Codes such as "1" often reach a database as floats, whose text is "1.0"."""
    if not (may_be_number and dialect.float_types):
        return fill(_TEXT, x=cell)
    return fill(
        f"""CASE WHEN LOWER(TYPEOF(:x)) IN ({dialect.float_types}) AND {_TEXT} LIKE '%.0'
        THEN REPLACE({_TEXT}, '.0', '') ELSE {_TEXT} END""",
        x=cell,
    )


def _number_key(cell: Sql, is_missing: Sql, labels: Collection[str], dialect: SqlDialect) -> Key:
    possible = _readable(
        labels, lambda label: int(label) if _WHOLE.fullmatch(label) else float(label)
    )
    if any(_WHOLE.fullmatch(label) and float(label) != int(label) for label in possible):
        # Long identifiers, which floats would round into one another.
        return Key(as_text(cell, dialect, may_be_number=True), is_missing, possible, text)

    def literal(label: str) -> Sql:
        value = float(label)
        if dialect.name == "sqlite":
            return _exact_in_sqlite(value)
        if math.isinf(value):
            return fill("CAST(:x AS DOUBLE)", x=text(label))
        return number(value)

    return Key(fill(dialect.number, x=cell), is_missing, possible, literal)


def _exact_in_sqlite(value: float) -> Sql:
    """SQLite reads some decimals one bit off, but scales whole numbers by powers of two exactly."""
    if math.isinf(value):
        return exp.Literal(this="9e999" if value > 0 else "-9e999", is_string=False)
    if abs(value) < 2**31 and value * 16 % 1 == 0:
        return number(value)
    fraction, power = math.frexp(value)
    result, power = fill(f"CAST({int(fraction * 2**53)} AS DOUBLE)"), power - 53
    while power:
        step = min(abs(power), 62)
        factor = exp.Literal.number(2**step)
        if power > 0:
            result, power = exp.Mul(this=result, expression=factor), power - step
        else:
            result, power = exp.Div(this=result, expression=factor, typed=True), power + step
    return result


def _date_key(
    name: str, cell: Sql, is_missing: Sql, labels: Collection[str], dialect: SqlDialect
) -> Key:
    possible = _readable(labels, pd.Timestamp)
    moments = list(map(pd.Timestamp, possible))
    finest, nanoseconds = ("milli", 10**6) if dialect.name == "sqlite" else ("micro", 10**3)
    if any((m.microsecond * 1000 + m.nanosecond) % nanoseconds for m in moments):
        raise EncexplorerError(
            f"The times in {name!r} are finer than the {finest}seconds that {dialect.title} can "
            "compare. Round them before fitting, or export to Python."
        )

    def moment(value: Sql) -> Sql:
        if dialect.name == "sqlite":
            return exp.Anonymous(this="STRFTIME", expressions=[text("%Y-%m-%d %H:%M:%f"), value])
        return fill(f"CAST(:x AS {'TIMESTAMPTZ' if zoned else 'TIMESTAMP'})", x=value)

    zoned = any(m.tzinfo for m in moments)
    return Key(moment(cell.copy()), is_missing, possible, lambda label: moment(text(label)))


def _readable(labels: Collection[str], read: Callable[[str], object]) -> set[str]:
    """The labels that some value has. Others, such as the name of a merged group, never occur."""
    found = set()
    for label in labels:
        with suppress(ValueError):
            if level_key(read(label)) == label:
                found.add(label)
    return found
