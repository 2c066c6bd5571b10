"""Hashing a table's rows, to enter them in a pipeline's fingerprint and ledger, or compare them."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Levels
from encexplorer.core.observations import Observations
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fingerprint import Fingerprint, count_rows
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.ledger import Hashes, Ledger, batch_hash, hash_rows, newest_rows
from encexplorer.sources import Clean

#: The rows' codes, and each code's position in the codebook.
Lookup: TypeAlias = tuple[Ints, Ints]

TRAINING_ROWS = (
    "These are rows that the encoder was fitted on, so their own targets or later rows leak into "
    "their values. Train a model on the cross-fitted table instead, which fit_transform gives "
    "and 'encexplorer fit --encoded' writes."
)
_MOST_FEATURES, _MOST_NUMBERS, _NUMBERS_TRIED, _ROWS_TRIED = 3, 2, 20, 200


def telling_features(fitted: FittedPipeline) -> list[int]:
    """Those with most levels. None if training rows get the values that new rows get."""
    features = fitted.features
    has_scheme = any(one.encoding.scheme not in (None, "in_sample") for one in features)
    if not (has_scheme or any(map(fitted.reads_earlier_rows, features))):
        return []
    by_step = {one.step: at for at, one in enumerate(features)}.values()
    return sorted(by_step, key=lambda at: -len(features[at].codebook.keys))[:_MOST_FEATURES]


def look_up(feature: Feature, levels: Levels) -> Lookup:
    book = feature.codebook
    own = book.keys is levels.keys  # as in training, where it spares building an index
    return levels.codes, np.arange(len(book.keys)) if own else book.positions(levels.keys)


def take_fingerprint(
    fitted: FittedPipeline, table: ColumnCache, levels: list[Levels]
) -> Fingerprint | None:
    """`levels` has the training rows' for each feature."""
    if not (features := telling_features(fitted)):
        return None
    tried = [source.numbers(table) for source in fitted.numbers[:_NUMBERS_TRIED]]
    by_variety = sorted(range(len(tried)), key=lambda at: -len(np.unique(tried[at][:_ROWS_TRIED])))
    numbers = by_variety[:_MOST_NUMBERS]
    lookups = [look_up(fitted.features[at], levels[at]) for at in features]
    counts = count_rows(lookups, [tried[at] for at in numbers], Fingerprint.buckets(table.size))
    return Fingerprint(tuple(features), tuple(numbers), counts)


def row_hashes(fitted: FittedPipeline, table: ColumnCache) -> tuple[Ints, Hashes, Hashes]:
    """Each row's time, a hash of that with its histories' levels, and one of all that is read."""
    timed = [one for one in fitted.features if one.at]
    assert timed[0].at
    times, own = timed[0].at.ticks(table), dict.fromkeys(one.source for one in timed)
    others = list(dict.fromkeys(one.source for one in fitted.features if one.source not in own))
    passed = (block.step for block in fitted.blocks if block.kind == "passed")
    others += [Clean(one, trim=True) for one in passed if _is_label(fitted, one.name)]
    places = hash_rows(times, [source.levels(table) for source in own])
    numbers = [source.numbers(table) for source in fitted.numbers]
    return times, places, hash_rows(places, [source.levels(table) for source in others], numbers)


def _is_label(fitted: FittedPipeline, name: str) -> bool:
    """A history's time may be text, and is hashed as the date that it spells."""
    times = {one.at.name for one in fitted.features if one.at}
    return fitted.schema.kinds[name] == "text" and name not in times


def open_ledger(
    fitted: FittedPipeline, table: ColumnCache, observations: Observations
) -> Ledger | None:
    """Of the training rows, where the pipeline has a history."""
    if (at := fitted.history_date) is None:
        return None
    kept, since = newest_rows(at.ticks(table))
    times, _, rows = row_hashes(fitted, table.take(kept))
    outcomes = np.full(len(kept), np.nan)
    if fitted.has_target_history:
        outcomes[:] = observations.known_target.values[kept]
    return Ledger(since, rows, times).with_batch(batch_hash(rows, outcomes))


def hashed_columns(fitted: FittedPipeline) -> list[str]:
    assert fitted.fingerprint
    sources = [fitted.features[at].source for at in fitted.fingerprint.features]
    sources += [fitted.numbers[at] for at in fitted.fingerprint.numbers]
    return list(dict.fromkeys(name for source in sources for name in source.columns))


def bucket_counts(
    fitted: FittedPipeline,
    table: ColumnCache,
    found: Mapping[int, Lookup],
    repeats: Floats | None = None,
) -> Ints:
    """To compare with the fingerprint. `found` has the features that were looked up already."""
    mark = fitted.fingerprint
    assert mark
    features = {at: fitted.features[at] for at in mark.features}
    lookups = [found.get(at) or look_up(f, f.source.levels(table)) for at, f in features.items()]
    numbers = [fitted.numbers[at].numbers(table) for at in mark.numbers]
    return count_rows(lookups, numbers, len(mark.counts), repeats)
