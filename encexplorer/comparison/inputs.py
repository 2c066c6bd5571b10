"""A contender's part in a fold: from raw rows to what its model takes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from encexplorer.comparison.backtest import Backtest, LabelledRows
from encexplorer.comparison.contenders import Transformer
from encexplorer.core.arrays import Matrix, finite_or_missing
from encexplorer.core.columns import ColumnCache
from encexplorer.errors import EncexplorerError, listing
from encexplorer.models import Model, UserModel
from encexplorer.models.base import Factor
from encexplorer.models.user_model import fit_arguments
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.fitting import fit_plan
from encexplorer.pipeline.frames import as_frame
from encexplorer.pipeline.modelling import factors_of
from encexplorer.pipeline.plan import Plan
from encexplorer.sources import Column, Source, replaced_columns


@dataclass(frozen=True, eq=False)
class ModelInputs:
    """A matrix of floats for one of our models; for the user's, what a pipeline would hand it."""

    training: Any
    validation: Any
    encode: Callable[[ColumnCache], Any]  # other rows
    sources: list[Source]  # of each column
    factors: Sequence[Factor] = ()


def spelled_out(plan: Plan, not_numeric: Iterable[str]) -> Plan:
    """With a drop for each column that would pass through, and that no model can take."""
    replaced = replaced_columns(plan)
    return Plan(
        (*plan.steps, *((Column(name), ()) for name in not_numeric if name not in replaced))
    )


def by_plan(plan: Plan, model: Model, train: LabelledRows, backtest: Backtest) -> ModelInputs:
    """The `plan` is spelled out."""
    valid = backtest.validation_rows().table
    table, named = train.table, isinstance(model, UserModel)
    safe_names = isinstance(model, UserModel) and model.needs_safe_names
    fit = fit_plan(plan, table, train.observations, safe_names=safe_names)
    fitted = fit.fitted
    if not fitted.output_names:  # One column of zeros lets every model predict the prior.
        return ModelInputs(_zeros(table), _zeros(valid), _zeros, [])
    encode = fitted.frame if named else fitted.matrix
    training, later = backtest.values(fit)
    both = encode(table, training), encode(valid, later)
    return ModelInputs(*both, encode, fitted.output_steps, factors_of(fitted))


def _zeros(rows: ColumnCache) -> Matrix:
    return np.zeros((rows.size, 1))


def by_transformer(
    transformer: Transformer,
    model: Model,
    train: LabelledRows,
    y: pd.Series,
    backtest: Backtest,
) -> ModelInputs:
    """The user's own model gets its output as it is."""
    table, observations = train.table, train.observations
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
        return output if isinstance(model, UserModel) else _as_numbers(output)

    X = frame_of(table)
    y = y.set_axis(X.index)
    if hasattr(own, "fit_transform"):
        output = own.fit_transform(X, y, **arguments)
    else:
        own.fit(X, y, **arguments)
        output = own.transform(frame_of(table))
    if pipeline := _with_history(own):  # Its own `transform` would never update the history.
        plan = spelled_out(pipeline.plan, _not_passed(table, pipeline))
        return by_plan(plan, model, _as_fitted(train, pipeline), backtest)

    def encode(rows: ColumnCache) -> Any:
        return finished(own.transform(frame_of(rows)), rows.size)

    training = finished(output, table.size)
    names = getattr(output, "columns", range(training.shape[1]))
    later = encode(backtest.validation_rows().table)
    return ModelInputs(training, later, encode, [Column(str(name)) for name in names])


def _parts(transformer: Any) -> Iterator[Any]:
    """Itself and what it is made of, before a fit and after it."""
    yield transformer
    for part in vars(transformer).values() if isinstance(transformer, BaseEstimator) else ():
        yield from _parts(part)
    for part in transformer if isinstance(transformer, list | tuple) else ():
        yield from _parts(part)


def _with_history(transformer: Any) -> FittedPipeline | None:
    """The pipeline of one of our encoders, if it holds a history."""
    for part in _parts(transformer):
        if isinstance(part, FittedPipeline) and part.histories:
            if part is getattr(transformer, "pipeline_", None):
                return part
            raise EncexplorerError(
                "A history inside another transformer cannot be kept up to date while it is "
                "scored. Enter its TableEncoder, or its plan, as the contender."
            )
    return None


def _not_passed(table: ColumnCache, pipeline: FittedPipeline) -> list[str]:
    passed = {one.name for one in pipeline.schema if one.role == "passed"}
    return [n for n in table.names if n not in passed or not table.holds_numbers(n)]


def _as_fitted(train: LabelledRows, pipeline: FittedPipeline) -> LabelledRows:
    """With the encoder's own lag."""
    timeline = train.observations.timeline
    timeline = timeline and replace(timeline, lag=pipeline.histories[0].lag)
    return LabelledRows(train.table, replace(train.observations, timeline=timeline))


def _give_lag(transformer: Any, lag: str) -> None:
    """To each of our encoders in it that has none of its own."""
    for one in _parts(transformer):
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
