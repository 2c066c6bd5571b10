"""Results go to stdout; notices and progress go to stderr."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def one_line(text: object) -> str:
    """Text with line breaks as spaces, and with no control codes for a terminal to obey."""
    line = " ".join(str(text).splitlines())
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)


def notice(*texts: object) -> None:
    for text in texts:
        print(f"notice: {one_line(text)}", file=sys.stderr)


def print_json(document: object) -> None:
    """Strict JSON. A table becomes a list of rows; NaN, NA and infinities become null."""
    print(json.dumps(_plain(document), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif hasattr(value, "tolist"):
        value = value.tolist()
    elif hasattr(value, "to_json"):
        value = value.to_json()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if pd.isna(value) or (isinstance(value, float) and math.isinf(value)):
        return None
    return value if isinstance(value, str | int | float) else str(value)


def print_table(frame: pd.DataFrame, decimals: int = 3) -> None:
    """Every row and column, without the index: text to the left, rounded numbers to the right."""
    columns = []
    for name, cells in frame.items():
        texts = [one_line(name), *(_cell(value, decimals) for value in _plain(cells))]
        width = max(map(len, texts))
        align = str.rjust if cells.dtype.kind in "iuf" else str.ljust
        columns.append([align(text, width) for text in texts])
    print_lines(["  ".join(row).rstrip() for row in zip(*columns, strict=True)])


def print_lines(lines: list[str]) -> None:
    for line in lines:
        print(one_line(line))


def _cell(value: object, decimals: int) -> str:
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    return "" if value is None else one_line(value)


@contextmanager
def progress_bar(label: str, unit: str = "step") -> Iterator[Callable[..., None]]:
    """Yield a ``progress(done, total, text)`` callback. The bar shows only on a terminal."""
    from tqdm import tqdm

    with tqdm(desc=label, unit=unit, file=sys.stderr, disable=None, leave=False) as bar:

        def progress(done: int, total: int | None, text: str = "") -> None:
            bar.total = total
            bar.set_postfix_str(one_line(text), refresh=False)
            bar.update(done - bar.n)

        yield progress
