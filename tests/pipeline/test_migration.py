"""A pipeline of format 1 whose levels were of types that are now spelled differently."""

from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest

from encexplorer import load


@pytest.mark.parametrize("repeats", [1, 6])
def test_it_gives_exactly_its_old_values(repeats):
    # Its raw means are 1 and 0. It never trimmed labels or read 1 as True, so those get the prior.
    rows = pd.DataFrame(
        {
            "size": pd.Series([0.1, 0.2], dtype="float32[pyarrow]"),
            "wait": pd.Series([timedelta(hours=-2), timedelta(days=1, seconds=5)], dtype=object),
            "paid": pd.Series([True, 0], dtype=object),
            "sale": ["WD ", "New"],
        }
    )
    encoder = load(Path(__file__).parent / "format_1_types/pipeline.json")
    found = encoder.transform(pd.concat([rows] * repeats)).to_numpy().tolist()
    assert found == [[1, 1, 1, 0.5], [0, 0, 0.5, 0]] * repeats
