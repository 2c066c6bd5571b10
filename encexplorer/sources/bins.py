"""A number cut into ranges."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.binning import optimal_edges, quantile_edges
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Levels, key_array, used_levels
from encexplorer.core.observations import Observations
from encexplorer.core.partitions import CHOOSING, TRENDS
from encexplorer.core.text import level_key
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.sources.base import Call, Source, as_source
from encexplorer.sources.numbers import Number
from encexplorer.sources.one_row import bin_of

if TYPE_CHECKING:
    from encexplorer.sql.keys import SqlKey
    from encexplorer.sql.table import SqlTable
    from encexplorer.tensors.keys import TensorKey
    from encexplorer.tensors.table import TensorTable

MOST_BINS = 10_000
_MOST_COMPARED = 64  # Up to here, comparing with every edge is quicker than a binary search.


def special_codes(codes: Any) -> tuple[float, ...]:
    return tuple(dict.fromkeys(_finite_numbers(() if codes is None else codes, "Special codes")))


def _edges(edges: Any) -> tuple[float, ...] | str | None:
    if edges is None or (isinstance(edges, str) and edges == "quantile"):
        return edges
    if isinstance(edges, str | Real):
        raise EncexplorerError(
            f"edges must be a list of numbers, 'quantile' or None, not {edges!r}. To set the "
            "number of bins, use max_bins."
        )
    numbers = _finite_numbers(edges, "Edges")
    for low, high in pairwise(numbers):
        if low >= high:
            raise EncexplorerError(
                f"Edges must be in rising order with none repeated, but {level_key(high)} follows "
                f"{level_key(low)}."
            )
    return numbers


def _finite_numbers(given: Any, what: str) -> tuple[float, ...]:
    try:
        # Through text, so that a 32-bit 0.1 is 0.1, as it is in a column.
        items = [given] if isinstance(given, str | Real) else given
        numbers = tuple(float(str(item)) + 0.0 for item in items)
    except (TypeError, ValueError):
        raise EncexplorerError(f"{what} must be a list of numbers, not {given!r:.80}.") from None
    if not np.isfinite(numbers).all():
        raise EncexplorerError(
            f"{what} must be finite numbers. The outer bins already reach to infinity, and missing "
            "values have a bin of their own."
        )
    return numbers


@dataclass(frozen=True, repr=False, init=False)
class Bins(Source):
    """A number as ranges that are closed on the left, such as ``[25, 40)``.

    Parameters
    ----------
    source : str or source
        A numeric column, or a ``Ratio``, ``Difference`` or ``DatePart``.
    edges : list of float, "quantile" or None
        By default, those that say most about the target: the highest IV, or the most variance
        explained, or for a count or an amount the most deviance. ``"quantile"`` makes ``max_bins``
        bins of about equal size.
    special : list of float
        Codes such as -9999. Each gets a bin of its own, as missing values do.
    max_bins, min_share
        The most ranges, and the smallest share of all rows that an optimal range may hold.
    monotonic : "auto", "cautious", "ascending", "descending", "peak", "valley" or None
        How the event rate or mean target must run from the lowest range to the highest. The first
        two choose, and ``"cautious"`` needs stronger evidence for a peak or a valley.

    Examples
    --------
    >>> Bins("age", edges=[25, 40]).labels
    ['(-inf, 25)', '[25, 40)', '[40, inf)']
    """

    __module__ = "encexplorer"
    gives = "labels"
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
        if not isinstance(max_bins, Integral) or not 1 <= int(max_bins) <= MOST_BINS:
            raise EncexplorerError(
                f"max_bins must be a whole number from 1 to {MOST_BINS:,}, not {max_bins!r}."
            )
        if not isinstance(min_share, Real) or not 0 <= float(min_share) <= 1:
            raise EncexplorerError(
                f"min_share must be a share from 0 to 1, such as 0.05 for 5%, not {min_share!r}."
            )
        if monotonic not in (None, *CHOOSING, *TRENDS):
            raise not_found("trend", monotonic, (*CHOOSING, *TRENDS))
        self._set(source=as_source(source), edges=_edges(edges), special=special_codes(special))
        self._set(max_bins=int(max_bins), min_share=float(min_share), monotonic=monotonic)

    @property
    def title(self) -> str:
        return f"bins of {self.source.title}"

    @property
    def unbinned(self) -> Source:
        return self.source

    @property
    def uses_target(self) -> bool:
        return self.edges is None

    @property
    def labels(self) -> list[str]:
        assert isinstance(self.edges, tuple)
        ends = pairwise(map(level_key, [-np.inf, *self.edges, np.inf]))
        return [f"{'(' if low == '-inf' else '['}{low}, {high})" for low, high in ends]

    @property
    def ranges(self) -> list[str]:
        return self.labels

    @property
    def keys(self) -> list[str | None]:
        """Every bin's level: the ranges, then the special codes, then missing."""
        return [*self.labels, *map(level_key, self.special), None]

    def fit(self, table: ColumnCache, observations: Observations) -> "Bins":
        bins = replace(self, source=Number.of(self.source.fit(table, observations), table))
        if isinstance(self.edges, tuple):
            return bins
        values = bins.ordinary(table)
        if self.edges == "quantile":
            return replace(bins, edges=quantile_edges(values, observations.weights, self.max_bins))
        edges = optimal_edges(values, observations, self.max_bins, self.min_share, self.monotonic)
        return replace(bins, edges=edges)

    def ordinary(self, table: ColumnCache) -> Floats:
        """The numbers, with NaN for the special codes too."""
        numbers = self.source.numbers(table)
        if not self.special:
            return numbers
        return np.where(np.isin(numbers, self.special), np.nan, numbers)

    def positions(self, table: ColumnCache) -> Ints:
        """Each row's place in ``keys``."""
        assert isinstance(self.edges, tuple)
        numbers, ranges = self.source.numbers(table), len(self.edges) + 1
        if ranges > _MOST_COMPARED:
            codes = np.searchsorted(self.edges, numbers, side="right")
        else:
            passed = np.zeros(len(numbers), dtype=np.uint8)
            for edge in self.edges:
                passed += (numbers >= edge).view(np.uint8)
            codes = passed.astype(np.intp)
        for position, code in enumerate(self.special, ranges):
            codes[numbers == code] = position
        codes[np.isnan(numbers)] = ranges + len(self.special)
        return codes

    def levels(self, table: ColumnCache) -> Levels:
        keys = self.keys
        return used_levels(self.positions(table), key_array(keys), tuple(keys[:-1]))

    def call(self) -> Call:
        settings = {"edges": self.edges, "labels": self.labels, "special": self.special}
        return bin_of, [self.source.call()], settings

    def sql_key(self, table: "SqlTable", labels: Collection[str]) -> "SqlKey":
        assert isinstance(self.edges, tuple)
        return table.range_key(self.source.sql(table), self.edges, self.labels, self.special)

    def tensor_key(self, table: "TensorTable") -> "TensorKey":
        assert isinstance(self.edges, tuple)
        return table.range_key(self.source.tensor(table), self.edges, self.special, self.keys)
