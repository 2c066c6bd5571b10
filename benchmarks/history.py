"""What `auto` gains on later rows when it may use each level's history.

    python -m benchmarks.history DATA_FOLDER [--tables flights_lga ...] [--lags none 1h ...]

Each table is cut at three points in time. The search and the model get the rows before a cut whose
outcome was known by then. `compare` scores the next 15% of the rows as service would, so a row sees
earlier rows as far as the lag allows. The lag "none" is `auto` without history.

The folder holds each real table as NAME.csv.gz.
"""

import argparse
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from encexplorer import compare, read_table, recommend

CUTS, SCORED = (0.55, 0.7, 0.85), 0.15


@dataclass(frozen=True)
class Spec:
    target: str
    time: str
    known_at: str  # a column, or a duration
    lags: tuple[str, ...]


TABLES = {
    "flights_lga": Spec("late", "departure", "landed", ("1h", "1D")),
    "grocery_rebuy": Spec("rebought", "bought", "28D", ("1D", "7D")),
    "flight_delays": Spec("Flight Status", "FL_DATE", "0h", ("1D",)),
    "employee_salaries": Spec("current_annual_salary", "date_first_hired", "0h", ("1D",)),
    "steady": Spec("y", "at", "1D", ("1h",)),
    "noise": Spec("y", "at", "1D", ("1h",)),
}


def simulate(effect: float, rows: int = 12_000) -> pd.DataFrame:
    """A year of events, in which no level's effect ever changes."""
    random = np.random.default_rng(0)
    minutes = np.sort(random.integers(365 * 1440, size=rows))
    frame = pd.DataFrame({"at": pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, "m")})
    frame["amount"] = log_odds = random.normal(size=rows)
    for name, levels in {"channel": 4, "shop": 40, "product": 300, "customer": 1_500}.items():
        codes = random.integers(levels, size=rows)
        frame[name] = [f"{name} {code}" for code in codes]
        log_odds = log_odds + random.normal(size=levels)[codes]
    return frame.assign(y=1 * (random.logistic(size=rows) < effect * log_odds))


def read(name: str, folder: Path) -> pd.DataFrame:
    if name in ("steady", "noise"):
        return simulate(effect=0.6 * (name == "steady"))
    frame = read_table(folder / f"{name}.csv.gz").frame
    return frame.sort_values(TABLES[name].time, kind="stable", ignore_index=True)


def run(frame: pd.DataFrame, spec: Spec, lag: str, cut: float, seed: int) -> dict[str, object]:
    X, y, times = frame.drop(columns=spec.target), frame[spec.target], frame[spec.time]
    known = X.pop(spec.known_at) if spec.known_at in X else times + pd.Timedelta(spec.known_at)
    start, end = times.quantile([cut, min(cut + SCORED, 1)])
    train, later = np.flatnonzero(known < start), np.flatnonzero(times.between(start, end))

    def about(rows: np.ndarray | slice) -> dict[str, object]:
        history = {} if lag == "none" else {"known_at": known.iloc[rows], "lag": lag}
        return {"times": times.iloc[rows], "random_state": seed, **history}

    started = time.process_time()
    plan = recommend(X.iloc[train], y.iloc[train], **about(train))
    seconds = time.process_time() - started
    result = compare(X, y, [plan], cv=[(train, later)], **about(slice(None)))
    return {"score": result.table["mean"].iloc[0], "seconds": seconds, "plan": plan}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=list(TABLES))
    parser.add_argument("--lags", nargs="+", help="by default none, and those that suit the table")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plans", action="store_true", help="print each plan too")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.tables:
        frame, spec = read(name, options.folder), TABLES[name]
        for lag in options.lags or ("none", *spec.lags):
            runs = pd.DataFrame([run(frame, spec, lag, cut, options.seed) for cut in CUTS])
            each = ", ".join(f"{score:.3f}" for score in runs["score"])
            print(
                f"{name}, lag {lag}: {runs['score'].mean():.3f} ({each}); "
                f"a search takes {runs['seconds'].mean():.0f} s of processor time",
                *(runs["plan"] if options.plans else ()),
                sep="\n",
                flush=True,
            )


if __name__ == "__main__":
    main()
