"""`known_at`, `lag` and `exposure` reach every entry point, and are saved with the setup."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_validate
from sklearn.pipeline import make_pipeline

from encexplorer import (
    EncexplorerError,
    EncexplorerWarning,
    Scorecard,
    TableEncoder,
    check,
    load,
    read_table,
    refresh,
)
from encexplorer.cli import main
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.training import fit_dataset
from encexplorer.export.bundle import TrainingFile
from encexplorer.export.plan_code import plan_as_python
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.setup import Setup
from encexplorer.predictors.card import Scale
from encexplorer.scorecard.development import develop


@pytest.fixture
def rows():
    generator = np.random.default_rng(0)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(120), unit="D")
    return pd.DataFrame(
        {
            "area": generator.choice(list("abc"), 120),
            "day": day,
            "settled": day + pd.to_timedelta(generator.integers(0, 9, 120), unit="D"),
            "years": generator.uniform(0.5, 2, 120).round(2),
            "claims": generator.poisson(1, 120),
        }
    )


def fitted(rows, **settings):
    given = {"times": rows["day"], "known_at": rows["settled"], "exposure": rows["years"]}
    return TableEncoder(**settings).fit(rows.drop(columns="claims"), rows["claims"], **given)


def test_the_setup_is_saved_and_the_outcomes_columns_are_no_features(rows):
    encoder = pickle.loads(pickle.dumps(fitted(rows, lag=datetime.timedelta(hours=36))))
    setup = encoder.pipeline_.setup
    assert (setup.task, setup.known_at, setup.exposure) == ("poisson", "settled", "years")
    assert setup.lag == encoder.lag == "36h"
    assert list(encoder.transform(rows[["area", "day"]].head(3))) == ["area", "day"]
    assert refresh(encoder, rows, rows["claims"]).pipeline_.setup == setup
    assert check(encoder, rows, rows["claims"]).passed
    with pytest.raises(EncexplorerError, match="fitted with exposures"):
        refresh(encoder, rows.drop(columns="years"), rows["claims"])
    with pytest.raises(EncexplorerError, match="fitted with an exposure"):
        check(encoder, rows.drop(columns="years"), rows["claims"])


def test_values_computed_from_a_column_are_not_saved_under_its_name(rows):
    X = rows[["area", "day", "years"]]
    late, days = X["day"] + pd.Timedelta(days=3), X["years"] * 365
    encoder = TableEncoder().fit(X, rows["claims"], times=X["day"], known_at=late, exposure=days)
    setup = encoder.pipeline_.setup
    assert (setup.known_at, setup.exposure) == ("3D", "")
    assert list(encoder.get_feature_names_out()) == ["area", "day"]


def test_the_columns_are_recognised_in_any_form(rows):
    X, y = rows.drop(columns="claims"), rows["claims"]
    texts, native = X.astype({"settled": str}), pl.from_pandas(X)
    for table, known_at, exposure, names in [
        (texts, pd.to_datetime(texts["settled"]), X["years"], ("settled", "years")),
        (native, native["settled"], native["years"] * 365, ("settled", "")),
        (X, X["settled"].to_numpy(), X["years"].tolist(), ("", "")),
    ]:
        encoder = TableEncoder().fit(table, y, None, None, table["day"], known_at, exposure)
        assert list(encoder.get_feature_names_out()) == ["area", "day"]
        assert (encoder.pipeline_.setup.known_at, encoder.pipeline_.setup.exposure) == names


def test_metadata_routing_cuts_them_to_each_fold(rows):
    given = {"times": rows["day"], "known_at": "2D", "exposure": rows["years"]}
    with config_context(enable_metadata_routing=True):
        found = cross_validate(
            make_pipeline(TableEncoder(lag="1D"), Ridge()),
            rows[["area"]],
            rows["claims"],
            cv=TimeSeriesSplit(2),
            params=given,
            return_estimator=True,
        )
    setup = found["estimator"][0][0].pipeline_.setup
    assert (setup.time, setup.known_at, setup.lag, setup.exposure) == ("day", "2D", "1D", "")


@pytest.mark.parametrize("known_at", ["settled", "3D"])
def test_the_generated_code_gives_the_same_training_table(rows, known_at, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows.loc[:1, "years"] = [0, np.nan]
    rows.to_csv("a.csv", index=False)
    table = read_table("a.csv")
    setup = Setup("claims", time="day", known_at=known_at, lag="1D", exposure="years")
    training = fit_dataset(Dataset.from_table(table, setup), "target:ordered")
    exec(plan_as_python(training, TrainingFile("a.csv", {}, table.dialect)), made := {})
    pd.testing.assert_frame_equal(made["train"], training.fit.training_frame())


def test_the_column_of_known_at_stays_off_a_scorecard():
    y = np.arange(400) % 2
    X = pd.DataFrame({"home": np.where(np.arange(400) % 10 == 0, 1 - y, y), "closed": 9.0 - 8 * y})
    card = Scorecard().fit(X, y, times=np.zeros(400), known_at=X["closed"])
    assert set(card.table_["column"]) == {"home"}


def test_rows_without_exposure_are_counted_or_refused(rows):
    rows.loc[:2, ["years", "claims"]] = [[0, 0], [0, 0], [0, 2]]
    with pytest.raises(EncexplorerError, match="exposure of 0 in 1 of 120 rows"):
        fitted(rows)
    with pytest.warns(EncexplorerWarning, match="2 of 119 rows have no exposure"):
        fitted(rows.drop(index=2))
    dataset = Dataset.from_table(rows, Setup("claims", exposure="years"))
    assert len(dataset.frame) == 117 and "years" not in dataset.X
    assert dataset.notices == (
        "2 rows with a target of 0 and no exposure were left out.",
        "1 row with a target above 0 and no exposure was left out.",
    )


@pytest.mark.parametrize("known_at", ["settled", "28D"])
def test_the_flags_are_saved_and_a_refit_starts_from_them(rows, known_at, tmp_path):
    file, first, second = (str(tmp_path / name) for name in ("a.csv", "a.json", "b.json"))
    rows.to_csv(file, index=False)
    flags = ["--time", "day", "--known-at", known_at, "--lag", "1D", "--exposure", "years"]
    assert not main(["fit", file, "--target", "claims", *flags, "--out", first])
    for more in ([], ["--keep-codes"]):
        assert not main(["fit", file, "--plan", first, *more, "--out", second])
        setup = load(second).pipeline_.setup
        assert (setup.known_at, setup.lag, setup.exposure) == (known_at, "1D", "years")
    assert not main(["fit", file, "--plan", first, "--time", "", "--out", second])
    assert load(second).pipeline_.setup.lag is None


def test_a_command_names_the_line_whose_outcome_precedes_it(rows, tmp_path, capsys):
    rows.loc[4, "settled"] = pd.Timestamp("2020-01-01")
    rows.to_csv(file := tmp_path / "a.csv", index=False)
    flags = ["--target", "claims", "--time", "day", "--known-at", "settled"]
    assert main(["diagnose", str(file), *flags]) == 2
    assert "line 6." in capsys.readouterr().err


def test_a_scorecard_is_validated_without_outcomes_that_came_too_late():
    """`home` tells the risk only from day 150 on, which a delay hides from the latest quarter."""
    day, home = np.arange(400).repeat(4), np.tile([0, 0, 1, 1], 400)
    bad = np.where((day >= 150) & (day % 5 > 0), home, np.tile([0, 1], 800))
    frame = pd.DataFrame({"home": np.array(["own", "rent"])[home], "day": day, "bad": bad})

    def latest(known_at):
        setup = Setup("bad", roles={"day": "ignored"}, time="day", known_at=known_at)
        validation = develop(Dataset.from_table(frame, setup), Plan(), Scale(), {}).validation
        return validation.later.scores.gini if validation.later else 0

    assert latest(None) == pytest.approx(0.8) and latest("150") == 0
