"""``fit`` and ``diagnose`` on a folder of files, held to the same commands on one file."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from encexplorer import TableEncoder, load, save
from encexplorer.dataset.samples import SAMPLES
from encexplorer.engines.connection import duckdb_connection
from encexplorer.engines.files import open_cells
from encexplorer.engines.sampling import random_rows
from tests.engines.test_fit import assert_same_codebooks
from tests.engines.test_rates import policies
from tests.history.events import assert_close, by_loops, make_events

duckdb = pytest.importorskip("duckdb")
CREDIT = SAMPLES["german_credit"].path
ENGINE = ("--engine", "duckdb", "--target", "credit")


@pytest.fixture
def rows():
    return pd.read_csv(CREDIT).assign(id=lambda rows: [f"loan {n}" for n in rows.index])


def stored(rows, folder, form):
    """What the user would name on the command line."""
    folder = folder / "it's [1]"
    folder.mkdir(exist_ok=True)
    if form == "duckdb":
        with duckdb.connect(folder / "bank.duckdb") as connection:
            connection.execute(
                'CREATE TABLE "old loans" AS FROM rows; CREATE TABLE other AS SELECT 1'
            )
        return f"{folder}/bank.duckdb:old loans"
    for at, part in enumerate([rows[:300], rows[300:]]):
        if form == "parquet":
            part[part.columns[:: 1 - 2 * at]].to_parquet(folder / f"{at}.parquet", index=False)
        else:
            part.to_csv(folder / f"{at}.csv", sep=";", index=False)
    (folder / "_SUCCESS").touch()
    return folder.parent / "*" / "*.csv" if form == "pattern" else folder


@pytest.mark.parametrize("form", ["parquet", "pattern", "duckdb"])
def test_the_pipeline_is_that_of_the_one_file(cli, tmp_path, rows, form):
    rows.loc[:2, "credit"] = None
    rows.to_csv(tmp_path / "all.csv", index=False)
    own = ("--encoder", "woe", "--categorical", "Installment_Rate", "--drop", "job")
    assert (
        cli(
            "fit", tmp_path / "all.csv", "--target", "credit", *own, "--out", tmp_path / "a.json"
        ).status
        == 0
    )
    table = ("--encoded", tmp_path / "train.parquet", "--keep", "id")
    ran = cli(
        "fit",
        stored(rows, tmp_path, form),
        *ENGINE,
        *own,
        *table,
        "--out",
        tmp_path / "b.json",
        "--json",
    )
    assert ran.status == 0, ran.err
    assert json.loads(ran.out)["rows"] == 997
    assert "without a target were dropped: 3" in ran.err and "the event is 'bad'" in ran.err
    expected, found = (load(tmp_path / name).transform(rows) for name in ("a.json", "b.json"))
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-9)

    encoded = pd.read_parquet(tmp_path / "train.parquet").set_index("id").loc[rows["id"][3:]]
    assert list(encoded) == [*expected, "credit"]
    assert encoded["credit"].tolist() == rows["credit"][3:].tolist()
    assert encoded["status"].nunique() == 4 * 5  # levels × folds
    assert roc_auc_score(encoded["credit"] == "bad", encoded["status"]) > 0.65


@pytest.mark.parametrize("target", ["credit", "purpose", "duration"])
def test_diagnose_gives_the_iv_and_drift_of_the_one_file(cli, tmp_path, rows, target):
    rows = rows[["status", "purpose", "duration", "age", "credit"]]
    later = rows[:500].assign(age=rows["age"] + 20, status=rows["status"].str.replace("no ", "No "))
    rows.to_csv(tmp_path / "all.csv", index=False)
    later.to_csv(tmp_path / "later.csv", index=False)
    flags = ("--target", target, "--test", tmp_path / "later.csv", "--json")
    printed = [
        json.loads(cli("diagnose", *place, *flags).out)
        for place in (
            [tmp_path / "all.csv"],
            [stored(rows, tmp_path, "parquet"), "--engine", "duckdb"],
        )
    ]
    expected, found = (pd.DataFrame(one["columns"]).set_index("name") for one in printed)
    (drifted,) = printed[1]["findings"]
    assert (drifted["severity"], sorted(drifted["columns"])) == ("bad", ["age", "status"])
    assert drifted["text"].partition(". ")[0] in json.dumps(printed[0]["findings"])
    assert found["drift"].to_dict() == expected["drift"].to_dict()
    assert found.loc[["age", "status"], "drift"].tolist() == ["severe", "severe"]
    np.testing.assert_allclose(
        found[["iv", "psi"]], expected.loc[found.index, ["iv", "psi"]], atol=1e-9
    )


def test_a_rate_is_fitted_and_diagnosed_as_in_the_one_file(cli, tmp_path):
    rows = policies()[["area", "age", "years", "y"]].astype({"y": float})
    rows.loc[:3, ["years", "y"]] = [[0, 1], [np.nan, 2], [np.nan, 0], [1, np.nan]]
    rows.assign(area="area " + rows["area"]).to_csv(file := tmp_path / "all.csv", index=False)
    flags, told, columns = (file, "--target", "y", "--exposure", "years"), [], []
    measures = ["d2", "d2_noise", "d2_held_out", "strength"]
    for name, engine in {"a": (), "b": ENGINE[:2]}.items():
        out = ("--encoder", "relativity", "--out", tmp_path / f"{name}.json")
        told.append(re.findall(".*no exposure.*", cli("fit", *flags, *engine, *out).err))
        found = json.loads(cli("diagnose", *flags, *engine, "--json").out)["columns"]
        columns.append(pd.DataFrame(found).set_index("name").loc[["area", "age"], measures])
    assert told[0] == told[1] and "2 rows with a target above 0" in told[1][1]
    assert_same_codebooks(*(load(tmp_path / f"{name}.json") for name in "ba"))
    pd.testing.assert_frame_equal(*columns)


def test_a_log_is_fitted_as_in_the_one_file(cli, tmp_path):
    make_events().to_csv(file := tmp_path / "log.csv", index=False, date_format="%d.%m.%Y %H:%M")
    flags = ("--target", "y", "--known-at", "known", "--lag", "1h", "--keep", "amount")
    flags += ("--encoder", "recent_target(at=at, half_life='5h')", "--drop", "weight")
    for name, engine in {"a": (), "b": ENGINE[:2]}.items():
        outputs = ("--out", tmp_path / f"{name}.json", "--encoded", tmp_path / f"{name}.csv")
        assert (ran := cli("fit", file, *flags, *engine, *outputs)).status == 0, ran.err
    assert load(tmp_path / "a.json").pipeline_.setup == load(tmp_path / "b.json").pipeline_.setup
    events = make_events().drop(columns="weight").sort_values("amount")
    found = pd.read_csv(tmp_path / "b.csv").sort_values("amount")
    assert_close(found["shop"], by_loops(events, events, smoothing=5, lag="1h")[:, 0])


def test_a_saved_plan_keeps_its_roles(cli, tmp_path, rows):
    rows[["status", "age", "credit"]].to_csv(tmp_path / "few.csv", index=False)
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    cli("fit", tmp_path / "few.csv", "--target", "credit", "--encoder", "woe", "--out", old)
    ran = cli("fit", stored(rows, tmp_path, "parquet"), *ENGINE, "--plan", old, "--out", new)
    assert ran.status == 0, ran.err
    expected, found = (load(path).transform(rows[:50]) for path in (old, new))
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("flags", [(), ENGINE])
def test_a_refit_keeps_a_crossed_number_and_names_a_crossed_label(cli, tmp_path, rows, flags):
    X, old, new = rows[["status", "age"]], tmp_path / "old.json", tmp_path / "new.json"
    save(TableEncoder({("status", "age"): "count"}).fit(X), old)
    X.assign(credit=rows["credit"]).to_csv(file := tmp_path / "few.csv", index=False)
    ran = cli("fit", file, "--target", "credit", *flags, "--plan", old, "--out", new)
    assert "passed 'status' through unchanged, and this pipeline encodes" in ran.err
    found = load(new).transform(X[:50])
    assert found["age"].tolist() == X["age"][:50].tolist()
    counts = X.groupby(["status", "age"])["age"].transform("size")
    assert found["status_x_age"].tolist() == counts[:50].tolist()


def test_a_refit_in_an_engine_says_that_it_trains_no_model(cli, tmp_path, rows):
    rows[["status", "age", "credit"]][:200].to_csv(file := tmp_path / "few.csv", index=False)
    command, old = ("fit", file, "--target", "credit"), tmp_path / "old.json"
    assert cli(*command, "--model", "--out", old).status == 0
    ran = cli(*command, *ENGINE, "--plan", old, "--out", tmp_path / "new.json")
    assert ran.status == 0 and f"The model of {old} is left out" in ran.err


def test_na_is_blank_in_numbers_and_the_target_and_a_label_elsewhere(cli, tmp_path, rows):
    rows = rows[["age", "credit"]].assign(country=["NA", "DE"] * 500, code=["007", "7"] * 500)
    rows = rows.assign(credit=rows["credit"].map({"bad": "yes", "good": "no"})).astype(str)
    rows.loc[:2, "credit"] = rows.loc[990:, ["age", "code"]] = "NA"
    rows.to_csv(file := tmp_path / "all.csv", index=False)
    cli("fit", file, "--target", "credit", "--out", tmp_path / "a.json")
    ran = cli("fit", file, *ENGINE, "--out", tmp_path / "b.json")
    assert "without a target were dropped: 3" in ran.err and "The task is binary" in ran.err
    for name in "ab":
        cli("apply", tmp_path / f"{name}.json", file, "--out", tmp_path / f"{name}.csv")
    expected, found = (pd.read_csv(tmp_path / f"{name}.csv") for name in "ab")
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-9)
    assert found["age"][:990].tolist() == rows["age"][:990].astype(int).tolist()


def test_one_connection_opens_many_csv_files():
    with duckdb_connection() as connection:
        assert {open_cells(connection, str(CREDIT)).size for _ in range(5)} == {1_000}


def spoil(kind, folder, rows):
    if kind == "corrupt":
        (folder / "1.parquet").write_bytes((folder / "1.parquet").read_bytes()[:-100])
    elif kind == "corrupt inside":
        content = bytearray((folder / "1.parquet").read_bytes())
        content[4:4000] = bytes(3996)
        (folder / "1.parquet").write_bytes(content)
    elif kind == "column":
        rows.drop(columns="age").to_parquet(folder / "2.parquet")
    elif kind == "type":
        rows.astype({"age": str}).to_parquet(folder / "2.parquet")
    elif kind == "mixed":
        rows.to_csv(folder / "2.csv")
    else:
        for file in folder.glob("*.parquet"):
            file.unlink()


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("corrupt", "1.parquet"),
        ("corrupt inside", "DuckDB could not read"),
        ("column", "only one of them has 'age'"),
        ("type", "'age' holds number in the first and text in the second"),
        ("mixed", "both Parquet and CSV"),
        ("empty", "no Parquet or CSV file"),
    ],
)
def test_bad_files_are_named_and_leave_no_output(cli, tmp_path, rows, kind, words):
    folder, out = stored(rows, tmp_path, "parquet"), tmp_path / "out"
    out.mkdir()
    spoil(kind, folder, rows)
    ran = cli("fit", folder, *ENGINE, "--out", out / "p.json", "--encoded", out / "t.csv")
    assert ran.status == 2 and words in ran.err
    assert list(out.iterdir()) == []


def test_a_missing_engine_or_flag_says_what_to_do(cli, tmp_path, rows, monkeypatch):
    folder, out = stored(rows, tmp_path, "parquet"), ("--out", tmp_path / "p.json")
    assert "--engine duckdb" in cli("fit", folder, "--target", "credit", *out).err
    monkeypatch.setitem(sys.modules, "duckdb", None)
    assert "pip install 'encexplorer[duckdb]'" in cli("fit", folder, *ENGINE, *out).err


def test_ctrl_c_is_no_bad_input_when_duckdb_notices_it_first():
    before = signal.signal(signal.SIGINT, lambda *_: None)  # as when DuckDB swallows it
    try:
        for _ in range(20):
            with pytest.raises(KeyboardInterrupt), duckdb_connection():
                os.kill(os.getpid(), signal.SIGINT)
                raise RuntimeError("Query interrupted")
        with duckdb_connection():  # The app's connection is closed after Ctrl-C, without a word.
            os.kill(os.getpid(), signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_output(tmp_path, number):
    with duckdb.connect(tmp_path / "clicks.duckdb") as connection:
        connection.execute(
            "CREATE VIEW clicks AS SELECT 'a' || i % 7 x, i % 2 y FROM range(2e9::BIGINT) t(i)"
        )
    (out := tmp_path / "out").mkdir()
    flags = [
        "--engine",
        "duckdb",
        "--target",
        "y",
        "--out",
        out / "p.json",
        "--encoded",
        out / "t.csv",
    ]
    command = [sys.executable, "-m", "encexplorer", "fit", tmp_path / "clicks.duckdb", *flags]
    # A shell's background job, which the tests may be, ignores SIGINT and passes that on.
    usual = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **usual) as process:
        try:
            while len(list(out.iterdir())) < 2 and process.poll() is None:
                time.sleep(0.05)
            time.sleep(2)
            process.send_signal(number)
            said = process.communicate(timeout=40)[1]
        finally:
            process.kill()
    assert process.returncode in (130, -signal.SIGTERM) and "Traceback" not in said
    assert list(out.iterdir()) == []


def test_a_sample_comes_from_all_over_the_table_and_repeats():
    stored = duckdb.connect().sql("FROM range(180000) t(i)")
    rows = random_rows(stored, 180_000, 5_000)["i"].to_numpy()
    assert len(rows) == pytest.approx(5_000, rel=0.05) and rows.mean() == pytest.approx(
        90_000, rel=0.03
    )
    assert random_rows(stored, 180_000, 5_000)["i"].to_pylist() == rows.tolist()
    assert len(random_rows(stored, 180_000, 10**6)) == 180_000


def test_spellings_of_a_class_are_one_class(cli, tmp_path):
    credit = [
        "it's bad",
        "it's bad",
        "IT'S BAD",
        " it's bad",
        "good",
        "good",
        "good",
        "Good ",
        "good",
        "NA",
        " ",
    ]
    rows = pd.DataFrame({"home": list("aaabbbbbabb"), "credit": credit})
    flags = ("--encoder", "target(smoothing=0)", "--encoded", tmp_path / "train.csv")
    place = stored(rows, tmp_path, "duckdb")
    assert cli("fit", place, *ENGINE, *flags, "--out", tmp_path / "a.json").status == 0
    encoder = load(tmp_path / "a.json")
    assert encoder.positive_ == "it's bad"
    assert encoder.codebook("home").loc[["a", "b"], "home"].tolist() == [3 / 4, 1 / 5]
    written = pd.read_csv(tmp_path / "train.csv")["credit"]
    assert written.value_counts().to_dict() == {"good": 5, "it's bad": 4}


def test_diagnose_counts_missing_labels_on_both_sides(cli, tmp_path):
    for name, homes in {"a": ["own"] * 6 + [None] * 2, "b": ["new", "own", None, None] * 2}.items():
        rows = pd.DataFrame({"home": homes * 50, "credit": [0, 1] * 200})
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    flags = (tmp_path / "a.csv", "--test", tmp_path / "b.csv", "--json")
    (found,) = json.loads(cli("diagnose", *flags, *ENGINE).out)["columns"]
    (expected,) = json.loads(cli("diagnose", *flags, "--target", "credit").out)["columns"]
    assert found["unseen_share"] == 0.25
    assert found["psi"] == pytest.approx(expected["psi"])


def test_diagnose_finds_a_leak_in_a_sample(cli, tmp_path):
    rows = pd.DataFrame({"shop": list("abc") * 100, "y": [0, 0, 1, 1, 0] * 60})
    rows.assign(refund=rows["y"] * 9.5).to_parquet(file := tmp_path / "rows.parquet")
    ran = cli("diagnose", file, "--target", "y", "--engine", "duckdb", "--json")
    found = [(one["kind"], one["columns"]) for one in json.loads(ran.out)["findings"]]
    assert found == [("leak", ["refund"])]
