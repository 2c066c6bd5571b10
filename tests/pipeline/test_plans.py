"""Plans, and the names and order of what comes out."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from encexplorer import EncexplorerError, Encoding, TableEncoder, tasks
from encexplorer.errors import EncexplorerWarning
from encexplorer.pipeline import side_by_side
from tests.encoders.helpers import assert_close, noise_table, raw_mean, table

TRIPS = pd.DataFrame(
    {"src": ["NY", "LA", "NY", "NY"], "km": [1.5, 2, 3, 4], "dst": ["LA", "NY", "LA", "SF"]}
)
LATE = [1, 0, 0, 1]


def test_text_category_and_boolean_columns_are_encoded_by_default():
    X = pd.DataFrame(
        {
            "text": ["a", "a"],
            "category": pd.Categorical([5, 5]),
            "flag": [True, True],
            "code": [7, 7],
            "day": pd.to_datetime(["2024-01-01"] * 2),
        }
    )
    assert TableEncoder("count").fit_transform(X).iloc[0].tolist() == [2, 2, 2, 7, X["day"][0]]
    assert TableEncoder("count", ["code"]).fit_transform(X).iloc[0, :4].tolist() == [
        "a",
        5,
        True,
        2,
    ]


def test_outputs_stand_in_place_and_crosses_at_the_end():
    plan = {"dst": ["count", "label"], ("src", "dst"): "count", "src": "one_hot"}
    encoded = TableEncoder(plan).fit_transform(TRIPS)
    assert encoded.to_dict("list") == {
        "src_LA": [0, 1, 0, 0],
        "src_NY": [1, 0, 1, 1],
        "km": [1.5, 2, 3, 4],
        "dst_count": [2, 1, 2, 1],
        "dst_label": [0, 1, 0, 2],
        "src_x_dst": [2, 1, 2, 1],
    }
    assert list(encoded) == ["src_LA", "src_NY", "km", "dst_count", "dst_label", "src_x_dst"]


def test_a_dropped_column_can_still_be_crossed_and_is_otherwise_not_needed():
    plan = {"src": "drop", "km": "drop", "dst": "drop", ("src", "dst"): raw_mean()}
    encoder = TableEncoder(plan).fit(TRIPS, LATE)
    new = pd.DataFrame({"src": ["NY", "LA", "LA"], "dst": ["SF", "NY", "SF"]})
    assert encoder.transform(new).to_dict("list") == {"src_x_dst": [1, 0, 0.5]}


def test_crossed_labels_never_run_together():
    X = pd.DataFrame({"a": ["x × y", "x", None], "b": ["z", "y × z", "z"]})
    assert TableEncoder({("a", "b"): "count"}).fit_transform(X)["a_x_b"].tolist() == [1, 1, 1]


def test_segments_side_by_side():
    stage = Encoding("segment", mapping={1: 0, 2: 0, 7: 1})
    place = Encoding("segment", mapping={1: 0, 2: 1, 7: 0})
    encoded = TableEncoder({"x": [stage, place]}).fit_transform(table([7, 2]))
    assert_close(encoded, [(1, 0), (0, 1)])
    assert encoded.columns.is_unique


def test_names_are_unique():
    X = pd.DataFrame({"pay": ["type_card", "b"], "pay_type": ["card", "c"], "pay_b": [8, 9]})
    encoded = TableEncoder("one_hot").fit_transform(X)
    assert encoded.shape == (2, 5)
    assert encoded.columns.is_unique
    assert encoded["pay_b"].tolist() == [8, 9]


def test_each_column_has_its_own_hash_buckets():
    there, back = TableEncoder("hashing").fit_transform(TRIPS[["src", "dst"]]).to_numpy()[:2]
    assert (there != back).any()


@pytest.mark.parametrize("index", [[3, 2, 1, 0], [0, 0, 1, 1]])
def test_rows_are_matched_by_position(index):
    X = pd.DataFrame({"x": list("aabb"), "n": [1, 2, 3, 4]}, index=index)
    encoded = TableEncoder(raw_mean()).fit_transform(X, pd.Series([1, 1, 0, 1]))
    assert encoded.index.tolist() == index
    assert_close(encoded, [(1, 1), (1, 2), (0.5, 3), (0.5, 4)])


def test_columns_are_matched_by_name():
    encoder = TableEncoder("label").fit(TRIPS)
    shuffled = TRIPS[["dst", "km", "src"]].assign(extra="!")
    assert encoder.transform(shuffled).equals(encoder.transform(TRIPS))
    with pytest.raises(EncexplorerError, match="lacks 'dst'"):
        encoder.transform(TRIPS[["src", "km"]])


def test_transforming_the_training_rows_warns(recwarn):
    encoder = TableEncoder().fit(TRIPS, LATE)
    encoder.transform(TRIPS.assign(dst="SF"))
    TableEncoder("one_hot").fit(TRIPS).transform(TRIPS)
    assert not recwarn
    with pytest.warns(EncexplorerWarning, match="fit_transform"):
        encoder.transform(TRIPS.copy())


def test_sparse_output_holds_the_same_numbers():
    plan = ["one_hot", "target", "binary"]
    matrix = TableEncoder(plan, sparse_output=True).fit_transform(TRIPS, LATE)
    assert isinstance(matrix, sparse.csr_matrix)
    assert_close(matrix.toarray(), TableEncoder(plan).fit_transform(TRIPS, LATE), 0)


def test_a_huge_dense_output_is_refused_with_its_size_and_the_ways_out():
    ids = table(range(100_000))
    with pytest.raises(EncexplorerError, match=r"100,000 rows × 100,000 columns.*sparse_output"):
        TableEncoder("one_hot", ["x"]).fit_transform(ids)
    with pytest.raises(EncexplorerError, match="min_count"):
        TableEncoder("helmert", ["x"], sparse_output=True).fit(ids)
    assert TableEncoder("one_hot", ["x"], sparse_output=True).fit_transform(ids).nnz == 100_000


def test_the_seed_and_not_the_thread_count_decides_the_output(monkeypatch):
    cells, y = noise_table()
    X = pd.DataFrame({"a": cells, "b": cells[::-1]})
    plan = [Encoding("target", noise=0.1), "catboost", "likelihood"]
    alone = TableEncoder(plan).fit_transform(X, y)
    for module in (side_by_side, tasks):
        monkeypatch.setattr(module, "ROWS_WORTH_THREADS", 0)
    assert TableEncoder(plan).fit_transform(X, y).equals(alone)
    reseeded = TableEncoder(plan, random_state=1).fit_transform(X, y)
    assert (reseeded != alone).any().all()


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("onehot", "Did you mean 'one_hot'"),
        ("target:kfolds", "Did you mean 'kfold'"),
        ("one_hot:loo", "takes no scheme"),
        ({"Src": "count"}, "Did you mean 'src'"),
        ({("src", "src"): "count"}, "exactly once"),
        ("segment", "'src': segment needs a mapping"),
        (3, "A plan is"),
    ],
)
def test_bad_plans(plan, message):
    with pytest.raises(EncexplorerError, match=message):
        TableEncoder(plan).fit(TRIPS, LATE)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"m": -1}, "0 or more"), ({"m": np.nan}, "0 or more"), ({"fold": 3}, "Did you mean 'folds'")],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(EncexplorerError, match=message):
        Encoding("m_estimate", **parameters)


def test_the_public_names_load_no_app_and_no_booster():
    script = "import sys; from encexplorer import *; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "encexplorer.pipeline" in loaded
    assert not {"streamlit", "plotly", "lightgbm", "catboost"} & set(loaded)
