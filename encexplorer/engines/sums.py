"""One step's rows, summed by level in the engine, as a small table that the usual code can fit.

Each group of rows becomes one weighted row for each class, or one row with the sums of the target.
Labels are grouped as they are stored, and cleaned here.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.engines.backends.base import Item
from encexplorer.engines.table import LazyFolds, LazyTable, position_among
from encexplorer.errors import EncexplorerError
from encexplorer.limits import MAX_LEVELS
from encexplorer.pipeline.features import Feature, Fit
from encexplorer.sources import Bins, Column, Source
from encexplorer.sources.base import Call

RARE = "(rare)"
_SIGNIFICANT_DIGITS = 4


@dataclass(frozen=True, repr=False)
class Computed(Source):
    """Stands in for `original`, whose numbers the engine has put in `column`."""

    column: str
    original: Any = None  # not a part, so that nothing is computed from it here

    @property
    def parts(self) -> tuple[Source, ...]:
        return (Column(self.column),)

    def map_parts(self, change: Callable[[Source], Source]) -> "Computed":
        return self

    def numbers(self, table: ColumnCache) -> Floats:
        return table.numbers(self.column)

    def call(self) -> Call:
        raise TypeError("a stand-in is never saved")


def restored(source: Source) -> Source:
    return source.original if isinstance(source, Computed) else source.map_parts(restored)


@dataclass(frozen=True, eq=False)
class GroupKey:
    """What the engine groups one part of a step by."""

    part: Source
    stand_in: Source  # the part, as it is fitted on the summed table
    item: Item
    alias: str
    rounded: bool = False

    @classmethod
    def of(cls, part: Source, alias: str, table: LazyTable) -> "GroupKey":
        if part.is_raw:
            return cls(part, part, part.name, alias)
        numbers = table.fitted(part.unbinned)
        computed = Computed(f"\0{alias}", numbers)
        stand_in = replace(part, source=computed) if isinstance(part, Bins) else computed
        return cls(part, stand_in, numbers, alias)

    @property
    def learns_edges(self) -> bool:
        return isinstance(self.part, Bins) and not isinstance(self.part.edges, tuple)

    @property
    def expression(self) -> nw.Expr:
        cell, bins = nw.col(self.alias), self.part
        if not isinstance(bins, Bins) or (self.learns_edges and not self.rounded):
            return cell
        usual = rounded_down(cell)
        if isinstance(bins.edges, tuple):  # One number stands for all those of a range.
            inside = [-np.inf, *bins.edges]
            inside = [np.nextafter(x, np.inf) if x in bins.special else x for x in inside]
            usual = position_among(cell, bins.edges, results=inside)
        return (
            nw.when(cell.is_in(bins.special)).then(cell).otherwise(usual) if bins.special else usual
        )


def rounded_down(number: nw.Expr) -> nw.Expr:
    ordinary = number.is_finite() & (number != 0)
    size = nw.when(ordinary).then(number.abs()).otherwise(1.0)
    scale = 10.0 ** (_SIGNIFICANT_DIGITS - 1 - size.log(10).floor())
    return nw.when(ordinary).then((number * scale).floor() / scale).otherwise(number)


def as_text(frame: Any, alias: str) -> nw.Expr:
    """A key to join on, as missing cells equal nothing. The engine spells it on both sides."""
    cell = nw.col(alias)
    if frame.collect_schema()[alias].is_float():
        cell = cell + 0.0  # -0.0 is grouped with 0.0
    spelled = nw.concat_str(nw.lit("="), cell.cast(nw.String))
    return nw.when(nw.col(alias).is_null()).then(nw.lit("")).otherwise(spelled)


@dataclass(frozen=True, eq=False)
class LevelSums:
    keys: list[GroupKey]
    groups: pd.DataFrame  # "rows", "text0" and so on to join on, and maybe "fold" and "rare"
    group: Ints  # of each row of `table`
    table: ColumnCache
    observations: Observations

    @property
    def pooled(self) -> bool:
        """Whether the engine pooled the rare levels, so that no list of them exists."""
        return "rare" in self.groups

    @property
    def first_rows(self) -> Bools:
        """The first of each group's rows in `table`, where it has one for each of its classes."""
        return np.r_[True, np.diff(self.group) > 0]


@dataclass(frozen=True, eq=False)
class LazyFit:
    """One feature, with the sums that it was fitted on."""

    feature: Feature
    fit: Fit
    sums: LevelSums
    folds: LazyFolds | None


