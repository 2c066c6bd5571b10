"""`TableEncoder("auto")` against three rivals, on test rows that nothing was fitted on.

    python -m benchmarks.quality DATA_FOLDER --autogluon PYTHON [--tables a,b] [--splits 3]
    python -m benchmarks.quality --noise | --time

``DATA_FOLDER`` holds the public tables listed in docs/recommending.md; those that it lacks are
left out. ``PYTHON`` belongs to an environment that has ``autogluon.features``. The rivals' scores
are kept in ``--cache``, so only the first run needs it.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

import encexplorer
from benchmarks.quality import rivals
from benchmarks.quality.noise import seeds_with_derived_sources
from benchmarks.quality.tables import TABLES, Problem, path_of, problem_of, read

RIVALS = ["skrub", "autogluon", "catboost"]


def auto(problem: Problem) -> float:
    encoder = encexplorer.TableEncoder("auto", task=problem.task)
    train = encoder.fit_transform(problem.train, problem.y)
    return problem.lightgbm(train, encoder.transform(problem.test))


def timed(work: Callable[[], object]) -> dict:
    start = time.process_time()
    return {"score": work(), "seconds": time.process_time() - start}


def measure(name: str, split: int, options: argparse.Namespace) -> list[dict]:
    problem, rows = problem_of(name, options.folder, split), []
    contenders = {rival: getattr(rivals, rival) for rival in RIVALS}
    contenders["autogluon"] = partial(rivals.autogluon, python=options.autogluon)
    for contender, run in (contenders | ({} if options.rivals_only else {"auto": auto})).items():
        kept = options.cache / f"{name}.{split}.{contender}.json"
        if not (kept.exists() and (contender in RIVALS or options.resume)):
            kept.write_text(json.dumps(timed(partial(run, problem))))
        rows.append({"table": name, "contender": contender} | json.loads(kept.read_text()))
    print(name, split, *(f"{r['score']:.4f} ({r['seconds']:.0f} s)" for r in rows), flush=True)
    return rows


def report(results: pd.DataFrame) -> None:
    scores = results.pivot_table("score", "table", "contender", sort=False)
    scores["best rival"] = scores[RIVALS].max(axis=1)
    if "auto" in scores:
        scores["gap"] = scores["auto"] - scores["best rival"]
    scores.loc["mean"] = scores.mean()
    print(scores.round(4).to_string())


def compare_times() -> None:
    """The whole-table search against five folds of CatBoost, on all rows of the flights."""
    X, y = read("nyc_flights", Path())
    search = timed(lambda: encexplorer.recommend(X, y, whole_table=True))["seconds"]
    rival = {"encoders": ["catboost_native(trees=300)"], "folds": 5}
    catboost = timed(lambda: encexplorer.compare(X, y, **rival))["seconds"]
    print(f"CPU seconds: the search {search:.1f}, five folds of catboost_native {catboost:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("--autogluon", type=Path, default="python", metavar="PYTHON")
    parser.add_argument("--tables", type=lambda text: text.split(","), default=list(TABLES))
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "quality_cache"))
    parser.add_argument("--rivals-only", action="store_true")
    parser.add_argument("--resume", action="store_true", help="keep the cached scores of auto too")
    parser.add_argument("--time", action="store_true", help="measure only the search's time")
    parser.add_argument("--noise", action="store_true", help="search 50 tables of pure noise")
    options = parser.parse_args()
    if options.time:
        return compare_times()
    if options.noise:
        return print("Of 50 seeds, these gave a derived source:", seeds_with_derived_sources(50))
    options.cache.mkdir(parents=True, exist_ok=True)
    names = [name for name in options.tables if path_of(name, options.folder).exists()]
    if absent := [name for name in options.tables if name not in names]:
        print("Not in the folder, so left out:", ", ".join(absent))
    runs = [(name, split) for split in range(options.splits) for name in names]
    return report(pd.DataFrame([row for run in runs for row in measure(*run, options)]))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
