"""The target as the tree libraries are given it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from encexplorer.core.arrays import Floats
from encexplorer.core.observations import Observations
from encexplorer.core.rates import GAMMA_POWER, POISSON_POWER
from encexplorer.models.base import unit_weights
from encexplorer.models.losses import Loss

# Rows say little of a rare event, so for a rate the trees count evidence, which for Poisson is
# claims. These are the least that a leaf holds, and the amount that draws it towards no change.
_LEAF_EVIDENCE, _SHRINKAGE = 20.0, 300.0


@dataclass(frozen=True, eq=False)
class Labels:
    """Numbers come less their centre, since trees round 1,000,000,000.5 to a whole number.

    Rates come as multiples of the usual one, whose logarithm is the centre.
    """

    values: np.ndarray
    weights: Floats | None
    centre: float = 0.0
    is_rate: bool = False

    @classmethod
    def of(cls, observations: Observations) -> "Labels":
        target = observations.known_target
        if target.is_rate:
            loss, centre, _ = Loss.of(observations).standardised()
            return cls(loss.truth[:, 0], loss.weights[:, 0], centre, is_rate=True)
        if target.classes:
            return cls(target.values, unit_weights(observations))
        centre = float(np.median(target.values))
        return cls(target.values - centre, unit_weights(observations), centre)

    def restored(self, predictions: Floats) -> Floats:
        return predictions * np.exp(self.centre) if self.is_rate else predictions + self.centre

    @property
    def leaf_evidence(self) -> float:
        assert self.weights is not None
        return min(_LEAF_EVIDENCE, float(self.weights.sum()) / 10)


def rate_shrinkage(rows: int) -> float:
    """Less in a small table, or its trees could not follow a strong signal."""
    return min(_SHRINKAGE, rows / 4)


def lightgbm_rate_objective(power: float) -> dict[str, Any]:
    if power == POISSON_POWER:
        return {"objective": "poisson"}
    if power == GAMMA_POWER:
        return {"objective": "gamma"}
    return {"objective": "tweedie", "tweedie_variance_power": power}
