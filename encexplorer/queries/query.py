"""The whole query, and the comment that opens it."""

import re
import textwrap
from collections.abc import Collection, Sequence

import pandas as pd

from encexplorer.core.text import key_text
from encexplorer.errors import EncexplorerError
from encexplorer.limits import MAX_OUTPUTS
from encexplorer.pipeline.copied_columns import kept_names
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.lookups import unseen_refusal
from encexplorer.pipeline.predictions import plain_model, prediction_names
from encexplorer.pipeline.rating import Tariff, is_rating
from encexplorer.predictors.card import TOTAL
from encexplorer.queries.features import MOST_CASES, FeatureSql, needs_python
from encexplorer.queries.histories import HistorySql
from encexplorer.queries.loading import load_statement
from encexplorer.queries.models import require_short, require_small, select_predictions
from encexplorer.sql.dialects import SqlDialect, column_names, dialect_named
from encexplorer.sql.options import SqlOptions
from encexplorer.sql.syntax import Sql, as_float, sum_of
from encexplorer.sql.table import SqlTable
from encexplorer.version import __version__

_MOST_JOINS = 60  # SQLite joins at most 64 tables


class QueryTooLong(EncexplorerError):
    """With its lookups written out, the query is more than the database takes."""


def beyond_sql(fitted: FittedPipeline, dialect: str) -> dict[str, str]:
    """The steps whose unseen levels this dialect cannot encode, each with the reason."""
    kinds, database = fitted.schema.kinds, dialect_named(dialect)
    reasons = ((f.step.title, needs_python(f, kinds, database)) for f in fitted.features)
    return {title: reason for title, reason in reasons if reason}


def require_narrow(fitted: FittedPipeline) -> None:
    """Each output is an expression of its own, and no database would take so many."""
    if (width := len(fitted.output_names)) > MAX_OUTPUTS.value:
        raise EncexplorerError(
            f"The pipeline has {width:,} outputs, and a query, or a zip that holds one, may have "
            f"{MAX_OUTPUTS.value:,}. Save it as .json or .pkl, pool rare levels with max_levels, "
            f"or {MAX_OUTPUTS.how_to_raise}."
        )


def to_sql(fitted: FittedPipeline, options: SqlOptions) -> bytes:
    """For a scorecard, the outputs are each column's points and their total. For a model, they are
    its predictions."""
    dialect = dialect_named(options.dialect)
    if (most := dialect.longest_query) is None:
        return _script(fitted, options, stored=False)[0]
    # The labels alone often settle it, and a query of millions of them takes minutes to write.
    books = [f.codebook for f in fitted.features if not f.codebook.function]
    least = sum(len(key_text(key)) for b in books if len(b.keys) > MOST_CASES for key in b.keys)
    if least > most or len(query := _script(fitted, options, stored=False)[0]) > most:
        raise QueryTooLong(
            f"The query would be longer than the {most:,} characters that {dialect.title} takes. "
            "Export a .zip instead: it holds a short query, and lookup tables to load beside your "
            "table. Or pool rare levels with min_count, or use hashing."
        )
    return query


def to_sql_and_lookups(
    fitted: FittedPipeline, options: SqlOptions
) -> tuple[bytes, list[pd.DataFrame]]:
    """A query that joins tables of the database, and those tables: TABLE_lookup_1 and so on."""
    query, lookups = _script(fitted, options, stored=True)
    dialect = dialect_named(options.dialect)
    if model := plain_model(fitted):
        require_short(len(query), model, dialect)
    if dialect.longest_query and len(query) > dialect.longest_query:
        raise EncexplorerError(
            f"Even without its lookup tables, the query is longer than {dialect.title} takes. "
            "Use a narrower encoding, such as target or one_hot with max_levels."
        )
    return query, lookups


