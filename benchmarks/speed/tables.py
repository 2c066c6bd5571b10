"""The tables that speed is measured on."""

from pathlib import Path

import numpy as np
import pandas as pd

LEVELS = (5, 100, 1_000, 10_000, 100_000)


def long_tailed(rows: int, levels: tuple[int, ...] = LEVELS) -> tuple[pd.DataFrame, pd.Series]:
    """Text columns whose level k has a share proportional to 1/k, and a binary target."""
    generator = np.random.default_rng(0)
    columns, log_odds = {}, np.full(rows, -1.0)
    for count in levels:
        shares = 1 / np.arange(1, count + 1)
        codes = generator.choice(count, rows, p=shares / shares.sum())
        labels = pd.array([f"level_{n}" for n in generator.permutation(count)], dtype="str")
        columns[f"of_{count}"] = labels.take(codes)
        log_odds += generator.normal(0, 0.4, count)[codes]
    y = generator.random(rows) < 1 / (1 + np.exp(-log_odds))
    return pd.DataFrame(columns), pd.Series(y.astype(int), name="y")


def flights() -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """The nyc_flights sample without its date, and the names of its categorical columns."""
    X = pd.read_csv(Path(__file__).parents[2] / "sample_datasets/nyc_flights.csv.gz")
    y = X.pop("late")
    del X["date"]
    return X, y, list(X.select_dtypes("str"))
