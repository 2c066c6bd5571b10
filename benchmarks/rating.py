"""The default rating table beside scikit-learn's PoissonRegressor with a tuned penalty.

    python -m benchmarks.rating FOLDER [--simulated 20]

FOLDER holds motorcycle_claims.csv.gz and car_claims.csv.gz. Times are processor seconds on one
thread, for one fit or one search.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import make_scorer, mean_poisson_deviance
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder
from threadpoolctl import threadpool_limits

from encexplorer import TableRegressor

#: The target, the exposure, the categorical columns and the numbers.
TABLES = {
    "motorcycle_claims": (
        *("antskad", "duration"),
        *(["kon", "zon", "mcklass", "bonuskl"], ["agarald", "fordald"]),
    ),
    "car_claims": (
        *("numclaims", "exposure"),
        *(["veh_body", "veh_age", "gender", "area", "agecat"], ["veh_value"]),
    ),
}
PENALTIES = np.logspace(-5, -1, 9)
FOLDS = KFold(5, shuffle=True, random_state=0)
NEW_ROWS = 10_000


def rating_table(X, claims, years, categorical, declared=True):
    model = TableRegressor(model="linear", columns=categorical if declared else None)
    return model.fit(X, claims, exposure=years).predict


def tuned_glm(X, claims, years, categorical, bins):
    """The table is encoded once, and the solver is the quickest for such a table."""
    numbers = [name for name in X if name not in categorical]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), categorical), (KBinsDiscretizer(bins), numbers)
    )
    with config_context(enable_metadata_routing=True):
        glm = PoissonRegressor(solver="newton-cholesky").set_fit_request(sample_weight=True)
        scorer = make_scorer(mean_poisson_deviance, greater_is_better=False)
        scorer.set_score_request(sample_weight=True)
        search = GridSearchCV(glm, {"alpha": PENALTIES}, scoring=scorer, cv=FOLDS)
        search.fit(encoder.fit_transform(X), claims / years, sample_weight=years)
    return lambda rows: search.predict(encoder.transform(rows))


CONTENDERS = {
    "Rating table": rating_table,
    "Rating table, codes left as numbers": partial(rating_table, declared=False),
    "PoissonRegressor, 10 bins": partial(tuned_glm, bins=10),
    "PoissonRegressor, 20 bins": partial(tuned_glm, bins=20),
}


def measured(X, claims, years, categorical, splits, truth):
    """The share of the deviance of `truth` that each saves beside the training rows' one rate."""
    for name, fit in CONTENDERS.items():
        left = whole = seconds = 0
        for train, test in splits:
            started = time.process_time()
            predict = fit(X.iloc[train], claims[train], years[train], categorical)
            seconds += (time.process_time() - started) / len(splits)
            one_rate = claims[train].sum() / years[train].sum()
            left += mean_poisson_deviance(truth[test], predict(X.iloc[test]) * years[test])
            whole += mean_poisson_deviance(truth[test], one_rate * years[test])
        yield {"model": name, "saved, %": 100 * (1 - left / whole), "seconds": seconds}


def real(folder, name):
    target, exposure, categorical, numbers = TABLES[name]
    frame = pd.read_csv(folder / f"{name}.csv.gz").query(f"{exposure} > 0")
    X, claims, years = frame[categorical + numbers], *frame[[target, exposure]].to_numpy().T
    return measured(X, claims, years, categorical, list(FOLDS.split(X)), claims)


def simulated(seed):
    """Related columns, some of them noise. It is scored against each new row's true mean."""
    random = np.random.default_rng([seed, 1])
    rows = random.choice([3_000, 10_000, 25_000]) + NEW_ROWS
    shared, strength = random.normal(size=rows), random.choice([0.5, 1, 1.5])
    X, effects = pd.DataFrame(), np.zeros(rows)

    def related():
        values = shared / 2 + random.normal(size=rows)
        return values, values.argsort().argsort() / rows

    for at in range(random.integers(2, 5)):
        levels = random.choice([2, 5, 12, 40])
        codes = (related()[1] ** random.choice([1, 3]) * levels).astype(int)
        X[f"code_{at}"] = np.char.add("level ", codes.astype(str))
        effects += random.normal(0, random.choice([0, 0.1, 0.3]) * strength, levels)[codes]
    categorical = list(X)
    for at in range(random.integers(1, 5)):
        values, rank = related()
        shapes = [
            0 * rank,
            values,
            (rank - 0.5) ** 2,
            np.exp(-8 * rank),
            rank > 0.3,
            np.sin(7 * rank),
        ]
        shape = shapes[random.integers(len(shapes))]
        effects += shape / (shape.std() or 1) * random.choice([0.1, 0.3]) * strength
        X[f"number_{at}"] = np.exp(values).round(2) if at % 2 else (45 + 10 * values).round()
    years = random.uniform(0.02, 1, rows)
    means = years * np.exp(effects) / np.exp(effects).mean() * random.choice([0.03, 0.1, 0.5])
    claims = random.poisson(means * (random.gamma(1, 1, rows) if seed % 2 else 1))
    splits = [np.split(np.arange(rows), [rows - NEW_ROWS])]
    return measured(X, claims, years, categorical, splits, means)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--simulated", type=int, default=0, help="how many portfolios to make up")
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # of bins that tied values leave empty
    with threadpool_limits(1):
        for name in TABLES:
            print(name, pd.DataFrame(real(args.folder, name)).round(3), sep="\n", flush=True)
        if args.simulated:
            runs = pd.concat(pd.DataFrame(simulated(seed)) for seed in range(args.simulated))
            saved = runs.groupby("model", sort=False)["saved, %"]
            ours = saved.get_group("Rating table").to_numpy()
            beaten = saved.agg(lambda theirs: (ours > theirs).sum())
            print(saved.agg(["mean", "median"]).assign(beaten=beaten).round(1))


if __name__ == "__main__":
    main()
