"""The whole query, and the comment that opens it."""

import re
import textwrap
from dataclasses import dataclass

from sqlglot import ErrorLevel, exp

from encexplorer import __version__
from encexplorer.errors import EncexplorerError, listing, not_found
from encexplorer.export.kept import kept_names
from encexplorer.export.sql.dialects import DIALECTS, SqlDialect, column_names
from encexplorer.export.sql.features import (
    KEYED,
    MOST_CASES,
    SOURCE,
    FeatureSql,
    Keyed,
    needs_python,
)
from encexplorer.export.sql.syntax import Sql, column, named, number
from encexplorer.pipeline.fitted import FittedPlan
from encexplorer.pipeline.plans import source_title

_MOST_JOINS = 60  # SQLite joins at most 64 tables


@dataclass(frozen=True)
class SqlOptions:
    dialect: str = "duckdb"
    table: str = "source"
    keep: tuple[str, ...] = ()  # columns to copy in front of the outputs, such as the row's key
    known_levels: bool = False

    def __post_init__(self) -> None:
        _dialect(self.dialect)
        _table(self.table)


def beyond_sql(fitted: FittedPlan, dialect: str) -> dict[str, str]:
    """The columns whose unseen levels this dialect cannot encode, each with the reason."""
    inputs, database = {one.name: one for one in fitted.inputs}, _dialect(dialect)
    reasons = ((f.source, needs_python(f, inputs, database)) for f in fitted.features)
    return {source_title(source): reason for source, reason in reasons if reason}


def to_sql(fitted: FittedPlan, options: SqlOptions) -> bytes:
    dialect, partial = _dialect(options.dialect), beyond_sql(fitted, options.dialect)
    if partial and not options.known_levels:
        raise EncexplorerError(
            f"{dialect.title} cannot encode unseen levels of {listing(partial, 3)}, because "
            f"{next(iter(partial.values()))}. Export to Python, choose another encoding, or ask "
            "for the known-levels query, which gives such levels NULL (known_levels=True, or "
            "--known-levels)."
        )
    kept = kept_names(options.keep, fitted)
    wanted = [*kept.values(), *fitted.output_names]
    _check_width(len(wanted), dialect)
    try:
        names = column_names(wanted, dialect)
        query = _query(fitted, dialect, _table(options.table), list(kept), names)
        # The only thing dropped is the lookups' column names in SQLite, which are its defaults.
        body = query.sql(dialect.name, pretty=True, copy=False, unsupported_level=ErrorLevel.IGNORE)
        renamed = [(old, new) for old, new in zip(wanted, names, strict=True) if old != new]
        return f"{_comment(dialect, list(partial), renamed)}\n{body}\n".encode()
    except UnicodeEncodeError as error:
        raise EncexplorerError(
            f"A label or name holds {error.object[error.start]!a}, which is not a character, so "
            "no database can store it. Read the data with its right encoding and fit again."
        ) from None


def _query(
    fitted: FittedPlan, dialect: SqlDialect, table: Sql, keep: list[str], names: list[str]
) -> Sql:
    inputs, keyed = {one.name: one for one in fitted.inputs}, Keyed()
    features = [FeatureSql(feature, inputs, dialect, keyed) for feature in fitted.features]
    largest = sorted(features, key=lambda one: -len(one.labels))[:_MOST_JOINS]
    joined = [one for one in largest if len(one.labels) > MOST_CASES]

    def copied(name: str) -> Sql:
        return keyed.add(name, column(SOURCE, name, quoted=True))

    outputs = list(map(copied, keep))
    for block in fitted.blocks:
        if block.feature is None:
            outputs.append(copied(block.names[0]))
            continue
        feature = features[block.feature]
        values = feature.outputs(f"lookup_{block.feature + 1}" if feature in joined else None)
        outputs += [exp.Cast(this=value, to=exp.DataType.build("double")) for value in values]

    inner = exp.Select(expressions=[*keyed.columns.values()] or [named(number(1), "one")])
    outer = exp.Select(
        expressions=[named(v, name, quoted=True) for v, name in zip(outputs, names, strict=True)],
        joins=[feature.join for feature in features if feature in joined],
    )
    return outer.from_(inner.from_(table, copy=False).subquery(KEYED, copy=False), copy=False)


def _dialect(name: str) -> SqlDialect:
    key = str(name).lower().replace("postgresql", "postgres")
    if key not in DIALECTS:
        raise not_found("SQL dialect", name, DIALECTS)
    return DIALECTS[key]


def _table(name: str) -> Sql:
    parts = str(name).split(".")
    if len(parts) > 3 or not all(parts) or "\0" in str(name):
        raise EncexplorerError(
            f"{name!r} cannot name a table. Write table, schema.table or database.schema.table, "
            "without quotes."
        )
    identifiers = [exp.to_identifier(part, quoted=True) for part in reversed(parts)]
    places = dict(zip(("this", "db", "catalog"), identifiers, strict=False))
    return exp.Table(**places, alias=exp.TableAlias(this=exp.to_identifier(SOURCE)))


def _check_width(width: int, dialect: SqlDialect) -> None:
    if not width:
        raise EncexplorerError("The plan drops every column, so a query has nothing to select.")
    if dialect.most_columns and width > dialect.most_columns:
        raise EncexplorerError(
            f"The query would have {width:,} columns, and {dialect.title} allows "
            f"{dialect.most_columns:,}. Use a narrower encoding, such as target or one_hot with "
            "max_levels."
        )


def _comment(dialect: SqlDialect, partial: list[str], renamed: list[tuple[str, str]]) -> str:
    def harmless(name: str) -> str:
        return re.sub(r"[^\w ,.<>=()×+-]", "?", name)

    paragraphs = [
        f"A fitted encoding for {dialect.title}, written by encexplorer {__version__}. It is for "
        "new rows. It gives one row for each row of the table, in no set order."
    ]
    if partial:
        paragraphs.append(
            "KNOWN LEVELS ONLY. A label that training never saw gives NULL in the outputs of: "
            + ", ".join(map(harmless, partial))
        )
    paragraphs += [
        f"Renamed to suit {dialect.title}: {harmless(old)} is {harmless(new)}"
        for old, new in renamed
    ]
    return "\n".join(f"-- {line}" for text in paragraphs for line in textwrap.wrap(text, 96))
