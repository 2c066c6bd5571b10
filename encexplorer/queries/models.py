"""A model in SQL: its trees as CASE expressions, and its coefficients as a sum.

They hold only numbers and our own names, and there can be many thousands, so they are written as
text and not as sqlglot's trees.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from encexplorer.errors import EncexplorerError
from encexplorer.limits import MAX_SPLITS
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.predictions import class_order, plain_model
from encexplorer.pipeline.rating import Tariff, is_rating
from encexplorer.predictors import PlainModel, Sum, Terms, Tree
from encexplorer.predictors.evaluation import LARGEST
from encexplorer.queries.features import needs_python
from encexplorer.sql.builder import QueryBuilder
from encexplorer.sql.dialects import SqlDialect
from encexplorer.sql.syntax import Sql, number, verbatim

_LEAST_BYTES_OF_A_SPLIT = len("WHEN x1 > 0 THEN 0 ")
_LARGEST_EXPONENT = 700  # PostgreSQL ends a query in which EXP overflows or underflows.
_LONGEST_NAME = 40
_WAYS_OUT = "Use fewer or smaller trees, export to ONNX or Python, or export the encoding alone"


def require_small(model: PlainModel, dialect: SqlDialect) -> None:
    """Refuse what its count of splits already shows to be too large."""
    require_short(_splits(model) * _LEAST_BYTES_OF_A_SPLIT, model, dialect)
    require_few_splits(model)


def require_few_splits(model: PlainModel) -> None:
    """Where a database states no limit, it would still take minutes to plan the query."""
    if (splits := _splits(model)) > MAX_SPLITS.value:
        raise EncexplorerError(
            f"The model's trees have {splits:,} splits, and a query may have {MAX_SPLITS.value:,}. "
            f"{_WAYS_OUT}. Or {MAX_SPLITS.how_to_raise}."
        )


def require_short(length: int, model: PlainModel, dialect: SqlDialect) -> None:
    if dialect.longest_query and length > dialect.longest_query:
        trees = sum(len(one.trees) for one in model.sums)
        raise EncexplorerError(
            f"With the model's {trees:,} trees, the query would be longer than the "
            f"{dialect.longest_query:,} characters that {dialect.title} takes. {_WAYS_OUT}."
        )


def select_predictions(
    fitted: FittedPipeline,
    table: QueryBuilder,
    kept: Sequence[Sql],
    inputs: Sequence[Sql],
    joins: Sequence[Sql],
    names: Sequence[str],
) -> str:
    """The query whose columns are the `kept` cells and then the predictions, under these names."""
    model = _RatingSql(fitted, table) if is_rating(fitted) else _ModelSql(fitted, table)
    copies = {f"k{at + 1}": cell for at, cell in enumerate(kept)}
    *stages, answers = (
        {name: verbatim(code) for name, code in ({one: one for one in copies} | stage).items()}
        for stage in model.stages()
    )
    first = copies | dict(zip(model.inputs, inputs, strict=True))
    return table.select(first, joins, [*stages, dict(zip(names, answers.values(), strict=True))])


def _splits(model: PlainModel) -> int:
    return sum(len(tree.input) for one in model.sums for tree in one.trees)


class _ModelSql:
    def __init__(self, fitted: FittedPipeline, table: QueryBuilder) -> None:
        model = plain_model(fitted)
        assert model
        self.fitted, self.model, self.dialect = fitted, model, table.dialect
        blocks = [block for block in fitted.blocks for _ in block.names]
        self.inputs = [f"x{at + 1}" for at in range(len(blocks))]
        gaps = {at for at, one in enumerate(fitted.features) if np.isnan(one.codebook.unseen).any()}
        self._may_be_null = [block.kind != "encoded" or block.feature in gaps for block in blocks]
        self._in_sqlite = cache(lambda value: table.literal(value).sql("sqlite"))

    def stages(self) -> list[dict[str, str]]:
        """Each reads the columns of the one before. The last gives the predictions, in order."""
        sums = {f"s{at + 1}": self._sum(one) for at, one in enumerate(self.model.sums)}
        require_short(sum(map(len, sums.values())), self.model, self.dialect)
        *stages, last = sums, *self._linked(list(sums))
        answers = list(last.items())
        return [*stages, dict(answers[at] for at in class_order(self.fitted))]

    def _linked(self, sums: Sequence[str]) -> Iterator[dict[str, str]]:
        one, link = self._float(1), self.model.link
        if link == "softmax":
            largest = f"{self.dialect.greatest}({', '.join(sums)})"
            yield {**{name: name for name in sums}, "largest": largest}
            yield {name: _exp(f"{name} - largest") for name in sums}
            yield {name: f"{name} / ({' + '.join(sums)})" for name in sums}
        elif link == "logistic":
            yield {name: f"{one} / ({one} + {_exp(f'-{name}')})" for name in sums}
        elif link == "exp":
            yield {name: _exp(name) for name in sums}
        else:
            yield {name: _within(name, 0, 1) if self.fitted.classes else name for name in sums}

    def _sum(self, total: Sum) -> str:
        parts = [f"CAST({self._float(total.intercept)} AS {self.dialect.float_type})"]
        parts += [*self._guards(), *self._terms(total.terms), *map(self._tree, total.trees)]
        return _joined(parts, "+")

    def _guards(self) -> Iterator[str]:
        """They add nothing. A level that SQL cannot encode makes the sum NULL. And the database
        reads every number and date, and so refuses a bad one, even if the model has no use for it.
        """
        fitted, start = self.fitted, 0
        for block in fitted.blocks:
            feature = None if block.feature is None else fitted.features[block.feature]
            if feature and needs_python(feature, fitted.schema.kinds, self.dialect):
                yield f"0 * {self.inputs[start]}"
            elif feature is None or block.number or feature.readings:
                yield f"0 * COALESCE({self.inputs[start]}, 0)"
            start += len(block.names)

    def _terms(self, terms: Terms) -> Iterator[str]:
        columns = (terms.input, terms.low, terms.high, terms.centre, terms.slope, terms.missing)
        for at, low, high, centre, slope, missing in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            x, branches = self.inputs[at], []
            if self._may_be_null[at] and missing == missing:
                branches.append(f"WHEN {x} IS NULL THEN {self._float(missing)}")
            for sign, bound in (("<", low), (">", high)):
                if abs(bound) < LARGEST:
                    flat = self._float(slope * (bound - centre))
                    branches.append(f"WHEN {x} {sign} {self._float(bound)} THEN {flat}")
            line = f"{self._float(slope)} * ({x} - {self._float(centre)})"
            yield f"CASE {' '.join(branches)} ELSE {line} END" if branches else line

    def _tree(self, tree: Tree) -> str:
        """Of a split's sides, only the shallower is nested, as parsers limit how deep CASE goes."""
        leaves = list(map(self._float, tree.value.tolist()))
        # For each split: what follows CASE, and how deep that is nested.
        written: dict[int, tuple[str, int]] = {}

        def side(child: int) -> tuple[str, int]:
            return written.pop(child) if child >= 0 else (f"ELSE {leaves[~child]}", 0)

        columns = (tree.input, tree.threshold, tree.missing_left, tree.left, tree.right)
        splits = list(enumerate(zip(*(one.tolist() for one in columns), strict=True)))
        for split, (at, threshold, missing_left, left, right) in reversed(splits):
            sides = side(left), side(right)
            tests_left = sides[0][1] <= sides[1][1]
            (inner, depth), (rest, rest_depth) = sides if tests_left else sides[::-1]
            test = f"{self.inputs[at]} {'<=' if tests_left else '>'} {self._threshold(threshold)}"
            if self._may_be_null[at] and missing_left == tests_left:
                test += f" OR {self.inputs[at]} IS NULL"
            then = f"CASE {inner} END" if depth else inner.removeprefix("ELSE ")
            written[split] = f"WHEN {test} THEN {then} {rest}", max(depth + 1, rest_depth)
        return f"CASE {written[0][0]} END"

    def _threshold(self, value: float) -> str:
        return self._in_sqlite(value) if self.dialect.name == "sqlite" else self._float(value)

    def _float(self, value: float) -> str:
        return self.dialect.float_literal.format(number(value).name)


