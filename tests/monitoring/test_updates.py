"""The command `update`, and what `check` says of a history."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.replay import compared, replayed
from encexplorer import Encoding, TableEncoder, check, diff, load, save

START, HOUR = pd.Timestamp("2024-01-01"), pd.Timedelta(hours=1)
PLAN = {
    "shop": [
        Encoding("recent_target", at="at", half_life="1D", smoothing=0),
        Encoding("recent_count", at="at", half_life="1D"),
    ],
    "at": "drop",
}


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Of a file that puts the day first, and whose newest row is of 1 February."""
    monkeypatch.chdir(tmp_path)
    rows = pd.DataFrame({"shop": ["b", "a"], "at": ["31.01.2024", "01.02.2024"]})
    y = pd.Series(["no", "yes"], name="fraud")
    save(TableEncoder(PLAN).fit(rows, y), "old.json")

    def file(*lines):
        (tmp_path / "new.csv").write_text("\n".join(lines) + "\n")
        return "new.csv"

    return file


def served(path):
    return list(load(path).transform_one({"shop": "a", "at": "04.02.2024"}).values())


def test_rows_come_first_and_their_outcomes_later(saved, cli):
    first = saved("Shop;at;fraud", "a;02.02.2024;no", "a;03.02.2024;", "c;03.02.2024;")
    assert cli("update", "old.json", first, "--out", "1.json").out == (
        "Wrote 1.json. Added 3 rows and 1 outcome. The history now runs until 2024-02-03 00:00:00. "
        "New levels: 1 in 'shop'. 2 rows wait for their outcomes.\n"
    )
    assert served("1.json") == pytest.approx([1 / 3, 7 / 8])

    late = saved("shop,at,label", "a,03.02.2024,yes")
    ran = cli("update", "1.json", late, "--target", "label", "--out", "2.pkl", "--json")
    assert json.loads(ran.out) == {
        **{"out": "2.pkl", "rows": 0, "outcomes": 1, "late": 1, "waiting": 1},
        **{"new_levels": {"shop": 0}, "until": "2024-02-03T00:00:00"},
    }
    assert served("2.pkl") == pytest.approx([5 / 7, 7 / 8])
    assert set(diff("old.json", "2.pkl")["change"]) == {"added", "moved"}


def test_an_outcome_is_hidden_until_it_was_known(saved, cli):
    file = saved("shop,at,fraud,known", "a,02.02.2024,no,2024-02-05")
    for when in ("known", "3D"):
        assert not cli("update", "old.json", file, "--known-at", when, "--out", "1.json").status
        assert served("1.json") == pytest.approx([1, 3 / 8])


def test_a_file_without_a_target_is_pointed_out_and_sql_can_be_written(saved, cli):
    options = ["--out", "new.sql", "--dialect", "sqlite"]
    ran = cli("update", "old.json", saved("shop,at", "a,02.02.2024"), *options)
    assert "no target" in ran.err and "1 row waits" in ran.out
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE source AS SELECT 'a' AS shop, '04.02.2024' AS at")
        assert database.execute(Path("new.sql").read_text("utf-8")).fetchall() == [(1, 3 / 8)]


@pytest.mark.parametrize(
    ("line", "options", "words"),
    [
        ("a,02.02.2024,no", [], "in the history already"),
        ("a,,no", [], "'at' is blank in line 2"),
        ("a,soon,no", [], "'soon' on line 2"),
        ("a,03.02.2024,maybe", [], "'maybe' in line 2"),
        ("a,03.02.2024,no", ["--target", "label"], "no column 'label'"),
        ("a,03.02.2024,no", ["--out", "1.json"], "would overwrite the input"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(line, options, words, saved, cli, tmp_path):
    cli("update", "old.json", saved("shop,at,fraud", "a,02.02.2024,no"), "--out", "1.json")
    file = saved("shop,at,fraud", line)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    ran = cli("update", "1.json", file, "--out", "old.json", *options)
    assert ran.status == 2 and words in ran.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def sales(first_hour, hours, first_shop=0):
    draw = np.random.default_rng(first_hour)
    times = START + HOUR * np.linspace(first_hour, first_hour + hours, 1_000)
    rows = pd.DataFrame({"shop": (first_shop + draw.integers(40, size=1_000)).astype(str)})
    return rows.assign(at=times), draw.integers(2, size=1_000)


def fitted(plan):
    X, y = sales(0, 100)
    return TableEncoder(plan, lag="1D").fit(X, pd.Series(y, name="fraud"))


def test_check_says_when_the_history_is_older_than_its_lag(cli, tmp_path):
    plan = PLAN | {"shop": [*PLAN["shop"], Encoding("time_since", at="at")]}
    encoder = fitted(plan)
    assert check(encoder, sales(100, 24.5)[0]).findings == []
    rows = sales(100, 48)[0]
    (finding,) = check(encoder, rows).findings
    assert (finding.kind, finding.severity, finding.columns) == (
        "stale_history",
        "caution",
        ("at",),
    )
    assert finding.facts == {"until": "2024-01-05 04:00:00", "lag": "1D", "share": 0.5, "days": 2}
    assert check(encoder, duckdb.from_df(rows)).findings == [finding]

    save(encoder, tmp_path / "p.json")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    ran = cli("check", tmp_path / "p.json", tmp_path / "rows.csv", "--fail-on", "moderate")
    assert ran.status == 1 and "older than its lag of 1D" in ran.out


def test_a_level_that_an_update_added_is_not_unseen():
    encoder = fitted(PLAN)
    rows = sales(124, 20, first_shop=4)[0]
    share = (rows["shop"].astype(int) >= 40).mean()
    assert check(encoder, rows).columns["unseen_share"]["shop"] == pytest.approx(share)
    encoder.update(*sales(101, 20, first_shop=4))
    assert check(encoder, rows).columns["unseen_share"]["shop"] == 0


def test_a_replay_through_updates_and_sql_gives_the_score_of_compare():
    """Each airport has spells of delays that last for days, and a late flight lands later.
    Without smoothing, it does not matter that updates move the prior."""
    draw, hours = np.random.default_rng(0), np.arange(1_440) / 6
    airport = draw.integers(8, size=len(hours))
    late = np.sin(hours / 30 + airport) + draw.normal(size=len(hours)) > 0
    log = pd.DataFrame({"airport": airport.astype(str), "late": late.astype(int)})
    log = log.assign(departure=START + HOUR * hours, landed=START + HOUR * (hours + 2 + 6 * late))
    recent = Encoding("recent_target", at="departure", half_life="1D", smoothing=0)
    plan = {"airport": recent, "departure": "drop"}
    *_, (fold, reported) = compared(log, plan, "linear", 2)
    served = replayed(log, fold, plan, "linear")
    np.testing.assert_allclose(served, fold["reported"], rtol=0, atol=1e-9)
    assert reported > 0.55  # Rounding breaks some ties, so the AUC is less exact than the rows.
    assert roc_auc_score(fold["late"], served) == pytest.approx(reported, abs=0.001)
