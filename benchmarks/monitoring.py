"""How often `check` raises a false alarm, what it catches, and how fast it is.

python -m benchmarks.monitoring calibration [--runs 200] [--long-runs 200]
python -m benchmarks.monitoring speed [--evidently PYTHON]
python -m benchmarks.monitoring memory
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from encexplorer import TableEncoder, save
from encexplorer.monitoring import check

# training rows, new rows, levels
SIZES = [
    *((100, 100, 5), (100, 100, 50), (100, 100, 5_000), (10_000, 100, 50), (1_000, 1_000, 500)),
    *((10_000, 10_000, 5_000), (100_000, 100_000, 5), (100_000, 100_000, 5_000)),
]


def draw(rows: int, levels: int, columns: int, generator: np.random.Generator) -> pd.DataFrame:
    """Every fifth column is an amount. The others are long-tailed and uniform labels in turn."""
    labels, tail = [f"level {n}" for n in range(levels)], 1 / np.arange(1, levels + 1)
    table = {}
    for at in range(columns):
        codes = generator.choice(levels, rows, p=None if at % 2 else tail / tail.sum())
        labelled = pd.Categorical.from_codes(codes, labels)
        table[f"x{at}"] = generator.lognormal(size=rows) if at % 5 == 4 else labelled
    return pd.DataFrame(table)


def _new_levels(table: pd.DataFrame, distinct: bool) -> pd.DataFrame:
    rows = np.arange(len(table))
    fresh = [f"new {n if distinct else 0}" for n in rows]
    return table.assign(x0=np.where(rows % 10 == 0, fresh, table["x0"].astype(object)))


FAULTS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "Renamed label": lambda t: t.assign(x0=t["x0"].cat.rename_categories({"level 0": "other"})),
    "Unit change": lambda t: t.assign(x4=t["x4"] * 100),
    "Gone blank": lambda t: t.assign(x1=None),
    "10% in one new level": lambda t: _new_levels(t, distinct=False),
    "10% in many new levels": lambda t: _new_levels(t, distinct=True),
}


def false_alarms(train: int, new: int, levels: int, columns: int, runs: int) -> list[float]:
    """The share of runs that fail, on severe and on moderate."""
    failed = []
    for seed in range(runs):
        generator = np.random.default_rng([seed, train, new, levels])
        encoder = TableEncoder("frequency").fit(draw(train, levels, columns, generator))
        found = check(encoder, draw(new, levels, columns, generator))
        failed.append([not found.passed, bool(found.findings)])
    return list(np.mean(failed, axis=0))


def caught(train: int, new: int, levels: int, runs: int) -> list[float]:
    """The share of runs that fail, for each fault, planted in one of five columns."""
    failed = []
    for seed in range(runs):
        generator = np.random.default_rng([seed, train, new, levels, 1])
        encoder = TableEncoder("frequency").fit(draw(train, levels, 5, generator))
        later = draw(new, levels, 5, generator)
        failed.append([not check(encoder, plant(later)).passed for plant in FAULTS.values()])
    return list(np.mean(failed, axis=0))


def calibration(runs: int, long_runs: int) -> None:
    heads = ["Training rows", "New rows", "Levels", "Runs", "False alarms", "On moderate", *FAULTS]
    print("| " + " | ".join(heads) + " |\n|" + "---|" * len(heads))
    for size in SIZES:
        count = long_runs if size[1] >= 10_000 else runs
        shares = [*false_alarms(*size, 50, count), *caught(*size, count)]
        cells = [*(f"{n:,}" for n in (*size, count)), *(f"{100 * share:g}" for share in shares)]
        print("| " + " | ".join(cells) + " |", flush=True)


def mixed(rows: int, seed: int) -> pd.DataFrame:
    """Five text columns of 5 to 50,000 levels, and two of numbers."""
    generator = np.random.default_rng(seed)
    table = {
        f"of_{levels}": pd.Series(generator.integers(levels, size=rows)).astype(str).radd("level ")
        for levels in (5, 50, 500, 5_000, 50_000)
    }
    return pd.DataFrame(table).assign(
        age=generator.normal(40, 9, rows), pay=generator.lognormal(size=rows)
    )


def _seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


_EVIDENTLY = """
import sys, time, pandas as pd
from evidently import Report
from evidently.presets import DataDriftPreset
train, later = map(pd.read_parquet, sys.argv[1:])
start = time.perf_counter()
Report([DataDriftPreset()]).run(current_data=later, reference_data=train)
print(f"{time.perf_counter() - start:.1f}")
"""


def speed(evidently: str | None, rows: int = 1_000_000) -> None:
    train, later = mixed(rows, 0), mixed(rows, 1)
    encoder = TableEncoder("target").fit(train, np.arange(rows) % 3 == 0)
    transform, checking = (
        _seconds(lambda: encoder.transform(later)),
        _seconds(lambda: check(encoder, later)),
    )
    print(
        f"transform {transform:.3f} s, check {checking:.3f} s: {checking / transform:.2f} times",
        flush=True,
    )
    if evidently:
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/train.parquet", f"{folder}/later.parquet"]
            for table, path in zip((train, later), paths, strict=True):
                table.to_parquet(path)
            print("Evidently's drift preset, in seconds:", flush=True)
            quiet = {"DO_NOT_TRACK": "1"}
            subprocess.run([evidently, "-c", _EVIDENTLY, *paths], check=True, env=quiet)


_PEAK = """
import sys
from encexplorer.monitoring import check
rows = check(*sys.argv[1:]).rows
peak = [line for line in open("/proc/self/status") if "VmHWM" in line][0].split()[1]
print(f"{rows:,} rows: {int(peak) / 1000:.0f} MB")
"""


def memory() -> None:
    """The peak memory of checking longer and longer CSV files, on Linux."""
    with tempfile.TemporaryDirectory() as folder:
        pipeline, file = Path(folder, "pipeline.json"), Path(folder, "later.csv")
        save(TableEncoder("frequency").fit(mixed(250_000, 0)), pipeline)
        head, body = mixed(250_000, 1).to_csv(index=False).split("\n", 1)
        for copies in (1, 4, 16):
            with file.open("w") as text:
                text.writelines([head + "\n", *[body] * copies])
            subprocess.run([sys.executable, "-c", _PEAK, pipeline, file], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("calibration", "speed", "memory"))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--long-runs", type=int, help="runs of 10,000 new rows or more")
    parser.add_argument("--evidently", metavar="PYTHON", help="a Python that has Evidently")
    args = parser.parse_args()
    if args.what == "calibration":
        calibration(args.runs, args.long_runs or args.runs)
    elif args.what == "speed":
        speed(args.evidently)
    else:
        memory()
