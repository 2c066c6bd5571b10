import warnings

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from encexplorer import Bins, EncexplorerError, Encoding, Scorecard, TableEncoder, load, save
from encexplorer.encoders.registry import ALL_ENCODERS as ENCODERS
from encexplorer.errors import EncexplorerWarning
from encexplorer.monitoring import check, diff, refresh
from encexplorer.pipeline.encoding import fits_task

OLD, NEW = ["b 2", "c 3", "e 5", "f 6", "g 7"], ["a 1", "c 3", "d 4", "e 5", "f 6", "g 7", "h 8"]
SETTINGS = {
    "segment": {"mapping": dict(zip(OLD, [0, 0, 1, 1, 2], strict=True))},
    "group_mean": {"of": "size"},
}
OF_LEVELS = [
    name
    for name, one in ENCODERS.items()
    if one.reads == "levels" and name != "embedding" and not one.history
]


def table(levels, rows=600, seed=0):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame({"x": generator.choice(levels, rows), "size": generator.normal(size=rows)})
    rate = X["x"].str[-1].astype(int) / 9
    return X, pd.Series(np.where(generator.random(rows) < rate, "bad", "good"), name="y")


def served(encoder, levels):
    return encoder.transform(pd.DataFrame({"x": levels, "size": 0.0})).drop(columns="size")


def quietly(*arguments, **more):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        return refresh(*arguments, **more), " ".join(str(one.message) for one in said)


@pytest.mark.parametrize("name", OF_LEVELS)
def test_every_encoder_keeps_its_outputs(name, tmp_path):
    (X, y), (later, y_later) = table(OLD), table(NEW, seed=1)
    encoding = Encoding(name, **SETTINGS.get(name, {}))
    setup = {"positive": "bad"}
    if not fits_task(encoding, "binary"):
        y, y_later, setup = X["size"].abs(), later["size"].abs(), {"task": ENCODERS[name].tasks[0]}
    old = TableEncoder({"x": encoding}, **setup).fit(X, y)
    before = served(old, OLD)
    new = quietly(old, later, y_later)[0]
    save(new, tmp_path / "new.json")
    after = served(load(tmp_path / "new.json"), OLD)
    assert list(new.get_feature_names_out()) == list(old.get_feature_names_out())
    pd.testing.assert_frame_equal(served(old, OLD), before)
    if not (ENCODERS[name].supervised or name in ("count", "frequency", "group_mean")):
        pd.testing.assert_frame_equal(after, before)
    elif name != "target_rank":
        fresh = TableEncoder({"x": encoding}, **setup).fit(later, y_later)
        pd.testing.assert_frame_equal(served(new, NEW), served(fresh, NEW))
    assert check(new, later).passed


@pytest.mark.parametrize(
    ("name", "room"), [("label", 3), ("ordinal", 3), ("binary", 2), ("gray", 2), ("one_hot", 0)]
)
def test_new_levels_get_codes_while_there_is_room(name, room):
    """Five levels take three binary digits, which hold seven codes beside the unseen one."""
    new, said = quietly(TableEncoder(name).fit(table(OLD)[0]), table(NEW)[0])
    codes = served(new, [*OLD, "a 1", "d 4", "h 8", "never seen"])
    assert len(codes.drop_duplicates()) == len(OLD) + room + 1
    assert ("unseen" in said) == (room < 3)


def test_an_order_has_no_place_for_a_new_level():
    old = TableEncoder(Encoding("ordinal", order=OLD)).fit(table(OLD)[0])
    with pytest.warns(EncexplorerWarning, match="'a 1'.* stay unseen"):
        assert served(refresh(old, table(NEW)[0]), ["a 1"])["x"].item() == -1


def test_the_event_the_edges_and_absent_levels_stay():
    (X, y), (later, y_later) = table(OLD), table(["c 3", "a 1"], seed=1)
    plan = {"x": "woe", Bins("size", edges="quantile"): "one_hot"}
    old = TableEncoder(plan, positive="good").fit(X, y)
    assert old.positive_ != TableEncoder("woe").fit(later, y_later).positive_
    new = quietly(old, later.assign(size=later["size"] + 1), y_later)[0]
    assert new.positive_ == old.positive_ == "good"
    before, after = (one.transform(X[:50]) for one in (old, new))
    pd.testing.assert_frame_equal(after.drop(columns="x"), before.drop(columns="x"))
    assert (after["x"] != before["x"]).equals(X["x"][:50] == "c 3")


def test_counts_keep_their_scale():
    old = TableEncoder("count").fit(pd.DataFrame({"x": ["a"] * 60 + ["b"] * 40}))
    new = refresh(old, pd.DataFrame({"x": ["a"] * 3 + ["b"] * 7}))
    assert new.transform(pd.DataFrame({"x": ["a", "b"]}))["x"].tolist() == [30, 70]


