"""A feature as a plain lookup table, for readers that cannot merge labels by themselves."""

from collections import defaultdict
from itertools import product
from math import prod

import numpy as np

from encexplorer.core.arrays import Matrix
from encexplorer.core.levels import Keys
from encexplorer.core.ordering import sorted_order
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.plans import source_title
from encexplorer.sources.clean import cleaned_key, listed_spellings

Labels = tuple[str | None, ...]  # what a row holds, one label for each source column
_MOST_ADDED_SPELLINGS = 1_000_000


def spelled_out(feature: Feature) -> tuple[list[Labels], Matrix]:
    """Every known spelling of every level, and its row of values."""
    sources = feature.source.level_parts
    parts, listed = len(sources), list(map(listed_spellings, sources))
    merged_into = defaultdict(list)
    for part, merges in enumerate(listed):
        for old, new in merges.items():
            merged_into[part, new].append(old)

    def spellings(part: int, label: str | None) -> list[str | None]:
        stays = label not in listed[part] and cleaned_key(sources[part], label) == label
        return [label] * stays + merged_into.get((part, label), [])

    keys = feature.codebook.keys
    levels = [
        (at, [spellings(*one) for one in enumerate(keys[at] if parts > 1 else (keys[at],))])
        for at in _reading_order(keys)
        if parts == 1 or isinstance(keys[at], tuple)
    ]
    counts = [prod(map(len, choices)) for _, choices in levels]
    if sum(counts) > len(levels) + sum(map(len, listed)) + _MOST_ADDED_SPELLINGS:
        raise EncexplorerError(
            f"The merged labels of {source_title(feature.source)!r} combine in {sum(counts):,} "
            "ways, too many for a lookup table. Merge them before crossing, or export to Python."
        )
    labels = [one for _, choices in levels for one in product(*choices)]
    positions = np.repeat(np.array([position for position, _ in levels], dtype=np.intp), counts)
    return labels, feature.codebook.values[positions]


def _reading_order(keys: Keys) -> list[int]:
    try:
        return sorted_order(keys).tolist()
    except UnicodeError:  # a label with a lone surrogate
        return list(range(len(keys)))


def values_for(feature: Feature, labels: list[Labels]) -> Matrix:
    """What ``transform`` gives rows that hold these labels, known or not."""
    return feature.codebook.table_for(
        [feature.key(row if len(row) > 1 else row[0]) for row in labels]
    )
