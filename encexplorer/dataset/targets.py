"""Tidy a target column before its classes are counted."""

import pandas as pd

from encexplorer.errors import listing
from encexplorer.reading.labels import merge_lookalikes


def clean_target(series: pd.Series) -> tuple[pd.Series, list[str]]:
    """Make one class, in its commonest spelling, of classes that differ in case or padding."""
    if pd.api.types.is_numeric_dtype(series):
        return series, []
    merged, groups = merge_lookalikes(series)
    if not groups:
        return series, []
    changes = "; ".join(f"{listing(group[1:], 3)} as {group[0]!r}" for group in groups[:5])
    more = f", and {len(groups) - 5:,} more" if len(groups) > 5 else ""
    return merged, [
        f"Target classes that differ only in case or spacing were counted as one: {changes}{more}."
    ]
