"""Fitting on a table that does not fit in memory.

    python -m benchmarks.engines FOLDER [--table long_tailed] [--table even] [--rows N] [--spark]
    python -m benchmarks.engines FOLDER --table events [--rows N]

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
#: Each table's usual rows, and a row's level from the count of levels and a share from 0 to 1.
TABLES = {
    "long_tailed": (100_000_000, "POW({count} + 1, {share})"),
    "even": (30_000_000, "{count} * {share}"),
}
EVENTS = 5_000_000
HISTORY = [
    "recent_target(at=at, half_life='1h')",  # A year is nearly 9,000 of these.
    "recent_count(at=at, half_life='7D')",
    "time_since(at=at)",
]


def write(folder: Path, table: str, rows: int) -> list[str]:
    """Text columns, and a binary target that depends on the first."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{table}_{rows}_{part}.parquet" for part in range(FILES)]
    share = "(HASH(i * 7 + {}) % 1000003 / 1000003)"
    levels = (
        TABLES[table][1].format(count=n, share=share.format(at)) for at, n in enumerate(LEVELS)
    )
    cells = [
        f"'level_' || CAST(FLOOR({level}) AS INTEGER) AS {name}"
        for level, name in zip(levels, COLUMNS, strict=True)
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


def write_events(folder: Path, rows: int) -> Path:
    """A year of payments on 100,000 cards, in no order."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (path := folder / f"events_{rows}.parquet").exists():
        duckdb.sql(
            f"""SELECT 'card_' || HASH(i) % 100000 AS card, (HASH(i, 1) % 20 = 0)::INTEGER AS y,
                TIMESTAMP '2024-01-01' + TO_SECONDS(HASH(i, 2) % 31536000) AS "at"
            FROM range({rows}) t(i)"""
        ).to_parquet(str(path))
    return path


def history_in_duckdb(path: Path) -> tuple[float, float]:
    """The CPU seconds to fit and to write the training table, and the peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        settings: Any = {"memory_limit": "300MB", "temp_directory": folder}
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            rows, start = connection.read_parquet(str(path)), time.process_time()
            training = TableEncoder({"card": HISTORY}, lag="1h").fit_transform(
                rows, "y", known_at="1D"
            )
            training.to_parquet(f"{folder}/training.parquet")
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def measure_events(folder: Path, rows: int) -> None:
    (ours, peak), (few, least) = (
        alone(history_in_duckdb, write_events(folder, size)) for size in (rows, rows // 10)
    )
    work, tenth = f"Three histories in DuckDB, {rows:,} rows, CPU time", f"{rows // 10:,} rows"
    print(Line(work, ours, tenth, few, within=12))
    print(Line("its peak memory", peak, tenth, least, within=1.5, unit="MB"))


def alone(work: Any, *arguments: Any) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def measure(folder: Path, table: str, rows: int, spark: bool) -> None:
    paths, tenth = write(folder, table, rows), f"{rows // FILES:,} rows"
    (ours, peak), (theirs, _) = alone(in_duckdb, paths, True), alone(in_duckdb, paths, False)
    work = f"`fit` in DuckDB, {rows:,} rows, {table.replace('_', '-')} levels"
    print(Line(work, ours, "its five GROUP BYs", theirs, within=1.5))
    least = alone(in_duckdb, paths[:1], True)[1]
    print(Line("its peak memory", peak, tenth, least, within=1.5, unit="MB"))
    if spark:
        ours, theirs = alone(in_spark, paths[:1])
        print(Line(f"`fit` in Spark, {tenth}", ours, "its `TargetEncoder`", theirs, within=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--table", choices=[*TABLES, "events"], action="append", help="(default: all)"
    )
    parser.add_argument("--rows", type=int, help="(default: the table's own)")
    parser.add_argument(
        "--spark", action="store_true", help="also time Spark on a tenth of the rows"
    )
    args = parser.parse_args()
    print(HEAD)
    for table in args.table or [*TABLES, "events"]:
        if table == "events":
            measure_events(args.folder, args.rows or EVENTS)
        else:
            measure(args.folder, table, args.rows or TABLES[table][0], args.spark)