def select_outputs(
    fitted: FittedPipeline,
    table: SqlTable,
    stored: bool = False,
    keep: Collection[str] = (),
    as_floats: bool = False,
) -> tuple[list[Sql], list[FeatureSql | HistorySql]]:
    """An expression for each output, and the features whose ``join`` they need.

    A column that passes through and is named in `keep` is copied as it is stored, unless all are
    wanted `as_floats`, as a model takes them.
    """
    values, joined = _feature_values(fitted.features, table, stored)
    outputs = []
    for block in fitted.blocks:
        own = [] if block.feature is None else values[block.feature]
        is_input = as_floats and block.kind == "passed"
        if source := fitted.schema.number(block.step.name) if is_input else block.number:
            number = table.finite(source.sql(table)) if source.is_column else source.sql(table)
            outputs.append(table.fill(":x - :usual", x=number, usual=own[0]) if own else number)
        elif own:
            outputs += map(as_float, own)
        else:
            name, passed = block.step.name, fitted.schema.passed_numbers.get(block.step.name)
            # A query has one type for a column, and floats would round long whole numbers.
            is_read = passed and not passed.spelling.long and name not in keep
            outputs.append(passed.sql(table) if passed and is_read else table.cell(name))
    return outputs, joined


def _feature_values(
    features: Sequence[Feature], table: SqlTable, stored: bool
) -> tuple[list[list[Sql]], list[FeatureSql | HistorySql]]:
    histories = {at: HistorySql(one, table) for at, one in enumerate(features) if one.history}
    levels = [
        histories[at].levels if one.history else FeatureSql(one, table)
        for at, one in enumerate(features)
    ]
    largest = sorted(levels, key=lambda one: -len(one.rows))[: max(_MOST_JOINS - len(histories), 0)]
    joined: list[FeatureSql | HistorySql] = [
        *(one for one in levels if one in largest and len(one.rows) > MOST_CASES),
        *histories.values(),
    ]
    names = {one: f"lookup_{number}" for number, one in enumerate(joined, 1)}
    values = [one.outputs(names.get(one), stored) for one in levels]
    for at, history in histories.items():
        values[at] = history.outputs(values[at], names[history], stored)
    return values, joined


def _script(
    fitted: FittedPipeline, options: SqlOptions, stored: bool
) -> tuple[bytes, list[pd.DataFrame]]:
    require_narrow(fitted)
    served = Tariff.of(fitted).pipeline if is_rating(fitted) else fitted.served
    dialect, partial = dialect_named(options.dialect), beyond_sql(fitted, options.dialect)
    if partial and not options.known_levels:
        raise unseen_refusal(dialect.title, partial, "query", "NULL")
    if model := plain_model(fitted):
        require_small(model, dialect)
    kept, wanted = _columns(fitted, options.keep)
    dialect.require_width(max(len(wanted), len(kept) + len(served.output_names)))
    try:
        names = column_names(wanted, dialect)
        table = SqlTable(options.table, fitted.schema.kinds, dialect)
        table.feeds_trees = model is not None and any(one.trees for one in model.sums)
        outputs, joined = select_outputs(served, table, stored, options.keep, bool(model))
        dialect.require_width(max((len(feature.lookup) for feature in joined), default=0))
        cells, joins = list(map(table.cell, kept)), [feature.join for feature in joined]
        if card := fitted.card:
            outputs = _with_total(outputs, card.base_points, table)
        if model:
            body = select_predictions(fitted, table, cells, outputs, joins, names)
        else:
            body = table.select(dict(zip(names, [*cells, *outputs], strict=True)), joins)
        needed = [f"{options.table}_lookup_{at + 1}" for at in range(len(joined * stored))]
        renamed = [(old, new) for old, new in zip(wanted, names, strict=True) if old != new]
        comment = _comment(fitted, dialect, list(partial), needed, renamed)
        script = f"{comment}\n{_how_to_load(fitted, options)}\n{body}\n"
        return script.encode(), list(map(_frame, joined * stored))
    except UnicodeEncodeError as error:
        raise EncexplorerError(
            f"A label or name holds {error.object[error.start]!a}, which is not a character, so "
            "no database can store it. Read the data with its right encoding and fit again."
        ) from None


