"""How the processor time of `compare` grows with the number of classes, and whose time it is.

    python -m benchmarks.classes

The table has 3,000 rows, four columns of 60 levels and one number. There are 2 folds of 10 trees.
The last line swaps the model for one that does nothing, which leaves encexplorer's own work.
"""

import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from encexplorer import compare

ROWS = 3_000
RUNS = {
    "label": ("label", "lightgbm(trees=10)"),
    "target": ("target", "lightgbm(trees=10)"),
    "catboost_native": ("catboost_native(trees=10)", "lightgbm"),
    "target, without a model": ("target", DummyClassifier()),
}


def seconds(classes: int, contender: str, model: Any, rows: int = ROWS) -> float:
    random = np.random.default_rng(0)
    codes = random.integers(60, size=(rows, 4))
    X = pd.DataFrame(codes.astype(str)).assign(number=random.normal(size=rows))
    y = np.where(random.random(rows) < 0.5, codes[:, 0], random.integers(60, size=rows)) % classes
    started = time.process_time()
    result = compare(X, y, contender, task="multiclass", model=model, folds=2, n_jobs=1)
    assert result.ranked, result.table["status"].item()
    return time.process_time() - started


def main() -> None:
    print("| Contender | 3 classes | 30 classes | Ratio |\n|---|---|---|---|")
    for name, run in RUNS.items():
        seconds(3, *run, rows=100)  # The libraries load.
        few, many = seconds(3, *run), seconds(30, *run)
        print(f"| {name} | {few:.2f} s | {many:.2f} s | {many / few:.0f} |")


if __name__ == "__main__":
    main()
