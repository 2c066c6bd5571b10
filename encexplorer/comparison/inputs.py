"""A contender's part in a fold: from raw rows to what its model takes."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from encexplorer.comparison.contenders import Contender, Transformer
from encexplorer.core.arrays import Matrix, finite_or_missing
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.errors import EncexplorerError, listing
from encexplorer.models import UserModel
from encexplorer.models.user_model import fit_arguments
from encexplorer.pipeline.fitting import fit_plan
from encexplorer.pipeline.frames import as_frame
from encexplorer.pipeline.plan import Plan
from encexplorer.sources import Column, Source, replaced_columns


@dataclass(frozen=True, eq=False)
class ModelInputs:
    """A matrix of floats for one of our models; for the user's, what a pipeline would hand it."""

    training: Any
    encode: Callable[[ColumnCache], Any]  # other rows
    sources: list[Source]  # of each column


def spelled_out(plan: Plan, not_numeric: Iterable[str]) -> Plan:
    """With a drop for each column that would pass through, and that no model can take."""
    replaced = replaced_columns(plan)
    return Plan(
        (*plan.steps, *((Column(name), ()) for name in not_numeric if name not in replaced))
    )


def by_plan(
    contender: Contender, table: ColumnCache, observations: Observations, numeric: Collection[str]
) -> ModelInputs:
    plan = spelled_out(contender.plan, (name for name in table.names if name not in numeric))
    model = contender.model
    named = isinstance(model, UserModel)
    safe_names = isinstance(model, UserModel) and model.needs_safe_names
    fit = fit_plan(plan, table, observations, safe_names=safe_names)
    fitted = fit.fitted
    if not fitted.output_names:  # One column of zeros lets every model predict the prior.
        return ModelInputs(np.zeros((table.size, 1)), lambda rows: np.zeros((rows.size, 1)), [])
    training = fit.training_frame() if named else fit.training_matrix()
    return ModelInputs(training, fitted.frame if named else fitted.matrix, fitted.output_steps)


def by_transformer(
    transformer: Transformer,
    table: ColumnCache,
    y: pd.Series,
    observations: Observations,
    as_given: bool,
) -> ModelInputs:
    """With `as_given`, its output is not converted."""
    own = clone(transformer.estimator, safe=False)
    arguments = fit_arguments(own, observations.as_arguments())
    if observations.timeline and observations.timeline.given_lag:
        _give_lag(own, observations.timeline.given_lag)

    def frame_of(rows: ColumnCache) -> pd.DataFrame:
        # A copy, since a transformer may write to its input.
        return rows.frame[[name for name in transformer.columns if name in rows.names]].copy()

    def finished(output: Any, rows: int) -> Any:
        if np.shape(output)[:1] != (rows,):
            raise EncexplorerError("It must give one row of output for each row of input.")
        return output if as_given else _as_numbers(output)

    X = frame_of(table)
    y = y.set_axis(X.index)
    if hasattr(own, "fit_transform"):
        output = own.fit_transform(X, y, **arguments)
    else:
        own.fit(X, y, **arguments)
        output = own.transform(frame_of(table))
    training = finished(output, table.size)
    names = getattr(output, "columns", range(training.shape[1]))
    return ModelInputs(
        training,
        lambda rows: finished(own.transform(frame_of(rows)), rows.size),
        [Column(str(name)) for name in names],
    )


def _give_lag(transformer: Any, lag: str) -> None:
    """To each of our encoders in it that has none of its own."""
    parts = transformer.get_params().values() if hasattr(transformer, "get_params") else ()
    for one in (transformer, *parts):
        if type(one).__module__ == "encexplorer" and getattr(one, "lag", "") is None:
            one.lag = lag


def _as_numbers(output: Any) -> Matrix:
    if sparse.issparse(output):
        return sparse.csr_matrix(output, dtype=float)
    table = ColumnCache(as_frame(output))
    if left := [name for name in table.names if not table.holds_numbers(name)]:
        raise EncexplorerError(
            f"Its output must be numbers, but it leaves text or dates in {listing(left)}. Have it "
            "encode or drop those columns."
        )
    return finite_or_missing(table.frame.astype(float).to_numpy())
