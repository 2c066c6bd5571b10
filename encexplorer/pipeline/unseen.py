"""The safety net of ``transform``: noticing strange labels, and the training rows themselves."""

from difflib import get_close_matches

import numpy as np

from encexplorer.core.arrays import Ints, Matrix
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Levels
from encexplorer.core.text import key_text
from encexplorer.errors import listing
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.training_rows import Lookup, bucket_counts
from encexplorer.sources import Clean

FEWEST_UNSEEN_ROWS = 10


class UnseenWatch:
    """Looks new rows up, and notes each column with far more unseen rows than training predicts."""

    def __init__(self, fitted: FittedPipeline, table: ColumnCache, as_sparse: bool = False) -> None:
        self._fitted, self._table, self._as_sparse = fitted, table, as_sparse
        self._found: dict[int, tuple[str, str]] = {}
        self._lookups: dict[int, Lookup] = {}

    def values(self, position: int) -> Matrix:
        feature = self._fitted.features[position]
        levels = feature.source.levels(self._table)
        positions = feature.codebook.positions(levels.keys)
        if self._fitted.fingerprint and position in self._fitted.fingerprint.features:
            self._lookups[position] = levels.codes, positions
        unknown = np.flatnonzero(positions < 0)
        if len(unknown) and (words := self._too_many(feature, levels, unknown)):
            self._found[position] = feature.step.title, words
        return feature.look_up(levels, self._as_sparse, positions, self._table)

    def saw_training_rows(self) -> bool:
        mark, table = self._fitted.fingerprint, self._table
        if mark is None or not mark.could_be(table.size):
            return False
        return mark.matches(bucket_counts(self._fitted, table, self._lookups))

    @property
    def warning(self) -> str | None:
        if not self._found:
            return None
        found = [self._found[position] for position in sorted(self._found)]
        title, words = found[0]
        others = list(dict.fromkeys(other for other, _ in found if other != title))
        also = f" The same goes for {listing(others)}." if others else ""
        return f"In {title!r}, {words}.{also} Check that the labels are spelled as in training."

    def _too_many(self, feature: Feature, levels: Levels, unknown: Ints) -> str | None:
        source, distributions = feature.source, self._fitted.distributions
        trained = distributions.get(Clean(source)) or distributions.get(source)
        if source.is_cross or trained is None or trained.keys is None:
            return None
        # Training's single-row levels say how many new rows will be unseen. For an ID, that is all.
        usual = min(0.1 + 2 * trained.rare_share, 0.3 + trained.rare_share, 1)
        rows, counts = len(levels.codes), levels.counts()
        most = max(rows * usual + 4 * np.sqrt(rows * usual * (1 - usual)), FEWEST_UNSEEN_ROWS - 1)
        if counts[unknown].sum() <= most:
            return None
        known = set(trained.keys)  # An encoder may list only some of the training levels.
        unknown = unknown[[key not in known for key in levels.keys[unknown]]]
        if counts[unknown].sum() <= most:
            return None
        served = key_text(levels.keys[unknown[counts[unknown].argmax()]])
        common = list(map(key_text, trained.keys[np.argsort(-trained.counts, kind="stable")[:200]]))
        nearest = (*get_close_matches(served, common, 1, 0.3), common[0])[0]
        return (
            f"{counts[unknown].sum() / rows:.0%} of the rows hold a level that training never saw, "
            f"such as {served!r:.80}, where training had {nearest!r:.80}"
        )
