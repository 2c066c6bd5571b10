"""Numbers as pages word them."""

import math
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from encexplorer.core.arrays import Floats
from encexplorer.core.target import Target


def decimals_for(values: Floats) -> int:
    """Enough to show three digits of a typical value, which may be a frequency of 0.00002."""
    sizes = np.abs(values[np.isfinite(values)])
    sizes = sizes[sizes > 1e-12]
    if np.allclose(sizes, sizes.round(), rtol=1e-12, atol=0):
        return 0
    return int(np.clip(2 - math.floor(math.log10(np.median(sizes))), 1, 8))


def number_column(values: Floats, **more: Any) -> Any:
    return st.column_config.NumberColumn(format=f"%,.{decimals_for(values)}f", **more)


def brief(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{round(number, 12) + 0.0:.3g}"


def spell_value(number: float, dated: bool = False) -> str:
    """A value of a column, or a date from its days since 1970."""
    if dated:
        return spell_moment(pd.Timestamp(round(number * 86_400), unit="s"))
    return f"{number:,.0f}" if abs(number) >= 10_000 else f"{round(number, 12) + 0.0:.5g}"


def spell_moment(moment: pd.Timestamp) -> str:
    return f"{moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{max(seconds * 1000, 1):.0f} ms"


def mean_title(target: Target, column: int = 0) -> str:
    """What a level's raw mean is called."""
    if target.is_numeric:
        return "Rate" if target.is_rate else "Mean target"
    return "Event rate" if target.task == "binary" else f"Share of {target.classes[column]}"
