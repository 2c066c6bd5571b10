"""The LightGBM model that a pipeline may carry. It is kept as text until it has to predict."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Kind
from encexplorer.core.libraries import load_library
from encexplorer.pipeline.fitted import FittedPlan


@dataclass(frozen=True, eq=False)
class SavedModel:
    text: str  # LightGBM's own text format, which its later versions still read
    lightgbm: str  # the version that trained it
    target_kind: Kind
    #: As JSON: the training rows' predictions, event probabilities or top class probabilities.
    score_distribution: dict[str, Any] | None = None

    @cached_property
    def _booster(self) -> Any:
        return load_library("lightgbm").Booster(model_str=self.text)

    def scores(self, fitted: FittedPlan, frame: pd.DataFrame) -> Floats:
        """A number for each raw row, or for a class target one probability for each class."""
        inputs = fitted.matrix(ColumnCache(frame))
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
