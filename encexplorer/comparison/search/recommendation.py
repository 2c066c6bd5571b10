"""What a search found, in tables and sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.comparison.search.evidence import Gain
from encexplorer.comparison.search.trials import Trial

_COLUMNS = ["step", "outcome", "score", "gain", "built_on", "lead", "margin", "width", "details"]
KEPT = "Kept"


@dataclass(frozen=True, eq=False)
class Recommendation:
    """`steps` has a row for each plan that was tried; `metric` names what its scores are.

    `score` is the plan's on rows that the search never saw, and `gain` its lead there over the
    first step's plan. Where the table allows no search, both are None and `steps` is empty.
    """

    plan: dict[Any, Any]
    steps: pd.DataFrame
    verdict: str
    notices: tuple[str, ...]
    metric: str
    score: float | None = None
    gain: Gain | None = None


def steps_table(trials: Sequence[Trial], chosen: Trial | None) -> pd.DataFrame:
    """`gain` is over the step `built_on`. `lead` is over the first step, give or take `margin`."""
    kept, rows = chosen.lineage if chosen else [], []
    for trial in trials:
        gain = trial.score.value - trial.parent.score.value if trial.parent else np.nan
        lead = trial.score.over(trials[0].score)
        rows.append(
            {
                "step": trial.title,
                "outcome": KEPT if trial in kept else "Not needed" if gain > 0 else "No gain",
                "score": trial.score.value,
                "gain": gain,
                "lead": lead.size,
                "margin": lead.interval.high - lead.size,
                "width": trial.width,
                "built_on": trial.parent.title if trial.parent else "",
                "details": trial.details,
            }
        )
    return pd.DataFrame(rows, columns=_COLUMNS)


def final_verdict(start: str, metric: str, score: float, gain: Gain | None, rows: int) -> str:
    scored = f"{metric} {score:.3f} on {rows:,} rows that the search never saw"
    start = start.lower()
    if gain is None:
        return f"Nothing clearly beat plain {start}, so that is the plan. It scores {scored}."
    interval = gain.interval
    against = (
        f"The recommended plan scores {scored}, against {score - gain.size:.3f} for plain {start}"
    )
    bounds = f"95% interval {interval.low:+.3f} to {interval.high:+.3f}"
    if not np.isfinite(interval.low):
        return f"{against}. Those rows are all of one group, so the difference may be chance."
    if interval.holds_zero:
        return f"{against}. The difference may be chance ({bounds})."
    if gain.size > 0:
        return f"{against}. The gain is more than chance ({bounds})."
    return f"{against}. Its lead in the search did not hold ({bounds}), so prefer {start}."
