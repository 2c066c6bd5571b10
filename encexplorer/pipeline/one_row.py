"""Encoding one row from plain data, for ``transform_one`` and for the Python export.

The Python export carries this source, so it may import only what is imported here.
"""

import bisect
import math
from collections.abc import Mapping, Sequence
from typing import Any

from encexplorer.core.names import match_names
from encexplorer.core.text import key_text
from encexplorer.sources.one_row import evaluate, finite

_MOST_REMEMBERED_VALUES = 200_000  # of one step


def step_values(step: dict[str, Any], row: Mapping[str, Any]) -> Sequence[Any]:
    """One step's outputs for one row."""
    try:
        if "level" not in step and "number" not in step:
            cell = row[step["columns"][0]]
            is_read = type(cell) not in (float, int) and "passed" in step
            return [evaluate(step["passed"], row) if is_read else cell]
        if "history" in step:
            return history_values(step, evaluate(step["level"], row), evaluate(step["at"], row))
        values = level_values(step, evaluate(step["level"], row)) if "level" in step else [0.0]
        if "number" not in step:
            return values
        number = finite(evaluate(step["number"], row))
        return [math.nan if number is None else number - values[0]]
    except KeyError as error:
        raise ValueError(f"The row lacks {error}, which the encoder was fitted with.") from None


def level_values(step: dict[str, Any], key: Any) -> Sequence[float]:
    values = step["levels"].get(key)
    if values is None and key is not None and "function" in step:
        return step["function"]([key_text(key)], **step["settings"])[0].tolist()
    values = step["unseen"] if values is None else values
    if isinstance(values, dict):
        return [values.get(position, 0.0) for position in range(len(step["outputs"]))]
    return values


def history_values(step: dict[str, Any], key: Any, moment: Any) -> Sequence[float]:
    """A track is a stretch of the history's lists, which hold each change of a level's sums."""
    history, column = step["history"], step["columns"][-1]
    if moment is None:
        raise ValueError(f"Column {column!r} is blank, but a history needs the row's time.")
    time = int(moment.to_datetime64().astype("M8[us]").astype("int64"))
    if time < history["newest"]:
        raise ValueError(too_early(column, f"this row ({moment})", history["until"]))
    if key not in step["levels"]:
        return step["unseen"]
    track = step["levels"][key]
    change = bisect.bisect_left(history["after"], time, *history["tracks"][track : track + 2]) - 1
    last, (weight, *sums) = history["last"][change], [one[change] for one in history["sums"]]
    if not weight:
        return step["unseen"]
    if history["kind"] == "age":
        return [(time - last) / 86_400_000_000]
    factor = 2 ** ((last - time) / history["half_life"]) if history["half_life"] else 1.0
    if history["kind"] == "count":
        return [weight * factor]
    smoothing = history["smoothing"]
    factor = factor if smoothing else 1.0  # It cancels, and after a long gap would leave 0 / 0.
    return [
        (total * factor + smoothing * prior) / (weight * factor + smoothing)
        for total, prior in zip(sums, step["unseen"], strict=True)
    ]


def too_early(column: str, rows: str, newest: object) -> str:
    return (
        f"The history runs until {newest}, and {column!r} is older than that in {rows}. Such a row "
        "would see its own future. Training rows get their values from fit_transform, or from "
        "'encexplorer fit --encoded'. Encode new rows before you update with them."
    )


def prepare_rows(steps: Sequence[dict[str, Any]]) -> list[tuple[Any, ...]]:
    """For each step: a column, and where it encodes only that one, room to remember its labels."""
    prepared: list[tuple[Any, ...]] = []
    for step in steps:
        is_fixed = "level" in step and len(step["columns"]) == 1 and "history" not in step
        prepared.append((step["columns"][0], {} if is_fixed else None, step))
    return prepared


def encode_named_row(
    row: Mapping[Any, Any], prepared: Sequence[tuple[Any, ...]], known: Sequence[str]
) -> dict[str, Any]:
    """Names are matched only once the row has failed, so the usual row pays nothing for it."""
    try:
        return encode_row(row, prepared)
    except ValueError:
        given = dict(row)
    names = match_names(list(map(str, given)), known)
    return encode_row(dict(zip(names, given.values(), strict=True)), prepared)


def encode_row(row: Mapping[str, Any], prepared: Sequence[tuple[Any, ...]]) -> dict[str, Any]:
    encoded: dict[str, Any] = {}
    for column, remembered, step in prepared:
        cell = row.get(column)
        # Python takes True for 1, so other types of cell are never looked up as they are.
        plain = remembered is not None and (type(cell) is str or type(cell) is int)
        outputs = remembered.get(cell) if plain else None
        if outputs is None:
            outputs = dict(zip(step["outputs"], step_values(step, row), strict=True))
            if plain and len(remembered) * len(outputs) < _MOST_REMEMBERED_VALUES:
                remembered[cell] = outputs
        encoded |= outputs
    return encoded
