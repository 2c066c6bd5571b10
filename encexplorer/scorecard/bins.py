"""A column's bins as the card and the editor list them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Ints
from encexplorer.core.levels import Key
from encexplorer.core.observations import Observations
from encexplorer.core.text import key_text
from encexplorer.pipeline.features import Fit
from encexplorer.scorecard.scores import whole_if_possible
from encexplorer.sources import Bins

UNSEEN = "(any other)"
_MOST_NAMED = 20  # of one group's levels


@dataclass(frozen=True)
class Bin:
    label: str
    rows: float
    events: float
    woe: float


def bins_of(fit: Fit, observations: Observations) -> tuple[tuple[Bin, ...], Ints]:
    """The bins, and each source level's place among them. An empty bin has a WOE of 0.

    Ranges rise. Categories go from the safest to the riskiest, and then come unseen ones.
    """
    levels, book = fit.source_levels, fit.feature.codebook
    woe = book.table_for(levels.keys)[:, 0]
    if isinstance(source := fit.feature.source, Bins) and fit.feature.encoding.name == "woe":
        labels = list(map(key_text, source.keys))
        place = np.array([source.keys.index(key) for key in levels.keys], dtype=np.intp)
    else:
        group = np.empty(len(woe), dtype=np.intp)
        group[levels.codes] = fit.levels.codes  # rare levels are pooled there
        if fit.feature.encoding.name != "woe":
            group[:] = 0
        place = np.unique(np.column_stack([woe, group]), axis=0, return_inverse=True)[1].ravel()
        members: list[list[Key]] = [[] for _ in range(place.max() + 1)]
        for at in np.argsort(-levels.counts(observations.weights), kind="stable").tolist():
            members[place[at]].append(levels.keys[at])
        labels = [*map(_label, members), UNSEEN]
    of_row, weights = place[levels.codes], observations.weights
    events = observations.known_target.values * (1.0 if weights is None else weights)
    values = np.zeros(len(labels))
    values[place] = woe
    sums = (np.bincount(of_row, each, len(labels)).astype(float) for each in (weights, events))
    return tuple(map(Bin, labels, *(each.tolist() for each in (*sums, values)))), place


def bin_table(bins: Sequence[Bin]) -> pd.DataFrame:
    rows, events, woe = np.array([(b.rows, b.events, b.woe) for b in bins]).reshape(-1, 3).T
    others = rows - events
    gap = events / (events.sum() or 1) - others / (others.sum() or 1)
    return pd.DataFrame(
        {
            "level": pd.Series([one.label for one in bins], dtype=str),
            "rows": whole_if_possible(rows),
            "events": whole_if_possible(events),
            "rate": events / np.where(rows > 0, rows, np.nan),
            "woe": woe,
            "iv": np.maximum(gap * woe, 0) + 0.0,
        }
    )


def _label(members: list[Key]) -> str:
    named = " | ".join(map(key_text, members[:_MOST_NAMED]))
    return named + (f" and {len(members) - _MOST_NAMED:,} more" * (len(members) > _MOST_NAMED))
