"""What every face shares: one fitted pipeline, and one document as its pickled state."""

import warnings
from collections.abc import Iterable
from copy import deepcopy
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.random import RandomState
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.utils import column_or_1d

from encexplorer.core.target import as_column
from encexplorer.errors import EncexplorerError, EncexplorerWarning, listing
from encexplorer.pipeline.document import (
    Document,
    Saved,
    read_document,
    read_setting,
    write_document,
    write_setting,
)
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.frames import as_frame, has_names
from encexplorer.pipeline.integrity import refusing_damage
from encexplorer.pipeline.interchange import is_arrow_backed, to_pandas

_FROM_THE_DOCUMENT = {
    *("pipeline_", "feature_names_in_", "n_features_in_"),
    *("_sklearn_output_config", "_metadata_request"),
}


#: Each face's name, which documents hold, and its module.
FACES = {
    "TableEncoder": "table_encoder",
    "TableClassifier": "table_models",
    "TableRegressor": "table_models",
    "Scorecard": "scorecard",
}


def face_named(name: str) -> Any:
    """Imported on demand, so that a service with only an encoder needs fewer libraries."""
    return getattr(import_module(f"encexplorer.estimators.{FACES[name]}"), name)


class PipelineEstimator(BaseEstimator):
    """A subclass adds scikit-learn's methods, and holds nothing fitted beside ``pipeline_``."""

    pipeline_: FittedPipeline
    _settings: ClassVar[tuple[str, ...]]  # the constructor's arguments
    _routed_methods: ClassVar[tuple[str, ...]] = ("fit",)

    def adopt(self, pipeline: FittedPipeline) -> Self:
        """Become the face of this pipeline."""
        self.pipeline_, self.n_features_in_ = pipeline, len(pipeline.schema)
        self.__dict__.pop("feature_names_in_", None)
        if pipeline.named:
            self.feature_names_in_ = np.array(pipeline.input_names, dtype=object)
        return self

    def new_rows(self, X: Any, also: Iterable[str] = ()) -> pd.DataFrame:
        """``X`` with the pipeline's input columns, found by name or for an array by position."""
        pipeline = self.pipeline_
        if pipeline.named and is_arrow_backed(X):
            X = to_pandas(X, list(dict.fromkeys([*pipeline.required, *also])))
        frame = as_frame(X, allow_no_rows=True)
        if pipeline.named and has_names(X):
            frame = pipeline.named_rows(frame)
            pipeline.require_columns(frame.columns)
            return frame
        names = pipeline.input_names
        if frame.shape[1] != len(names):
            raise EncexplorerError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{len(names)} features as input: {listing(names)}."
            )
        return frame.set_axis(names, axis=1)

    def document(self) -> Document:
        """As JSON data. A function or a generator is replaced by what it gave in the fit."""
        settings = {name: vars(self)[name] for name in self._settings} | self._stand_ins()
        routing = self.get_metadata_routing() if hasattr(self, "_metadata_request") else None
        methods = self._routed_methods if routing else ()
        estimator = {
            "class": next(c.__name__ for c in type(self).__mro__ if c.__module__ == "encexplorer"),
            "settings": {name: write_setting(value) for name, value in settings.items()},
            "set_output": self._container,
            "requests": {name: dict(getattr(routing, name).requests) for name in methods},
        }
        return write_document(Saved(estimator, getattr(self, "pipeline_", None)))

    def restore(self, saved: Saved) -> Self:
        with refusing_damage():
            estimator = saved.estimator
            for name in self._settings:
                setattr(self, name, read_setting(estimator["settings"][name]))
            if estimator["set_output"]:
                self.set_output(transform=estimator["set_output"])
            for method in self._routed_methods:
                requests = estimator["requests"].get(method)
                if requests and requests != getattr(self.get_metadata_routing(), method).requests:
                    with config_context(enable_metadata_routing=True):
                        getattr(self, f"set_{method}_request")(**requests)
            return self.adopt(saved.pipeline) if saved.pipeline else self

    def __getstate__(self) -> Any:
        """The document, and beside it what is not plain data, such as a subclass's attributes."""
        is_ours = type(self).__module__ == "encexplorer"
        known = {*self._settings, *_FROM_THE_DOCUMENT}
        others = {} if is_ours else {k: v for k, v in vars(self).items() if k not in known}
        if not hasattr(self, "pipeline_"):
            others |= {name: vars(self)[name] for name in self._stand_ins()}
        return (self.document(), others) if others else self.document()

    def __setstate__(self, state: Any) -> None:
        document, others = state if isinstance(state, tuple) else (state, {})
        saved = read_document(document)
        if type(self).__module__ == "encexplorer":  # A migration may have chosen another face.
            with refusing_damage():
                self.__class__ = face_named(saved.estimator["class"])
        self.restore(saved)
        self.__dict__.update(others)

    def __copy__(self) -> Self:
        copy = object.__new__(type(self))
        copy.__dict__.update(vars(self))
        return copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        copy = memo[id(self)] = object.__new__(type(self))
        for name, value in vars(self).items():
            copy.__dict__[name] = value if name == "pipeline_" else deepcopy(value, memo)
        return copy

    def _stand_ins(self) -> dict[str, Any]:
        """For the settings that the document cannot hold."""
        pipeline, found = getattr(self, "pipeline_", None), {}
        if callable(vars(self).get("columns")):
            steps = (feature.step for feature in pipeline.features) if pipeline else ()
            encoded = list(dict.fromkeys(s.name for s in steps if s.is_raw))
            found["columns"] = encoded if pipeline else None
        if isinstance(vars(self).get("random_state"), RandomState):
            found["random_state"] = pipeline and pipeline.seed
        return found

    @property
    def _container(self) -> str | None:
        """What ``set_output`` asked for. scikit-learn has no public way to read it back."""
        return getattr(self, "_sklearn_output_config", {}).get("transform")

    def _more_tags(self) -> dict[str, Any]:
        """The same tags as scikit-learn 1.5 reads them."""
        return {"allow_nan": True, "X_types": ["2darray", "categorical", "string"]}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags


def required_target(y: Any, rows: int, who: str) -> pd.Series:
    """With the refusal and the warning that scikit-learn expects of a model."""
    if y is None:
        raise EncexplorerError(f"{who} requires y to be passed, but the target y is None.")
    if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        y = column_or_1d(y, warn=True)
    return as_column(y, "y", rows)


def warn(message: str | None) -> None:
    if message:
        warnings.warn(message, EncexplorerWarning, stacklevel=4)
