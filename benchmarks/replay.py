"""Whether service gives the AUC that `compare` reported, on flights that are replayed day by day.

    python -m benchmarks.replay FOLDER [--folds 5]

FOLDER holds flights_lga.csv.gz, which has each flight's `departure`, the time at which it `landed`,
and whether it was `late`. For each of compare's forward folds, a model is fitted on the fold's
training rows. Before each day, `update` is given the flights that have left since, and the outcomes
that are known by then. The day is then scored by the exported query, in DuckDB.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from encexplorer import Encoding, TableClassifier, compare, load, save
from encexplorer.core.observations import read_observations
from encexplorer.core.splits import deal_splits

AT, KNOWN, TARGET, LAG = "departure", "landed", "late", "1D"
TOLERANCE = 0.01
_RECENT = [Encoding("recent_target", at=AT, half_life=one) for one in ("12h", "7D")]
PLAN: dict[Any, Any] = {
    "origin": _RECENT,
    "carrier": _RECENT,
    "dest": [*_RECENT, Encoding("recent_count", at=AT, half_life="7D")],
    "flight": _RECENT[1],
    "tailnum": Encoding("time_since", at=AT),
    AT: Encoding("date_parts", parts=["weekday", "minute_of_day"]),
}


def compared(log: pd.DataFrame, plan: Any, model: str, folds: int) -> Iterator[tuple[Any, float]]:
    """Each fold's rows, with the probability that each got as `reported`, and the fold's AUC."""
    X, y = log.drop(columns=[TARGET, KNOWN]), log[TARGET]
    times = {"times": log[AT], "known_at": log[KNOWN], "lag": LAG}
    found = compare(X, y, {"plan": plan}, positive=1, folds=folds, model=model, **times)
    splits = deal_splits(read_observations(len(log), y, **times), folds)
    scored = log.assign(reported=found.out_of_fold())
    rows = (scored.iloc[split.valid] for split in splits)
    return zip(rows, found.table["fold_scores"]["plan"], strict=True)


def replayed(log: pd.DataFrame, fold: pd.DataFrame, plan: Any, model: str) -> pd.Series:
    """The probabilities that the fold's rows get from each day's query."""
    now, day = fold[AT].min(), pd.Timedelta(LAG)
    is_given = has_outcome = log[KNOWN] + day < now  # the rows that compare trains on
    X, known = log.drop(columns=[TARGET, KNOWN]), log[is_given]
    service = TableClassifier(plan, model, positive=1, lag=LAG)
    service.fit(X[is_given], known[TARGET], times=known[AT], known_at=known[KNOWN])
    scores = []
    with TemporaryDirectory() as folder, duckdb.connect() as duck:
        state, query = Path(folder, "model.json"), Path(folder, "model.sql")
        while now <= fold[AT].max():
            has_happened, is_known = log[AT] < now, log[KNOWN] < now
            news = (has_happened & ~is_given) | (is_known & ~has_outcome)
            y, known_at = (log[name].where(is_known)[news] for name in (TARGET, KNOWN))
            service.update(X[news], y, known_at=known_at)
            is_given, has_outcome = has_happened, is_known
            save(service, state)
            save(service := load(state), query, keep="row")
            today = fold[fold[AT].between(now, now + day, inclusive="left")]
            duck.register("source", X.loc[today.index].assign(row=today.index))
            scores.append(duck.execute(query.read_text("utf-8")).df())
            now += day
    return pd.concat(scores).set_index("row")["probability"][fold.index]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--folds", type=int, default=5)
    args = parser.parse_args()

    log = pd.read_csv(args.folder / "flights_lga.csv.gz", parse_dates=[AT, KNOWN])
    pairs = []
    for fold, reported in compared(log, PLAN, "lightgbm", args.folds):
        served = roc_auc_score(fold[TARGET], replayed(log, fold, PLAN, "lightgbm"))
        pairs.append((reported, served))
        days = f"{fold[AT].min():%Y-%m-%d} to {fold[AT].max():%Y-%m-%d}"
        print(f"{days}: compare {reported:.4f}, replay {served:.4f}", flush=True)
    reported, served = np.mean(pairs, axis=0)
    met = "met" if abs(reported - served) <= TOLERANCE else "MISSED"
    print(f"Mean AUC: compare {reported:.4f}, replay {served:.4f} (within {TOLERANCE}: {met}).")


if __name__ == "__main__":
    main()
