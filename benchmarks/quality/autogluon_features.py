"""Replace the Parquet files `train` and `test` of a folder with AutoGluon's features.

These are its default pipeline, then arithmetic, group-by and interaction features, and out-of-fold
target encoding beside the categories. Its own limits of up to 2,000 new features are lowered.
"""

import sys
import warnings
from pathlib import Path

import pandas as pd
from autogluon.features import generators

MOST_NEW = {"binary": 50, "regression": 50, "multiclass": 10}  # of each kind


def main(folder: Path, task: str) -> None:
    train, test, y = (
        pd.read_parquet(folder / name).reset_index(drop=True) for name in ("train", "test", "y")
    )
    common, most = {"target_type": task, "verbosity": 0}, MOST_NEW[task]

    def apply(generator, tables):
        return [generator.fit_transform(tables[0], y=y["y"]), generator.transform(tables[1])]

    def joined(*pairs):
        tables = [pd.concat(blocks, axis=1) for blocks in zip(*pairs, strict=True)]
        return [table.loc[:, ~table.columns.duplicated()] for table in tables]

    labels = dict.fromkeys(train.select_dtypes(["object", "string"]), object)
    raw = [table.astype(labels) for table in (train, test)]
    base = apply(generators.AutoMLPipelineFeatureGenerator(verbosity=0), raw)
    plain = [table[[name for name in table if not name.startswith("__nlp__")]] for table in base]
    arithmetic = apply(generators.ArithmeticFeatureGenerator(max_new_feats=most, **common), plain)
    grouped = apply(generators.GroupByFeatureGenerator(max_features=most, **common), plain)
    crossed = apply(
        generators.CategoricalInteractionFeatureGenerator(max_new_feats=most, **common), plain
    )
    categories = [table.select_dtypes("category") for table in joined(plain, crossed)]
    means = apply(generators.OOFTargetEncodingFeatureGenerator(**common), categories)
    means = [table.add_prefix("mean ") for table in means]
    for name, table in zip(
        ("train", "test"), joined(base, arithmetic, grouped, means), strict=True
    ):
        for column in table.select_dtypes("category"):  # Parquet keeps only categories of text
            table[column] = table[column].cat.rename_categories(str)
        table.to_parquet(folder / name)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]), sys.argv[2])
