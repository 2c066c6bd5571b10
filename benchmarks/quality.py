"""The recommended plan against the usual choices, on test rows that nothing was fitted on.

    python -m benchmarks.quality DATA_FOLDER [--tables a,b] [--splits 3] [--time]

``DATA_FOLDER`` holds the public tables listed in docs/recommending.md; those that it lacks are
left out. The rivals use no code of this package, and their scores are kept in ``--cache``.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split
from sklearn.preprocessing import TargetEncoder
from threadpoolctl import threadpool_limits

import encexplorer
from encexplorer.dataset.samples import SAMPLES

LIGHTGBM = {
    "n_estimators": 300,
    "learning_rate": 0.05,
    "colsample_bytree": 0.5,
    "n_jobs": 1,
    "verbose": -1,
    "random_state": 0,
}
CATBOOST = {
    "iterations": 300,
    "learning_rate": 0.1,
    "thread_count": 1,
    "verbose": False,
    "allow_writing_files": False,
    "random_seed": 0,
}


@dataclass(frozen=True)
class Spec:
    target: str
    task: str
    leave_out: tuple[str, ...] = ()
    codes: tuple[str, ...] | None = ()  # categorical beside the text columns; None is all columns


TABLES = {
    "amazon_employee_access": Spec("ACTION", "binary", codes=None),
    "open_payments": Spec("status", "binary"),
    "employee_salaries": Spec("current_annual_salary", "regression", ("date_first_hired",)),
    "adult": Spec("income", "binary"),
    "telco_churn": Spec("Churn", "binary", ("customerID",)),
    "videogame_sales": Spec("Genre", "multiclass", ("Rank", "Name")),
    "german_credit": Spec("credit", "binary"),
    "nyc_flights": Spec("late", "binary", codes=("date",)),
    "college_earnings": Spec("earnings_med", "regression"),
    "portal_rodents": Spec("species_name", "multiclass", codes=("plot_id",)),
    "ames_housing": Spec("Sale_Price", "regression"),
}


@dataclass(frozen=True)
class Problem:
    train: pd.DataFrame
    test: pd.DataFrame
    y: np.ndarray
    y_test: np.ndarray
    columns: list[str]
    task: str

    def score(self, model, train, test, **fit_arguments) -> float:
        """AUC, one-versus-rest for several classes, or R²."""
        model.fit(train, self.y, **fit_arguments)
        if self.task == "regression":
            return r2_score(self.y_test, model.predict(test))
        chances = model.predict_proba(test)
        chances = chances[:, 1] if self.task == "binary" else chances
        return roc_auc_score(self.y_test, chances, multi_class="ovr")

    def lightgbm(self, train, test, **fit_arguments) -> float:
        kind = lightgbm.LGBMRegressor if self.task == "regression" else lightgbm.LGBMClassifier
        train, test = np.asarray(train, dtype=float), np.asarray(test, dtype=float)
        return self.score(kind(**LIGHTGBM), train, test, **fit_arguments)

    def coded(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Ranks among the training levels in sorted order, and -1 for the others."""
        train, test = self.train.copy(), self.test.copy()
        for name in self.columns:
            known = pd.Index(train[name].drop_duplicates().sort_values())
            train[name], test[name] = known.get_indexer(train[name]), known.get_indexer(test[name])
        return train, test


def label_codes(problem: Problem) -> float:
    return problem.lightgbm(*problem.coded())


def sklearn_target(problem: Problem) -> float:
    train, test = problem.coded()
    regression = problem.task == "regression"
    encoder = TargetEncoder(
        target_type="continuous" if regression else problem.task,
        cv=(KFold if regression else StratifiedKFold)(5, shuffle=True, random_state=0),
    )
    columns = problem.columns
    return problem.lightgbm(
        np.c_[train.drop(columns=columns), encoder.fit_transform(train[columns], problem.y)],
        np.c_[test.drop(columns=columns), encoder.transform(test[columns])],
    )


def lightgbm_native(problem: Problem) -> float:
    positions = [problem.train.columns.get_loc(name) for name in problem.columns]
    return problem.lightgbm(*problem.coded(), categorical_feature=positions)


