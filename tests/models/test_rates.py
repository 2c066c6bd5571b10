"""Every model on a count or an amount with an exposure, and the scores of those."""

from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn import config_context, metrics
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from encexplorer import EncexplorerError, TableEncoder, TableRegressor, compare, load, save
from encexplorer.comparison.metrics import find_metric
from encexplorer.core.observations import read_observations
from encexplorer.models import Auto, CatBoost, LightGBM, Linear, RandomForest, UserModel, XGBoost
from encexplorer.models.labels import Labels
from tests.models.helpers import QUIET_LIGHTGBM, policies

X, CLAIMS, COST, YEARS = policies(900)
NUMBERS = TableEncoder("one_hot").fit_transform(X.fillna({"age": 50})).to_numpy(float)
TARGETS = {"poisson": CLAIMS, "tweedie": COST, "tweedie(power=2)": COST + 100}
MODELS = {
    "lightgbm": LightGBM(trees=15),
    "catboost": CatBoost(trees=15),
    "xgboost": XGBoost(trees=15),
    "forest": RandomForest(trees=5),
    "linear": Linear(),
    "auto": Auto(),
    "own GLM": UserModel(PoissonRegressor(solver="newton-cholesky"), np.array([])),
    "own ridge": UserModel(Ridge(), np.array([])),
}


def observed(task="poisson", exposure=YEARS, **more):
    return read_observations(len(X), TARGETS[task], task=task, exposure=exposure, **more)


@pytest.mark.parametrize("task", TARGETS)
@pytest.mark.parametrize("name", MODELS)
def test_every_model_predicts_a_rate_in_the_exposures_unit(name, task):
    if (name, task) == ("catboost", "tweedie(power=2)"):
        with pytest.raises(EncexplorerError, match="CatBoost has no gamma"):
            MODELS[name].fit(NUMBERS, observed(task))
        return
    yearly, daily = (MODELS[name].fit(NUMBERS, observed(task, YEARS * k)) for k in (1, 365))
    rates = yearly.predict(NUMBERS)
    np.testing.assert_allclose(daily.predict(NUMBERS) * 365, rates, rtol=1e-5)
    np.testing.assert_allclose(yearly.on_training_rows(), rates, rtol=1e-5)
    if name != "catboost":
        np.testing.assert_allclose(daily.plain().predict(NUMBERS) * 365, rates, rtol=1e-5)
    if task != "tweedie(power=2)":  # whose totals do not grow with the exposure
        assert rates @ YEARS == pytest.approx(TARGETS[task].sum(), rel=0.1)
        assert rates[X["area"].isna()].mean() > 1.1 * rates[X["area"] == "north"].mean()


@pytest.mark.parametrize("task", ["poisson", "tweedie"])
def test_lightgbm_is_fitted_as_with_an_offset(task):
    rows, model = observed(task), LightGBM(trees=10, feature_fraction=1)
    labels, power = Labels.of(rows), rows.target.power
    offset = np.log(YEARS) + labels.centre
    evidence = labels.weights[0] / np.exp((2 - power) * offset[0])
    parameters = model.parameters(rows) | {"lambda_l2": len(X) / 4, "min_child_weight": 20}
    data = lightgbm.Dataset(NUMBERS, TARGETS[task], weight=np.full(len(X), evidence))
    start = np.log(np.average(labels.values, weights=labels.weights))
    booster = lightgbm.train(parameters, data.set_init_score(offset + start))
    expected = booster.predict(NUMBERS) * np.exp(labels.centre + start)
    np.testing.assert_allclose(model.fit(NUMBERS, rows).predict(NUMBERS), expected, rtol=1e-5)


def test_rows_without_exposure_change_nothing():
    years = np.where(np.arange(len(X)) % 9, YEARS, 0)
    cost, kept = (COST + 100) * (years > 0), years > 0
    with pytest.warns(match="100 of 900 rows"):
        every = read_observations(len(X), cost, task="tweedie(power=2)", exposure=years)
    some = replace(every.take(np.flatnonzero(kept)), weights=None)
    rates = Linear().fit(NUMBERS[kept], some).predict(NUMBERS)
    np.testing.assert_allclose(Linear().fit(NUMBERS, every).predict(NUMBERS), rates, rtol=1e-6)
    d2 = find_metric("d2", "tweedie")
    assert d2.score(every, rates) == pytest.approx(d2.score(some, rates[kept]))


def test_a_model_that_cannot_allow_for_an_exposure_is_refused_by_name():
    model = TableRegressor("one_hot", model=KNeighborsRegressor())
    with pytest.raises(EncexplorerError, match=r"KNeighborsRegressor.*exposure"):
        model.fit(X[["area"]], CLAIMS, exposure=YEARS)


@pytest.mark.parametrize(("task", "power"), [("poisson", 1), ("tweedie", 1.5)])
def test_the_scores_are_those_of_scikit_learn(task, power):
    weights, totals = np.arange(len(X)) % 3, TARGETS[task]
    rows, rates = observed(task, sample_weight=weights), NUMBERS[:, -1] * totals.mean() / 30
    expected = metrics.mean_tweedie_deviance(
        totals, rates * YEARS, sample_weight=weights, power=power
    )
    assert find_metric(None, task).score(rows, rates) == pytest.approx(expected)
    offset = weights * YEARS ** (2 - power)
    expected = metrics.d2_tweedie_score(totals / YEARS, rates, sample_weight=offset, power=power)
    assert find_metric("d2", task).score(rows, rates) == pytest.approx(expected)
    expected = metrics.mean_absolute_error(totals, rates * YEARS, sample_weight=weights)
    assert find_metric("mae", task).score(rows, rates) == pytest.approx(expected)
    with pytest.raises(EncexplorerError, match="predictions above 0"):
        find_metric(None, task).score(rows, rates - rates.mean())


def test_a_scorer_allows_for_the_exposure():
    scorer = metrics.make_scorer(metrics.d2_tweedie_score, power=1)
    own = {"model": PoissonRegressor(), "exposure": YEARS * 365, "folds": 2}
    ours, theirs = (
        compare(X[["area"]], CLAIMS, ["one_hot"], **own, **how).table["mean"].iloc[0]
        for how in ({"metric": "d2"}, {"scoring": scorer})
    )
    assert ours > 0
    assert theirs == pytest.approx(ours)


def test_score_is_the_deviance_explained():
    table = X.assign(years=YEARS)
    model = TableRegressor("one_hot", "linear").fit(table, CLAIMS, exposure=table["years"])
    expected = metrics.d2_tweedie_score(
        CLAIMS / YEARS, model.predict(X), sample_weight=YEARS, power=1
    )
    assert model.score(X, CLAIMS, exposure=YEARS) == pytest.approx(expected)
    assert model.score(table, CLAIMS) == pytest.approx(expected)
    with pytest.raises(EncexplorerError, match="a score needs one too"):
        model.score(X, CLAIMS)
    with config_context(enable_metadata_routing=True):
        scores = cross_val_score(model, X, CLAIMS, cv=KFold(2), params={"exposure": YEARS})
    assert scores.mean() == pytest.approx(expected, abs=0.05)


def test_a_users_pipeline_on_counts_is_saved(tmp_path):
    steps = TableEncoder(task="poisson"), LGBMRegressor(objective="poisson", **QUIET_LIGHTGBM)
    own = make_pipeline(*steps).fit(X, CLAIMS)
    save(own, tmp_path / "own.json")
    np.testing.assert_allclose(load(tmp_path / "own.json").predict(X[:50]), own.predict(X[:50]))
