"""With times, a training row's value owes nothing to later rows or to outcomes not yet known."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from encexplorer import EncexplorerWarning, Encoding, TableEncoder
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import read_observations
from encexplorer.encoders import ALL_ENCODERS, ENCODERS
from encexplorer.encoders.catalogue import schemes_for
from encexplorer.lessons.explain import describe_feeding, explain_row
from encexplorer.pipeline.features import Fit
from encexplorer.sources import Column
from tests.encoders.helpers import assert_close, raw_mean, trained

SIZE, NOW, LAG = 120, 24, 2
SCHEMES = ("kfold", "nested", "ordered", "loo")


def events(seed):
    """Unsorted, with tied times, and outcomes that arrive out of order."""
    random = np.random.default_rng(seed)
    at = random.integers(40, size=SIZE)
    return pd.DataFrame(
        {
            "x": random.choice(list("abcde"), SIZE),
            "number": random.normal(size=SIZE),
            "y": random.integers(2, size=SIZE),
            "amount": random.gamma(2, size=SIZE),
            "weight": random.uniform(0.5, 2, SIZE),
            "at": at,
            "known": at + random.integers(12, size=SIZE),
            "group": random.integers(12, size=SIZE),
        }
    )


def with_another_future(rows, other):
    """All that a row up to NOW cannot see is taken from `other`."""
    rows = rows.copy()
    for time, names in {"at": ["x", "number", "weight"], "known": ["y", "amount"]}.items():
        hidden = (rows[time] + LAG >= NOW) & ((rows["at"] > NOW) | (time == "known"))
        rows.loc[hidden, names] = other.loc[hidden, names]
    return rows


def fit_of(encoding, rows, target="y", grouped=False, task=None):
    observations = read_observations(
        len(rows),
        rows[target],
        task=task,
        sample_weight=rows["weight"],
        groups=rows["group"] if grouped else None,
        times=rows["at"],
        known_at=rows["known"],
        lag=LAG,
    )
    return Fit(Column("x"), encoding, ColumnCache(rows[["x"]]), observations)


def level_sums(fit):
    """Each row's weight and events, as its scheme gives them to any encoder, before rebasing."""
    tables = fit.scheme.tables(fit.stats)
    parts = []
    for holdout in tables.holdouts:
        sums = [np.hstack([one.raw.weight, one.raw.events]) for one in holdout.tables]
        kept = slice(None) if holdout.kept is None else holdout.kept
        parts.append(np.mean(sums, axis=0)[kept] if sums else np.zeros((holdout.size, 2)))
    return np.vstack(parts)[slice(None) if tables.entries is None else tables.entries]