def sum_by_level(
    table: LazyTable,
    frame: Any,
    keys: list[GroupKey],
    folds: LazyFolds | None = None,
    *,
    powers: int = 2,
    min_count: float | None = 0,
    averaged: Mapping[str, str] | None = None,
    needs_all_levels: bool = True,
) -> LevelSums:
    """`frame` has the items of the keys, the table and its folds. `averaged` maps a column of
    numbers, whose mean is wanted in each group, to its alias in the frame. `min_count` is None
    for a history, which must list every level."""
    sums = table.sums(powers, by_fold=folds is not None)
    by = {} if folds is None else {"fold": folds.of_row}
    if folds and folds.of_outcome is not None:
        by["outcome_fold"] = folds.of_outcome
    cells_of_a_level = (len(folds.feeds) ** len(by) if folds else 1) * 2 ** len(averaged or ())
    for at, alias in enumerate((averaged or {}).values()):
        known = nw.col(alias).is_finite().fill_null(False)
        by[f"known{at}"] = known
        weighted = nw.col(alias) * sums.get("weight", 1)
        sums[f"total{at}"] = nw.when(known).then(weighted).otherwise(0.0)
    most = MAX_LEVELS.value

    def grouped(frame: Any, keys: list[GroupKey], pooling: bool = False) -> pd.DataFrame | None:
        """None past the limit on levels."""
        cells = {f"key{at}": key.expression for at, key in enumerate(keys)}
        rows = frame.select(**cells, **by, **sums)
        if not pooling and _starts_like_an_id(table, rows.select(*cells), most):
            return None
        totals = {name: nw.col(name).sum() for name in sums}
        groups = rows.group_by([*cells, *by]).agg(rows=nw.len(), **totals)
        if pooling:
            size = nw.col("weight" if "weight" in sums else "rows").sum().over(list(cells))
            missing = nw.all_horizontal([nw.col(c).is_null() for c in cells], ignore_nulls=True)
            groups = groups.with_columns(size=size).with_columns(
                rare=(nw.col("size") < (min_count or 0)) & ~missing
            )
            groups = groups.with_columns(
                **{c: nw.when(~nw.col("rare")).then(nw.col(c)) for c in cells}
            )
            groups = groups.group_by([*cells, *by, "rare"]).agg(rows=nw.col("rows").sum(), **totals)
        texts = {f"text{at}": as_text(groups, name) for at, name in enumerate(cells)}
        floats = {name: nw.col(name).cast(nw.Float64) for name in ("rows", *sums)}
        room = most * cells_of_a_level
        found = table.backend.collect(groups.with_columns(**texts, **floats).head(room + 1))
        levels = len(found) if not by else len(found.drop_duplicates(list(texts)))
        # An engine gives groups in any order, and sums depend on the order in their last digit.
        return None if levels > most else found.sort_values([*texts, *by], ignore_index=True)

    found = grouped(frame, keys)
    if found is None and any(key.learns_edges for key in keys):
        keys = [replace(key, rounded=key.learns_edges) for key in keys]
        found = grouped(frame, keys)
    if found is None and min_count and all(key.part.is_raw for key in keys):
        found = grouped(frame, keys, pooling=True)
    if found is None and not needs_all_levels:
        found = grouped(frame.head(most), keys)
    if found is None:
        how = "A history must list them all, so use a coarser column"
        if min_count is not None:
            how = (
                f"Pool the rare ones with {'a larger ' * bool(min_count)}min_count, as in "
                f"target(min_count={max(20, 10 * min_count):g}), use hashing, which needs no list "
                "of levels"
            )
        raise EncexplorerError(
            f"It has over {most:,} levels, which is the limit in {table.backend.title}. {how}, or "
            f"{MAX_LEVELS.how_to_raise}."
        )

    columns = {key.stand_in.columns[0]: found[f"key{at}"] for at, key in enumerate(keys)}
    for name in columns.keys() & table.backend.kinds.keys():
        if order := table.backend.declared_order(name):
            ordered = pd.CategoricalDtype(order, ordered=True)
            columns[name] = columns[name].astype(object).astype(ordered)
    if "rare" in found:
        columns = {k: v.astype(object).mask(found["rare"], RARE) for k, v in columns.items()}
    for at, name in enumerate(averaged or ()):
        means = found[f"total{at}"] / found.get("weight", found["rows"])
        columns.setdefault(name, means.where(found[f"known{at}"]))
    group, observations = table.observations(found, folds)
    return LevelSums(keys, found, group, table.backend.as_table(columns).take(group), observations)


def _starts_like_an_id(table: LazyTable, cells: Any, most: int) -> bool:
    """Whether the first rows alone have over `most` levels, which spares grouping all the rest."""
    if table.size <= 2 * most:
        return False
    # Of n rows of L equally common levels, about n² / 2L repeat one. So a glance often settles it.
    glance = 32 * math.isqrt(most)
    levels = cells.head(glance).group_by(cells.columns).agg(rows=nw.len())
    repeats = table.backend.collect(levels.select("rows"))["rows"] - 1
    if repeats.sum() - repeats.max() > glance**2 / most:  # The commonest may be a blank.
        return False
    return table.backend.collect(cells.head(2 * most).unique().select(nw.len())).iat[0, 0] > most
