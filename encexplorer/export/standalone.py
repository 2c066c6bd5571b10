"""The part of the Python export that does the work. It is carried as source, with what it calls.

It may use only NumPy, pandas, the standard library and the modules imported here.
"""

from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.text import clean_key, key_text, level_key


def encode_table(frame: pd.DataFrame, steps: list[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(frame).rename(columns=str)
    needed = dict.fromkeys(name for step in steps for name in step["columns"])
    if unusable := [name for name in needed if list(frame.columns).count(name) != 1]:
        raise ValueError(f"The table must have exactly one column of each name in {unusable}.")
    parts = [
        encode_step(frame, step) if "levels" in step else frame[step["columns"]] for step in steps
    ]
    return pd.concat(parts, axis=1) if parts else frame.iloc[:, :0]


def encode_step(frame: pd.DataFrame, step: dict[str, Any]) -> pd.DataFrame:
    codes, keys = find_levels(frame, step)
    table = np.zeros((len(keys), len(step["outputs"])))
    computed = []
    for row, key in enumerate(keys):
        values = step["levels"].get(key, step["unseen"])
        if key not in step["levels"] and key is not None and "function" in step:
            computed.append(row)
        elif isinstance(values, dict):
            table[row, list(values)] = list(values.values())
        else:
            table[row] = values
    if computed:
        texts = [key_text(keys[row]) for row in computed]
        table[computed] = step["function"](texts, **step["settings"])
    return pd.DataFrame(table[codes], index=frame.index, columns=step["outputs"])


def find_levels(frame: pd.DataFrame, step: dict[str, Any]) -> tuple[np.ndarray, list[Any]]:
    """The distinct levels of the step's column or columns, and each row's position among them."""
    merges, normalize = step.get("merges", {}), step.get("normalize", False)
    codes = np.zeros(len(frame), dtype=np.int64)
    combinations: list[Any] = [()]
    for name in step["columns"]:
        try:
            own, cells = pd.factorize(frame[name].array)
        except TypeError:  # cells such as lists cannot be hashed
            own, cells = pd.factorize(frame[name].map(level_key).array)
        if isinstance(cells, pd.Categorical):
            cells = cells.to_numpy()
        keys = [clean_key(level_key(cell), merges, normalize) for cell in [None, *cells]]
        codes, pairs = pd.factorize(codes * len(keys) + own + 1)
        combinations = [(*combinations[p // len(keys)], keys[p % len(keys)]) for p in pairs]
    return codes, [key if len(key) > 1 else key[0] for key in combinations]
