"""Spark with executors in processes of their own, on which encexplorer never runs."""

import shutil
import subprocess
import sys

from tests.browser.harness import ROOT
from tests.conftest import unavailable

RUN = """
import os, pathlib, sys
import pyspark
from encexplorer import TableEncoder
from tests.spark import spark_session

os.environ |= {"SPARK_HOME": pyspark.__path__[0], "SPARK_SCALA_VERSION": "2.13"}
settings = {
    "spark.executor.memory": "512m",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.shuffle.partitions": "2",
    "spark.master.rest.enabled": "false",
}
with spark_session(pathlib.Path(sys.argv[1]), "local-cluster[2,1,512]", **settings) as spark:
    rows = spark.range(0, 600, 1, 4).selectExpr("concat('v', id % 3) AS x", "int(id % 6 < 4) AS y")
    encoder = TableEncoder("m_estimate(m=100)")
    encoded = encoder.fit_transform(rows, "y").toArrow()
    print(encoder.codebook("x")["x"].round(9).tolist(), len(encoded), encoded["x"].null_count)
    print(spark.sparkContext.master)
"""


def test_a_fit_on_separate_executors(tmp_path):
    if not shutil.which("java"):
        unavailable("Java is not on PATH")
    command = [sys.executable, "-c", RUN, tmp_path]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    # The prior is 2/3, and of 200 rows each, 200, 100 and 100 are events.
    expected = [round((events + 200 / 3) / 300, 9) for events in (200, 100, 100)]
    assert ran.stdout.splitlines()[-2:] == [f"{expected} 600 0", "local-cluster[2,1,512]"], (
        ran.stderr[-3000:]
    )
