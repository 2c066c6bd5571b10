"""What makes two cells the same level.

The Python export carries this source, so it may import only NumPy, pandas and the standard
library.
"""

import contextlib
import datetime
import decimal
import numbers
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

NO_AND_YES = (("false", "f", "no", "n", "0", "0.0"), ("true", "t", "yes", "y", "1", "1.0"))
BOOLEANS = {word: float(truth) for truth, words in enumerate(NO_AND_YES) for word in words}
PADDING = [code for code in range(0x3001) if chr(code).isspace()]  # what `str.strip` removes
_ONE_TYPE = ("string", "integer", "boolean", "decimal", "date")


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
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return str(pd.Timedelta(value))
    if isinstance(value, numbers.Integral):
        return str(value)
    if isinstance(value, float | np.floating | decimal.Decimal):
        whole = np.isfinite(float(value)) and value == int(value)
        # Through str, so that a 32-bit 0.1 is the same level as a 64-bit 0.1.
        return str(int(value)) if whole else repr(float(str(value)))
    if isinstance(value, datetime.datetime | np.datetime64):
        return str(pd.Timestamp(value)).removesuffix(" 00:00:00")
    return str(value)


def read_label(label: str, read: Callable[[str], Any]) -> list[Any]:
    """The value that has this label. The name of a merged group, for one, is no value's."""
    try:
        value = read(label)
    except ValueError:
        return []
    return [value] if level_key(value) == label else []


def tidy_label(label: str) -> str:
    """The label in lower case, with single spaces between words and none around them."""
    return " ".join(label.split()).casefold()


def trim_label(label: str) -> str:
    """The label without padding, and with each accented letter in its one composed form."""
    return unicodedata.normalize("NFC", label.strip())


def clean_key(
    cell: object,
    merges: Mapping[str | None, str | None],
    normalize: bool = False,
    trim: bool = False,
) -> str | None:
    """The level that a cell stands for. A label that ``merges`` lists is taken as it is."""
    key = level_key(cell)
    if key is not None and key not in merges:
        key = tidy_label(key) if normalize else trim_label(key) if trim else key
    key = None if trim and not key and key not in merges else key
    return merges.get(key, key)


def is_arrow_dictionary(dtype: object) -> bool:
    return hasattr(getattr(dtype, "pyarrow_dtype", None), "index_type")


def may_hold_narrow_floats(dtype: Any) -> bool:
    """Those must be read through their text, or a 32-bit 0.1 widens to 0.10000000149."""
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = dtype.categories.dtype
    return (dtype.kind == "f" and getattr(dtype, "itemsize", 4) < 8) or is_arrow_dictionary(dtype)


def distinct_cells(column: pd.Series) -> tuple[np.ndarray, Any]:
    """Each row's position among the distinct cells, or -1 where it is missing, and those cells."""
    if is_arrow_dictionary(column.dtype):
        column = column.astype(pd.ArrowDtype(column.dtype.pyarrow_dtype.value_type))
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind == "f":
        # Arrow would widen a 32-bit 0.1 to 0.10000000149.
        column = pd.Series(column.to_numpy(column.dtype.numpy_dtype, na_value=np.nan))
    mixed = column.dtype == object and pd.api.types.infer_dtype(column) not in _ONE_TYPE
    if not mixed:
        with contextlib.suppress(TypeError, NotImplementedError):
            codes, cells = column.array.factorize()
            return codes, cells.to_numpy() if isinstance(cells, pd.Categorical) else cells
    # Python takes True for 1, and cannot hash a list. Text stays apart from what it spells.
    cells = np.fromiter(column.array, dtype=object)
    keys = [
        None if (key := level_key(cell)) is None else f"{isinstance(cell, str):d}{key}"
        for cell in cells
    ]
    codes = pd.factorize(np.array(keys, dtype=object))[0]
    found, first = np.unique(codes, return_index=True)
    return codes, cells[first[found >= 0]]


def key_text(key: str | tuple[str | None, ...] | None) -> str:
    """A level as people read it. A level of crossed columns is a tuple of keys."""
    if isinstance(key, tuple):
        return " × ".join(map(key_text, key))
    return "(missing)" if key is None else key
