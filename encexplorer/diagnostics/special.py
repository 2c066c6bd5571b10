"""Special codes: numbers such as -9999 that stand for "no record" and are no quantity."""

import re

import numpy as np

from encexplorer.core.arrays import Floats

_NINES = re.compile(r"-?(9{2,}(\.9+)?|9+[5-8])")
_MOST_CODES = 10
_FEWEST_ROWS, _LEAST_SHARE = 5, 0.001
_SPIKE = 5  # times as many rows as the ordinary values next to it


def likely_special_codes(values: Floats) -> list[float]:
    """The values that recur, lie outside all the others, and look like codes.

    >>> likely_special_codes(np.append(np.arange(500.0, 700), [-9999] * 8))
    [-9999.0]
    """
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    recurring = counts >= max(_FEWEST_ROWS, _LEAST_SHARE * counts.sum())
    negative = distinct < 0
    few_negatives = negative.sum() <= _MOST_CODES and not (distinct[negative] % 1).any()
    coded = negative & few_negatives
    for at in np.flatnonzero(recurring):
        coded[at] |= bool(_NINES.fullmatch(f"{distinct[at]:.15g}"))
    ordinary, sizes = distinct[~coded], counts[~coded]
    if len(ordinary) < 3 or np.mean(ordinary % 10 == 9) > 0.5:  # Prices end in 9.
        return []
    found = [
        distinct[at]
        for at in np.flatnonzero(coded & recurring)
        if _stands_apart(distinct[at], counts[at], ordinary, sizes)
    ]
    # Any recurring number is a code if it is so far out that no measurement could be there.
    for end, others in ((0, ordinary[1:]), (-1, ordinary[:-1])):
        far = np.abs(others - ordinary[end]).min() / 5 > np.ptp(others)
        if far and len(others) > _MOST_CODES and recurring[~coded][end] and ordinary[end]:
            found.append(ordinary[end])
    return sorted(map(float, found))


def _stands_apart(value: float, count: int, ordinary: Floats, sizes: np.ndarray) -> bool:
    gap = max(ordinary[0] - value, value - ordinary[-1])
    neighbours = sizes[:3] if value < ordinary[0] else sizes[-3:]
    # A run of small negative numbers that leads up to 0 is the scale's own, as in temperatures.
    skips = value < 0 and gap > 1 and count >= neighbours.max() and gap > 5 * np.diff(ordinary)[0]
    return gap > 0 and (gap > np.ptp(ordinary) or count >= _SPIKE * neighbours.max() or skips)
