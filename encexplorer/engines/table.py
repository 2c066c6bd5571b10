"""A lazy training table: its target, its folds, and the sums of any grouping of its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.caching import cached_property
from encexplorer.core.columns import ColumnCache
from encexplorer.core.folds import MOST_GROUP_FOLDS_PER_BLOCK, forward_feeds
from encexplorer.core.number_text import EXACT_INTEGERS
from encexplorer.core.observations import Observations, Summed, read_seed
from encexplorer.core.spelling import PLAIN, Spelling
from encexplorer.core.target import (
    MOST_NUMBERED_CLASSES,
    Target,
    is_rate_task,
    read_target,
)
from encexplorer.core.timeline import refuse_without_times
from encexplorer.engines.backends.base import Backend, Draw, Item
from encexplorer.engines.counts import dealt_out, is_counted
from encexplorer.engines.rates import check_rates
from encexplorer.engines.timeline import LazyTimeline
from encexplorer.errors import EncexplorerError
from encexplorer.limits import MAX_CLASSES
from encexplorer.pipeline.setup import Setup
from encexplorer.sources import Column, Date, Number, Source

_HEAD = 10_000
_FEW_GROUPS = 100
ONE = nw.lit(1.0, nw.Float64)


@dataclass(frozen=True, eq=False)
class LazyFolds:
    of_row: nw.Expr  # over `LazyTable.fold_items`
    feeds: Bools
    of_outcome: nw.Expr | None = None  # as in `Folds`


class LazyTable:
    """Making one reads the setup's columns, to tell the task and to refuse bad rows."""

    def __init__(self, backend: Backend, setup: Setup, uses_target: bool = True) -> None:
        self.backend, self.seed = backend, read_seed(setup.seed)
        self.names = setup.columns
        if "time" not in self.names:
            has_known_at = "known_at" in self.names or setup.delay is not None
            refuse_without_times(has_known_at, setup.lag is not None)
        #: What the sums read.
        self.items: dict[str, Item] = {}
        self.weight: nw.Expr | None = None  # over the items; 0 for a row without exposure
        if "weight" in self.names:
            self.items["weight"], self.weight = Column(self.names["weight"]), nw.col("weight")
        self.exposure = nw.col("exposure") if "exposure" in self.names else ONE
        self.target: Target | None = None
        self.centre = 0.0  # of a regression target
        self._labels: list[Any] = []  # each class as the engine holds it
        if uses_target and "target" not in self.names:
            raise EncexplorerError("This encoding needs the target. Pass its column's name as y.")
        if not uses_target:
            self.totals = self._totals([], {})
        elif "exposure" in self.names or is_rate_task(setup.task):
            self.totals = self._read_rates(setup.task, setup.positive)
        else:
            self.totals = self._read_target(setup.task, setup.positive)
        self.size = int(self.totals["rows"].sum())
        self.timeline: LazyTimeline | None = None
        if "time" in self.names:
            self.timeline = LazyTimeline(backend, self.names, self.date, setup.delay, setup.lag)
        self._folds: dict[int, LazyFolds] = {}

    @cached_property
    def splits_counts(self) -> bool:
        """A count lies within one group or time, so with those it is held out whole."""
        if self.target is None or self.names.keys() - {"exposure"} != {"target", "weight"}:
            return False
        return is_counted(self.backend, self.names, bool(self.target.classes))

    @property
    def has_uneven_folds(self) -> bool:
        rows, weight, squares = self.totals[["rows", "weight", "squares"]].sum()
        equal_weights = np.isclose(rows * squares, weight**2, rtol=1e-9, atol=0)
        return "group" in self.names or "time" in self.names or not equal_weights

    def amounts(self, powers: int = 1, centre: float = 0.0) -> list[nw.Expr]:
        """For each row, whether it has each class, or its target's powers, or its `rate_sums`."""
        y, e = nw.col("target"), self.exposure
        if self._labels or self.target is None:
            return [(y == label).cast(nw.Int32) for label in self._labels]
        if self.target.is_rate:
            return [y, e, y * y, y * e, e * e]
        return [
            (y - centre) ** power if power > 1 else y - centre for power in range(1, powers + 1)
        ]

    def sums(self, powers: int = 2, by_fold: bool = False) -> dict[str, nw.Expr]:
        """For each row, what is added up: its weight, and that times each of its `amounts`."""
        weight = self.weight
        sums = {} if weight is None else {"weight": weight, "weighted": (weight > 0).cast(nw.Int32)}
        # Centred, or the squares of a target near 1e9 would lose its spread.
        amounts = self.amounts(powers, self.centre)
        # Without weights, the first class has exactly the rows that the others leave.
        skipped = int(bool(self._labels) and weight is None)
        for at, amount in list(enumerate(amounts))[skipped:]:
            sums[f"sum{at}"] = amount if weight is None else amount * weight
            if by_fold and self.splits_counts:
                sums[f"once{at}"] = amount * sums["weighted"]
        return sums

    def observations(
        self, found: pd.DataFrame, folds: LazyFolds | None
    ) -> tuple[Ints, Observations]:
        """Weighted rows that have these groups' sums, and the group that each stands for."""
        weights = found.get("weight", found["rows"]).to_numpy(dtype=float)
        amounts = found.filter(regex=r"^sum\d+$").to_numpy(dtype=float)
        group, target, powers = np.arange(len(found)), None, None
        if self.target and self.target.classes:
            if self.weight is None:
                amounts = np.column_stack([weights - amounts.sum(axis=1), amounts])
            # A group without weight keeps one row, as its rows must still be given values.
            present = amounts > 0
            present[:, 0] |= weights == 0
            group, classes = np.nonzero(present)
            weights, target = amounts[group, classes], replace(self.target, values=classes)
        elif self.target:
            target, powers = self._means(weights, amounts), amounts
        fold, outcome_fold = (
            found[name].to_numpy(dtype=np.intp)[group] if name in found else None
            for name in ("fold", "outcome_fold")
        )
        feeds = None if folds is None else folds.feeds
        summed = Summed(self.centre, powers, fold, feeds, self.has_uneven_folds, outcome_fold)
        observations = Observations(len(group), target, weights, seed=self.seed, summed=summed)
        if folds is None or target is None or not self.splits_counts:
            return group, observations
        once = found.filter(regex=r"^once\d+$").to_numpy(dtype=float)
        if target.classes:
            rows, observations = dealt_out(observations, once[group, target.values], None)
        else:
            rows, observations = dealt_out(observations, found["weighted"].to_numpy(float), once)
            assert observations.summed and observations.weights is not None
            parts = self._means(observations.weights, np.asarray(observations.summed.powers))
            observations = replace(observations, target=parts)
        return group[rows], observations

    def _means(self, weights: Floats, amounts: Floats) -> Target:
        """The numeric target of rows that each stand for a group with these sums."""
        assert self.target
        sizes = amounts[:, 1] if self.target.is_rate else weights
        means, exposure = (
            np.divide(total, size, out=np.zeros(len(size)), where=size > 0)
            for total, size in ((amounts[:, 0], sizes), (sizes, weights))
        )
        target = replace(self.target, values=self.centre + means)
        return replace(target, exposure=exposure) if target.is_rate else target

    @cached_property
    def fold_items(self) -> dict[str, Item]:
        items = dict(self.timeline.items) if self.timeline else {}
        if "group" in self.names or not items:
            items["draw"] = Draw(self.seed, self.names.get("group"))
        return items

    def folds(self, count: int) -> LazyFolds:
        """Random folds that keep groups whole; with times, forward blocks."""
        if count not in self._folds and self.timeline:
            self._folds[count] = self._forward_folds(self.timeline, count)
        elif count not in self._folds:
            of_row = (self._draw % count).cast(nw.Int64)
            self._folds[count] = LazyFolds(of_row, ~np.eye(count, dtype=bool))
        return self._folds[count]

    def _forward_folds(self, timeline: LazyTimeline, count: int) -> LazyFolds:
        starts = timeline.block_starts(count)
        parts = min(count, MOST_GROUP_FOLDS_PER_BLOCK) if "group" in self.names else None

        def fold_at(time: nw.Expr) -> nw.Expr:
            block = position_among(time, starts)
            return (block * parts + self._draw % parts if parts else block).cast(nw.Int64)

        of_outcome = fold_at(timeline.seen_after) if timeline.is_delayed else None
        return LazyFolds(fold_at(timeline.at), forward_feeds(len(starts) + 1, parts), of_outcome)

    @cached_property
    def _draw(self) -> nw.Expr:
        """A few groups could all draw the same fold, so they are dealt out in turn."""
        draw = nw.col("draw")
        if "group" not in self.names:
            return draw
        drawn = self.backend.select({"draw": self.fold_items["draw"]}).unique()
        found = np.sort(self.backend.collect(drawn.head(_FEW_GROUPS + 1))["draw"].to_numpy(float))
        return (
            draw if len(found) > _FEW_GROUPS else position_among(draw, (found[1:] + found[:-1]) / 2)
        )

    def fitted(self, source: Source) -> Source:
        """A source of numbers with its dates' format and zone, told from some distinct dates."""
        examples = self.examples(source.columns)
        return Number.of(source.fit(examples, Observations(0)), examples)

    def date(self, name: str) -> Date:
        return Date.of(Column(name), self.examples([name]))

    def times_in(self, name: str) -> LazyTimeline:
        """Of a history's column, which need not be the table's time."""
        if self.timeline and name == self.names["time"]:
            return self.timeline
        return LazyTimeline(self.backend, {"time": name}, self.date)

    def spellings(self, names: Sequence[str]) -> dict[str, Spelling]:
        """The backend's, marking those of these columns whose whole numbers a float would round."""
        spellings = dict(self.backend.spellings)
        if wide := {f"c{at}": n for at, n in enumerate(names) if self.backend.may_be_long(n)}:
            largest = {alias: nw.col(alias).cast(nw.Float64).abs().max() for alias in wide}
            found = self.backend.collect(self.backend.select(wide).select(**largest)).astype(float)
            for alias, name in wide.items():
                long = bool(found[alias].iloc[0] >= EXACT_INTEGERS)
                spellings[name] = spellings.get(name, PLAIN)._replace(long=long)
        return spellings

    def examples(self, names: Sequence[str]) -> ColumnCache:
        """Some distinct cells of each column. They show its type, and belong to no common row."""
        columns = {}
        for name in names:
            first = self.backend.select({"cell": name}).drop_nulls().head(10 * _HEAD)
            columns[name] = self.backend.collect(first.unique().sort("cell").head(_HEAD))["cell"]
        size = max(map(len, columns.values()))
        return self.backend.as_table({k: v.reindex(range(size)) for k, v in columns.items()})

    def _read_target(self, task: str | None, positive: object) -> pd.DataFrame:
        name, most = self.names["target"], 10 * MAX_CLASSES.value
        is_number = self.backend.kinds[name] == "number"
        if is_number and task is None:
            first = self.backend.select({"y": name}).head(_HEAD).select(nw.col("y").n_unique())
            # Spares a quantity with millions of values from being grouped by them.
            many = self.backend.collect(first).iat[0, 0] > MOST_NUMBERED_CLASSES + 2
            task = "regression" if many else None
        if task != "regression":
            self.items["target"] = name
            found = self._totals(["target"], {}, most)
            if len(found) <= most:
                _require_target(found["rows"][found["target"].isna()].sum())
                target = read_target(
                    found["target"], task, positive, found["weight"].to_numpy(), summed=True
                )
                if target.classes:
                    order = np.argsort(target.values)
                    self.target, self._labels = target, found["target"].iloc[order].tolist()
                    return found.iloc[order]
            elif task or not is_number:
                raise EncexplorerError(
                    f"The target has over {most:,} classes; the limit is {MAX_CLASSES.value:,}. "
                    f"Choose another target, merge classes, or {MAX_CLASSES.how_to_raise}."
                )
        self.items["target"], y = Column(name), nw.col("target")
        found = self._totals(
            [], {"low": y.min(), "high": y.max(), "mean": y.mean(), "known": y.count()}
        )
        _require_target((found["rows"] - found["known"]).sum())
        self.target = read_target(found[["low", "high"]].to_numpy()[0], "regression", positive)
        self.centre = float(found["mean"].iloc[0])
        return found

    def _read_rates(self, task: str | None, positive: object) -> pd.DataFrame:
        # Two made-up rows show what is wrong with the choices, before any query.
        self.target = read_target([1, 2], task, positive, exposure=[1, 1])
        for use in (use for use in ("target", "exposure") if use in self.names):
            self.items[use] = self.fitted(Column(self.names[use]))
        if check_rates(self.backend, self.items, self.exposure, self.target):
            exposed = (self.exposure > 0).cast(nw.Float64)
            self.weight = exposed if self.weight is None else self.weight * exposed
        return self._totals([], {})

    def _totals(self, keys: list[str], more: Mapping[str, nw.Expr], most: int = 1) -> pd.DataFrame:
        """The rows, their weight and its squares, in all or by the keys."""
        frame = self.backend.select(self.items or {"cell": next(iter(self.backend.kinds))})
        sums = {"rows": nw.len(), **more}
        if (weight := self.weight) is not None:
            bad = ~(weight.is_finite() & (weight >= 0)).fill_null(False)
            frame = frame.with_columns(weight=weight, squares=weight**2, bad=bad.cast(nw.Int32))
            sums |= {name: nw.col(name).sum() for name in ("weight", "squares", "bad")}
        summed = frame.group_by(keys).agg(**sums) if keys else frame.select(**sums)
        found = self.backend.collect(summed.head(most + 1)).astype(dict.fromkeys(sums, float))
        if not found["rows"].sum():
            raise EncexplorerError("The table has no rows. Pass a table with at least one row.")
        if "weight" not in found:
            return found.assign(weight=found["rows"], squares=found["rows"])
        if count := int(found["bad"].sum()):
            raise EncexplorerError(
                f"Weights must be finite numbers of 0 or more, but {count:,} are not. "
                "Mend or drop those rows."
            )
        if not found["weight"].sum():
            raise EncexplorerError("Every weight is zero. Give at least one row a positive weight.")
        return found


def position_among(
    number: nw.Expr, edges: Any, closed: str = "left", results: Any = None
) -> nw.Expr:
    """How many of the rising edges the number has passed, or that entry of `results`."""

    def within(first: int, last: int) -> nw.Expr:  # by halves, to keep the expression shallow
        if first == last:
            return nw.lit(first) if results is None else nw.lit(float(results[first]), nw.Float64)
        middle = (first + last) // 2
        edge = float(edges[middle])
        below = number < edge if closed == "left" else number <= edge
        return nw.when(below).then(within(first, middle)).otherwise(within(middle + 1, last))

    return nw.when(~number.is_null()).then(within(0, len(edges)))


def _require_target(blanks: float) -> None:
    if blanks:
        raise EncexplorerError(
            f"The target is blank or NaN in {blanks:,.0f} rows. Drop those rows, or fill them in."
        )
