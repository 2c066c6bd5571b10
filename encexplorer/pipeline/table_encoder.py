"""The scikit-learn transformer."""

import hashlib
import warnings
from collections.abc import Mapping
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations, read_observations
from encexplorer.core.text import level_key
from encexplorer.errors import EncexplorerError, EncexplorerWarning, listing, not_found
from encexplorer.pipeline.encoding import Encoding, with_parameters
from encexplorer.pipeline.fitted import FittedPlan
from encexplorer.pipeline.fitting import PlanFit, Remainder, fit_plan
from encexplorer.pipeline.frames import as_frame, categorical_columns, has_names
from encexplorer.pipeline.model import SavedModel
from encexplorer.pipeline.plan import DROP, Plan, parse_plan
from encexplorer.pipeline.serving import encode_row, prepare_rows
from encexplorer.pipeline.state import read_state, write_state
from encexplorer.pipeline.steps import serving_steps

_ROW_METADATA = {"sample_weight": True, "groups": True, "times": True}


def _carried_model(encoder: "TableEncoder") -> SavedModel:
    if encoder._model is None:
        raise AttributeError(
            "This pipeline carries no model. Add one on the Export page or with 'fit --model'."
        )
    return encoder._model


class TableEncoder(TransformerMixin, BaseEstimator):
    """Encodes a table's categorical columns, without leaking the target into its training rows.

    >>> encoder = TableEncoder({"city": "target", "size": "one_hot"})
    >>> train = encoder.fit_transform(X, y)  # each row from other rows, under the scheme
    >>> new = encoder.transform(X_new)  # from the codebooks

    Parameters
    ----------
    plan
        A name such as ``"woe"`` or ``"target:loo"``, an ``Encoding``, a list of those, or a dict
        from a column, or a tuple of columns to cross, to any of those or ``"drop"``.
    columns
        The categorical columns; by default every text, category and boolean column. The others
        pass through. A dict plan encodes what it names, and these columns with ``"target"``.
    task, positive
        ``"binary"``, ``"multiclass"`` or ``"regression"``, and the event class of a binary
        target. Once fitted, ``task_`` and ``positive_`` show what was used.
    sparse_output
        Whether to return a CSR matrix.
    random_state
        The seed of the folds, shuffles and noise.
    """

    # Pickles name this path, so private modules are free to move.
    __module__ = "encexplorer"
    # With metadata routing on, groups and times reach the scheme without being asked for.
    __metadata_request__fit = _ROW_METADATA
    _model: SavedModel | None = None
    _prepared: Any = None  # the look-ups of transform_one, made when it is first called

    def __init__(
        self,
        plan: Any = "target",
        columns: Any = None,
        task: str | None = None,
        positive: Any = None,
        sparse_output: bool = False,
        random_state: Any = 0,
        remainder: str = "passthrough",
        safe_names: bool = False,
    ) -> None:
        self.plan = plan
        self.columns = columns
        self.task = task
        self.positive = positive
        self.sparse_output = sparse_output
        self.random_state = random_state
        self.remainder = remainder
        self.safe_names = safe_names

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
    ) -> Self:
        """Learn the codebooks. To encode these same rows, call ``fit_transform`` instead."""
        self._fit(X, y, sample_weight=sample_weight, groups=groups, times=times)
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
    ) -> Any:
        """Learn the codebooks, and encode each row from the rows that its scheme permits."""
        fit = self._fit(X, y, sample_weight=sample_weight, groups=groups, times=times)
        encoded = fit.training_matrix(True) if self.sparse_output else fit.training_frame()
        return self._like(X, encoded)

    def transform(self, X: Any) -> Any:
        """Encode new rows from the codebooks. Columns are matched by name."""
        check_is_fitted(self)
        frame = self._new_rows(X)
        table, fitted = ColumnCache(frame), self._fitted
        encoded = (
            fitted.matrix(table, as_sparse=True) if self.sparse_output else fitted.frame(table)
        )
        if self._training and self._training == self._fingerprint(frame, self._training[0]):
            warnings.warn(
                "These are the rows that the encoder was fitted on, so transform leaks their "
                "targets into their values. Use fit_transform for training rows.",
                EncexplorerWarning,
                stacklevel=3,
            )
        return self._like(X, encoded)

    def transform_one(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """Encode one new row, as ``transform`` would but far quicker.

        Parameters
        ----------
        row : dict
            The row's cell for each column name. Other entries are ignored.

        Returns
        -------
        dict
            The value of each output, in order.
        """
        prepared = self._prepared
        if prepared is None:
            check_is_fitted(self)
            prepared = self._prepared = prepare_rows(serving_steps(self._fitted))
        try:
            return encode_row(row, prepared)
        except ValueError as error:
            raise EncexplorerError(str(error)) from None

    @available_if(_carried_model)
    def predict(self, X: Any) -> np.ndarray:
        """Of a pipeline exported with its model: each raw row's number, or likeliest class."""
        scores = _carried_model(self).scores(self._fitted, self._new_rows(X))
        return scores if self.task_ == "regression" else self.classes_[scores.argmax(axis=1)]

    @available_if(lambda self: _carried_model(self) and self.task_ != "regression")
    def predict_proba(self, X: Any) -> np.ndarray:
        """One column for each of ``classes_``. A binary target's event is the second."""
        return _carried_model(self).scores(self._fitted, self._new_rows(X))

    @property
    def plan_(self) -> dict[Any, Any]:
        """The plan as fitted, spelled out as a dict that ``TableEncoder`` accepts."""
        check_is_fitted(self)
        dropped = {one.name: DROP for one in self._fitted.inputs if one.role == "dropped"}
        return self._fitted.plan.spelled() | dropped

    @property
    def classes_(self) -> np.ndarray:
        return _carried_model(self).labels(self._fitted)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        fitted = self._fitted
        if input_features is not None:
            given = [str(name) for name in input_features]
            if len(given) != self.n_features_in_:
                raise EncexplorerError(
                    "input_features should have length equal to number of features "
                    f"({self.n_features_in_}), got {len(given)}."
                )
            if self._named and given != [one.name for one in fitted.inputs]:
                raise EncexplorerError("input_features is not equal to feature_names_in_.")
            if not self._named:
                return np.array(fitted.output_names_for(given, self.safe_names), dtype=object)
        return np.array(fitted.output_names, dtype=object)

    def set_params(self, **parameters: Any) -> Self:
        """Where the plan is one encoding, also takes ``plan__m=10`` or ``plan__scheme="loo"``."""
        nested = [key for key in parameters if key.startswith("plan__")]
        changes = {key.removeprefix("plan__"): parameters.pop(key) for key in nested}
        super().set_params(**parameters)
        if changes:
            one = self.plan if isinstance(self.plan, Encoding) else Encoding(self.plan)
            self.plan = with_parameters(one, **changes)
        return self

    def _fit(self, X: Any, y: Any, **metadata: Any) -> PlanFit:
        frame = as_frame(X)
        categorical = categorical_columns(frame, self.columns)
        plan = parse_plan(self.plan, list(frame.columns), categorical, self.columns is not None)
        if not plan:
            warnings.warn(
                "The table has no categorical columns, so nothing is encoded. If some numbers "
                "are really codes, name them with columns=.",
                EncexplorerWarning,
                stacklevel=3,
            )
        observations = read_observations(
            len(frame),
            y if plan.uses_target else None,
            task=self.task,
            positive=self.positive,
            random_state=self.random_state,
            **metadata,
        )
        return self._fit_plan(plan, ColumnCache(frame), observations, has_names(X))

    def _fit_plan(
        self,
        plan: Plan,
        table: ColumnCache,
        observations: Observations,
        named: bool = True,
        remainder: Remainder | None = None,
    ) -> PlanFit:
        if self.remainder not in ("passthrough", "drop"):
            raise not_found("remainder", self.remainder, ("passthrough", "drop"))
        remainder = remainder or cast(Remainder, self.remainder)
        fit = fit_plan(plan, table, observations, remainder, self.safe_names).with_distributions()
        self._adopt(fit.fitted, named)
        self._training = self._fingerprint(table.frame, table.size) if plan.uses_target else None
        return fit

    def _adopt(self, fitted: FittedPlan, named: bool) -> None:
        self._fitted, self._named = fitted, named
        self.__dict__.pop("_model", None)  # it was trained on other values
        self.__dict__.pop("_prepared", None)
        self.n_features_in_ = len(fitted.inputs)
        self.task_ = fitted.task
        self.positive_ = fitted.classes[1] if fitted.task == "binary" else None
        if named:
            self.feature_names_in_ = np.array([one.name for one in fitted.inputs], dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _new_rows(self, X: Any) -> pd.DataFrame:
        frame = as_frame(X, allow_no_rows=True)
        if self._named and has_names(X):
            return frame
        names = [one.name for one in self._fitted.inputs]
        if frame.shape[1] != len(names):
            raise EncexplorerError(
                f"X has {frame.shape[1]} features, but TableEncoder is expecting {len(names)} "
                f"features as input: {listing(names)}."
            )
        return frame.set_axis(names, axis=1)

    def _fingerprint(self, frame: pd.DataFrame, rows: int) -> list[Any] | None:
        """The row count and a digest of evenly spaced cells: enough to recognise the rows."""
        if len(frame) != rows:
            return None
        spaced = slice(None, None, rows // 200 + 1)
        cells = [list(map(level_key, frame[n].iloc[spaced])) for n in self._fitted.required[:50]]
        return [rows, hashlib.sha256(ascii(cells).encode()).hexdigest()]

    def _like(self, X: Any, encoded: Any) -> Any:
        """An array for an array. Labels that are not text, such as 0 and 1, stay as they were."""
        if self.sparse_output:
            return encoded
        if not has_names(X):
            return encoded.to_numpy()
        if isinstance(X, pd.DataFrame) and not isinstance(X.columns.dtype, pd.StringDtype):
            label = {str(name): name for name in X.columns}
            if all(name in label for name in encoded.columns):
                encoded.columns = [label[name] for name in encoded.columns]
        return encoded

    def __getstate__(self) -> dict[str, Any]:
        return write_state(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        read_state(self, state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.non_deterministic = self.random_state is None
        return tags
