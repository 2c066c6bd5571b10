"""What happens to levels before an encoder sees them: merging labels and pooling rare ones."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from encexplorer.core.arrays import Floats
from encexplorer.core.codebook import Codebook
from encexplorer.core.levels import Keys, Levels, key_array
from encexplorer.core.text import clean_key, level_key, tidy_label


@dataclass(frozen=True, eq=False)
class LabelCleaner:
    """Merges labels in each source column, before any crossing.

    ``merges`` also lists every training spelling that ``normalize`` changed, so a reader that
    cannot fold case still gets all known levels right.
    """

    merges: Mapping[str | None, str | None] = field(default_factory=dict)
    normalize: bool = False

    @classmethod
    def fit(
        cls, columns: Iterable[Levels], merge: Mapping[str | None, str | None], normalize: bool
    ) -> "LabelCleaner":
        if not normalize:
            return cls(merge)
        by_hand = {old and tidy_label(old): new and tidy_label(new) for old, new in merge.items()}
        keys = (key for column in columns for key in column.keys)
        spellings = {key: new for key in keys if (new := clean_key(key, by_hand, True)) != key}
        return cls(by_hand | spellings, True)

    def key(self, label: object) -> str | None:
        return clean_key(level_key(label), self.merges, self.normalize)

    def __call__(self, levels: Levels) -> Levels:
        return levels.relabel(self.key) if self.merges or self.normalize else levels


@dataclass(frozen=True, eq=False)
class Pool:
    """Rare levels that an encoder sees as the single level ``key``."""

    key: str
    members: Keys

    @classmethod
    def find(cls, levels: Levels, weights: Floats | None, min_count: float) -> "Pool | None":
        """The levels with fewer than ``min_count`` rows. Missing stays a level of its own."""
        if not min_count:
            return None
        counts = levels.counts(weights)
        rare = levels.keys[(counts > 0) & (counts < min_count)]
        members = key_array(key for key in rare if key is not None)
        taken, name = set(levels.keys), "(rare)"
        while name in taken:
            name = f"({name})"
        return cls(name, members) if len(members) else None

    def gather(self, levels: Levels) -> Levels:
        members = set(self.members)
        return levels.relabel(lambda key: self.key if key in members else key)

    def spread(self, codebook: Codebook) -> Codebook:
        """List each member under its own key, so that lookups need not know about pooling."""
        pooled = {self.key, *self.members}
        others = key_array(key for key in codebook.keys if key not in pooled)
        values = codebook.table_for([*others, *[self.key] * len(self.members)])
        return replace(codebook, keys=np.concatenate([others, self.members]), values=values)
