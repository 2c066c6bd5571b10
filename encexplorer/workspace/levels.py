"""A column's levels as an editor lists them: after its merges, in its order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from encexplorer.core.arrays import Bools
from encexplorer.core.caching import cached_property
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Key, Keys, Levels
from encexplorer.core.ordering import known_order, natural_order
from encexplorer.core.pooling import Pool, order_to_keep
from encexplorer.core.statistics import LevelStats, mean_exposure
from encexplorer.core.text import key_text
from encexplorer.core.text_functions import first_number
from encexplorer.dataset.dataset import Dataset
from encexplorer.pipeline.encoding import Encoding, encoder_of, reads_levels, settings_of
from encexplorer.pipeline.features import Fit, fit_source
from encexplorer.pipeline.plan import Plan
from encexplorer.sources import Clean, Column, Source
from encexplorer.sources.clean import Merges, cleaned_key, merged
from encexplorer.workspace import previews
from encexplorer.workspace.exploring import facts_of, suggested_order
from encexplorer.workspace.workspace import Workspace

STARTING_GROUPS = 3


@dataclass(frozen=True)
class ListedLevel:
    key: Key
    labels: tuple[Key, ...]  # those of the table that it stands for
    rows: float  # or their total weight
    mean: float  # of the target, or the share of its first class if it has more than two
    exposure: float  # or its rows, where the target has none
    rank: int | None  # what ordinal encoding gives it; None if the order leaves it out
    counted_as: Key  # its own key, or what the plan's encoder sees in its place after pooling


class Groups:
    """Which level each of a column's labels stands for. For a cross, the labels of its parts."""

    def __init__(self, dataset: Dataset, source: Source, merge: Merges, normalize: bool) -> None:
        self._labels = previews.labels_of(dataset, source)
        table, column = ColumnCache.of_levels({"x": self._labels}), Column("x")
        self._cleaner = merged(column, table, merge, normalize)
        plain = merged(column, table, merge, False)
        #: Each merged label, with the end of its chain of merges.
        self.merges: dict[Key, Key] = dict(plain.merge) if isinstance(plain, Clean) else {}

    @cached_property
    def labels(self) -> dict[Key, list[Key]]:
        """Those of each level, in their natural order."""
        keys, found = self._labels.keys, dict[Key, list[Key]]()
        for label in keys[natural_order(keys)]:
            found.setdefault(self.level_of(label), []).append(label)
        return found

    @cached_property
    def levels(self) -> Levels:
        return self._labels.relabel(self.level_of)

    def level_of(self, label: Key) -> Key:
        return cleaned_key(self._cleaner, label)

    def anchor(self, level: Key, order: Sequence[Key]) -> Key:
        """The label whose place in an order is the level's."""
        own = [label for label in order if self.level_of(label) == level]
        return next((label for label in own if label not in self.merges), own[0])

    def spelled_out(self, order: Sequence[Key]) -> tuple[Key, ...]:
        """With each level's unlisted labels beside it, and without the names of groups."""
        listed, labels = set(order), []
        for one in order:
            own = self.labels.get(self.level_of(one), [one])
            labels += [one] * (one in own) + [label for label in own if label not in listed]
        return tuple(dict.fromkeys(labels))


def groups_of(space: Workspace, source: Source) -> Groups:
    facts = facts_of(space, source)
    return space.cached(Groups, space.dataset, source, facts.merge or {}, bool(facts.normalize))


def listed_levels(space: Workspace, source: Source) -> list[ListedLevel]:
    """From the lowest to the highest, with what the export makes of each. Not for a cross."""
    groups, ranking = groups_of(space, source), _ranking(space, source)
    planned = next(filter(reads_levels, space.plan.get(source, ())), ranking)
    return space.cached(_listed, space.dataset, source, groups, ranking, planned)


def _listed(
    dataset: Dataset, source: Source, groups: Groups, ranking: Encoding, planned: Encoding
) -> list[ListedLevel]:
    ranks, pooled = _ranks(dataset, source, ranking), _pooled(dataset, source, planned)
    levels, observations = groups.levels, dataset.observations
    rows = dict(zip(levels.keys, levels.counts(observations.weights).tolist(), strict=True))
    with np.errstate(divide="ignore", invalid="ignore"):  # a level whose weights are all 0
        stats = LevelStats.of_all_rows(levels.codes, len(levels.keys), observations)
        means = dict(zip(levels.keys, stats.mean[:, 0].tolist(), strict=True))
    exposure = dict(zip(levels.keys, stats.weight[:, 0] * mean_exposure(observations), strict=True))
    return [
        ListedLevel(
            key,
            tuple(groups.labels[key]),
            rows[key],
            means[key],
            exposure[key],
            ranks.get(key),
            pooled.get(key, key),
        )
        for key in _in_order(groups, ranking.parameters.get("order"))
    ]


