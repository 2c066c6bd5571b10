"""Which of a table's columns give ``known_at`` or ``exposure``. They describe the outcome, and are
not there when a row is served, so they are no features unless a plan names them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from encexplorer.core.target import as_column
from encexplorer.pipeline.plan import DROP, Plan

_OF_THE_OUTCOME = ("known_at", "exposure")
_FIRST_ROWS = 20


def outcome_columns(frame: pd.DataFrame, arguments: Mapping[str, Any]) -> list[str]:
    """``arguments`` are those of ``read_observations``."""
    found = [name for use in _OF_THE_OUTCOME for name in _holding(frame, arguments, use)]
    if (name := _name(arguments.get("exposure"))) in frame:  # perhaps in another unit
        found.append(name)
    times = _holding(frame, arguments, "times") if found else []
    return [name for name in dict.fromkeys(found) if name not in times]


def without_outcome_columns(plan: Plan, names: list[str]) -> Plan:
    for name in names:
        plan = plan if name in plan.columns else plan.with_step(name, DROP)
    return plan


def with_true_names(frame: pd.DataFrame, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """``X["days"] / 365`` keeps its column's name, which a refit must not read in its place."""
    found = dict(arguments)
    for use in _OF_THE_OUTCOME:
        name = _name(found.get(use))
        is_other = name in frame and name not in _holding(frame, arguments, use)
        if is_other or (name and name == _name(arguments.get("times"))):
            found[use] = found[use].rename(None)
    return found


def _name(values: Any) -> str:
    return str(values.name) if isinstance(values, pd.Series) and values.name is not None else ""


def _holding(frame: pd.DataFrame, arguments: Mapping[str, Any], use: str) -> list[str]:
    if not pd.api.types.is_list_like(arguments.get(use)):
        return []
    given = as_column(arguments[use], use, len(frame)).array
    return [
        name
        for name in frame.columns
        if all(frame[name].array[:rows].equals(given[:rows]) for rows in (_FIRST_ROWS, None))
    ]
