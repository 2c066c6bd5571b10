"""The encoders that read a label's spelling or meaning, or the table's other columns."""

import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from encexplorer import EncexplorerError, Encoding, TableEncoder
from encexplorer.core import embedding
from encexplorer.core.levels import key_array
from encexplorer.core.observations import read_observations
from encexplorer.core.statistics import LevelStats
from encexplorer.core.text_functions import word_pieces
from encexplorer.encoders.pieces import Pieces
from tests.conftest import unavailable
from tests.encoders.helpers import assert_close, noise_table, served, table, trained

TITLES = ["Senior Nurse", "nurse", "Senior Clerk", "Clerk II", "Driver", "Bus driver", None]


def pieces(label):
    if label is None:
        return {"missing"}
    padded = f" {label.lower()} "
    return {padded[at : at + n] for n in (3, 4) for at in range(len(padded) - n + 1)}


def test_ngram_target_equals_a_ridge_regression_on_the_rows():
    generator = np.random.default_rng(0)
    cells = [TITLES[at] for at in generator.integers(len(TITLES), size=60)]
    y, weights = generator.normal(50, 9, 60), generator.random(60) + 0.5
    known = sorted(set().union(*map(pieces, TITLES)))

    def design(labels):
        return [[(one in pieces(x)) / len(pieces(x)) ** 0.5 for one in known] for x in labels]

    prior = np.average(y, weights=weights)
    ridge = Ridge(2, fit_intercept=False).fit(design(cells), y - prior, weights)
    new = [*TITLES, "Senior Driver", "qqq"]
    found = served("ngram_target(regularization=2)", cells, y, new, sample_weight=weights)
    assert_close(found, prior + ridge.predict(design(new)), 1e-4)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.none() | st.text("aAb ß\0\U0001f600\ud800", max_size=9), min_size=1, unique=True)
)
def test_training_takes_the_same_pieces_from_a_label_as_serving(labels):
    found = Pieces.of(key_array(labels))
    own = [[""] if label is None else word_pieces(label) for label in labels]
    assert {name for pieces in own for name in pieces} <= set(found.names)
    expected = [[(name in pieces) / len(pieces) ** 0.5 for name in found.names] for pieces in own]
    assert_close(found.design.toarray(), expected)
    assert_close((found.by_word @ found.of_words).toarray(), expected)


def test_ngram_target_scores_training_labels_that_occur_once():
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=400)
    cells = [f"{'senior' if event else 'junior'} {n}" for n, event in enumerate(y)]
    assert roc_auc_score(y, trained("ngram_target", cells, y)[:, 0]) == 1


@pytest.mark.parametrize("name", ["ngram_target", "adjusted_target"])
def test_training_values_of_noise_know_nothing(name):
    cells, y = noise_table()
    X = pd.DataFrame({"x": cells, "other": noise_table(seed=1)[0], "amount": np.arange(len(y))})
    assert roc_auc_score(y, TableEncoder(name).fit_transform(X, y)["x"]) == pytest.approx(
        0.5, abs=0.04
    )


def houses():
    """The price depends on the area alone, and the north has the larger houses."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame(
        {name: generator.choice(["north", "south"], 500) for name in ("district", "side")}
    )
    X["area"] = generator.normal(100, 10, 500) + 40 * (X["district"] == "north")
    return X, 2 * X["area"] + 10 * (X["side"] == "north") + generator.normal(size=500)


def test_adjusted_target_equals_a_joint_ridge_regression():
    X, y = houses()
    design = pd.get_dummies(X.assign(area=(X["area"] - X["area"].mean()) / X["area"].std(ddof=0)))
    effects = pd.Series(
        Ridge(10, fit_intercept=False).fit(design, y - y.mean()).coef_, design.columns
    )
    encoder = TableEncoder("adjusted_target").fit(X, y)
    for name in ("district", "side"):
        expected = y.mean() + effects[[f"{name}_north", f"{name}_south"]]
        assert_close(encoder.codebook(name), expected, 1e-4)


def test_adjusted_target_does_not_read_a_dropped_column():
    X, y = houses()
    dropped = TableEncoder({"district": "adjusted_target", "area": "drop"}).fit(X, y)
    absent = TableEncoder({"district": "adjusted_target"}).fit(X.drop(columns="area"), y)
    assert dropped.codebook("district").equals(absent.codebook("district"))


def test_group_mean_with_the_distance_from_it():
    X = pd.DataFrame({"district": list("aaabc"), "area": [10, 40, None, 70, None]})
    plan = {"district": Encoding("group_mean", of="area", distance=True)}
    encoder = TableEncoder(plan, remainder="drop").fit(X, sample_weight=[2, 1, 1, 1, 1])
    new = pd.DataFrame({"district": list("abcza"), "area": [25, 70, 30, 40, None]})
    expected = {"district": [20, 70, 32.5, 32.5, 20], "district_distance": [5, 0, -2.5, 7.5, None]}
    for rows in (slice(None), [*range(5)] * 3):
        pd.testing.assert_frame_equal(
            encoder.transform(new.iloc[rows]), pd.DataFrame(expected, dtype=float).iloc[rows]
        )


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ("group_mean", "needs the column"),
        ("group_mean(of=size)", "no column"),
        ("group_mean(of=x)", "numbers"),
    ],
)
def test_group_mean_refuses_what_it_cannot_average(choice, words):
    with pytest.raises(EncexplorerError, match=words):
        TableEncoder(choice).fit(table("ab"))


def test_embedding_puts_a_new_label_near_its_meaning(monkeypatch, tmp_path):
    encoder = TableEncoder("embedding(components=3)")
    try:
        encoder.fit(table(["doctor", "truck driver", "cook", "lawyer", None]))
    except EncexplorerError as error:
        unavailable(str(error))
    known = encoder.codebook("x").iloc[:4]
    new = pickle.loads(pickle.dumps(encoder)).transform(table(["physician", "chef", "attorney"]))
    nearest = [((known - row) ** 2).sum(axis=1).idxmin() for _, row in new.iterrows()]
    assert nearest == ["doctor", "cook", "lawyer"]

    monkeypatch.setenv("ENCEXPLORER_EMBEDDING_FOLDER", str(tmp_path))
    embedding.sentence_model.cache_clear()  # A known label needs no model.
    assert_close(encoder.transform(table(["cook"])), known.loc[["cook"]].to_numpy())


def test_embedding_without_its_model_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setenv("ENCEXPLORER_EMBEDDING_FOLDER", str(tmp_path))
    embedding.sentence_model.cache_clear()
    with pytest.raises(EncexplorerError, match=r"put its files .* in a folder"):
        TableEncoder("embedding").fit(table("ab"))


def test_a_joint_fit_and_another_columns_fit_do_not_wait_for_each_other():
    """The joint fit asks for a prior while it holds what the other thread's prior needs."""
    observations, priors = read_observations(4, [1, 0, 0, 0]), []
    own, other = (LevelStats.of_all_rows(np.zeros(4, int), 1, observations) for _ in range(2))
    second = threading.Thread(target=lambda: priors.append(other.prior), daemon=True)

    def joint_fit():
        second.start()
        second.join(0.2)
        priors.append(own.prior)

    first = threading.Thread(target=observations.once, args=("joint", joint_fit), daemon=True)
    first.start()
    first.join(10)
    second.join(10)
    assert np.ravel(priors).tolist() == [0.25, 0.25]
