"""A user's own scikit-learn pipeline of an encoder and a model, as one fitted pipeline."""

from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from encexplorer.core.target import read_target
from encexplorer.errors import EncexplorerError, listing
from encexplorer.estimators.base import PipelineEstimator
from encexplorer.estimators.table_encoder import TableEncoder
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.predictors.conversion.preparation import unsupported
from encexplorer.predictors.conversion.steps import (
    for_classes,
    from_steps,
    require_convertible,
    steps_of,
)


def from_pipeline(pipeline: Pipeline) -> PipelineEstimator:
    """It predicts as the pipeline does. Whatever it could not hold is refused."""
    encoder, *steps = list(steps_of(pipeline)) or [None]
    if isinstance(encoder, PipelineEstimator) and not steps:
        return encoder
    if not isinstance(encoder, TableEncoder):
        raise unsupported(
            f"A pipeline that starts with a {type(encoder).__name__}",
            "Start it with a TableEncoder.",
        )
    require_convertible(steps)
    if not all(map(_is_fitted, [encoder, *steps])):
        raise EncexplorerError("This pipeline is not fitted yet. Call fit, then save it.")
    fitted, model = encoder.pipeline_, steps[-1]
    passed = (one for one in fitted.schema if one.role == "passed")
    if words := [one.name for one in passed if one.kind in ("text", "date")]:
        raise unsupported(
            f"A model that is handed {listing(words)} as text or dates",
            "Let the TableEncoder encode or drop those columns.",
        )
    plain = from_steps(steps, len(fitted.output_names), encoder.sparse_output)
    classes = pd.Series(model.classes_) if hasattr(model, "predict_proba") else None
    fitted = _with_task_of(fitted, classes, encoder.positive, type(model).__name__)
    if classes is not None:
        plain = for_classes(plain, classes, fitted.classes)
    return TableEncoder.of(replace(fitted, predictor=plain)).set_params(model=model)


def _is_fitted(step: Any) -> bool:
    try:
        check_is_fitted(step)
    except NotFittedError:
        return False
    return True


def _with_task_of(
    fitted: FittedPipeline, classes: pd.Series | None, positive: Any, model: str
) -> FittedPipeline:
    """An encoder that needs no target has learned nothing of it, so the model must tell."""
    task = "regression" if classes is None else "binary" if len(classes) == 2 else "multiclass"
    if fitted.task is None:
        keys = event = None
        if classes is not None:
            event = classes.iloc[1] if positive is None and task == "binary" else positive
            target = read_target(classes, task, event)
            keys, event = target.classes, target.event
        setup = replace(fitted.setup, task=task, positive=event)
        return replace(fitted, setup=setup, classes=keys or ())
    if fitted.task != task and (classes is not None or fitted.classes):
        raise unsupported(
            f"A TableEncoder for a {fitted.task} target before a {model} for a {task} one",
            f"Give the encoder task={task!r}, and fit the pipeline again.",
        )
    return fitted
