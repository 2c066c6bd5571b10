"""What another column is like within each level."""

from typing import Any

import numpy as np

from encexplorer.core.arrays import Floats
from encexplorer.core.columns import ColumnCache
from encexplorer.core.row_sums import EarlierRows
from encexplorer.encoders.parameters import Parameter
from encexplorer.encoders.registry import Coding, TrainingData, Vocabulary, encoder
from encexplorer.errors import EncexplorerError

FAMILY = "Other columns"


def _means(data: TrainingData, of: str | None, distance: bool) -> dict[str, Any]:
    if of is None:
        raise EncexplorerError(
            "group_mean needs the column of numbers to average, as in group_mean(of='area')."
        )
    numbers, levels, weights = data.table.numbers(of), data.levels, data.observations.weights
    known = np.isfinite(numbers)
    weights = known * (1.0 if weights is None else weights)
    if not weights.any():
        raise EncexplorerError(f"{of!r} holds no numbers to average. Choose another column.")
    numbers = np.where(known, numbers, 0)
    overall = float(np.average(numbers, weights=weights))
    sizes, sums = levels.counts(weights), levels.counts(weights * numbers)
    seen = levels.counts(data.observations.weights) > 0
    means = np.divide(sums, sizes, out=np.full(len(sizes), overall), where=sizes > 0)
    return {"coding": Coding(means[seen, None], overall, keys=levels.keys[seen])}


def _mean_so_far(earlier: EarlierRows, table: ColumnCache, of: str, distance: bool) -> Floats:
    numbers = table.numbers(of)
    known = np.isfinite(numbers)
    sizes, sums = earlier.of_level(known * 1.0), earlier.of_level(np.where(known, numbers, 0))
    return np.divide(sums, sizes, out=np.full_like(sums, np.nan), where=sizes > 0)


@encoder(
    "Group mean",
    FAMILY,
    "the mean of another column over the level's rows",
    Parameter("of", None, "column", "The column of numbers to average.", required=True),
    Parameter("distance", False, "flag", "Add the row's own number minus that mean."),
    neutral="the overall mean",
    prepare=_means,
    from_earlier=_mean_so_far,
    needs_setup=True,
)
def group_mean(levels: Vocabulary, coding: Coding) -> Coding:
    """Describes a level by another column, such as a district by the mean area of its houses. The
    distance then says whether a house is large for its district. It does not use the target."""
    return coding
