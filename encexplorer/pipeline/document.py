"""The saved form of a pipeline: plain lists, dicts, text and numbers, under a format version."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Matrix
from encexplorer.core.codebook import Codebook, TextFunction
from encexplorer.core.levels import key_array
from encexplorer.core.presteps import LabelCleaner
from encexplorer.core.text import level_key
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import Block, FittedPlan, Input

Document = dict[str, Any]


def write_setting(value: Any) -> Any:
    """A constructor argument as JSON data. Tags keep what JSON lacks: tuples and non-text keys."""
    if isinstance(value, Encoding):
        return {"encoding": _write_encoding(value)}
    if isinstance(value, Mapping):
        return {"dict": [[write_setting(k), write_setting(v)] for k, v in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": list(map(write_setting, value))}
    if hasattr(value, "tolist"):
        return write_setting(value.tolist())
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(map(write_setting, sorted(value, key=str) if isinstance(value, Set) else value))
    # Anything else, such as a date given as the event, is a label: its key means the same.
    return value if type(value) in (bool, int, float) else level_key(value)


def read_setting(data: Any) -> Any:
    match data:
        case {"encoding": encoding}:
            return _read_encoding(encoding)
        case {"dict": pairs}:
            return {read_setting(key): read_setting(value) for key, value in pairs}
        case {"tuple": items}:
            return tuple(map(read_setting, items))
        case list():
            return list(map(read_setting, data))
    return data


def write_fitted(fitted: FittedPlan) -> Document:
    return {
        "inputs": [asdict(one) for one in fitted.inputs],
        "task": fitted.task,
        "classes": list(fitted.classes),
        "event": fitted.classes[1] if fitted.task == "binary" else None,
        "seed": fitted.seed,
        "features": [_write_feature(feature) for feature in fitted.features],
        "outputs": [
            {"names": list(map(str, b.names)), "feature": b.feature} for b in fitted.blocks
        ],
    }


def read_fitted(data: Document) -> FittedPlan:
    return FittedPlan(
        tuple(Input(**one) for one in data["inputs"]),
        tuple(map(_read_feature, data["features"])),
        tuple(Block(tuple(block["names"]), block["feature"]) for block in data["outputs"]),
        data["task"],
        tuple(data["classes"]),
        data["seed"],
    )


def _write_encoding(encoding: Encoding) -> Document:
    parameters = {key: write_setting(value) for key, value in encoding.parameters.items()}
    return {"name": encoding.name, "scheme": encoding.scheme, "parameters": parameters}


def _read_encoding(data: Document) -> Encoding:
    parameters = {key: read_setting(value) for key, value in data["parameters"].items()}
    return Encoding(data["name"], data["scheme"], **parameters)


def _write_feature(feature: Feature) -> Document:
    book = feature.codebook
    return {
        "columns": list(feature.source),
        "encoding": _write_encoding(feature.encoding),
        "merges": [list(pair) for pair in feature.cleaner.merges.items()],
        "normalize": feature.cleaner.normalize,
        "suffixes": list(map(str, feature.suffixes)),
        "levels": [list(key) if isinstance(key, tuple) else key for key in book.keys],
        "values": _write_values(book.values),
        "unseen": book.unseen.tolist(),
        "function": book.function and asdict(book.function),
    }


def _read_feature(data: Document) -> Feature:
    keys = key_array(tuple(key) if isinstance(key, list) else key for key in data["levels"])
    unseen = np.array(data["unseen"], dtype=float)
    values = _read_values(data["values"], (len(keys), len(unseen)))
    return Feature(
        tuple(data["columns"]),
        _read_encoding(data["encoding"]),
        LabelCleaner(dict(data["merges"]), data["normalize"]),
        Codebook(keys, values, unseen, data["function"] and TextFunction(**data["function"])),
        tuple(data["suffixes"]),
    )


def _write_values(values: Matrix) -> Any:
    if not sparse.issparse(values):
        return values.tolist()
    cells = values.tocoo()
    return {"rows": cells.row.tolist(), "columns": cells.col.tolist(), "data": cells.data.tolist()}


def _read_values(data: Any, shape: tuple[int, int]) -> Matrix:
    if isinstance(data, list):
        if len(data) != shape[0] or any(len(row) != shape[1] for row in data):
            raise ValueError("a codebook's values do not match its levels")
        return np.array(data, dtype=float).reshape(shape)
    return sparse.csr_matrix((data["data"], (data["rows"], data["columns"])), shape, dtype=float)
