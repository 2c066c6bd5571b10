"""The peak memory of ``encexplorer apply`` on a file, one ten times as long, and a wide one.

    python -m benchmarks.apply_memory [--rows 500000]

Each run is a process of its own. It needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ALLOWED_GROWTH = 0.2
_BLOCK_ROWS = 100_000
_WIDE_ROWS, _UNUSED_COLUMNS = 50_000, 1_000


def write_inputs(folder: Path, rows: int) -> None:
    """Ten categorical columns, of 3 to 30,000 levels, and five of numbers."""
    import numpy as np
    import pandas as pd

    from encexplorer import TableEncoder, save
    from encexplorer.export.tables import write_csv

    generator = np.random.default_rng(0)
    sizes = np.geomspace(3, 30_000, 10).astype(int)
    labels = [np.array([f"level {n}" for n in range(size)]) for size in sizes]

    def block(size: int) -> pd.DataFrame:
        texts = {f"text{n}": generator.choice(one, size) for n, one in enumerate(labels)}
        numbers = {f"number{n}": generator.normal(size=size).round(3) for n in range(5)}
        return pd.DataFrame(texts | numbers)

    encoder = TableEncoder().fit(block(_BLOCK_ROWS), generator.integers(2, size=_BLOCK_ROWS))
    save(encoder, folder / "pipeline.json")
    for length in (rows, 10 * rows):
        with (folder / f"{length}.csv").open("wb") as file:
            starts = range(0, length, _BLOCK_ROWS)
            write_csv((block(min(_BLOCK_ROWS, length - start)) for start in starts), file)
    with (folder / "wide.csv").open("wb") as file:
        unused = pd.DataFrame(generator.normal(size=(2_000, _UNUSED_COLUMNS)).round(3))
        write_csv((block(2_000).join(unused) for _ in range(_WIDE_ROWS // 2_000)), file)


def measure(folder: Path, rows: int | str, suffix: str) -> tuple[float, float]:
    """Peak resident megabytes, and CPU seconds."""
    out = folder / f"encoded{suffix}"
    command = ["apply", folder / "pipeline.json", folder / f"{rows}.csv", "--out", out]
    process = subprocess.Popen(
        [sys.executable, "-m", "encexplorer", *map(str, command)], stdout=subprocess.DEVNULL
    )
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit("encexplorer apply failed.")
    out.unlink()
    unit = 1 if sys.platform == "darwin" else 1024
    return used.ru_maxrss * unit / 1e6, used.ru_utime + used.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description="Peak memory of apply at 1× and 10× the rows.")
    parser.add_argument("--rows", type=int, default=500_000)
    rows, growths = parser.parse_args().rows, []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In another process, because a child's peak starts at the size of its parent.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_inputs, folder, rows).result()
        for suffix in (".parquet", ".csv"):
            peaks = []
            for length in (rows, 10 * rows):
                peak, seconds = measure(folder, length, suffix)
                size = (folder / f"{length}.csv").stat().st_size / 1e6
                print(
                    f"{length:>11,} rows, {size:4.0f} MB to {suffix:8}: "
                    f"peak {peak:4.0f} MB, {seconds:5.1f} CPU s",
                    flush=True,
                )
                peaks.append(peak)
            growths.append(peaks[1] / peaks[0] - 1)
            print(f"growth {growths[-1]:+.1%} (allowed {ALLOWED_GROWTH:.0%})")
        peak, seconds = measure(folder, "wide", ".csv")
        print(
            f"{_WIDE_ROWS:,} rows with {_UNUSED_COLUMNS:,} unused columns: "
            f"peak {peak:.0f} MB, {seconds:.1f} CPU s"
        )
    return int(max(growths) > ALLOWED_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
