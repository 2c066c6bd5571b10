"""Explain this row, for a history: the earlier rows that it sees, and the sums over them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats
from encexplorer.core.columns import ColumnCache
from encexplorer.core.decayed_sums import fading
from encexplorer.core.durations import DAY
from encexplorer.core.history import History
from encexplorer.lessons.arithmetic import spell
from encexplorer.pipeline.features import Fit
from encexplorer.pipeline.histories import Rows


@dataclass(frozen=True, eq=False)
class HistoryExplanation:
    time: pd.Timestamp
    value: float
    seen: int
    rule: str  # which rows are seen
    steps: list[str]
    rows: pd.DataFrame  # of the level, newest first


def explain_history(
    fit: Fit, table: ColumnCache, row: int, output: int, most: int
) -> HistoryExplanation:
    """At most `most` rows are listed."""
    feature, history = fit.feature, fit.feature.history
    assert history and feature.at
    times = feature.at.ticks(table)
    now = int(times[row])
    own = np.flatnonzero((fit.levels.codes == fit.levels.codes[row]) & (times <= now))
    own = own[np.lexsort((own != row, -times[own]))]
    observations = fit.observations.take(own)
    rows = Rows.of(np.zeros_like(own), times[own], observations)
    _, after, time, amounts = rows.events(history)
    seen = (after < now) & (amounts[:, 0] > 0)

    last = time[seen].max(initial=time.min())
    at_last = fading(last - time[seen], history.half_life) @ amounts[seen]
    value = history.formula(at_last[None], np.array([now - last]), np.array([not seen.any()]))
    faded = amounts * np.where(seen, fading(now - time, history.half_life), 0)[:, None]

    def moments(ticks: np.ndarray) -> list[pd.Timestamp]:
        return [feature.moment(tick).tz_localize(None) for tick in ticks[:most].tolist()]

    columns = {"Row": own[:most] + 1, "Time": moments(time)}
    if history.kind == "mean":
        target = observations.known_target
        labels = np.array(target.classes, object)[target.values] if target.classes else None
        columns |= {"Outcome known": moments(rows.known)} if (rows.known > time).any() else {}
        columns["Target"] = (target.totals if labels is None else labels)[:most]
    if history.kind != "age":
        columns["Faded exposure" if _has_exposure(fit) else "Weight"] = faded[:most, 0]
    unseen = "Not known in time" if history.kind == "mean" else "Too recent"
    parts = [own == row, seen, amounts[:, 0] == 0], ["This row", "Counts", "Has no weight"]
    columns["Part"] = np.select(*parts, unseen)[:most]

    result = float(value[0, output])
    steps = [f"It sees no row of its level, so it gets {fit.encoder.neutral}."]
    if seen.any():
        steps = _steps(fit, history, faded.sum(axis=0), (now - last) / DAY, result, output)
    return HistoryExplanation(
        feature.moment(now), result, int(seen.sum()), _rule(fit), steps, pd.DataFrame(columns)
    )


def _has_exposure(fit: Fit) -> bool:
    return fit.encoder.supervised and fit.observations.known_target.is_rate


def _rule(fit: Fit) -> str:
    timeline = fit.observations.timeline
    margin = f"more than {timeline.given_lag} " if timeline and timeline.lag else ""
    what = "its outcome was known" if fit.encoder.supervised else "it came"
    return f"A row counts if {what} {margin}before this one."


def _steps(
    fit: Fit, history: History, sums: Floats, days: float, value: float, output: int
) -> list[str]:
    if history.kind == "age":
        return [f"The last row that counts came {spell(days)} days earlier."]
    weights = "exposures" if _has_exposure(fit) else "weights"
    half_life = fit.settings["half_life"]
    fades = f", each halved for every {half_life} of its row's age," if half_life else ""
    steps = [f"The {weights} of the rows that count{fades} add up to {spell(sums[0])}."]
    if history.kind == "count":
        return steps
    total, prior = spell(sums[1 + output]), spell(history.prior[output])
    smoothing = spell(history.smoothing)
    what = "events" if fit.observations.known_target.classes else "targets"
    steps.append(f"Their {what}, weighed alike, add up to {total}.")
    if not history.smoothing:
        return [*steps, f"So the value is {total} ÷ {spell(sums[0])} = {spell(value)}."]
    return [
        *steps,
        f"With a smoothing of {smoothing} at the prior of {prior}, the value is "
        f"({total} + {smoothing} × {prior}) ÷ ({spell(sums[0])} + {smoothing}) = {spell(value)}.",
    ]
