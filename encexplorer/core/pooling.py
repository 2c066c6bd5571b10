"""Pooling rare levels before an encoder sees them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats
from encexplorer.core.codebook import Codebook
from encexplorer.core.levels import Key, Keys, Levels, key_array
from encexplorer.core.ordering import sorted_order


@dataclass(frozen=True, eq=False)
class Pool:
    """Rare levels that an encoder sees as the single level ``key``."""

    key: str
    members: Keys
    largest: Key  # the member whose place the pool takes in an order

    @classmethod
    def find(cls, levels: Levels, weights: Floats | None, min_count: float) -> "Pool | None":
        """The levels with fewer than ``min_count`` rows. Missing stays a level of its own."""
        if not min_count:
            return None
        counts = levels.counts(weights)
        rare = np.flatnonzero((counts > 0) & (counts < min_count) & pd.notna(levels.keys))
        if not len(rare):
            return None
        rare = rare[sorted_order(levels.keys[rare])]  # so that the rows' order does not matter
        members = levels.keys[rare]
        largest = members[counts[rare].argmax()]
        taken, name = set(levels.keys), "(rare)"
        while name in taken:
            name = f"({name})"
        return cls(name, members, largest)

    def gather(self, levels: Levels) -> Levels:
        members = set(self.members)
        placeless = members - {self.largest}
        order = levels.order and tuple(key for key in levels.order if key not in placeless)
        return replace(levels, order=order).relabel(lambda key: self.key if key in members else key)

    def placed_in(
        self, parameters: dict[str, Any], key_of: Callable[[Any], Key]
    ) -> tuple[dict[str, Any], Callable[[Any], Key]]:
        """An ``order`` or ``mapping`` and the way to read its labels, with the pool in it."""
        others, placed = set(self.members) - {self.largest}, dict(parameters)
        for name in ("order", "mapping"):
            if given := parameters.get(name):
                labels = {label: key_of(label) for label in given}
                gone = others | {self.largest} if self.key in labels.values() else others
                kept = [label for label, key in labels.items() if key not in gone]
                placed[name] = kept if name == "order" else {one: given[one] for one in kept}
        return placed, lambda label: self.key if key_of(label) == self.largest else key_of(label)

    def spread(self, codebook: Codebook) -> Codebook:
        """List each member under its own key, so that lookups need not know about pooling."""
        pooled = {self.key, *self.members}
        others = key_array(key for key in codebook.keys if key not in pooled)
        values = codebook.table_for([*others, *[self.key] * len(self.members)])
        return replace(codebook, keys=np.concatenate([others, self.members]), values=values)