def _columns(fitted: FittedPipeline, keep: Sequence[str]) -> tuple[list[str], list[str]]:
    """The table's columns that are copied, and the names of all that the query gives."""
    results = prediction_names(fitted) if fitted.model else [TOTAL] * bool(fitted.card)
    for name in results:
        if name.casefold() in map(str.casefold, keep):
            raise EncexplorerError(
                f"The query's {'total' if fitted.card else 'result'} is called {name!r}, so it "
                "cannot also keep a column of that name. Keep the row's key, and join on it."
            )
    if not (fitted.output_names or fitted.card or keep):
        raise EncexplorerError("The plan drops every column, so a query has nothing to select.")
    if fitted.model:
        return (copied := list(dict.fromkeys(keep))), [*copied, *results]
    kept = kept_names(keep, fitted.served)
    return list(kept), [*kept.values(), *fitted.served.output_names, *results]


def _with_total(outputs: list[Sql], base: int, table: SqlTable) -> list[Sql]:
    points = [table.fill("CAST(:x AS INTEGER)", x=value) for value in outputs]
    return [*points, sum_of([table.literal(int(base)), *(one.copy() for one in points)])]


def _frame(feature: FeatureSql | HistorySql) -> pd.DataFrame:
    """In upper case, which Snowflake needs and the others ignore."""
    return pd.DataFrame({f"COLUMN{at}": own for at, own in enumerate(feature.lookup, 1)})


def _how_to_load(fitted: FittedPipeline, options: SqlOptions) -> str:
    statement = load_statement(fitted, options)
    advice = "Load a CSV file with every column as text, which the query reads as training did."
    if options.csv.encoding:
        advice += " Save it as UTF-8 first."
    # At any line break, so that no part of a table's name can leave the comment.
    lines = [*textwrap.wrap(advice, 96), *(f"  {line}" for line in (statement or "").splitlines())]
    return "\n".join(f"-- {line}" for line in lines)


def _comment(
    fitted: FittedPipeline,
    dialect: SqlDialect,
    partial: list[str],
    lookups: list[str],
    renamed: list[tuple[str, str]],
) -> str:
    def harmless(name: str) -> str:
        return re.sub(r"[^\w ,.<>=()×+-]", "?", name)

    what = "scorecard" if fitted.card else "model" if fitted.model else "fitted encoding"
    paragraphs = [
        f"A {what} for {dialect.title}, written by encexplorer {__version__}. It is for "
        "new rows. It gives one row for each row of the table, in no set order."
    ]
    if fitted.model and fitted.event is not None:
        paragraphs.append(f"The probability is that of the event: {harmless(fitted.event)}")
    if is_rating(fitted):
        paragraphs.append(
            "It is a rating table. The prediction is for one unit of exposure: the base rate "
            "times each column's relativity."
        )
    elif fitted.model and dialect.name == "postgres":
        paragraphs.append("Run SET jit = off first, or it may spend long on compiling the model.")
    paragraphs += [
        f"The history runs until {until}. A row whose {harmless(name)} is older or missing ends "
        "the query. Export it again after each update."
        for name, until in {f.at.name: f.until for f in fitted.features if f.at}.items()
    ]
    if partial:
        where = "as its prediction, if it is in" if fitted.model else "in the outputs of"
        paragraphs.append(
            f"KNOWN LEVELS ONLY. A label that training never saw gives NULL {where}: "
            + ", ".join(map(harmless, partial))
        )
    if lookups:
        paragraphs.append(
            "First load lookup_1.parquet, and any others that came with it, as these tables: "
            + ", ".join(map(harmless, lookups))
        )
    if dialect.bare_names:
        paragraphs.append(
            "If the table's names were created in quotes, export for the dialect snowflake_quoted."
        )
    paragraphs += [
        f"Renamed to suit {dialect.title}: {harmless(old)} is {harmless(new)}"
        for old, new in renamed
    ]
    return "\n".join(f"-- {line}" for text in paragraphs for line in textwrap.wrap(text, 96))
