"""Ten times the rows. Each size runs in a process of its own, so that peaks do not mix."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from benchmarks.speed.measure import Line, seconds
from benchmarks.speed.tables import long_tailed
from encexplorer import TableEncoder

MB = 1e6


def _encode(encoder: TableEncoder, path: Path) -> tuple[float, float, float]:
    """Seconds; the peak, with the input but not the interpreter; and input plus output."""
    process, done = psutil.Process(), threading.Event()
    before = peak = process.memory_info().rss
    X = pd.read_feather(path)
    y = X.pop("y")

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.002):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch).start()
    encoded = encoder.fit_transform(X, y)
    done.set()
    size = X.memory_usage(deep=True).sum() + y.nbytes + encoded.memory_usage().sum()
    del encoded
    return seconds(lambda: encoder.fit_transform(X, y), 3), (peak - before) / MB, size / MB


def measure(
    encoder: TableEncoder, table: Callable[[int], Any], rows: int
) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.feather")
        X, y = table(rows)
        X.assign(y=y).to_feather(path, compression="uncompressed")
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(_encode, encoder, path).result()


def ten_times_the_rows() -> Iterator[Line]:
    sizes = (measure(TableEncoder(), long_tailed, rows) for rows in (10**6, 10**7))
    (small_time, small_peak, _), (time, peak, size) = sizes
    work = "`target`, 10,000,000 rows"
    yield Line(work, time, "1,000,000 rows", small_time, within=13)
    yield Line("its peak memory", peak, "1,000,000 rows", small_peak, within=11, unit="MB")
    yield Line("its peak memory", peak, "input plus output", size, within=3, unit="MB")
