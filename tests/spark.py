"""A real Spark on loopback, set up to start quickly and to do little work for small tables."""

import os
import shutil
import sys
from contextlib import contextmanager
from unittest import mock

from tests.conftest import unavailable

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    # The JVM would spend more time optimising its code than the tests spend running it.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    # Neither UTC nor a zone of the tests' data, so that a result which depends on it shows.
    "spark.sql.session.timeZone": "Asia/Kathmandu",
}


@contextmanager
def spark_session(folder, master="local[1]", **settings):
    """One at a time in a process: a session with another master needs a process of its own."""
    if not shutil.which("java"):
        unavailable("Java is not on PATH")
    from pyspark.sql import SparkSession

    places = {"spark.sql.warehouse.dir": str(folder / "tables"), "spark.local.dir": str(folder)}
    builder = SparkSession.builder.master(master).config(map=SETTINGS | places | settings)
    variables = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "PYSPARK_PYTHON": sys.executable,
    }
    with mock.patch.dict(os.environ, variables):
        session = builder.getOrCreate()
    try:
        yield session
    finally:
        session.stop()
