"""`refresh`: refit on new rows without changing what the outputs mean to the model behind them."""

import copy
import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from encexplorer.core.columns import ColumnCache
from encexplorer.core.target import blank_rows
from encexplorer.dataset.refreshing import refresh_rows
from encexplorer.errors import EncexplorerError, EncexplorerWarning
from encexplorer.estimators.loading import fitted_estimator
from encexplorer.estimators.table_encoder import TableEncoder
from encexplorer.pipeline.applying import read_with_setup, respelled
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.row_columns import with_sure_units, with_true_names


def refresh(
    encoder: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    known_at: Any = None,
    exposure: Any = None,
) -> TableEncoder:
    """Refit a pipeline on new rows, keeping its outputs, their order and its levels' codes.

    Values that are statistics, such as a target mean, are learnt again. Codes, such as a label or
    a one-hot column, stay. New levels get new codes where the width allows, and otherwise stay
    unseen, with a warning. Levels that the new rows lack keep their values.

    Parameters
    ----------
    encoder : TableEncoder
        Fitted, or the path of a saved one. It is left as it is.
    X : DataFrame
        The new rows.
    y : array-like, optional
        Their target, with the classes of training.
    sample_weight, groups, times, known_at, exposure : array-like, optional
        As in ``TableEncoder.fit``. By default, the columns of X that training took them from.

    Returns
    -------
    TableEncoder

    Examples
    --------
    >>> old = TableEncoder("label").fit(pd.DataFrame({"city": ["Lima", "Pune"]}))
    >>> X = pd.DataFrame({"city": ["Lima", "Oslo", "Pune"]})
    >>> refresh(old, X).transform(X)["city"].tolist()
    [0.0, 2.0, 1.0]
    """
    old: Any = fitted_estimator(encoder)
    given = {"sample_weight": sample_weight, "groups": groups, "times": times}
    given |= {"known_at": known_at, "exposure": exposure}
    frame = old.new_rows(X, also=old.pipeline_.setup.columns.values())
    given = with_true_names(frame, given)
    fit, notices = refresh_rows(old.pipeline_, ColumnCache(frame), y, **given)
    for text in notices:
        warnings.warn(text, EncexplorerWarning, stacklevel=2)
    return copy.copy(old).adopt(with_sure_units(fit.fitted, frame.columns))


def refresh_file(
    old: FittedPipeline, file: Any, target: str | None, options: Mapping[str, Any]
) -> tuple[FittedPipeline, list[str]]:
    """Also gives what the user should know."""
    pieces = read_with_setup(old, file, old.setup.columns | {"target": target}, options)
    frame, dropped = pd.concat([piece.frame for piece in pieces]), []
    if target and (blank := blank_rows(frame[target])).any():
        if blank.all():
            raise EncexplorerError(
                f"The target {target!r} is blank in every row. Refresh on rows that have it."
            )
        frame, dropped = frame[~blank], [f"Rows without a target were left out: {blank.sum():,}."]
    y = frame[target] if target else None
    fit, notices = refresh_rows(respelled(old, options), ColumnCache(frame), y)
    return fit.fitted.with_schema(old.schema), [*dropped, *notices]
