"""The rating table: its numbers, its plan, and the documents that show it."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from encexplorer import Bins, EncexplorerError, EncexplorerWarning, TableRegressor, diff, load, save
from encexplorer.dataset.dataset import Dataset
from encexplorer.scorecard.rating import fit_rating, validate_rating
from tests.models.helpers import policies

X, CLAIMS, COST, YEARS = policies()
AGES = Bins("age", edges=[30, 45, 60])
ONE_HOT = {"area": "one_hot", "fuel": "one_hot", AGES: "one_hot"}
NEW = pd.DataFrame({"area": ["west", None, "east"], "fuel": None, "age": [np.nan, 120, 30]})

pytestmark = pytest.mark.filterwarnings("ignore:.*unseen")


def rating(plan="auto", model="linear", y=CLAIMS, exposure=YEARS, table=X, task=None, **more):
    return TableRegressor(plan, model, task=task).fit(table, y, exposure=exposure, **more)


usual = cache(rating)


def by_hand(table, base_rate, rows):
    """As a clerk would read it."""

    def holds(level, cell):
        if pd.isna(cell) or level[0] not in "([" or "," not in level:
            return level == ("(missing)" if pd.isna(cell) else cell)
        low, high = map(float, level[1:-1].split(","))
        return low <= cell < high

    def relativity(levels, cell):
        first = next(iter(levels))
        if first.startswith("each unit above") and not pd.isna(cell):
            return levels[first] ** (cell - float(first.split()[-1]))
        found = [value for level, value in levels.items() if holds(level, cell)]
        return found[0] if found else levels["(any other)"]

    rates = np.full(len(rows), base_rate)
    for column, own in table.groupby("column"):
        levels = dict(zip(own["level"], own["relativity"], strict=True))
        rates *= [relativity(levels, cell) for cell in rows[column]]
    return rates


@pytest.mark.parametrize(("task", "power"), [("poisson", 1), ("tweedie", 1.5), ("tweedie", 2)])
def test_without_a_penalty_it_is_the_glm_of_statsmodels(task, power):
    y = CLAIMS if power == 1 else COST + 100 * (power == 2)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(X))
    task = task if power == 1 else f"tweedie(power={power})"
    model = rating(ONE_HOT, "linear(penalty=0)", y, task=task, sample_weight=weights)
    levels = X.assign(age=pd.cut(X["age"], [0, 30, 45, 60, 99], right=False).cat.codes)
    design = sm.add_constant(pd.get_dummies(levels.fillna("-").astype(str), drop_first=True) * 1.0)
    family = sm.families.Poisson() if power == 1 else sm.families.Tweedie(var_power=power)
    glm = sm.GLM(y, design, family, offset=np.log(YEARS), var_weights=weights).fit(tol=1e-12)
    expected = np.exp(design @ glm.params)
    if power > 1:  # Only Poisson's fit adds up by itself.
        expected *= (weights @ y) / (weights * YEARS @ expected)
    np.testing.assert_allclose(model.predict(X), expected, rtol=1e-6)
    fuel = model.table_.set_index("level")["relativity"]
    assert fuel["petrol"] / fuel["diesel"] == pytest.approx(np.exp(glm.params["fuel_petrol"]), 1e-6)


def test_a_level_without_claims_and_a_repeated_column_need_no_penalty():
    table = pd.DataFrame({"a": list("xxyyzz"), "b": list("xxyyzz")})
    model = rating("one_hot", "linear(penalty=0)", [1, 2, 4, 4, 0, 0], [1, 2, 1, 3, 1, 1], table)
    np.testing.assert_allclose(model.predict(table[::2]), [1, 2, 0], atol=1e-8)


PLANS = {
    "usual": "auto",
    "relativities": {"area": "relativity", "fuel": "target", Bins("age"): "relativity"},
    "raw number": {"area": "one_hot(drop_first=True)", "fuel": "helmert"},
}


@pytest.mark.parametrize(("task", "y"), [("poisson", CLAIMS), ("tweedie", COST)], ids=["n", "cost"])
@pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)
def test_the_table_multiplies_to_predictions_that_add_up(plan, task, y):
    model, rows = rating(plan, y=y, task=task), pd.concat([X[:40], NEW])
    table = model.table_
    assert list(table.columns) == ["column", "level", "exposure", "observed", "relativity"]
    np.testing.assert_allclose(by_hand(table, model.base_rate_, rows), model.predict(rows), 1e-12)
    assert model.predict(X) @ YEARS == pytest.approx(y.sum(), 1e-9)
    east, own = table.set_index("level").loc["east"], X["area"] == "east"
    assert [east["exposure"], east["observed"]] == pytest.approx([YEARS[own].sum(), y[own].sum()])
    daily = rating(plan, y=y, exposure=YEARS * 365, task=task)
    np.testing.assert_allclose(daily.predict(rows) * 365, model.predict(rows), 1e-6)


def test_each_column_is_shrunk_as_far_as_it_needs():
    """The claims fall with age and rise with the area, and the fuel is noise."""
    table = usual().table_.query("exposure > 0")
    relativity = table.set_index("level")["relativity"]
    assert relativity["south"] / relativity["north"] == pytest.approx(np.e, rel=0.25)  # 2 SE
    assert relativity["petrol"] == pytest.approx(1, abs=0.03)
    ages = table.query("column == 'age'")["relativity"][:-1]
    assert len(ages) > 15
    assert ages.is_monotonic_decreasing
    for _, own in table.groupby("column"):
        assert np.average(own["relativity"], weights=own["exposure"]) == pytest.approx(1)


@pytest.mark.parametrize("task", ["poisson", "tweedie"])
@pytest.mark.parametrize("columns", [["area"], ["area", "fuel"]])
def test_a_row_for_each_combination_keeps_its_signal(columns, task):
    cells = pd.DataFrame({"area": list("xyzxyz"), "fuel": list("pppqqq")})[
        columns
    ].drop_duplicates()
    claims = np.array([300, 100, 200, 610, 190, 405])[: len(cells)]
    model = rating(y=claims, exposure=np.full(len(cells), 100), table=cells, task=task)
    np.testing.assert_allclose(model.predict(cells), claims / 100, rtol=0.06)


def test_the_usual_plan_of_a_raw_table():
    random = np.random.default_rng(0)
    table = X.assign(
        policy_id=range(len(X)),
        start=pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(300, size=len(X)), "D"),
        postcode=random.integers(150, size=len(X)).astype(str).astype(object) + "a",
        years=YEARS,
    )
    model = rating(table=table, exposure=table["years"])
    assert list(model.table_["column"].unique()) == ["area", "fuel", "age", "postcode"]
    assert model.plan_["postcode"].name == "relativity"
    with pytest.warns(EncexplorerWarning, match="copies the target"):
        model = rating(table=X.assign(rate=CLAIMS / YEARS))
    assert model.plan_["rate"] == "drop"


def test_thousands_of_levels_are_fitted_without_a_square_matrix():
    random = np.random.default_rng(0)
    table, truth = pd.DataFrame({"code": np.arange(1_300).repeat(4)}), random.normal(0, 0.5, 1_300)
    y = random.poisson(5 * np.exp(truth.repeat(4)))
    model = rating({"code": "one_hot"}, y=y, exposure=np.ones(len(y)), table=table)
    errors = np.log(model.predict(table[::4]) / 5) - truth
    assert errors.std() < (1 / (20 + 0.5**-2)) ** 0.5 * 1.1  # of the ideal shrinkage


def test_another_model_has_no_table():
    model = rating("one_hot", "lightgbm(trees=2)")
    assert not hasattr(model, "table_")
    with pytest.raises(AttributeError, match="model='linear'"):
        model.base_rate_  # noqa: B018


@pytest.mark.parametrize("suffix", ["json", "pkl"])
def test_the_table_is_saved(suffix, tmp_path):
    save(usual(), tmp_path / f"rates.{suffix}")
    loaded = load(tmp_path / f"rates.{suffix}")
    pd.testing.assert_frame_equal(loaded.table_, usual().table_)
    assert loaded.base_rate_ == usual().base_rate_


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_the_workbook_and_the_document_show_it(tmp_path):
    save(usual(), tmp_path / "rates.xlsx")
    sheet = pd.read_excel(tmp_path / "rates.xlsx", engine="calamine").rename(columns=str.lower)
    assert sheet["column"][0] == "Base rate"
    rates = by_hand(sheet[1:], sheet["relativity"][0], NEW)
    np.testing.assert_allclose(rates, usual().predict(NEW), 1e-12)
    save(usual(), tmp_path / "rates.html")
    page = (tmp_path / "rates.html").read_text("utf-8")
    assert f"The base rate is {usual().base_rate_:.6g}" in page
    assert all(f">{one:.3f}<" in page for one in usual().table_["relativity"])


def test_diff_compares_the_relativities():
    old, new = rating(ONE_HOT), rating(ONE_HOT, y=CLAIMS * np.where(X["fuel"] == "petrol", 3, 1))
    changes = diff(old, new)
    petrol = changes.set_index("level").loc["petrol", ["old", "new"]].tolist()
    assert petrol == [one.table_.set_index("level")["relativity"]["petrol"] for one in (old, new)]
    assert petrol[1] == pytest.approx(1.5, rel=0.1)
    assert changes.attrs["notes"][0].startswith("The base rate changed")


def test_actual_against_expected_is_held_out():
    validation = validate_rating(fit_rating(Dataset.from_arrays(X, CLAIMS, exposure=YEARS)))
    tenths = validation.tenths
    assert tenths["observed"].sum() == pytest.approx(CLAIMS.sum())
    np.testing.assert_allclose(tenths["exposure"], YEARS.sum() / 10, rtol=0.15)
    assert tenths["predicted_rate"].is_monotonic_increasing
    assert 0.1 < validation.deviance_explained < usual().score(X, CLAIMS, exposure=YEARS)


def test_the_commands(cli, tmp_path):
    X.assign(claims=CLAIMS, years=YEARS).to_csv(file := tmp_path / "policies.csv", index=False)
    out, flags = tmp_path / "rates.json", (file, "--target", "claims", "--exposure", "years")
    assert cli("fit", *flags, "--model", "linear", "--out", out).status == 0
    np.testing.assert_allclose(load(out).predict(X), usual().predict(X), 1e-6)
    printed = json.loads(cli("scorecard", *flags, "--test", file, "--json").out)
    on_own_rows = usual().score(X, CLAIMS, exposure=YEARS)
    assert printed["deviance_explained_in_test"] == pytest.approx(on_own_rows)
    assert printed["base_rate"] == pytest.approx(usual().base_rate_)
    assert "Actual against expected" in cli("scorecard", *flags, "--out", tmp_path / "r.xlsx").out
    assert "--exposure" in cli("scorecard", file, "--target", "claims").err

    assert cli("fit", *flags, "--model", "linear(penalty=0)", "--out", out).status == 0
    for command in ("fit", "scorecard"):
        assert cli(command, file, "--plan", out, "--out", tmp_path / "new.json").status == 0
        pd.testing.assert_frame_equal(load(tmp_path / "new.json").table_, load(out).table_)


def test_an_altered_table_is_refused(tmp_path):
    document = usual().document()
    del document["checksum"]
    document["pipeline"]["predictor"]["experience"].pop()
    (tmp_path / "rates.json").write_text(json.dumps(document))
    with pytest.raises(EncexplorerError, match="damaged"):
        load(tmp_path / "rates.json")


def test_labels_that_the_plan_forgets_are_refused_with_the_remedy():
    table = pd.DataFrame({"area": ["a", "b"] * 20, "body": ["van", "van", "bus", "bus"] * 10})
    with pytest.raises(EncexplorerError, match=r"'body'.*give it an encoding in the plan"):
        TableRegressor({"area": "relativity"}, "linear", task="poisson").fit(table, [0, 1] * 20)
