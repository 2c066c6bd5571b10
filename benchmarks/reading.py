"""CPU time and peak memory of reading large CSV files: python -m benchmarks.reading"""

import gzip
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from encexplorer import read_table
from encexplorer.dataset.samples import SAMPLES
from encexplorer.reading.streaming import read_chunks

MILLION = 1_000_000
RUNS = [
    ("flights", 1, "whole"),
    ("distinct", 1, "whole"),
    ("flights", 1, "chunks"),
    ("flights", 4, "chunks"),
]


def write(path: str, table: str, millions: str) -> None:
    """The flights sample over and over, or a table where most cells differ from all others."""
    rows = int(millions) * MILLION
    if table == "flights":
        header, *lines = gzip.decompress(SAMPLES["nyc_flights"].path.read_bytes()).splitlines(True)
        Path(path).write_bytes(header + b"".join((lines * (rows // len(lines) + 1))[:rows]))
        return
    rng = np.random.default_rng(0)
    columns = {"time": pd.to_datetime(rng.integers(0, 10**9, rows), unit="s")}
    columns |= {f"x{n}": rng.normal(size=rows) for n in range(4)}
    columns |= {
        f"c{n}": np.char.add("k", rng.integers(0, 10**n, rows).astype(str)) for n in range(2, 7)
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def read(path: str, how: str) -> None:
    start = time.process_time()
    if how == "whole":
        rows = len(read_table(path).frame)
    else:
        like = {"date": "date", "hour": "number", "distance": "number"}
        rows = sum(len(frame) for frame, _ in read_chunks(path, like=like))
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    size = Path(path).stat().st_size / MILLION
    print(
        f"{rows:,} rows, {size:.0f} MB, {how}: {seconds:.1f} s, peak {peak * 1024 / MILLION:.0f} MB"
    )


def main() -> None:
    # Each step has its own process, so that one's peak does not hide the next's.
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/table.csv"
        for table, millions, how in RUNS:
            subprocess.run(
                [sys.executable, __file__, "write", path, table, str(millions)], check=True
            )
            print(table, end=": ", flush=True)
            subprocess.run([sys.executable, __file__, "read", path, how], check=True)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        {"write": write, "read": read}[sys.argv[1]](*sys.argv[2:])
