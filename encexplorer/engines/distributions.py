"""The training distributions of a plan that was fitted in an engine, for later drift checks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.intervals import Intervals, slack
from encexplorer.core.levels import Keys, Levels, key_array
from encexplorer.engines.backends.base import Item
from encexplorer.engines.sums import LazyFit, LevelSums, as_text, restored, rounded_down
from encexplorer.engines.table import LazyTable, position_among
from encexplorer.pipeline.distributions import Clusters, Distribution, target_sums
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.watched import computed_features
from encexplorer.sources import Clean, Column, DatePart, Source

_RESAMPLED = 2**16
_FINITE = nw.when(nw.col("x").is_finite()).then(nw.col("x"))


def distributions_of(
    fitted: FittedPipeline, table: LazyTable, fits: Sequence[LazyFit]
) -> dict[Source, Distribution]:
    """Text that only passes through has none, and nor has a column whose levels are not listed."""
    found: dict[Source, Distribution] = {}
    read = [block.number for block in fitted.blocks if block.number]
    for block in fitted.blocks:
        if block.kind == "passed" and table.backend.kinds[block.step.name] == "number":
            read.append(fitted.schema.number(block.step.name))
        elif block.kind == "passed" and table.backend.kinds[block.step.name] == "date":
            read.append(fitted.schema.date(block.step.name))
    for one in fits:
        step, sums = one.feature.step, one.sums
        complete = sums.groups["rows"].sum() == table.size and not sums.pooled
        for own, part in zip(step.level_parts, one.fit.feature.source.level_parts, strict=True):
            if not own.is_raw:
                read.append(restored(part))
            elif complete:
                levels = part.levels(sums.table)
                cleaned = part if isinstance(part, Clean) else Clean(part)
                found[cleaned] = _of_levels(levels, sums, table)
        if complete and not step.is_raw:
            found[one.feature.source] = _of_levels(one.fit.source_levels, sums, table)
    numbers: list[Source] = [reading for one in read for reading in one.readings]
    numbers += [node for one in read for node, _ in computed_features(one)]
    for source in numbers:
        found[source] = found.get(source) or _of_numbers(source, table)
    return found


def target_distribution(table: LazyTable) -> Distribution | None:
    if table.target is None:
        return None
    if table.target.is_rate:
        return _of_rates(table)
    if not table.target.classes:
        return _of_numbers(Column(table.names["target"]), table)
    rows, weights = table.totals["rows"].to_numpy(), table.totals["weight"].to_numpy()
    clusters = None
    if "group" in table.names:
        code: Any = nw.lit(0)
        for at, label in enumerate(table.totals["target"].tolist()):
            code = code + (nw.col("target") == label).cast(nw.Int32) * at
        clusters = _clusters(_grouped_rows(table, {}).with_columns(code=code), len(rows), table)
    keys = key_array(table.target.classes)
    return Distribution.from_sums(keys, rows, weights, None, _row_weight(table), clusters)


def _of_rates(table: LazyTable) -> Distribution:
    """As `Distribution.of_rates`."""
    one_bin = Intervals()
    codes, sums = sum_by_interval(Column(table.names["target"]), table, one_bin)
    found = _counted(one_bin, codes, sums, table, None)
    if "group" not in table.names:
        return found
    rate = float(sums.groups["sum0"].sum() / sums.groups["sum1"].sum())
    residual = nw.col("target") - table.exposure * rate
    residual = residual if table.weight is None else residual * table.weight
    rows = _grouped_rows(table, {}).with_columns(own=residual, squares=residual**2)
    groups = rows.group_by("group").agg(nw.col("own", "squares").sum())
    squares = groups.with_columns(nw.col("own") ** 2).select(nw.col("own", "squares").sum())
    of_groups, of_rows = table.backend.collect(squares).iloc[0]
    return replace(found, group_size=max(float(of_groups / (of_rows or 1.0)), 1.0))


def _of_numbers(source: Source, table: LazyTable) -> Distribution:
    """Of a column of numbers, at its deciles; or of dates, which are only there or not."""
    is_date = source.gives == "dates"
    intervals = Intervals() if is_date else Intervals.of(spread_values(source, table))
    numbers = DatePart(source, "elapsed") if is_date else source
    codes, sums = sum_by_interval(numbers, table, intervals)
    clusters = None
    if "group" in table.names:
        rows = _grouped_rows(table, {"x": numbers}).with_columns(code=_interval_code(intervals))
        clusters = _clusters(rows, len(intervals), table)
    counted = _counted(intervals, codes, sums, table, clusters)
    return replace(counted, form="dates") if is_date else counted


def _of_levels(levels: Levels, sums: LevelSums, table: LazyTable) -> Distribution:
    """`levels` are those of the summed table."""
    clusters = None
    if "group" in table.names:  # Labels are cleaned here, so the engine is told each one's level.
        on = [f"text{at}" for at in range(len(sums.keys))]
        lookup = sums.groups[on].assign(code=levels.codes[sums.first_rows]).drop_duplicates(on)
        rows = _grouped_rows(table, {key.alias: key.item for key in sums.keys})
        rows = rows.with_columns(**dict(zip(on, (k.expression for k in sums.keys), strict=True)))
        rows = rows.with_columns(**{name: as_text(rows, name) for name in on})
        columns = {name: pa.array(lookup[name], pa.string()) for name in on}
        codes = table.backend.frame_of(pa.table(columns | {"code": lookup["code"]}))
        rows = table.backend.joined(rows, codes, on)
        clusters = _clusters(rows, len(levels.keys), table)
    return _counted(levels.keys, levels.codes, sums, table, clusters)


def _grouped_rows(table: LazyTable, items: Mapping[str, Item]) -> Any:
    rows = table.backend.select({**table.items, **items, "group": table.names["group"]})
    return rows if table.weight is None else rows.filter(table.weight > 0)


def _clusters(rows: Any, size: int, table: LazyTable) -> Clusters:
    """From each row's "group", and the "code" of its level."""
    own = nw.col("rows").cast(nw.Float64)
    cells = rows.group_by("code", "group").agg(rows=nw.len())
    cells = cells.with_columns(squares=own * own, of_group=own * own.sum().over("group"))
    sums = {name: nw.col(name).sum() for name in ("squares", "of_group")}
    found = table.backend.collect(cells.group_by("code").agg(cells=nw.len(), **sums)).astype(float)
    found = found.set_index("code").reindex(np.arange(float(size)), fill_value=0.0)
    return Clusters(found["cells"].to_numpy(), found["squares"].to_numpy(), found["of_group"].sum())


