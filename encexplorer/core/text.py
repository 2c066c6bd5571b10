"""What makes two cells the same level.

The Python export carries this source, so it may import only NumPy, pandas and the standard
library.
"""

import datetime
import decimal
import numbers
from collections.abc import Mapping

import numpy as np
import pandas as pd


def level_key(value: object) -> str | None:
    """The one spelling of a level: ``1``, ``1.0`` and ``"1"`` give ``"1"``; missing gives None.

    Text is never altered, so ``"007"`` and ``"7"`` stay two levels.
    """
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool | np.bool_):
        return str(value)
    if pd.isna(value) is True:
        return None
    if isinstance(value, numbers.Integral):
        return str(value)
    if isinstance(value, float | np.floating | decimal.Decimal):
        whole = np.isfinite(float(value)) and value == int(value)
        # Through str, so that a 32-bit 0.1 is the same level as a 64-bit 0.1.
        return str(int(value)) if whole else repr(float(str(value)))
    if isinstance(value, datetime.datetime | np.datetime64):
        return str(pd.Timestamp(value)).removesuffix(" 00:00:00")
    return str(value)


def tidy_label(label: str) -> str:
    """The label in lower case, with single spaces between words and none around them."""
    return " ".join(label.split()).casefold()


def clean_key(
    key: str | None, merges: Mapping[str | None, str | None], normalize: bool
) -> str | None:
    """The level that a key stands for once labels are merged."""
    if normalize and key is not None and key not in merges:
        key = tidy_label(key)
    return merges.get(key, key)


def key_text(key: str | tuple[str | None, ...] | None) -> str:
    """A level as people read it. A level of crossed columns is a tuple of keys."""
    if isinstance(key, tuple):
        return " × ".join(map(key_text, key))
    return "(missing)" if key is None else key
