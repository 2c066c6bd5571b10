"""Counts and amounts over an exposure in an engine, held to the fit in memory."""

import numpy as np
import pandas as pd
import pytest

from encexplorer import Bins, EncexplorerError, EncexplorerWarning, TableEncoder, check
from tests.engines.conftest import SPARK, on
from tests.engines.test_fit import assert_same_codebooks

MEANS = ["relativity", "target", "m_estimate", "james_stein", "count(min_count=20)"]
PLAN = {"area": MEANS, Bins("age", max_bins=4): "relativity", "weight": "drop"}


def policies(size=600):
    random = np.random.default_rng(0)
    area, age = random.geometric(0.25, size), random.integers(18, 70, size)
    years = random.integers(0, 12, size) / 8
    claims = random.poisson(years * np.exp(np.sin(area) - (age > 30)))
    columns = {"area": area.astype(str), "age": age, "years": years, "y": claims}
    columns |= {
        "weight": random.integers(4, size=size) * 0.75,
        "month": random.integers(9, size=size),
    }
    return pd.DataFrame({"id": range(size), **columns})


@on("duckdb", SPARK)
def test_the_worked_example_holds_in_any_unit(engine):
    rows = pd.DataFrame({"x": list("aabb"), "claims": [20, 10, 10, 0], "days": 50 * 365})
    encoder = TableEncoder({"x": "relativity(smoothing=10)"})
    encoder.fit(engine.lazy(rows), "claims", exposure="days")
    assert encoder.task_ == "poisson" and list(encoder.get_feature_names_out()) == ["x"]
    assert encoder.codebook("x")["x"].to_dict() == pytest.approx(
        {"a": np.log(4 / 3), "b": np.log(2 / 3)}
    )


@pytest.mark.filterwarnings("ignore::encexplorer.errors.EncexplorerWarning")
@pytest.mark.parametrize(
    ("engine", "task", "uses"),
    [
        ("duckdb", None, {"exposure": "years", "sample_weight": "weight"}),
        ("polars", "tweedie(power=1.3)", {}),
        ("polars", "tweedie", {"exposure": "years"}),
    ],
    indirect=["engine"],
)
def test_codebooks_training_values_and_checks_are_those_in_memory(engine, task, uses):
    rows, uses = policies(), uses | {"times": "month"}
    plan = {step: own for step, own in PLAN.items() if step != uses.get("sample_weight")}
    ours, theirs = TableEncoder(plan, task=task), TableEncoder(plan, task=task)
    found = engine.frame(ours.fit_transform(engine.lazy(rows), "y", **uses))
    X = rows.drop(columns=["y", *["weight"] * ("sample_weight" in uses)])
    expected = theirs.fit_transform(X, rows["y"], **{use: rows[n] for use, n in uses.items()})
    assert_same_codebooks(ours, theirs)
    assert ours.pipeline_.setup == theirs.pipeline_.setup
    np.testing.assert_allclose(found[list(expected)], expected, rtol=0, atol=1e-9)
    assert ("years" in expected, "years" in found) == ("exposure" not in uses, True)

    later = rows.assign(y=rows["y"] * 3)
    found, expected = (
        check(ours, engine.lazy(later)),
        check(theirs, later, "y", **{k: v for k, v in uses.items() if k == "sample_weight"}),
    )
    assert [one.kind for one in found.findings] == [one.kind for one in expected.findings] != []
    for one, other in zip(*map(distributions, (ours, theirs)), strict=True):
        np.testing.assert_allclose(np.sort(one.sums, axis=0), np.sort(other.sums, axis=0))


def distributions(encoder):
    pipeline = encoder.pipeline_
    by_title = {source.title: one for source, one in pipeline.distributions.items()}
    return by_title["area"], by_title["age"], pipeline.target_distribution


@on("polars")
def test_rows_without_exposure_are_counted_and_groups_allowed_for(engine):
    rows = policies()
    with pytest.warns(EncexplorerWarning, match=f"{(rows.years == 0).sum()} of 600 rows have no"):
        ours = TableEncoder("relativity").fit(
            engine.lazy(rows), "y", groups="area", exposure="years"
        )
    rows = rows[rows["years"] > 0]
    theirs = TableEncoder("relativity")
    theirs.fit(rows.drop(columns="y"), rows["y"], groups=rows["area"], exposure=rows["years"])
    np.testing.assert_allclose(*(one.transform(rows[:50])["area"] for one in (ours, theirs)))
    sizes = [one.pipeline_.target_distribution.group_size for one in (ours, theirs)]
    assert sizes[0] == pytest.approx(sizes[1]) and sizes[0] > 2


@on("polars")
def test_a_table_of_counts_is_dealt_out_with_its_exposure(engine):
    rows = policies(20_000).assign(
        area=lambda rows: rows["area"].astype(int).clip(upper=4).astype(str)
    )
    counts = rows[rows["years"] > 0].value_counts(["area", "years", "y"]).reset_index()
    encoder = TableEncoder("target")
    found = encoder.fit_transform(
        engine.lazy(counts.assign(id="x")), "y", "count", exposure="years"
    )
    rates = encoder.codebook("area")["area"]
    distances = np.abs(engine.frame(found, None)[["area"]].to_numpy() / rates.to_numpy() - 1)
    assert 0 < distances.min(axis=1).max() < 0.05


@on("polars")
@pytest.mark.parametrize(
    ("change", "task", "words"),
    [
        ({"years": -1}, None, "exposure is negative in 2 rows"),
        ({"years": np.nan}, None, "exposure is blank or no finite number in 2 rows"),
        ({"y": -1}, None, "cannot be negative, but the target is in 2 rows"),
        ({"y": 1, "years": 0}, None, "above 0 on an exposure of 0 in 2 rows"),
        ({}, "tweedie(power=2)", "needs positive amounts"),
        ({}, "regression", "An exposure applies to a count or an amount"),
    ],
)
def test_bad_counts_and_exposures_are_refused(engine, change, task, words):
    rows = policies(50)
    for name, cell in change.items():
        rows.loc[:1, name] = cell
    with pytest.raises(EncexplorerError, match=words):
        TableEncoder(task=task).fit(engine.lazy(rows), "y", exposure="years")