def test_an_outcome_feeds_a_row_only_once_it_is_known():
    def means(lag=None, **given):
        encoder = TableEncoder(raw_mean("ordered"), lag=lag)
        X = pd.DataFrame({"x": list("ababababab")})
        y = [1, 0, 0, 1, 1, 0, 0, 1, 0, 1]
        return encoder.fit_transform(X, y, times=np.arange(10) // 2, **given)["x"][::2]

    # Each time has one event and one non-event, so rebasing changes nothing.
    assert_close(means(), [1 / 2, 1, 1 / 2, 2 / 3, 1 / 2])
    assert_close(means(known_at=1), [1 / 2, 1 / 2, 1, 1 / 2, 2 / 3])
    assert_close(means(known_at=1, lag=1), [1 / 2, 1 / 2, 1 / 2, 1, 1 / 2])
    assert_close(means(known_at=[9, 9, 1, 1, 2, 2, 3, 3, 4, 4]), [1 / 2, 1 / 2, 0, 1 / 2, 1 / 3])


@pytest.mark.parametrize(("scheme", "grouped"), list(product(SCHEMES, [False, True])))
def test_the_future_changes_no_rows_level_statistics(scheme, grouped):
    for seed in range(5):
        rows = events(seed)
        changed = with_another_future(rows, events(seed + 100))
        fits = [fit_of(Encoding("target", scheme), one, grouped=grouped) for one in (rows, changed)]
        before, after = map(level_sums, fits)
        present = (rows["at"] <= NOW).to_numpy()
        assert before[present].any() and not np.allclose(before, after)
        assert_close(after[present], before[present], 1e-12)


@pytest.mark.parametrize(("scheme", "grouped"), list(product(SCHEMES, [False, True])))
def test_the_explained_rows_are_those_known_in_time(scheme, grouped):
    rows = events(0)
    fit = fit_of(Encoding("target", scheme), rows, grouped=grouped)
    values, sums = fit.training_values()[:, 0], level_sums(fit)
    assert "known more than 2 before" in describe_feeding(fit)
    for row in range(0, SIZE, 7):
        found = explain_row(fit, row, values[row])
        start = rows["at"][row]
        if fit.scheme.has_folds:
            block = fit.scheme.folds_of(fit.observations).of_row // (5 if grouped else 1)
            start = rows["at"][block == block[row]].min()
        allowed = (rows["known"] + LAG < start) & ~(grouped & (rows["group"] == rows["group"][row]))
        assert found.reproduced and not (found.feeding & ~allowed).any()
        if scheme != "nested" and not (grouped and scheme == "kfold"):  # Those take fewer still.
            own = rows[allowed & (rows["x"] == rows["x"][row])]
            assert_close(sums[row], [own["weight"].sum(), own["weight"] @ own["y"]], 1e-12)


@pytest.mark.parametrize("name", [name for name, one in ENCODERS.items() if one.supervised])
def test_no_encoder_sees_which_late_row_had_which_outcome(name):
    """The whole table's sums stay the same, and with them constants such as the prior."""
    tasks = ENCODERS[name].tasks
    task = next(one for one in ("regression", "binary", "poisson") if one in tasks)
    target, rows = "amount" if task == "regression" else "y", events(1).assign(weight=1.0)
    late, random = rows[rows["known"] + LAG >= NOW], np.random.default_rng(0)
    changed = rows.copy()
    changed.loc[late.index, target] = late.groupby("x")[target].transform(random.permutation)
    present = (rows["at"] <= NOW).to_numpy()
    for scheme in set(schemes_for(ENCODERS[name])) & set(SCHEMES):
        few = {"inner_folds": 2} if scheme == "nested" else {}
        fits = (
            fit_of(Encoding(name, scheme, **few), one, target, task=task) for one in (rows, changed)
        )
        before, after = (fit.training_values() for fit in fits)
        assert_close(after[present], before[present], 1e-6)


def test_counts_and_means_are_of_earlier_rows():
    times = [1, 2, 3, 4]
    assert_close(trained("count", "aaab", times=times), [0, 1, 2, 0])
    assert_close(trained("frequency", "abab", times=times), [0, 0, 1 / 2, 1 / 3])
    X = pd.DataFrame({"x": list("aaaab"), "area": [10, np.nan, 20, 60, 30]})
    encoder = TableEncoder("group_mean(of=area, distance=true)")
    found = encoder.fit_transform(X, times=[1, 2, 3, 4, 5]).drop(columns="area")
    np.testing.assert_array_equal(found.T, [[30, 10, 10, 15, 30], [-20, np.nan, 10, 45, 0]])


def test_counts_honour_weights_ties_and_the_lag_but_not_groups_or_known_at():
    rows = events(2)
    given = {"times": rows["at"], "known_at": rows["known"], "groups": rows["group"]}
    encoder = TableEncoder(["count", "frequency"], lag=LAG)
    found = encoder.fit_transform(rows[["x", "number"]], sample_weight=rows["weight"], **given)
    for row in rows.itertuples():
        earlier = rows[rows["at"] + LAG < row.at]
        count = earlier["weight"][earlier["x"] == row.x].sum()
        assert_close(
            found.drop(columns="number").loc[row.Index],
            [count, count / (earlier["weight"].sum() or 1)],
            1e-12,
        )
    with pytest.warns(EncexplorerWarning, match="later rows leak"):
        encoder.transform(rows[["x", "number"]])


def test_the_future_changes_no_statistic_of_rows_and_no_history():
    statistics = {
        "count": {},
        "frequency": {},
        "group_mean": {"of": "number"},
        "recent_target": {"at": "day", "half_life": "3D", "smoothing": 0},
        "recent_count": {"at": "day", "half_life": "3D"},
        "time_since": {"at": "day"},
    }
    of_rows = {
        name
        for name, one in ALL_ENCODERS.items()
        if one.history or (one.reads == "levels" and not one.supervised)
        if one.gives not in ("codes", "serials")
    }
    assert of_rows == set(statistics)
    plan = {"x": [Encoding(name, **settings) for name, settings in statistics.items()]}

    def values(rows):
        day, known = (pd.to_datetime(rows[name], unit="D") for name in ("at", "known"))
        X = rows[["x", "number"]].assign(day=day)
        encoder = TableEncoder(plan, remainder="drop", lag=f"{LAG}D")
        found = encoder.fit_transform(X, rows["y"], rows["weight"], times=day, known_at=known)
        # A level with nothing to show gets the whole table's mean.
        overall = [np.average(rows[name], weights=rows["weight"]) for name in ("number", "y")]
        return found.mask(np.isclose(found, overall[0]) | np.isclose(found, overall[1]))

    for seed in range(10):
        rows = events(seed)
        before, after = values(rows), values(with_another_future(rows, events(seed + 100)))
        present = rows["at"] <= NOW
        assert_close(after[present], before[present], 1e-12)
        assert (after[~present].fillna(0) != before[~present].fillna(0)).any().all()


@pytest.mark.parametrize(("scheme", "longest"), [("kfold", 7), ("ordered", 8)])
def test_a_delay_that_hides_every_outcome_is_pointed_out(scheme, longest, recwarn):
    rows = raw_mean(scheme), "ababababab", [1, 0] * 5
    trained(*rows, times=range(10), known_at=longest)
    assert not recwarn
    with pytest.warns(EncexplorerWarning, match="No outcome is known in time"):
        trained(*rows, times=range(10), known_at=longest + 1)