def catboost_native(problem: Problem) -> float:
    kind = CatBoostRegressor if problem.task == "regression" else CatBoostClassifier
    return problem.score(kind(**CATBOOST), *problem.coded(), cat_features=problem.columns)


def recommended(problem: Problem) -> float:
    plan = encexplorer.recommend(problem.train, problem.y, problem.columns, task=problem.task)
    encoder = encexplorer.TableEncoder(plan, task=problem.task)
    train = encoder.fit_transform(problem.train, problem.y)
    return problem.lightgbm(train, encoder.transform(problem.test))


RIVALS: dict[str, Callable[[Problem], float]] = {
    "label codes": label_codes,
    "TargetEncoder": sklearn_target,
    "LightGBM native": lightgbm_native,
    "CatBoost native": catboost_native,
}


def path_of(name: str, folder: Path) -> Path:
    return SAMPLES[name].path if name in SAMPLES else folder / f"{name}.csv.gz"


def read(name: str, folder: Path) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    spec = TABLES[name]
    frame = encexplorer.read_table(path_of(name, folder)).frame
    X, y = frame.drop(columns=[spec.target, *spec.leave_out]), frame[spec.target]
    numbers = set() if spec.codes is None else set(X.select_dtypes("number")) - set(spec.codes)
    y = y.to_numpy(float) if spec.task == "regression" else pd.factorize(y, sort=True)[0]
    X = X.astype(dict.fromkeys(numbers, float))
    return X, y, [column for column in X if column not in numbers]


def problem_of(name: str, folder: Path, split: int) -> Problem:
    X, y, columns = read(name, folder)
    parts = train_test_split(X, y, test_size=0.25, random_state=split)
    return Problem(*parts, columns, TABLES[name].task)


def timed(work: Callable[[], object]) -> dict:
    start = time.process_time()
    return {"score": work(), "seconds": time.process_time() - start}


def measure(name: str, split: int, options: argparse.Namespace) -> list[dict]:
    problem, rows = problem_of(name, options.folder, split), []
    contenders = RIVALS if options.rivals_only else RIVALS | {"recommended": recommended}
    for contender, run in contenders.items():
        kept = options.cache / f"{name}.{split}.{run.__name__}.json"
        if contender not in RIVALS or not kept.exists():
            kept.write_text(json.dumps(timed(lambda run=run: run(problem))))
        rows.append({"table": name, "contender": contender} | json.loads(kept.read_text()))
    print(name, split, *(f"{row['score']:.4f} ({row['seconds']:.0f} s)" for row in rows))
    return rows


def report(results: pd.DataFrame) -> None:
    scores = results.pivot_table("score", "table", "contender", sort=False)
    scores.loc["mean"] = scores.mean()
    if "recommended" in scores:
        scores["against the best rival"] = scores["recommended"] - scores[list(RIVALS)].max(axis=1)
    print(scores.round(4).to_string())
    print("\nCPU seconds for one split")
    print(results.pivot_table("seconds", "table", "contender", sort=False).round(1).to_string())


def compare_times(folder: Path) -> None:
    """The default search against five folds of CatBoost, on all rows of the flights."""
    X, y, columns = read("nyc_flights", folder)

    def five_folds() -> None:
        for fit, check in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
            catboost_native(
                Problem(X.iloc[fit], X.iloc[check], y[fit], y[check], columns, "binary")
            )

    search = timed(lambda: encexplorer.recommend(X, y, columns))["seconds"]
    print(f"Search {search:.1f} CPU s; five folds of CatBoost {timed(five_folds)['seconds']:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", type=lambda text: text.split(","), default=list(TABLES))
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "quality_cache"))
    parser.add_argument("--rivals-only", action="store_true")
    parser.add_argument("--time", action="store_true", help="measure only the search's time")
    options = parser.parse_args()
    if options.time:
        return compare_times(options.folder)
    options.cache.mkdir(parents=True, exist_ok=True)
    names = [name for name in options.tables if path_of(name, options.folder).exists()]
    if absent := [name for name in options.tables if name not in names]:
        print("Not in the folder, so left out:", ", ".join(absent))
    runs = [(name, split) for split in range(options.splits) for name in names]
    return report(pd.DataFrame([row for run in runs for row in measure(*run, options)]))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