class _RatingSql(_ModelSql):
    """Its inputs are those of the tariff, so that a reader finds each relativity in the query."""

    def __init__(self, fitted: FittedPipeline, table: QueryBuilder) -> None:
        self.tariff = Tariff.of(fitted)
        super().__init__(self.tariff.pipeline, table)
        titles = self.fitted.output_names
        for at in self.tariff.relativities:
            words = re.findall("[a-z0-9]+", titles[at].lower())
            self.inputs[at] = "_".join([f"relativity{at + 1}", *words])[:_LONGEST_NAME]

    def stages(self) -> list[dict[str, str]]:
        tariff = self.tariff
        base = f"CAST({self._float(tariff.base_rate)} AS {self.dialect.float_type})"
        factors = [f"{base} /* base rate */", *(self.inputs[at] for at in tariff.relativities)]
        if not len(tariff.terms):
            return [{"rate": _joined(factors, "*")}]
        numbers = _joined([*self._guards(), *self._terms(tariff.terms)], "+")
        first = {"levels": _joined(factors, "*"), "numbers": numbers}
        return [first, {"rate": f"levels * {_exp('numbers')}"}]


def _exp(value: str) -> str:
    return f"EXP({_within(value, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)})"


def _within(value: str, low: int, high: int) -> str:
    """GREATEST and LEAST would turn NULL into a bound."""
    return (
        f"CASE WHEN {value} < {low} THEN {low} WHEN {value} > {high} THEN {high} ELSE {value} END"
    )


def _joined(parts: Sequence[str], sign: str) -> str:
    """In brackets, since a flat sum of many is slow to plan and too deep for some parsers."""
    if len(parts) <= 8:
        return f" {sign}\n".join(parts)
    half = len(parts) // 2
    return f"({_joined(parts[:half], sign)}) {sign}\n({_joined(parts[half:], sign)})"
