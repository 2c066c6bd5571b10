"""One query over one table, built up from expressions that are named in its subqueries."""

import math
import re
from collections.abc import Mapping, Sequence

from sqlglot import ErrorLevel, exp
from sqlglot.dialects import Snowflake

from encexplorer.core.levels import Kind
from encexplorer.errors import EncexplorerError, listing
from encexplorer.sql.dialects import SqlDialect
from encexplorer.sql.syntax import (
    Sql,
    Value,
    as_float,
    case,
    column,
    exact_in_sqlite,
    fill,
    named,
    number,
    text,
    verbatim,
)

_SOURCE, _KEYED = "src", "keyed"
_BARE_IN_SNOWFLAKE = re.compile(r"[A-Za-z_][\w$]*", re.ASCII)
_RESERVED_IN_SNOWFLAKE = {*Snowflake.Tokenizer.KEYWORDS} | {
    *("ACCOUNT", "BY", "CAST", "CHECK", "CONNECT", "CONNECTION", "CURRENT", "FOLLOWING", "GROUP"),
    *("GSCLUSTER", "INCREMENT", "ISSUE", "OF", "ORDER", "ORGANIZATION", "START", "TO", "TRIGGER"),
    *("TRY_CAST", "WHENEVER"),
}


class QueryBuilder:
    """Hands out expressions over a table's columns, and then the query that selects them.

    `kinds` says what each column held in training. The column's type in the database may differ.
    """

    def __init__(self, name: str, kinds: Mapping[str, Kind], dialect: SqlDialect) -> None:
        self.name, self.kinds, self.dialect = name, kinds, dialect
        self.feeds_trees = False  # whose splits can turn on the last bit of an output
        self._names: dict[str, str] = {}
        self._depths: dict[str, int] = {}
        self._layers: list[list[Sql]] = []  # one subquery each, the innermost first
        self._fenced: set[int] = set()

    def cell(self, name: str) -> Sql:
        """A column as it is stored."""
        if self.dialect.name == "spark" and "${" in name:  # which it replaces even inside quotes
            pieces = re.split(r"(?<=\$)(?=\{)", column(_SOURCE, self._named(name)).sql("spark"))
            joined = " ".join(exp.Literal.string(piece).sql("spark") for piece in pieces)
            return self.let(name, verbatim(f"IDENTIFIER({joined})"))
        twins = [other for other in self.kinds if other.upper() == name.upper()]
        if len(twins) > 1 and self.dialect.name not in ("postgres", "snowflake"):
            raise EncexplorerError(
                f"{self.dialect.title} cannot tell the columns {listing(twins)} apart, because "
                "their names differ only in case. Rename one and fit again."
            )
        return column(_SOURCE, self._named(name, exactly=len(twins) > 1))

    def finite(self, value: Sql) -> Sql:
        # NaN fails this test too, even where it counts as the largest number.
        value = self.let("number", value)
        return self.fill("CASE WHEN ABS(:x) < :most THEN :x END", x=value, most=math.inf)

    def fill(self, template: str, **parts: Sql | Value) -> Sql:
        """DuckDB's SQL, with each ``:name`` replaced by an expression or a constant."""
        return fill(template, **self._as_sql(parts))

    def native(self, template: str, **parts: Sql | Value) -> Sql:
        """The same for a template of the dialect."""
        return fill(template, self.dialect.name, **self._as_sql(parts))

    def literal(self, value: Value) -> Sql:
        """A constant that the database reads to the last bit, as a comparison needs."""
        if isinstance(value, str):
            return text(value)
        if isinstance(value, int):
            return exp.Literal(this=str(value), is_string=False)
        if self.dialect.name == "sqlite":
            return exact_in_sqlite(value)
        return as_float(text(str(value))) if math.isinf(value) else number(value)

    def output(self, value: float) -> Sql:
        """A constant that the query gives out."""
        return self.literal(float(value)) if self.feeds_trees else number(value)

    def refuse(self, name: str, cell: Sql, wanted: str) -> Sql:
        """Ends the query where the text `cell` is not NULL. It has the type of text."""
        about = re.sub(r"[^\w .-]", "?", name)
        words = f"Column {about} must hold {wanted}, not "
        failure = self.native(self.dialect.fail, x=self.fill(":words || :x", words=words, x=cell))
        return case([(fill(":x IS NOT NULL", x=cell), failure)])

    def let(self, about: str, value: Sql, costly: bool = False) -> Sql:
        """Name a value in a subquery, so that the query need not repeat it.

        A `costly` one is also computed only once, at the price that a filter on the result is
        no longer moved into the subquery.
        """
        if isinstance(value, exp.Column) and value.table == _KEYED:
            return value.copy()
        identity = value.sql(self.dialect.name, unsupported_level=ErrorLevel.IGNORE)
        if identity not in self._names:
            depth = max((self._depths[name] + 1 for name in _names_read(value)), default=0)
            value = self._outside_source(value) if depth else value.copy()
            stem = re.sub(r"[^a-z0-9]+", "_", about.lower())[:40].strip("_0123456789") or "cell"
            name = self._names[identity] = f"{stem}_{len(self._names) + 1}"
            self._depths[name] = depth
            self._layers += [[]] * (depth == len(self._layers))
            self._layers[depth].append(named(value, name))
        if costly:
            self._fenced.add(self._depths[self._names[identity]])
        return column(_KEYED, self._names[identity])

    def beside(self, suffix: str, alias: str) -> Sql:
        """Another table of the same schema, whose name is this one's and the suffix."""
        parts = [self._named(part) for part in reversed((self.name + suffix).split("."))]
        places = dict(zip(("this", "db", "catalog"), parts, strict=False))
        return exp.Table(**places, alias=exp.TableAlias(this=exp.to_identifier(alias)))

    def select(
        self,
        outputs: Mapping[str, Sql],
        joins: Sequence[Sql] = (),
        stages: Sequence[Mapping[str, Sql]] = (),
    ) -> str:
        """The query, with one row for each of the table's. It takes the expressions as its own.

        Each of `stages` selects from the one before it, and the first from the outputs. Then only
        the names of the last may be users' text.
        """
        selected = [
            named(self._outside_source(value, copy=False), name, quoted=not stages)
            for name, value in outputs.items()
        ]
        previous, steps = self.beside("", _SOURCE), list[Sql]()
        stem = "stage" if self.name.lower().startswith("step") else "step"

        def add_step(step: Sql, is_fenced: bool) -> Sql:
            if is_fenced and self.dialect.fence:
                step.set("options", [verbatim(self.dialect.fence)])
            alias = exp.TableAlias(this=exp.to_identifier(f"{stem}_{len(steps) + 1}"))
            steps.append(exp.CTE(this=step, alias=alias))
            return exp.table_(alias.name, alias=_KEYED)

        for depth, columns in enumerate(self._subqueries([*selected, *joins])):
            step = exp.Select(expressions=columns).from_(previous, copy=False)
            previous = add_step(step, depth in self._fenced)
        if joins and self._fenced and self.dialect.index_hint:
            joins = [verbatim(f"\n{self.dialect.index_hint}"), *joins]
        query = exp.Select(expressions=selected, joins=list(joins)).from_(previous, copy=False)
        for stage in stages:
            columns = [named(value, name, stage is stages[-1]) for name, value in stage.items()]
            query = exp.Select(expressions=columns).from_(add_step(query, True), copy=False)
        query.set("with_", exp.With(expressions=steps))
        if self.dialect.name == "snowflake":
            query = query.transform(_float_in_snowflake, copy=False)
        # The only thing dropped is the lookups' column names in SQLite, which are its defaults.
        return query.sql(
            self.dialect.name,
            pretty=True,
            copy=False,
            unsupported_level=ErrorLevel.IGNORE,
            max_text_width=100,
        )

    def _subqueries(self, readers: Sequence[Sql]) -> list[list[Sql]]:
        """The columns of each subquery, innermost first. `readers` make up the outermost query."""
        layers = [[one.copy() for one in layer] for layer in self._layers]
        first, *others = layers or [[named(number(1), "one")]]
        if len(self._names) <= (self.dialect.most_columns or math.inf):
            return [first, *([exp.Star(), *layer] for layer in others)]
        # Too wide for a star, so each passes on only what is read further out.
        wanted = set().union(*map(_names_read, readers))
        for depth, layer in reversed(list(enumerate(layers))):
            carried = sorted(name for name in wanted if self._depths[name] < depth)
            self.dialect.require_width(len(carried) + len(layer))
            wanted = set(carried).union(*map(_names_read, layer))
            layer[:0] = [column(_KEYED, name) for name in carried]
        return layers

    def _as_sql(self, parts: Mapping[str, Sql | Value]) -> dict[str, Sql]:
        return {name: self.literal(x) if isinstance(x, Value) else x for name, x in parts.items()}

    def _outside_source(self, value: Sql, copy: bool = True) -> Sql:
        """Only the innermost query sees the table, so the others get its cells from there."""

        def carried(node: Sql) -> Sql:
            is_cell = isinstance(node, exp.Column) and node.table == _SOURCE
            return self.let(node.name, node) if is_cell else node

        return value.transform(carried, copy=copy)

    def _named(self, name: str, exactly: bool = False) -> Sql:
        """Snowflake stores a name that was not quoted in upper case, where "city" misses it."""
        if exactly or not self.dialect.bare_names or not _BARE_IN_SNOWFLAKE.fullmatch(name):
            return exp.to_identifier(name, quoted=True)
        reserved = name.upper() in _RESERVED_IN_SNOWFLAKE
        return exp.to_identifier(name.upper() if reserved else name, quoted=reserved)


def _names_read(value: Sql) -> set[str]:
    return {one.name for one in value.find_all(exp.Column) if one.table == _KEYED}


def _float_in_snowflake(node: Sql) -> Sql:
    """It reads a bare number as a decimal of at most 37 places, even with an exponent."""
    if isinstance(node, exp.Literal) and not node.is_string and "e" in node.name:
        return as_float(text(node.name.removesuffix("e0")))
    return node
