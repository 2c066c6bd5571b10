"""Small tables, and one of each kind of model that a user can save."""

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from encexplorer import TableEncoder

TASKS = ("binary", "multiclass", "regression")
KINDS = ("lightgbm", "xgboost", "catboost", "forest", "linear")
QUIET_LIGHTGBM = {"n_estimators": 8, "min_child_samples": 5, "verbose": -1, "n_jobs": 1}
QUIET_CATBOOST = {
    **{"iterations": 8, "depth": 3, "thread_count": 1},
    **{"verbose": False, "allow_writing_files": False},
}


def table(task, rows=300, seed=0):
    """`income` has blanks and `age` has none. A binary target's event sorts first."""
    random = np.random.default_rng(seed)
    city = random.integers(5, size=rows)
    X = pd.DataFrame(
        {
            "city": np.array(["Oslo", "Lima", "Pune", "Kyiv", None])[city],
            "age": random.integers(-3, 9, size=rows).astype(float),
            "income": random.normal(50, 20, size=rows),
        }
    )
    blank = random.random(rows) < 0.2
    signal = city - 2 + X["age"] / 3 + np.where(blank, 2, (X["income"] - 50) / 15)
    signal = (signal + random.normal(size=rows)).to_numpy()
    X.loc[blank, "income"] = np.nan
    if task == "regression":
        return X, signal
    return X, (signal > 1).astype(int) if task == "binary" else np.digitize(signal, [0, 2])


def model_of(kind, task):
    classifier, regressor, settings = {
        "lightgbm": (LGBMClassifier, LGBMRegressor, QUIET_LIGHTGBM),
        "xgboost": (XGBClassifier, XGBRegressor, {"n_estimators": 8, "n_jobs": 1}),
        "catboost": (CatBoostClassifier, CatBoostRegressor, QUIET_CATBOOST),
        "forest": (RandomForestClassifier, RandomForestRegressor, {"n_estimators": 4}),
        "linear": (LogisticRegression, Ridge, {}),
    }[kind]
    settings = settings | ({"random_state": 0} if kind == "forest" else {})
    return (regressor if task == "regression" else classifier)(**settings)


def user_pipeline(kind, task, prepared=False):
    """Fitted. A linear model always has its imputer and scaler."""
    between = [SimpleImputer(add_indicator=True), StandardScaler()]
    encoder = TableEncoder("target", positive=0 if task == "binary" else None)
    steps = [encoder, *between * (prepared or kind == "linear"), model_of(kind, task)]
    return make_pipeline(*steps).fit(*table(task))


def awkward_rows(fitted):
    """New rows, with unseen and missing cells, and numbers on and right beside every split."""
    X, _ = table("regression", 40, seed=1)
    X.loc[:4, "city"], X.loc[3:8, "age"] = "Atlantis", np.nan
    parts = [X]
    for name in ("age", "income"):
        at = fitted.output_names.index(name)
        trees = [tree for one in fitted.model.sums for tree in one.trees]
        splits = np.unique([0, *(t for tree in trees for t in tree.threshold[tree.input == at])])
        splits = splits[np.abs(splits) < 1e30]
        cells = np.concatenate([splits, *(np.nextafter(splits, end) for end in (-np.inf, np.inf))])
        parts.append(X.iloc[np.arange(len(cells)) % len(X)].assign(**{name: cells}))
    return pd.concat(parts, ignore_index=True)


def answers(model, rows):
    return model.predict_proba(rows) if hasattr(model, "predict_proba") else model.predict(rows)


def tolerance(kind):
    """XGBoost adds in single precision."""
    return 1e-6 if kind == "xgboost" else 1e-9


def policies(rows=1_500, seed=0):
    """A table, its claims, their cost and the years insured. `age` has blanks."""
    random = np.random.default_rng(seed)
    area, age = random.integers(4, size=rows), random.integers(18, 80, size=rows).astype(float)
    X = pd.DataFrame(
        {
            "area": np.array(["north", "east", "south", None])[area],
            "fuel": random.choice(["diesel", "petrol"], rows),
            "age": np.where(random.random(rows) < 0.05, np.nan, age),
        }
    )
    years = random.uniform(0.05, 1, rows)
    claims = random.poisson(years * np.exp(0.5 * area - age / 40))
    return X, claims, random.gamma(2 * claims, 500), years
