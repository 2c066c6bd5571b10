"""Optimal bins and the scorecard beside optbinning, under the same constraints.

    python -m benchmarks.scorecard FOLDER [quality|speed] [--seeds 0 1 2]

FOLDER holds credit_data.csv.gz, adult.csv.gz and telco_churn.csv.gz.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import optbinning
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from benchmarks.speed.measure import HEAD, Line, seconds
from encexplorer import Bins, Scorecard, TableEncoder

LIMITS = {"max_n_bins": 8, "min_bin_size": 0.05}  # our defaults; both choose their own trend
EVENTS = {
    "german_credit": ("credit", "bad"),
    "credit_data": ("Status", "bad"),
    "adult": ("income", ">50K"),
    "telco_churn": ("Churn", "Yes"),
}


def tables(folder):
    sample = Path(__file__).parents[1] / "sample_datasets" / "german_credit.csv"
    for name, (target, event) in EVENTS.items():
        path = sample if name == "german_credit" else folder / f"{name}.csv.gz"
        frame = pd.read_csv(path, na_values=[" "]).drop(columns="customerID", errors="ignore")
        yield name, frame.drop(columns=target), (frame[target] == event).to_numpy(dtype=int)


def iv(bins, y):
    """The textbook sum, worked out here for both sides. A bin with one class adds nothing."""
    counts = pd.crosstab(pd.Series(bins).fillna(-np.inf).to_numpy(), y).to_numpy()
    others, events = (counts / counts.sum(axis=0))[counts.all(axis=1)].T
    return (events - others) @ np.log(events / others)


def our_bins(column, y, encoder="ordinal"):
    return TableEncoder({Bins(column.name): encoder}).fit(column.to_frame(), y)


def their_bins(column, y):
    return optbinning.OptimalBinning(**LIMITS).fit(column.to_numpy(), y)


def their_card(X, y):
    text = [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]
    process = optbinning.BinningProcess(list(X), categorical_variables=text, **LIMITS)
    scaling = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    card = optbinning.Scorecard(process, LogisticRegression(max_iter=1000), "pdo_odds", scaling)
    # By default it ignores what it learned about missing values, which would flatter us.
    return card.fit(X, y, metric_missing="empirical")


def quality(folder, seeds):
    print("| Table | Our IV | Their IV | Ratio | Our AUC | Their AUC | Difference |")
    print("|---" * 7 + "|")
    for name, X, y in tables(folder):
        ivs, aucs = np.zeros(2), []
        for _, column in X.select_dtypes("number").items():
            ours = our_bins(column, y).transform(column.to_frame()).iloc[:, 0]
            theirs = their_bins(column, y).transform(column.to_numpy(), metric="indices")
            ivs += iv(ours, y), iv(np.where(column.isna(), np.nan, theirs), y)
        for seed in seeds:
            train, test, known, truth = train_test_split(
                X, y, test_size=0.3, random_state=seed, stratify=y
            )
            cards = Scorecard().fit(train, known), their_card(train, known)
            aucs.append([roc_auc_score(truth, c.predict_proba(test)[:, 1]) for c in cards])
        ours, theirs = np.mean(aucs, axis=0)
        print(
            f"| {name} | {ivs[0]:.3f} | {ivs[1]:.3f} | {ivs[0] / ivs[1]:.1%} | {ours:.4f} "
            f"| {theirs:.4f} | {ours - theirs:+.4f} |",
            flush=True,
        )


def speed(folder, _seeds):
    def line(work, ours, theirs, faster, *data):
        times = seconds(partial(ours, *data), 3), seconds(partial(theirs, *data), 2)
        print(Line(work, times[0], "optbinning", times[1], faster), flush=True)

    print(HEAD)
    generator = np.random.default_rng(0)
    x = pd.Series(generator.normal(size=1_000_000), name="x")
    y = (generator.random(len(x)) < expit(x - 2)).to_numpy(dtype=int)
    line("Binning 1,000,000 rows", partial(our_bins, encoder="woe"), their_bins, 10, x, y)
    for name, X, y in tables(folder):
        line(f"A whole card, {name}", Scorecard().fit, their_card, 3, X, y)


if __name__ == "__main__":
    parts = {"quality": quality, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in [args.part] if args.part else parts:
        parts[part](args.folder, args.seeds)
