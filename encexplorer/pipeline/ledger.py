"""Which rows a pipeline's histories hold, so that an update counts nothing twice.

A history is a few sums, which cannot tell their rows. So the ledger keeps a hash of each of the
newest rows, of each row that waits for its outcome, and of each batch.
"""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Bools, Floats, Ints, no_ints
from encexplorer.core.history import ALWAYS
from encexplorer.core.levels import Levels

Hashes: TypeAlias = Ints
REMEMBERED = 20_000  # rows, and batches


@dataclass(frozen=True, eq=False)
class Ledger:
    since: int = ALWAYS  # Rows before this time are forgotten, unless they wait.
    rows: Hashes = field(default_factory=no_ints)  # of those that wait for nothing
    times: Ints = field(default_factory=no_ints)  # of the same rows
    waiting: Hashes = field(default_factory=no_ints)
    #: Of the same rows' times and levels alone, which is all that their outcomes need to match.
    waiting_places: Hashes = field(default_factory=no_ints)
    batches: Hashes = field(default_factory=no_ints)

    def with_rows(self, rows: Hashes, times: Ints) -> "Ledger":
        rows, times = np.append(self.rows, rows), np.append(self.times, times)
        kept, since = newest_rows(times)
        kept = kept[times[kept] >= self.since]
        return replace(self, since=max(since, self.since), rows=rows[kept], times=times[kept])

    def with_batch(self, batch: int) -> "Ledger":
        return replace(self, batches=np.append(self.batches, batch)[-REMEMBERED:])

    def to_json(self) -> dict[str, Any]:
        arrays = {one.name: getattr(self, one.name) for one in fields(self)[1:]}
        packed = {
            k: base64.b64encode(v.astype("<i8").tobytes()).decode() for k, v in arrays.items()
        }
        return {"since": self.since} | packed

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Ledger":
        packed = (base64.b64decode(data[one.name], validate=True) for one in fields(cls)[1:])
        ledger = cls(int(data["since"]), *(np.frombuffer(one, "<i8") for one in packed))
        lengths = len(ledger.times), len(ledger.waiting_places)
        if (len(ledger.rows), len(ledger.waiting)) != lengths:
            raise ValueError("its ledger of rows is incomplete")
        return ledger


def newest_rows(times: Ints) -> tuple[Ints, int]:
    """The rows to remember, and the time before which none is."""
    if len(times) <= REMEMBERED:
        return np.arange(len(times)), ALWAYS
    since = int(np.partition(times, -REMEMBERED)[-REMEMBERED])
    later, tied = np.flatnonzero(times > since), np.flatnonzero(times == since)
    return np.append(later, tied[len(later) - REMEMBERED :]), since


def hash_rows(start: Ints, levels: Sequence[Levels], numbers: Sequence[Floats] = ()) -> Hashes:
    """``start`` has a whole number for each row, such as its time or its hash so far."""
    columns = [_hashed(np.array(list(map(ascii, one.keys)), object))[one.codes] for one in levels]
    for values in numbers:
        # A trip through text can change the last digit of a fraction.
        with np.errstate(over="ignore"):
            steady = np.where(values == np.rint(values), values, values.astype(np.float32))
        columns.append(_hashed(np.where(np.isnan(steady), np.inf, steady) + 0.0))
    hashes = _hashed(start)
    for column in columns:
        hashes = _hashed(hashes * 31 + column)
    return hashes


def batch_hash(rows: Hashes, outcomes: Floats) -> int:
    """The same in any order of the rows."""
    return int(hash_rows(rows, (), [outcomes]).sum())


def paired(mine: Hashes, theirs: Hashes) -> tuple[Bools, Bools]:
    """Which of each have a partner among the others. No hash is the partner of two."""

    def has_partner(own: Hashes, others: Hashes) -> Bools:
        order, others = np.argsort(own), np.sort(others)
        own, marked = own[order], np.empty(len(own), bool)
        partners = np.searchsorted(others, own, "right") - np.searchsorted(others, own)
        marked[order] = np.arange(len(own)) - np.searchsorted(own, own) < partners
        return marked

    return has_partner(mine, theirs), has_partner(theirs, mine)


def _hashed(values: np.ndarray) -> Hashes:
    return pd.util.hash_array(values, categorize=False).view(np.int64)
