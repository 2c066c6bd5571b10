"""How common a level is."""

import numpy as np

from encexplorer.core.arrays import Floats
from encexplorer.core.columns import ColumnCache
from encexplorer.core.row_sums import EarlierRows
from encexplorer.encoders.registry import Coding, Vocabulary, encoder

FAMILY = "Counts"


def _count_so_far(earlier: EarlierRows, table: ColumnCache) -> Floats:
    return earlier.of_level()


def _share_so_far(earlier: EarlierRows, table: ColumnCache) -> Floats:
    rows = earlier.of_all_levels()
    return np.divide(earlier.of_level(), rows, out=np.zeros_like(rows), where=rows > 0)


@encoder("Count", FAMILY, "n, the rows of the level", gives="counts", from_earlier=_count_so_far)
def count(levels: Vocabulary) -> Coding:
    """Replaces a level by how often it occurs. It cannot leak the target, but levels that are
    equally common look the same."""
    return Coding(levels.weights[:, None])


@encoder("Frequency", FAMILY, "n / N, the level's share of all rows", from_earlier=_share_so_far)
def frequency(levels: Vocabulary) -> Coding:
    """The count as a share of the table, so that it keeps its meaning when you refit on more
    rows."""
    return Coding(levels.weights[:, None] / levels.weights.sum())
