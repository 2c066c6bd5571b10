"""The LightGBM model that a pipeline may carry. It is kept as text until it has to predict."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import Floats, Matrix
from encexplorer.core.levels import Kind, kind_of
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.fitted import FittedPlan


@dataclass(frozen=True, eq=False)
class SavedModel:
    text: str  # LightGBM's own text format, which its later versions still read
    lightgbm: str  # the version that trained it
    target_kind: Kind

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.text)

    def scores(self, fitted: FittedPlan, frame: pd.DataFrame) -> Floats:
        """A number for each raw row, or for a class target one probability for each class."""
        inputs = model_inputs(fitted, frame, fitted.values_of(frame))
        if not len(frame):
            return np.empty((0, len(fitted.classes)) if fitted.classes else 0)
        scores = self._booster.predict(inputs)
        return np.column_stack([1 - scores, scores]) if fitted.task == "binary" else scores

    def labels(self, fitted: FittedPlan) -> np.ndarray:
        """The classes as the target held them, so that predictions compare equal to it."""
        if self.target_kind == "boolean":
            return np.array([label == "True" for label in fitted.classes])
        if self.target_kind == "number":
            return pd.to_numeric(list(fitted.classes))
        return np.array(fitted.classes, dtype=object)


def model_inputs(
    fitted: FittedPlan, frame: pd.DataFrame, values: Callable[[int], Matrix]
) -> Matrix:
    """The encoded table as LightGBM takes it, in training and in use."""
    parts = [
        _numbers(frame[block.names[0]]) if block.feature is None else values(block.feature)
        for block in fitted.blocks
    ]
    if any(map(sparse.issparse, parts)):
        return sparse.hstack(list(map(sparse.csr_matrix, parts)), format="csr")
    return np.hstack(parts)


def _numbers(column: pd.Series) -> Floats:
    numbers = pd.to_numeric(column, errors="coerce")
    if (strays := column.notna() & (numbers.isna() | (kind_of(column) == "date"))).any():
        raise EncexplorerError(
            f"The model needs numbers in {column.name!r}, which holds "
            f"{listing(column[strays].unique(), 3)}. Mend or empty those cells."
        )
    values = numbers.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)[:, None]
