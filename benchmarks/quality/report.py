"""The cached scores as a table, for the terminal and for docs/recommending.md."""

import json
import re
from pathlib import Path

import pandas as pd

from benchmarks.quality.tables import TABLES

RIVALS = {"skrub": "skrub", "autogluon": "AutoGluon", "catboost": "CatBoost"}
WORST_GAP = -0.015
_PAGE = Path(__file__).parents[2] / "docs" / "recommending.md"
_SECTION = re.compile(r"(?<=<!-- scores -->\n).*(?=<!-- /scores -->)", re.DOTALL)


def cached_scores(cache: Path) -> pd.DataFrame:
    """Each table's means, over the splits on which every contender has been scored."""
    found = {
        tuple(path.stem.split(".")): json.loads(path.read_text())["score"]
        for path in cache.glob("*.json")
    }
    by_table = (
        pd.Series(found).unstack().reindex(columns=[*RIVALS, "auto"]).dropna().groupby(level=0)
    )
    scores = by_table.mean().assign(splits=by_table.size()).reindex(list(TABLES)).dropna()
    return scores.assign(gap=scores["auto"] - scores[list(RIVALS)].max(axis=1))


def markdown(scores: pd.DataFrame) -> str:
    def listed(rows: pd.DataFrame) -> str:
        return ", ".join(f"`{name}` ({gap:+.3f})" for name, gap in rows["gap"].items()) or "none"

    def line(name: str, row: pd.Series, splits: str) -> str:
        cells = (f"{row[contender]:.3f}" for contender in (*RIVALS, "auto"))
        return f"| {name} | {splits} | {' | '.join(cells)} | {row['gap']:+.3f} |"

    gaps = scores["gap"].round(3)
    lines = [
        f"Over {len(scores)} of the benchmark's {len(TABLES)} tables, the mean gap from `auto` to "
        f"each table's best rival is **{scores['gap'].mean():+.3f}**.",
        f"It is ahead on {(gaps > 0).sum()} and behind on {(gaps < 0).sum()}.",
        f"The tables on which it is more than {-WORST_GAP} behind: "
        f"{listed(scores[scores['gap'] < WORST_GAP])}.",
        "",
        f"| Table | Splits | {' | '.join(RIVALS.values())} | `auto` | Gap to the best rival |",
        "|---" * 7 + "|",
        *(line(name, row, f"{row['splits']:.0f}") for name, row in scores.iterrows()),
        line("**Mean**", scores.mean(), ""),
    ]
    return "\n".join(lines) + "\n"


def write_docs(text: str) -> None:
    _PAGE.write_text(_SECTION.sub(lambda _: text, _PAGE.read_text("utf-8")), "utf-8")
