"""Pooling rare levels before an encoder sees them."""

from dataclasses import dataclass, replace

import numpy as np

from encexplorer.core.arrays import Floats
from encexplorer.core.codebook import Codebook
from encexplorer.core.levels import Keys, Levels, key_array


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
