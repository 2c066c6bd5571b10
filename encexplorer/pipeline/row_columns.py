"""Which of a table's columns give ``known_at`` or ``exposure``. They describe the outcome, and are
not there when a row is served, so they are no features unless a plan names them."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.levels import kind_of
from encexplorer.core.number_columns import as_floats
from encexplorer.core.target import as_column
from encexplorer.core.timeline import read_times
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.plan import DROP, Plan
from encexplorer.pipeline.setup import UNNAMED

_OF_THE_OUTCOME = ("known_at", "exposure")
_FIRST_ROWS = 20


def outcome_columns(frame: pd.DataFrame, arguments: Mapping[str, Any]) -> list[str]:
    """``arguments`` are those of ``read_observations``."""
    found = []
    for use in _OF_THE_OUTCOME:
        # A column of the same name may hold the same facts in another unit.
        found += [_name(arguments.get(use)), *_holding(frame, arguments, use)]
    found = [name for name in dict.fromkeys(found) if name and name in frame]
    times = [_name(arguments.get("times")), *_holding(frame, arguments, "times")] if found else []
    return [name for name in found if name not in times]


def without_outcome_columns(plan: Plan, names: list[str]) -> Plan:
    for name in names:
        plan = plan if name in plan.columns else plan.with_step(name, DROP)
    return plan


def with_true_names(frame: pd.DataFrame, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """``X["days"] / 365`` keeps its column's name, which a refit must not read in its place."""
    found = dict(arguments)
    for use in (*_OF_THE_OUTCOME, "sample_weight"):
        if name := _name(found.get(use)):
            given = as_column(found[use], use, len(frame))
            is_other = name in frame and not _is_read_from(given, frame[name])
            is_other |= name == _name(arguments.get("times"))
            found[use] = given.rename(None if is_other else name)
    return found


def with_sure_units(fitted: FittedPipeline, columns: Collection[str]) -> FittedPipeline:
    """Without the name of an amount that `with_true_names` had no column to compare with.

    A refit or an update then asks for it, and does not read a column that may be in another unit.
    """
    setup = fitted.setup
    if setup.exposure and setup.exposure not in columns:
        setup = replace(setup, exposure=UNNAMED)
    if fitted.histories and setup.weight and setup.weight not in columns:  # Its sums go on.
        setup = replace(setup, weight=UNNAMED)
    return fitted if setup is fitted.setup else replace(fitted, setup=setup)


def _name(values: Any) -> str:
    name = getattr(values, "name", None) if pd.api.types.is_list_like(values) else None
    return "" if name is None else str(name)


def _holding(frame: pd.DataFrame, arguments: Mapping[str, Any], use: str) -> list[str]:
    if not pd.api.types.is_list_like(arguments.get(use)):
        return []
    given = as_column(arguments[use], use, len(frame))
    is_same = _is_multiple if use == "exposure" and kind_of(given) == "number" else _are_equal
    return [name for name, column in frame.items() if is_same(given, column)]


def _is_multiple(given: pd.Series, column: pd.Series) -> bool:
    """As years are of days. Every constant is a multiple of every other, which says nothing."""
    if kind_of(column) != "number":
        return False

    def holds(rows: slice) -> bool:
        ours, theirs = as_floats(given.iloc[rows]), as_floats(column.iloc[rows])
        return np.allclose(ours * theirs.sum(), theirs * ours.sum(), rtol=1e-9, atol=0)

    with np.errstate(all="ignore"):
        is_multiple = holds(slice(_FIRST_ROWS)) and holds(slice(None))
    return _are_equal(given, column) or (is_multiple and column.nunique() > 1)


def _is_read_from(given: pd.Series, column: pd.Series) -> bool:
    if kind_of(column) == "text" and kind_of(given) != "text":
        with suppress(EncexplorerError):
            column = read_times(column)
    return _are_equal(given, column)


def _are_equal(first: pd.Series, second: pd.Series) -> bool:
    if first.head(_FIRST_ROWS).dropna().tolist() != second.head(_FIRST_ROWS).dropna().tolist():
        return False
    return np.array_equal(first.dropna().to_numpy(), second.dropna().to_numpy())
