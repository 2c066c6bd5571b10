"""The Python export, in an environment that has only NumPy and pandas 2.2."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
from uv import find_uv_bin

from encexplorer import Bins, TableEncoder, save
from tests.conftest import unavailable
from tests.export.helpers import assert_same, awkward_rows, awkward_training, every_encoding

DAYS = ["31/12/2023 23:59", "29/02/2024 08:00"]
RUN = """
import importlib.util, json, sys
import pandas as pd
from pipeline import transform, transform_one

assert pd.__version__.startswith("2.2.") and not importlib.util.find_spec("encexplorer")
rows = pd.DataFrame(json.load(sys.stdin))
encoded = transform(rows)
assert pd.DataFrame(map(transform_one, rows.to_dict("records"))).equals(encoded)
assert transform(rows.astype({"label": "category"})).equals(encoded)
json.dump(encoded.to_dict("list"), sys.stdout)
"""


def test_the_whole_registry_on_pandas_2_2(tmp_path):
    def run(*command, **more):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **more)

    uv, python = find_uv_bin(), ("--python", sys.executable)
    installed = run(uv, "pip", "install", *python, "--target", ".", "pandas==2.2.*")
    if installed.returncode:
        unavailable(f"pandas 2.2 could not be installed: {installed.stderr[-200:]}")
    X, y = awkward_training()
    plan = {"label": every_encoding("binary"), "day": "date_parts", Bins("row", [9]): "count"}
    encoder = TableEncoder(plan).fit(X.assign(day=np.resize(DAYS, len(X))), y)
    save(encoder, tmp_path / "pipeline.py")
    rows = awkward_rows().assign(day=lambda rows: np.resize([*DAYS, None], len(rows)))
    # Without site-packages, only this folder and the standard library can be imported.
    ran = run(
        sys.executable, "-E", "-S", "-W", "error", "-c", RUN, input=json.dumps(rows.to_dict("list"))
    )
    assert ran.returncode == 0, ran.stderr
    assert_same(pd.DataFrame(json.loads(ran.stdout)), encoder.transform(rows))
