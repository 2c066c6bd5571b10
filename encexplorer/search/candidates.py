"""What the search may add to a plan, and how each candidate parts the rows for screening."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import combinations, product
from math import comb

import numpy as np

from encexplorer.core.arrays import Floats, Ints, to_dense
from encexplorer.core.columns import ColumnCache
from encexplorer.core.counted import row_codes
from encexplorer.core.observations import Observations
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import Encoding, encoder_of
from encexplorer.pipeline.histories import fit_feature
from encexplorer.search.expiry import tells_time
from encexplorer.search.screening import binned, rank
from encexplorer.search.validation import SearchData
from encexplorer.sources import Bins, Column, DatePart, Difference, Ratio, Source, as_source
from encexplorer.tasks import Signal

_FEW_VALUES, _CROSSED_BINS = 16, 5


@dataclass(frozen=True)
class Addition:
    """A source as a category, as a number, or as the groups within which `mean_of` is averaged."""

    source: Source
    as_number: bool = False
    mean_of: str | None = None
    distance: bool = False  # the row's distance from that mean, beside it

    @property
    def title(self) -> str:
        if self.distance:
            return f"how far {self.mean_of} is from its mean in each {self.source.title}"
        if self.mean_of:
            return f"the mean {self.mean_of} in each {self.source.title}"
        plain = self.as_number or len(self.source.columns) > 1
        return self.source.title if plain else f"{self.source.title} as a category"


@dataclass(frozen=True)
class Period(Addition):
    """The difference of two dates."""

    @property
    def title(self) -> str:
        end, start = self.source.columns
        return f"the days from {start} to {end}"


@dataclass(frozen=True, kw_only=True)
class Recent(Addition):
    """One encoding of the history of a source's levels."""

    encoding: Encoding

    @property
    def title(self) -> str:
        life = self.encoding.parameters.get("half_life")
        what = encoder_of(self.encoding).title.lower()
        return f"the {what} of {self.source.title}" + (f" (half-life {life})" if life else "")


def date_categories(date: str, table: ColumnCache) -> list[Source]:
    """The ways to group a date's rows, from the hour to the single day."""
    names = ("hour", "weekday", "month", "year", "week", "day_of_year")
    parts = {name: DatePart(date, name) for name in names}
    found: list[Source] = [p for p in parts.values() if len(p.levels(table).keys) > 1]
    if parts["year"] in found:
        within = (parts[name] for name in ("month", "day_of_year") if parts[name] in found)
        found += [as_source((parts["year"], part)) for part in within]
    return found


def distinct(name: str, table: ColumnCache) -> int:
    """Without spelling each number as a level, which is slow."""
    return len(np.unique(table.numbers(name)))


def number_categories(name: str, table: ColumnCache) -> list[Source]:
    """Its own values where they recur, and its ranges where the values are many."""
    count = distinct(name, table)
    own: list[Source] = [Column(name)] * (1 < count <= table.size / 3)
    return own + [Bins(name, "quantile", max_bins=_CROSSED_BINS)] * (count > _FEW_VALUES)


def arithmetic(
    dates: Sequence[str], numbers: Sequence[str], table: ColumnCache, most: int
) -> list[Addition]:
    """Differences and ratios among as many of the first columns as `most` allows."""
    found: list[Addition] = []
    for pair in _combinations(dates, 2, most // 2):
        with suppress(EncexplorerError):  # Only one of them has a time zone.
            days = Difference(*pair).fit(table, Observations(table.size)).numbers(table)
            later_first = pair if np.nansum(np.sign(days)) >= 0 else pair[::-1]
            found.append(Period(Difference(*later_first), True))
    for pair in _combinations(numbers, 2, most // 2):
        # The larger comes first in a difference, and divides in a ratio.
        small, large = sorted(pair, key=lambda name: np.nanmedian(np.abs(table.numbers(name))))
        found += [Addition(Difference(large, small), True), Addition(Ratio(small, large), True)]
    return found


def group_means(groups: Sequence[str], numbers: Sequence[str], most: int) -> list[Addition]:
    places = sorted(product(range(len(groups)), range(len(numbers))), key=sum)[: most // 2]
    return [
        Addition(Column(groups[group]), mean_of=numbers[number], distance=distance)
        for group, number in places
        for distance in (False, True)
    ]


def crosses(
    sources: Sequence[Source], size: int, most: int, order: Sequence[str]
) -> list[Addition]:
    """Two ranges of one number are not crossed, but two parts of one date are."""
    found = []
    for some in _combinations(sources, size, most):
        parts = list(dict.fromkeys(part for source in some for part in source.level_parts))
        parts.sort(key=lambda part: order.index(part.columns[0]))
        whole = [part.columns for part in parts if not part.follows_calendar]
        if len(set(whole)) == len(whole):
            found.append(Addition(as_source(tuple(parts))))
    return list(dict.fromkeys(found))


def screen(
    data: SearchData,
    task: tuple[Sequence[Addition], Sequence[Source], Floats, Ints | None, float],
    stop: Signal | None,
) -> tuple[list[list[Addition]], float]:
    """`screening.rank` as a task. Whatever repeats one of the `known` sources is left out."""
    additions, known, errors, units, least = task
    codes_of = coder(data)
    taken = (codes_of(Addition(source)) for source in known)
    return rank(codes_of, additions, errors, units, taken, least, stop)


def coder(data: SearchData) -> Callable[[Addition], Ints]:
    """What gives each row a code for its level, or for the range that its number is in."""
    table, observations = data.table, data.observations

    @cache
    def levels(source: Source) -> Ints:
        return source.fit(table, observations).levels(table).codes

    @cache
    def history(recent: Recent) -> np.ndarray:
        past = data.past
        shared = of_source(recent.source)
        fit = fit_feature(recent.source, recent.encoding, past.table, shared, shared=shared)
        values = to_dense(fit.training_values())[data.sample]
        numbers = values[:, np.nan_to_num(values).var(axis=0).argmax()]
        # One that only tells the time, as a large level's count does, is screened as a constant.
        return binned(numbers).astype(np.int8) * (not tells_time(numbers, data.observations))

    @lru_cache(maxsize=1)
    def of_source(source: Source) -> Observations:
        """A copy, which holds the sorted rows of one source for all of its encodings."""
        return replace(data.past.observations)

    def codes_of(addition: Addition) -> Ints:
        if isinstance(addition, Recent):
            return history(addition).astype(np.intp)
        if addition.as_number:
            return binned(addition.source.fit(table, observations).numbers(table))
        # Numbered as they first occur, so two crosses that part the rows alike get equal codes.
        codes = row_codes(map(levels, addition.source.level_parts), table.size)
        if addition.mean_of is None:
            return codes
        numbers = table.numbers(addition.mean_of)
        known = np.isfinite(numbers)
        means = np.bincount(codes, np.where(known, numbers, 0)) / np.bincount(codes, known).clip(1)
        return binned(numbers - means[codes] if addition.distance else means[codes])

    return codes_of


def _combinations(items: Sequence, size: int, most: int) -> list[tuple]:
    count = len(items)
    while comb(count, size) > most:
        count -= 1
    return list(combinations(items[:count], size))
