"""Every encoder, in every format, gives what ``transform`` gives."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest

from encexplorer import EncexplorerError, Encoding, TableEncoder, load, save
from encexplorer.encoders import ENCODERS
from encexplorer.pipeline.encoding import within_sql
from encexplorer.queries import DIALECTS
from encexplorer.queries.features import needs_python
from tests.conftest import unavailable
from tests.export.helpers import (
    UNSEEN,
    assert_same,
    awkward_rows,
    awkward_training,
    every_encoding,
    query_of,
    run_onnx,
    run_python,
)

TASKS = ["binary", "multiclass", "regression", "poisson"]
COMPUTED = {"signed_hashing", "minhash", "similarity", "string_svd", "multi_hot", "manual"}
COMPUTED |= {"ngram_target"}


@cache
def fitted(task):
    """All encodings side by side. Those without the target are the same for every task."""
    plan = [one for one in every_encoding(task) if one.scheme or task == "binary"]
    return TableEncoder(plan, task=task).fit(*awkward_training(task=task))


def test_the_whole_registry_is_covered():
    used = {feature.encoding.name for task in TASKS for feature in fitted(task).pipeline_.features}
    assert used >= set(ENCODERS)


@pytest.mark.parametrize("task", TASKS)
def test_pickle_json_and_python(task, tmp_path):
    encoder, rows = fitted(task), awkward_rows()
    expected = encoder.transform(rows)
    save(encoder, tmp_path / "pipeline.pkl")
    save(encoder, tmp_path / "pipeline.json")
    assert pickle.loads((tmp_path / "pipeline.pkl").read_bytes()).transform(rows).equals(expected)
    assert load(tmp_path / "pipeline.json").transform(rows).equals(expected)
    assert_same(run_python(encoder, rows, tmp_path), expected)


@pytest.mark.parametrize("task", TASKS)
def test_sql(task, database):
    """Where SQL cannot compute an unseen level, it gives NULL there and nowhere else."""
    encoder, rows = fitted(task), awkward_rows()
    expected = encoder.transform(rows)
    computed = COMPUTED | ({"hashing"} if database.dialect == "sqlite" else set())
    plan = encoder.pipeline_
    for block in plan.blocks:
        if block.feature is not None and plan.features[block.feature].encoding.name in computed:
            expected.loc[rows["label"].isin(UNSEEN), list(block.names)] = np.nan
    assert_same(database.run(encoder, rows, known_levels=True), expected, database.keeps_names)


@pytest.mark.parametrize("task", TASKS)
def test_onnx(task, tmp_path):
    """As SQL. Its empty text is missing, and it gives up on padding other than spaces."""
    encoder, rows = fitted(task), awkward_rows()
    expected = encoder.transform(rows.replace({"": None}))
    plan, computed = encoder.pipeline_, COMPUTED | {"hashing"}
    for block in plan.blocks:
        if block.feature is not None and plan.features[block.feature].encoding.name in computed:
            expected.loc[rows["label"].isin(UNSEEN), list(block.names)] = np.nan
    expected[rows["label"] == "西安\u3000"] = np.nan
    found = run_onnx(encoder, rows, tmp_path, known_levels=True)["features"]
    assert_same(pd.DataFrame(found), expected, names=False)


def test_an_embedding_runs_in_python_and_is_refused_by_sql(tmp_path):
    X = pd.DataFrame({"job": ["doctor", "cook", "lawyer"]})
    try:
        encoder = TableEncoder("embedding(components=2)").fit(X)
    except EncexplorerError as error:
        unavailable(str(error))
    rows = pd.DataFrame({"job": [" cook", "physician", None]})
    assert_same(run_python(encoder, rows, tmp_path), encoder.transform(rows))
    assert "onnxruntime" in (tmp_path / "pipeline.py").read_text("utf-8")[:400]
    with pytest.raises(EncexplorerError, match="'job', because embedding computes"):
        query_of(encoder, tmp_path)
    assert not within_sql(Encoding("embedding"))


def test_within_sql_is_known_before_fitting():
    plan = fitted("binary").pipeline_
    kinds = {one.name: one.kind for one in plan.schema}
    for feature in plan.features:
        possible = not any(needs_python(feature, kinds, one) for one in DIALECTS.values())
        assert within_sql(feature.encoding) == possible, feature.encoding
    assert not within_sql(Encoding("count", normalize=True))
    assert within_sql(Encoding("manual", mapping={"a": 1})) and within_sql(Encoding("date_parts"))