def in_order(space: Workspace, source: Source) -> list[Key]:
    """Every level. Those that the order leaves out come last, and then missing."""
    given = _ranking(space, source).parameters.get("order")
    return space.cached(_in_order, groups_of(space, source), given)


def _in_order(groups: Groups, given: Sequence[Key] | None) -> list[Key]:
    levels = groups.levels
    declared = given or levels.order or known_order(levels.keys) or ()
    natural = [key for key in levels.keys[natural_order(levels.keys)] if key is not None]
    every = dict.fromkeys([*map(groups.level_of, declared), *natural, None])
    return [key for key in every if key in groups.labels]


def unused_known_order(space: Workspace, source: Source) -> Sequence[str] | None:
    """The order of a known scale, unless the levels stand in it already."""
    if not (known := suggested_order(space, source)):
        return None
    wanted = dict.fromkeys(map(groups_of(space, source).level_of, known))
    shown = [key for key in in_order(space, source) if key in wanted]
    given = space.project.facts(source).order
    is_foreign = given and set(given).isdisjoint(known)
    return known if is_foreign or shown != [key for key in wanted if key in shown] else None


def matching(keys: Keys | Sequence[Key], text: str) -> Bools:
    """Which levels hold `text`, whatever its case."""
    wanted = text.casefold()
    return np.fromiter((wanted in key_text(key).casefold() for key in keys), bool, len(keys))


def whole_order(space: Workspace, source: Source, with_missing: bool = False) -> tuple[Key, ...]:
    """The present order as a fact: of every label, and of any other that was given a place."""
    groups, given = groups_of(space, source), facts_of(space, source).order or ()
    listed = set(map(groups.level_of, given))
    rest = [key for key in in_order(space, source) if key not in listed]
    return groups.spelled_out([*given, *(key for key in rest if with_missing or key is not None)])


def mapping_of(space: Workspace, source: Source, encoding: Encoding) -> dict[Key, float]:
    """The one that was given, or else the number in each label."""
    if given := settings_of(encoding)["mapping"]:
        return dict(given)
    groups = groups_of(space, source)
    numbers = {
        label: first_number(key_text(level)) for label, level in _labelled(groups, groups.labels)
    }
    return {label: number for label, number in numbers.items() if number is not None}


def starting_groups(space: Workspace, source: Source) -> dict[Key, int]:
    """Equal groups along the order, as something to edit."""
    keys = in_order(space, source)
    number = {key: at * min(STARTING_GROUPS, len(keys)) // len(keys) for at, key in enumerate(keys)}
    return {label: number[level] for label, level in _labelled(groups_of(space, source), keys)}


def _labelled(groups: Groups, levels: Iterable[Key]) -> list[tuple[Key, Key]]:
    return [(label, level) for level in levels for label in groups.labels[level]]


def _ranking(space: Workspace, source: Source) -> Encoding:
    """Ordinal encoding, with the order that the plan reads if it reads one."""
    ordered = (one for one in space.plan.get(source, ()) if encoder_of(one).takes_order)
    facts = facts_of(space, source)
    order = next((one.parameters for one in ordered), facts.parameters).get("order")
    return Encoding("ordinal", order=order, **facts.cleaning)


def _ranks(dataset: Dataset, source: Source, ranking: Encoding) -> dict[Key, int]:
    fit = Fit(source, ranking, dataset.levels, dataset.observations)
    keys = fit.source_levels.keys
    ranks = fit.feature.codebook.table_for(keys)[:, 0].astype(int).tolist()
    return {key: rank for key, rank in zip(keys, ranks, strict=True) if rank >= 0}


def _pooled(dataset: Dataset, source: Source, encoding: Encoding) -> Mapping[Key, Key]:
    settings: dict[str, Any] = settings_of(encoding)
    if not settings["min_count"]:
        return {}
    table, observations = dataset.levels, dataset.observations
    fitted = fit_source(source, encoding, table, observations, Plan())
    levels = fitted.levels(table)
    order = order_to_keep(levels, settings, partial(cleaned_key, fitted))
    pool = Pool.find(levels, observations.weights, settings["min_count"], order)
    return pool.seen_as if pool else {}
