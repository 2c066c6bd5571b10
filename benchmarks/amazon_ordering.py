"""Whether `compare` reproduces the published order of encoders on Amazon Employee Access.

    python -m benchmarks.amazon_ordering DATA_FOLDER

The folder holds amazon_employee_access.csv.gz, the training table of the Kaggle challenge. The
published figures are D. Vorotyntsev's (CategoricalEncodingBenchmark on GitHub): five folds of the
first 60% of the rows, and up to 5,000 early-stopped trees. Here the model has its defaults.
"""

import argparse
from pathlib import Path

import pandas as pd

from encexplorer import compare

PUBLISHED = {
    "leave_one_out": 0.555,
    "target:in_sample": 0.783,
    "frequency": 0.786,
    "catboost": 0.829,
    "target": 0.829,
    "lightgbm_native": 0.830,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    frame = pd.read_csv(parser.parse_args().folder / "amazon_employee_access.csv.gz")
    X = frame.head(int(0.6 * len(frame))).copy()
    y = X.pop("ACTION")
    result = compare(X, y, list(PUBLISHED), columns=list(X.columns))
    table = result.table[["mean", "std", "train_mean", "tied_with_best"]]
    print(table.assign(published=pd.Series(PUBLISHED)).round(3), result.verdict, sep="\n\n")


if __name__ == "__main__":
    main()
