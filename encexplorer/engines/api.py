"""Fitting a plan to a lazy table, and encoding one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.compose import make_column_selector

from encexplorer.dataset.dataset import require_clear_delay
from encexplorer.engines.backends import backend_of
from encexplorer.engines.backends.base import Backend
from encexplorer.engines.encoding import encode_lazily
from encexplorer.engines.fitting import fit_lazily
from encexplorer.engines.table import LazyTable
from encexplorer.engines.training_rows import are_training_rows
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.fitting import Remainder
from encexplorer.pipeline.frames import categorical_columns
from encexplorer.pipeline.plan import AUTO, Plan, parse_plan
from encexplorer.pipeline.row_columns import without_outcome_columns
from encexplorer.pipeline.setup import Setup
from encexplorer.tasks import Progress

_EMPTY = {"text": "string", "number": float, "boolean": bool, "date": "M8[us]"}


def fit_in_engine(
    native: Any,
    spelling: Any,
    columns: Any,
    setup: Setup,
    remainder: Remainder = "passthrough",
    safe_names: bool = False,
    keep: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> tuple[FittedPipeline, Any]:
    """`spelling` and `columns` are as `TableEncoder` takes them.

    With `keep`, it also gives the encoded training table, which copies those columns too.
    """
    backend = backend_of(native)
    backend = backend.with_days(backend.kinds)
    _check_names(backend, setup)
    if isinstance(spelling, str) and spelling == AUTO:
        raise EncexplorerError(
            "The search needs its rows in memory. Run recommend on a sample, and pass its plan."
        )
    if callable(columns) and not isinstance(columns, make_column_selector):
        raise EncexplorerError(
            f"A function cannot look at the rows of a {backend.title} table. Give columns as a "
            "list, or pick them by name and type with make_column_selector."
        )
    inputs = [name for name in backend.kinds if name not in (setup.target, setup.weight)]
    empty = pd.DataFrame({name: pd.Series(dtype=_EMPTY[backend.kinds[name]]) for name in inputs})
    apart = [name for name in setup.never_features if name in inputs]
    categorical = categorical_columns(empty.drop(columns=apart if columns is None else []), columns)
    plan = parse_plan(spelling, inputs, categorical, columns is not None)
    plan = without_outcome_columns(plan, apart)
    setup = replace(setup, time=setup.time or plan.history_time)
    table = LazyTable(backend, setup, plan.uses_target)
    return fit_table(table, plan, inputs, setup, remainder, safe_names, keep, progress)


def fit_table(
    table: LazyTable,
    plan: Plan,
    inputs: list[str],
    setup: Setup,
    remainder: Remainder = "passthrough",
    safe_names: bool = False,
    keep: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> tuple[FittedPipeline, Any]:
    table.backend.require_labels(plan.columns)
    fitted, fits = fit_lazily(
        plan, table, inputs, remainder, safe_names, keep is not None, progress
    )
    fitted = replace(fitted, setup=replace(fitted.setup, roles=dict(setup.roles)))
    if keep is None:
        return fitted, None
    return fitted, encode_lazily(table.backend, fitted, [*keep, *_carried(fitted)], (table, fits))


def transform_in_engine(fitted: FittedPipeline, native: Any) -> tuple[Any, bool]:
    """The encoded table, and whether its rows are training rows."""
    numbers = [name for name, kind in fitted.schema.kinds.items() if kind == "number"]
    backend = backend_of(native).named_for(fitted).with_days(numbers)
    backend.require_labels(fitted.plan.columns)
    encoded = encode_lazily(backend, fitted, [n for n in _carried(fitted) if n in backend.kinds])
    return encoded, are_training_rows(backend, fitted)


def _check_names(backend: Backend, setup: Setup) -> None:
    for role, name in setup.names.items():
        if not isinstance(name, str):
            raise EncexplorerError(
                f"The rows of a {backend.title} table have no order, so give the {role} as the "
                "name of one of its columns."
            )
    require_clear_delay(setup, list(backend.kinds))
    for name in setup.columns.values():
        if name not in backend.kinds:
            raise not_found("column", name, backend.kinds)


def _carried(fitted: FittedPipeline) -> list[str]:
    """A lazy table has no row order, so what a model needs beside the outputs goes with them."""
    setup = fitted.setup
    return [name for name in (setup.exposure, setup.weight, setup.target) if name]
