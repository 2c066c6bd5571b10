"""Fitting on a table that does not fit in memory.

    python -m benchmarks.engines FOLDER [--rows 100000000] [--spark]

It writes Parquet files to FOLDER the first time. Each measurement runs in a process of its own.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path
from typing import Any

import duckdb

from benchmarks.speed.measure import HEAD, Line
from benchmarks.speed.tables import LEVELS
from encexplorer import TableEncoder

COLUMNS = [f"of_{count}" for count in LEVELS]
FILES = 10


def write(folder: Path, rows: int) -> list[str]:
    """Long-tailed text columns, and a binary target that depends on the first."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{rows}_{part}.parquet" for part in range(FILES)]
    share = "(HASH(i * 7 + {}) % 1000003 / 1000003)"
    cells = [
        f"'level_' || CAST(FLOOR(POW({count + 1}, {share.format(at)})) AS INTEGER) AS of_{count}"
        for at, count in enumerate(LEVELS)
    ]
    target = f"CAST({share.format(6)} < 0.1 + 0.3 * {share.format(0)} AS INTEGER) AS y"
    for part, path in enumerate(paths):
        if not path.exists():
            span = f"{part * rows // FILES}, {(part + 1) * rows // FILES}"
            duckdb.sql(f"SELECT {', '.join(cells)}, {target} FROM range({span}) t(i)").to_parquet(
                str(path)
            )
    return list(map(str, paths))


def in_duckdb(paths: list[str], ours: bool) -> tuple[float, float]:
    """The best seconds of three runs, and the process's peak megabytes."""
    times = []
    for _ in range(3):
        with duckdb.connect(config={"memory_limit": "1GB"}) as connection:
            connection.execute("SET enable_progress_bar = false")
            rows, start = connection.read_parquet(paths), time.perf_counter()
            if ours:
                TableEncoder("target").fit(rows, "y")
            for name in COLUMNS * (not ours):
                rows.aggregate(f"{name}, COUNT(*), SUM(y)", name).to_arrow_table()
            times.append(time.perf_counter() - start)
    return min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def in_spark(paths: list[str]) -> tuple[float, float]:
    """Our seconds, and those of StringIndexer with Spark's TargetEncoder, which takes codes."""
    from pyspark.ml import Pipeline
    from pyspark.ml.feature import StringIndexer, TargetEncoder

    from tests.spark import spark_session

    codes, outputs = ([f"{name}_{ending}" for name in COLUMNS] for ending in ("code", "mean"))
    usual: dict[str, Any] = {
        "spark.driver.memory": "4g",
        "spark.driver.extraJavaOptions": "",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.codegen.wholeStage": "true",
        "spark.sql.codegen.factoryMode": "FALLBACK",
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        spark_session(Path(folder), "local[2]", **usual) as spark,
    ):
        theirs = Pipeline(
            stages=[
                StringIndexer(inputCols=COLUMNS, outputCols=codes),
                TargetEncoder(
                    inputCols=codes, outputCols=outputs, labelCol="y", targetType="binary"
                ),
            ]
        )
        times = []
        for limit in (1000, None):  # The first round warms the JVM up.
            rows = spark.read.parquet(*paths)
            rows = rows.limit(limit) if limit else rows
            for fit in (lambda rows: TableEncoder("target").fit(rows, "y"), theirs.fit):
                start = time.perf_counter()
                fit(rows)
                times.append(time.perf_counter() - start)
    return times[2], times[3]


def alone(work: Any, *arguments: Any) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument(
        "--spark", action="store_true", help="also time Spark on a tenth of the rows"
    )
    args = parser.parse_args()
    paths, tenth = write(args.folder, args.rows), f"{args.rows // FILES:,} rows"
    (ours, peak), (theirs, _) = alone(in_duckdb, paths, True), alone(in_duckdb, paths, False)
    print(HEAD)
    print(
        Line(f"`fit` in DuckDB, {args.rows:,} rows", ours, "its five GROUP BYs", theirs, within=1.5)
    )
    print(
        Line(
            "its peak memory",
            peak,
            tenth,
            alone(in_duckdb, paths[:1], True)[1],
            within=1.5,
            unit="MB",
        )
    )
    if args.spark:
        ours, theirs = alone(in_spark, paths[:1])
        print(Line(f"`fit` in Spark, {tenth}", ours, "its `TargetEncoder`", theirs, within=1))
