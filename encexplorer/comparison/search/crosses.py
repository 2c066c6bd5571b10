"""Ranking crosses without fitting a model.

A cross is worth trying when the rows that share one of its levels also share the errors of the
best model so far. That takes a few sums for each cross, so hundreds can be screened.
"""

import zlib
from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

from encexplorer.comparison.search.evidence import weights_of
from encexplorer.comparison.search.trials import Ground
from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.levels import Levels
from encexplorer.pipeline.plans import Source
from encexplorer.tasks import Signal, stop_if

# Rows × outputs × crosses that one screening may read.
_SCREENED_CELLS = 40_000_000
_MOST_SCREENED = 2_000
# Imaginary rows in each level, so that the pairs of rows in small levels count for less.
_DAMPING = 5


def candidates(columns: Sequence[str], size: int, cells: int) -> list[Source]:
    """Every cross of `size` among as many of the first columns as the budget allows."""
    most = min(max(_SCREENED_CELLS // cells, 10), _MOST_SCREENED)
    count = len(columns)
    while comb(count, size) > most:
        count -= 1
    return list(combinations(columns[:count], size))


def rank_crosses(
    ground: Ground, task: tuple[Sequence[Source], Floats], stop: Signal | None
) -> list[Source]:
    """The likeliest first. A cross that parts the rows as fewer columns do is left out."""
    sources, residuals = task
    levels, observations = ground.rows.levels, ground.rows.observations
    weights = weights_of(observations)
    errors = ((residuals - np.average(residuals, axis=0, weights=weights)) * weights[:, None]).T
    errors = np.ascontiguousarray(errors / (np.abs(errors).max() or 1))

    def codes_of(source: Source) -> Ints:
        return _crossed([levels[name] for name in source])

    smaller = {some for source in sources for some in combinations(source, len(source) - 1)}
    seen = {_fingerprint(codes_of(source)) for source in smaller}
    promise = {}
    for source in sources:
        stop_if(stop)
        codes = codes_of(source)
        if (fingerprint := _fingerprint(codes)) not in seen:
            seen.add(fingerprint)
            promise[source] = agreement(codes, errors, observations.groups)
    return sorted(promise, key=lambda source: -promise[source])


def agreement(codes: Ints, errors: Floats, groups: Ints | None) -> float:
    """How much the errors (outputs × rows) of a level's rows agree, in standard errors.

    It sums the products over pairs of rows. A pair within one group is left out, because a
    group's rows never inform each other.
    """
    if groups is not None:
        cells, found = pd.factorize(groups * (codes.max() + 1) + codes)
        errors = np.array([np.bincount(cells, output) for output in errors])
        codes = found % (codes.max() + 1)
    share = 1 / (np.bincount(codes) + _DAMPING)
    total = variance = 0.0
    for output in errors:
        squares = output * output
        sums, powers, fourths = (
            np.bincount(codes, x) for x in (output, squares, squares * squares)
        )
        total += (share * (sums * sums - powers)).sum()
        variance += 2 * (share * share * (powers * powers - fourths)).sum()
    return float(total / np.sqrt(variance)) if variance > 0 else -np.inf


def _crossed(columns: Sequence[Levels]) -> Ints:
    """Numbered as they first occur, so two crosses that part the rows alike get equal codes."""
    codes = np.zeros_like(columns[0].codes)
    for column in columns:
        codes = pd.factorize(codes * len(column.keys) + column.codes)[0]
    return codes


def _fingerprint(codes: Ints) -> tuple[int, int]:
    return int(codes.sum()), zlib.crc32(codes.tobytes())