@pytest.mark.parametrize("plan", ["count", "count(min_count=3)", "bin_count(backoff=0)"])
def test_counts_keep_their_scale_through_several_refreshes(plan):
    encoder = TableEncoder(plan).fit(pd.DataFrame({"x": list("a" * 60 + "b" * 40)}), [0, 1] * 50)
    for labels, expected in [("aaabbbbbbb", [30, 70]), ("a" * 16 + "b" * 4, [80, 20])] * 2:
        rows = pd.DataFrame({"x": list(labels)})
        encoder = quietly(encoder, rows, np.arange(len(rows)) % 2)[0]
        counts = encoder.transform(pd.DataFrame({"x": ["a", "b"]})).iloc[:, :2].sum(axis=1)
        assert counts.tolist() == pytest.approx(expected)


def test_diff_does_not_take_known_spellings_or_the_rows_order_for_merges():
    X = pd.DataFrame({"zip": ["01", "02", "03"], "member": [True, False, True]})
    old = TableEncoder("count").fit(X)
    for rows in (X.iloc[[1, 2, 0]], X.replace("03", "04")):
        assert diff(old, TableEncoder("count").fit(rows)).attrs["notes"] == []
    merged = TableEncoder(Encoding("count", merge={"01": "02"})).fit(X)
    assert "merged labels" in diff(old, merged).attrs["notes"][-1]


def test_diff_compares_the_points_of_a_column_that_a_card_has_since_grouped():
    X, y = table(OLD)
    plans = ({"x": "woe"}, {"x": "woe_binned(bins=2)"})
    old, new = (Scorecard(plan).fit(X[["x"]], y) for plan in plans)
    moved = diff(old, new).dropna(subset="level")
    rows = pd.DataFrame({"x": moved["level"]})
    assert len(rows) and moved["old"].tolist() == old.points(rows).tolist()
    assert moved["new"].tolist() == new.points(rows).tolist()


def test_what_cannot_be_refreshed_is_refused():
    X, y = table(OLD)
    old = TableEncoder("target").fit(X, y, groups=X.index // 2)
    for rows, target, words in [
        (X, None, "Give the new rows' target"),
        (X, y.replace("bad", "ugly"), "'ugly'"),
        (X, y.replace("bad", "good"), "lack the class 'bad'"),
        (X[["size"]], y, "lacks 'x'"),
    ]:
        with pytest.raises(EncexplorerError, match=words):
            refresh(old, rows, target)
    assert diff(old, refresh(old, X, y)).empty  # Groups shape only the training rows' values.
    weighted = TableEncoder("target").fit(X, y, sample_weight=1 + X.index % 3)
    with pytest.raises(EncexplorerError, match=r"fitted with weights.*sample_weight"):
        refresh(weighted, X, y)


def test_a_model_trained_before_still_scores_after():
    (X, y), (later, y_later), (test, y_test) = (
        table(levels, 3_000, seed) for seed, levels in enumerate([OLD, NEW, NEW])
    )
    old = TableEncoder({"x": ["target", "label", "one_hot"]}, safe_names=True)
    model = lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1)
    model.fit(old.fit_transform(X, y), y)
    scores = model.predict_proba(quietly(old, later, y_later)[0].transform(test))[:, 1]
    known = test["x"].isin(OLD)
    best = roc_auc_score(y_test[known], -test["x"][known].str[-1].astype(int))
    assert roc_auc_score(y_test[known], scores[known]) > best - 0.04


def test_diff_by_hand():
    raw = Encoding("target", scheme="in_sample", smoothing=0)
    old = TableEncoder(raw).fit(pd.DataFrame({"x": list("aabbccee")}), [1, 1, 1, 0, 0, 0, 1, 0])
    new = TableEncoder(raw).fit(pd.DataFrame({"x": list("aaaaddee")}), [1, 0, 0, 0, 1, 1, 1, 0])
    assert diff(old, new).fillna(-1).to_numpy().tolist() == [
        ["x", "a", "moved", "x", 1, 0.25],
        ["x", "c", "removed", "x", 0, -1],
        ["x", "d", "added", "x", -1, 1],
        ["x", "b", "removed", "x", 0.5, -1],
    ]
    assert diff(old, old).empty and list(diff(old, old)) == list(diff(old, new))


def test_diff_says_when_the_event_has_changed():
    X, y = pd.DataFrame({"x": list("aabb") * 25}), ["paid", "late", "paid", "paid"] * 25
    old, new = (TableEncoder("woe", positive=event).fit(X, y) for event in ("late", "paid"))
    said = "The target changed from the event 'late' to the event 'paid'."
    assert said in diff(old, new).attrs["notes"]
