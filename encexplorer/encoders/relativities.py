"""A level's rate as a multiple of the overall rate, for counts and amounts."""

import numpy as np

from encexplorer.core.credibility import credibility
from encexplorer.core.statistics import LevelStats, mean_exposure
from encexplorer.core.target import RATE_TASKS
from encexplorer.encoders.means import FAMILY, smoothing_rows
from encexplorer.encoders.parameters import Parameter
from encexplorer.encoders.registry import Coding, encoder
from encexplorer.encoders.terms import Term, worked

_DUST = 1e-10  # of the expected total: what subtracting sums leaves of a total of 0


@encoder(
    "Relativity",
    FAMILY,
    "ln((O + k) / (E + k)), with O the level's total and E its exposure times the overall rate",
    Parameter(
        "smoothing",
        "auto",
        "number",
        "k, in the target's unit, such as claims. 0 is the raw ratio; auto estimates it.",
    ),
    tasks=RATE_TASKS,
    row_by_row=True,
)
def relativity(stats: LevelStats, smoothing: float | str) -> Coding:
    """The logarithm of the level's observed over its expected total, shrunk towards 0 as far as
    its credibility calls for. It is the scale of a Poisson or Tweedie GLM, whatever the unit of
    the exposure."""
    unit, rate = mean_exposure(stats.observations), float(stats.prior[0])
    expected, observed = stats.weight * unit * rate, stats.power_sum(1) * unit
    observed[observed <= _DUST * expected] = 0
    k = np.full_like(observed, smoothing_rows(stats, smoothing))
    if smoothing == "auto":
        k *= unit * rate
    elif not smoothing:
        claim = 1.0 if stats.target.task == "poisson" else credibility(stats).dispersion
        k[observed == 0] = claim / 2

    def derivation(entry: int, output: int) -> list[Term]:
        meaning = "added to both totals"
        if smoothing == "auto":
            meaning += ", and estimated from how much the levels differ"
        elif k[entry, 0] != smoothing:
            meaning += ": half a claim, since a total of 0 has no logarithm"
        return worked(
            "ln((O + k) / (E + k))",
            Term("O", observed, "the level's observed total"),
            Term("e", stats.weight * unit, "its exposure"),
            Term("r", rate, "the overall rate"),
            Term("E", "e * r", "its expected total"),
            Term("k", k, meaning),
        )

    values = np.log((observed + k) / (expected + k)) if rate else np.zeros_like(k)
    return Coding(values, derivation=derivation)
