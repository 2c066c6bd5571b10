"""Pieces of the Python that is shown beside an export. Users' text enters only through ``repr``."""

from collections.abc import Iterable, Mapping
from typing import Any

from encexplorer.core.target import is_numeric_task
from encexplorer.export.bundle import Bundle
from encexplorer.export.format import Snippet
from encexplorer.export.read_calls import EXACT_PANDAS, ReadCall, estimator_call, new_file_name

_WIDTH = 66  # what the page shows on a small laptop
_AS_TEXT = "# Cells are left as text, which the {} reads as in training."


def estimator_name(bundle: Bundle) -> str:
    return "card" if bundle.pipeline.card else "encoder"


def using_estimator(bundle: Bundle, module: str, loading: str) -> Snippet:
    """`loading` is the code that loads it with that module."""
    pipeline, call = bundle.pipeline, estimator_call(bundle)
    reader = "pandas as pd" if call.library == "pandas" else call.library
    imports = [f"import {name}" for name in dict.fromkeys([module, reader])]
    uses = ["scores = card.points(rows)" if pipeline.card else "encoded = encoder.transform(rows)"]
    if pipeline.model and is_numeric_task(pipeline.task):
        uses.append("predicted = encoder.predict(rows)")
    elif pipeline.model:
        uses.append("chances = encoder.predict_proba(rows)  # as in encoder.classes_")
    return Snippet("\n".join([*imports, "", loading, "", *reading_rows(bundle, call), *uses]))


def reading_rows(bundle: Bundle, call: ReadCall | None) -> list[str]:
    """The lines that read a new file into ``rows``."""
    if call is None:
        return ["rows = ...  # a DataFrame with the columns of the training file"]
    lines = [_AS_TEXT.format(bundle.noun)] * (bundle.file.format == "delimited")
    items = [repr(new_file_name(bundle.file)), *keywords(call.arguments)]
    if call.older_arguments:
        lines.append(f"exact = {call.older_arguments!r}  # for older pandas")
        lines.append(f"exact = exact if pd.__version__ < {EXACT_PANDAS!r} else {{}}")
        items.append("**exact")
    if call.library == "encexplorer":
        return [*lines, wrapped(f"rows = {call.title}(", items, ").frame")]
    lines.append(wrapped(f"rows = pd.{call.function}(", items, ")"))
    if not call.has_header:
        lines.append('rows = rows.rename(columns=lambda at: f"column_{at + 1}")')
    return lines


def pairs(mapping: Mapping[Any, Any]) -> list[str]:
    return [f"{key!r}: {value!r}" for key, value in mapping.items()]


def keywords(arguments: Mapping[str, Any]) -> list[str]:
    return [f"{key}={value!r}" for key, value in arguments.items()]


def wrapped(opening: str, items: Iterable[str], closing: str) -> str:
    items = list(items)
    if len(line := f"{opening}{', '.join(items)}{closing}") <= _WIDTH:
        return line
    lines = ["   "]
    for item in items:
        if lines[-1].strip() and len(lines[-1]) + len(item) + 2 > _WIDTH:
            lines.append("   ")
        lines[-1] += f" {item},"
    return "\n".join([opening, *lines, closing])