def _interval_code(intervals: Intervals) -> nw.Expr:
    """As `Intervals.codes`, of the column "x"."""
    x = _FINITE
    code: Any = position_among(x, [cut + slack(cut) for cut in intervals.cuts], closed="right")
    for at, point in enumerate(intervals.points, len(intervals.cuts) + 1):
        is_point = x.is_between(point - slack(point), point + slack(point))
        code = nw.when(is_point).then(at).otherwise(code)
    return code.fill_null(len(intervals) - 1)


def sum_by_interval(
    source: Source, table: LazyTable, intervals: Intervals
) -> tuple[Ints, LevelSums]:
    """The sums, and the interval of each of their rows."""
    frame, sums = table.backend.select(table.items | {"x": source}), table.sums()
    groups = frame.select(code=_interval_code(intervals), **sums).group_by("code")
    found = table.backend.collect(groups.agg(rows=nw.len(), **{n: nw.col(n).sum() for n in sums}))
    found = found.astype(float).sort_values("code", ignore_index=True)
    group, observations = table.observations(found, None)
    codes = found["code"].to_numpy(dtype=np.intp)[group]
    return codes, LevelSums([], found, group, ColumnCache(found).take(group), observations)


def spread_values(source: Source, table: LazyTable) -> Floats:
    """Sorted numbers that are distributed as the column's finite ones, to four digits."""
    frame, x = table.backend.select({"x": source}).select(x=_FINITE), nw.col("x")
    low = table.backend.collect(frame.select(x.min())).astype(float).iat[0, 0]
    if np.isnan(low):
        return np.empty(0)
    cells = frame.drop_nulls().with_columns(cell=rounded_down(x - float(low))).group_by("cell")
    found = table.backend.collect(cells.agg(rows=nw.len(), x=x.min())).sort_values("x")
    running = found["rows"].to_numpy(dtype=float).cumsum()
    count = int(min(running[-1], _RESAMPLED))
    chosen = running.searchsorted((np.arange(count) + 0.5) * running[-1] / count)
    return found["x"].to_numpy(dtype=float)[chosen]


def _counted(
    bins: Keys | Intervals,
    codes: Ints,
    sums: LevelSums,
    table: LazyTable,
    clusters: Clusters | None,
) -> Distribution:
    size, observations, groups = len(bins), sums.observations, sums.groups
    rows = np.bincount(codes[sums.first_rows], groups.get("weighted", groups["rows"]), size)
    weights = np.bincount(codes, observations.weights, size)
    totals: Floats | None = None
    if (target := observations.target) and (target.classes or target.is_rate):
        totals = target_sums(codes, size, observations)
    elif target:
        first, second = (
            np.bincount(codes[sums.first_rows], groups[name], size) for name in ("sum0", "sum1")
        )
        centre = table.centre
        totals = np.column_stack(
            [first + centre * weights, second + centre * (2 * first + centre * weights)]
        )
    return Distribution.from_sums(bins, rows, weights, totals, _row_weight(table), clusters)


def _row_weight(table: LazyTable) -> float:
    return float(table.totals["squares"].sum() / table.totals["weight"].sum())
