"""Dates and phrases, against skrub."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.speed.measure import Line, seconds
from encexplorer import TableEncoder


def dates() -> Iterator[Line]:
    from skrub import DatetimeEncoder

    elapsed = np.random.default_rng(0).integers(5 * 365 * 86_400, size=1_000_000)
    X = pd.DataFrame({"at": pd.Timestamp("2020-01-01") + pd.to_timedelta(elapsed, "s")})
    ours = seconds(lambda: TableEncoder({"at": "date_parts"}).fit_transform(X))
    peer = DatetimeEncoder("minute", add_weekday=True, add_day_of_year=True)  # also eight outputs
    theirs = seconds(lambda: peer.fit_transform(X["at"]))
    yield Line("`date_parts`, 1,000,000 rows", ours, "skrub's `DatetimeEncoder`", theirs, faster=1)


def phrases() -> Iterator[Line]:
    from skrub import StringEncoder

    generator = np.random.default_rng(0)
    letters = np.array(list("etaoinshrdlucmfwypvbg"))
    words = np.array(
        ["".join(generator.choice(letters, n)) for n in generator.integers(3, 10, 3000)]
    )
    chosen = generator.integers(len(words), size=(100_000, 3))
    X = pd.DataFrame({"title": list(map(" ".join, words[chosen]))})
    y = generator.normal(size=len(words))[chosen].sum(axis=1) + generator.normal(size=len(X))
    ours = seconds(lambda: TableEncoder("ngram_target").fit_transform(X, y), runs=2)
    theirs = seconds(lambda: StringEncoder().fit_transform(X["title"]), runs=2)
    yield Line("`ngram_target`, 100,000 labels", ours, "skrub's `StringEncoder`", theirs, faster=1)
