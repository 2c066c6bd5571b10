"""The values that the rows of a fold would get in service, where histories are kept up to date."""

from collections.abc import Sequence
from functools import cache, partial, reduce

import numpy as np

from encexplorer.core.arrays import Floats, Ints, Matrix
from encexplorer.core.columns import ColumnCache
from encexplorer.core.decayed_sums import Events
from encexplorer.core.hindsight import Hindsight
from encexplorer.core.observations import Observations
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import Values
from encexplorer.pipeline.fitting import PlanFit
from encexplorer.pipeline.histories import Rows

Labelled = tuple[ColumnCache, Observations]


def fold_values(
    fit: PlanFit,
    table: ColumnCache,
    observations: Observations,
    train: Ints,
    valid: Ints | Labelled,
) -> tuple[Values, Values]:
    """For the rows ``train``, which ``fit`` was fitted on, and for ``valid``.

    A row's history is every earlier row of ``table``, and of ``valid`` if that is a table of its
    own, as far as ``known_at`` and ``lag`` allow. All else, the prior too, comes from the fit.
    """
    features, parts = fit.fitted.features, [(table, observations)]
    if isinstance(valid, tuple):
        parts.append(valid)
        later, valid = valid[0], np.arange(valid[0].size) + table.size
    else:
        later = table.take(valid)
    replay = _Replay(parts)
    replayed = cache(lambda at: replay.values(features[at]))

    def training(at: int) -> Matrix:
        return replayed(at)[train] if features[at].history else fit.training_values(at)

    def validation(at: int) -> Matrix:
        return replayed(at)[valid] if features[at].history else features[at].encode(later)

    return training, validation


class _Replay:
    def __init__(self, parts: Sequence[Labelled]) -> None:
        self._parts = parts
        self._sorted: dict[object, tuple[list[Rows], Hindsight]] = {}

    def values(self, feature: Feature) -> Floats:
        history = feature.history
        assert history
        key = feature.source, feature.at, feature.encoding.parameters.get("min_count")
        if key not in self._sorted:
            self._sorted[key] = self._sort(feature)
        rows, hindsight = self._sorted[key]
        events = map(partial(Rows.events, history=history), rows)
        return hindsight.values(history, reduce(Events.joined, events))

    def _sort(self, feature: Feature) -> tuple[list[Rows], Hindsight]:
        rows = []
        for table, observations in self._parts:
            levels = feature.source.levels(table)
            feature, track = feature.with_levels(levels.keys)
            assert feature.at
            rows.append(Rows.of(track[levels.codes], feature.at.ticks(table), observations))
        tracks, times = zip(*((one.track, one.times) for one in rows), strict=True)
        return rows, Hindsight(np.concatenate(tracks), np.concatenate(times))
