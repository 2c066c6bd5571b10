"""The other automatic encoders. They use no code of this package."""

import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from skrub import TableVectorizer

from benchmarks.quality.tables import Problem

CATBOOST = {
    "iterations": 300,
    "learning_rate": 0.1,
    "thread_count": 1,
    "verbose": False,
    "allow_writing_files": False,
    "random_seed": 0,
}
_DATE_PARTS = ("year", "month", "day", "weekday", "hour", "dayofyear")


def skrub(problem: Problem) -> float:
    vectorizer = TableVectorizer().set_params(high_cardinality__random_state=0)
    train = vectorizer.fit_transform(problem.train)
    return problem.lightgbm(train, vectorizer.transform(problem.test))


def autogluon(problem: Problem, python: Path) -> float:
    """AutoGluon needs an older pandas, so the `python` of another environment runs it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        problem.train.to_parquet(folder / "train")
        problem.test.to_parquet(folder / "test")
        pd.DataFrame({"y": problem.y}).to_parquet(folder / "y")
        script = Path(__file__).with_name("autogluon_features.py")
        subprocess.run([python, "-I", script, folder, problem.task], check=True)
        return problem.lightgbm(pd.read_parquet(folder / "train"), pd.read_parquet(folder / "test"))


def catboost(problem: Problem) -> float:
    kind = CatBoostRegressor if problem.task == "regression" else CatBoostClassifier
    train, test = _with_date_parts(problem.train), _with_date_parts(problem.test)
    labels = list(train.select_dtypes(exclude="number"))
    train, test = (table.fillna(dict.fromkeys(labels, "")) for table in (train, test))
    return problem.score(kind(**CATBOOST), train, test, cat_features=labels)


def _with_date_parts(table: pd.DataFrame) -> pd.DataFrame:
    table = table.copy()
    for name, dates in table.select_dtypes("datetime").items():
        for part in _DATE_PARTS:
            table[f"{name}_{part}"] = getattr(dates.dt, part)
        table[name] = (dates - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return table
