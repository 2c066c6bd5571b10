"""From pipeline format 2 to format 3."""

from typing import Any

import pandas as pd

from encexplorer.pipeline.migrations.format_2_sources import with_schema
from encexplorer.predictors import ClassLabels, PlainModel
from encexplorer.predictors.conversion.lightgbm import from_text
from encexplorer.predictors.conversion.preparation import Preparation

Document = dict[str, Any]


def from_format_2(document: Document) -> Document:
    """Format 2 was a ``TableEncoder``'s own, with the setup spread over several entries."""
    settings, fitted, requests = document["settings"], document["fitted"], document["fit_requests"]
    estimator = {
        "class": "TableEncoder",
        "settings": settings | {"keep_leaks": False, "lag": None},
        "set_output": document["set_output"],
        "requests": {"fit": requests} if requests else {},
    }
    if fitted and fitted["model"]:
        estimator["class"] = (
            "TableRegressor" if fitted["task"] == "regression" else "TableClassifier"
        )
        estimator["settings"] |= {"model": "lightgbm"}
    pipeline = None if fitted is None else _pipeline(fitted, settings["safe_names"])
    return {"format": 3, "estimator": estimator, "pipeline": pipeline}


def _pipeline(fitted: Document, safe_names: bool) -> Document:
    names, model, classes = dict(fitted["trained_with"]), fitted["model"], fitted["classes"]
    rows, _ = fitted["training_rows"] or (None, None)
    rows = names.pop("rows", rows)
    event = classes[1] if fitted["task"] == "binary" and len(classes) > 1 else None
    same = ("classes", "plan", "target_distribution")
    return {name: fitted[name] for name in same} | {
        **with_schema(fitted),
        "setup": names | {"task": fitted["task"], "positive": event, "seed": fitted["seed"]},
        "rows": rows,
        "fingerprint": None,  # Its digest of some cells cannot be turned into counts.
        "named": fitted["named_inputs"],
        "safe_names": safe_names,
        "predictor": None if model is None else _trees(model, classes, fitted["outputs"]),
        "score_distribution": None if model is None else model.get("score_distribution"),
    }


def _trees(model: Document, classes: list[str], outputs: list[Document]) -> Document:
    """Its ``classes_`` keep their order, in which the event is second."""
    dtype = "|b1" if model["target_kind"] == "boolean" else "O"
    if model["target_kind"] == "number":
        dtype = pd.to_numeric(classes).dtype.str
    width = sum(len(block["names"]) for block in outputs)
    sums, link = from_text(model["text"], Preparation.of(width))
    labels = ClassLabels(tuple(classes), dtype)
    return PlainModel(tuple(sums), link, f"LightGBM {model['lightgbm']}", labels=labels).to_json()
