"""Spot a row of totals by its numbers, for when its label does not give it away."""

import numpy as np
import pandas as pd

from encexplorer.errors import listing

FEWEST_TERMS = 5  # fewer numbers add up to another by chance


def totals_notices(frame: pd.DataFrame) -> list[str]:
    columns: dict[int, list[object]] = {}
    for name, series in frame.select_dtypes("number").items():
        values = series.to_numpy(dtype=float, na_value=0)
        row = int(values.argmax())
        if values.min() < 0 or np.count_nonzero(values) <= FEWEST_TERMS or values[row] == np.inf:
            continue
        if abs((values / values[row]).sum() - 2) < 1e-6:
            columns.setdefault(row, []).append(name)
    return [
        f"Row {row + 1:,} of the table looks like a totals row: in {listing(names)} it is the "
        "sum of all other rows. It was kept. If it is a total, remove it from the file."
        for row, names in columns.items()
    ]
