"""A fitted plan as the plain data that `one_row` works from, to encode rows one at a time."""

from collections.abc import Sequence
from typing import Any

from scipy import sparse

from encexplorer.core.arrays import Matrix
from encexplorer.core.text_functions import TEXT_FUNCTIONS
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.layout import Block
from encexplorer.pipeline.schema import Schema


def serving_steps(
    schema: Schema, blocks: Sequence[Block], features: Sequence[Feature]
) -> list[dict[str, Any]]:
    steps = []
    for block in blocks:
        read = (*block.step.columns, *(block.number.columns if block.number else ()))
        step: dict[str, Any] = {"columns": list(dict.fromkeys(read))}
        step["outputs"] = list(map(str, block.names))
        if block.kind == "passed" and (number := schema.passed_numbers.get(block.step.name)):
            step["passed"] = number.passed_call()
        if block.number:
            step["number"] = block.number.call()
        if block.feature is not None:
            step |= _lookup(features[block.feature])
        steps.append(step)
    return steps


def _lookup(feature: Feature) -> dict[str, Any]:
    book = feature.codebook
    step: dict[str, Any] = {"encoding": str(feature.encoding), "level": feature.source.key_call()}
    if feature.history:
        return step | _history(feature)
    if book.function:
        step["function"] = TEXT_FUNCTIONS[book.function.name]
        step["settings"] = dict(book.function.settings)
    unseen = book.unseen[None, :]
    step["unseen"] = _rows(sparse.csr_matrix(unseen) if sparse.issparse(book.values) else unseen)[0]
    return step | {"levels": dict(zip(book.keys, _rows(book.values), strict=True))}


def _history(feature: Feature) -> dict[str, Any]:
    history, book = feature.history, feature.codebook
    assert history and feature.at
    steps = history.steps
    lists = {"tracks": steps.starts, "after": steps.after, "last": steps.last, "sums": steps.sums.T}
    plain = {name: getattr(history, name) for name in ("kind", "half_life", "smoothing", "newest")}
    plain["until"] = str(feature.until)
    time = feature.at.name
    return {
        "columns": [*(name for name in feature.step.columns if name != time), time],
        "at": feature.at.call(),
        "unseen": book.unseen.tolist(),
        "levels": dict(zip(book.keys, history.track.tolist(), strict=True)),
        "history": plain | {name: one.tolist() for name, one in lists.items()},
    }


def _rows(values: Matrix) -> list[Any]:
    """Each row as a list, or for a sparse table as {position: value}."""
    if not sparse.issparse(values):
        return values.tolist()
    rows = values.tolil()
    return [dict(zip(*row, strict=True)) for row in zip(rows.rows, rows.data, strict=True)]
