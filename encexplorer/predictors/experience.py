"""The exposure and the claims behind each level of a rating table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from encexplorer.core.arrays import Floats
from encexplorer.core.levels import Key


@dataclass(frozen=True, eq=False)
class Experience:
    """Of one feature's levels in the training rows. Both amounts are weighted totals."""

    levels: tuple[Key, ...]
    exposure: Floats
    observed: Floats

    def to_json(self) -> dict[str, list[Any]]:
        return {
            "levels": [list(key) if isinstance(key, tuple) else key for key in self.levels],
            "exposure": self.exposure.tolist(),
            "observed": self.observed.tolist(),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Experience":
        levels = tuple(tuple(key) if isinstance(key, list) else key for key in data["levels"])
        amounts = np.array([data["exposure"], data["observed"]], dtype=float)
        if amounts.shape != (2, len(set(levels))) or not (amounts >= 0).all():
            raise ValueError("the exposures of its rating table are cut short or altered")
        return cls(levels, *amounts)
