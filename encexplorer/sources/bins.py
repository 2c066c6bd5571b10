"""A number cut into ranges."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Levels, key_array, used_levels
from encexplorer.core.observations import Observations
from encexplorer.core.text import level_key
from encexplorer.errors import EncexplorerError
from encexplorer.sources.base import Call, Source, as_source
from encexplorer.sources.one_row import bin_of

if TYPE_CHECKING:
    from encexplorer.sql.keys import SqlKey
    from encexplorer.sql.table import SqlTable


@dataclass(frozen=True, repr=False, init=False)
class Bins(Source):
    """Ranges that are closed on the left. Missing and each special code are bins of their own."""

    __module__ = "encexplorer"
    source: Source
    edges: tuple[float, ...] | str | None = None
    special: tuple[float, ...] = ()
    max_bins: int = 8
    min_share: float = 0.05
    monotonic: str | None = "auto"

    def __init__(
        self,
        source: Any,
        edges: Any = None,
        special: Any = (),
        max_bins: int = 8,
        min_share: float = 0.05,
        monotonic: str | None = "auto",
    ) -> None:
        if not (edges is None or (isinstance(edges, str) and edges == "quantile")):
            edges = tuple(map(float, edges))
            if not np.isfinite(edges).all() or (np.diff(edges) <= 0).any():
                raise EncexplorerError(f"The edges {edges} must be finite and in rising order.")
        self._set(source=as_source(source), edges=edges, special=tuple(map(float, special)))
        self._set(max_bins=max_bins, min_share=min_share, monotonic=monotonic)

    @property
    def title(self) -> str:
        return f"bins of {self.source.title}"

    @property
    def uses_target(self) -> bool:
        return self.edges is None

    @property
    def labels(self) -> list[str]:
        assert isinstance(self.edges, tuple)
        ends = pairwise(map(level_key, [-np.inf, *self.edges, np.inf]))
        return [f"{'(' if low == '-inf' else '['}{low}, {high})" for low, high in ends]

    def fit(self, table: ColumnCache, observations: Observations) -> "Bins":
        source = self.source.fit(table, observations)
        if isinstance(self.edges, tuple):
            return replace(self, source=source)
        if self.edges is None:
            raise EncexplorerError("Give the edges, or edges='quantile'.")
        numbers = source.numbers(table)
        weights = np.ones(table.size) if observations.weights is None else observations.weights
        usual = np.isfinite(numbers) & ~np.isin(numbers, self.special) & (weights > 0)
        values, position = np.unique(numbers[usual], return_inverse=True)
        running = np.cumsum(np.bincount(position, weights[usual]))
        cuts = running[-1:] * np.arange(1, self.max_bins)[:, None] / self.max_bins
        starts = np.unique(np.searchsorted(running, cuts.ravel(), side="right"))
        return replace(self, source=source, edges=tuple(values[starts[starts > 0]]))

    def levels(self, table: ColumnCache) -> Levels:
        numbers = self.source.numbers(table)
        order = (*self.labels, *map(level_key, self.special))
        codes = np.searchsorted(np.array(self.edges, dtype=float), numbers, side="right")
        for position, code in enumerate(self.special, len(self.labels)):
            codes[numbers == code] = position
        codes[np.isnan(numbers)] = len(order)
        return used_levels(codes, key_array([*order, None]), order)

    def call(self) -> Call:
        settings = {"edges": self.edges, "labels": self.labels, "special": self.special}
        return bin_of, [self.source.call()], settings

    def sql_key(self, table: "SqlTable", labels: Collection[str]) -> "SqlKey":
        assert isinstance(self.edges, tuple)
        return table.range_key(self.source.sql(table), self.edges, self.labels, self.special)
