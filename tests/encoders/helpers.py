"""Encode one column in one line."""

import numpy as np
import pandas as pd

from encexplorer import Encoding, TableEncoder


def table(cells):
    return pd.DataFrame({"x": cells if isinstance(cells, pd.Series) else pd.Series(list(cells))})


def encoder_for(encoding, task=None):
    if task is None and getattr(encoding, "name", encoding) == "relativity":
        task = "poisson"
    return TableEncoder(encoding, columns=["x"], task=task)


def trained(encoding, cells, y=None, task=None, **row_data):
    """The training rows' values."""
    return encoder_for(encoding, task).fit_transform(table(cells), y, **row_data).to_numpy()


def served(encoding, cells, y, new, task=None, **row_data):
    """The values that new rows get."""
    fitted = encoder_for(encoding, task).fit(table(cells), y, **row_data)
    # An extra row, so that they are never taken for the training rows.
    rows = pd.concat([table(new), table(new)[:1]])
    return fitted.transform(rows).to_numpy()[:-1]


def raw_mean(scheme="in_sample", **parameters):
    return Encoding("target", scheme, smoothing=0, **parameters)


def digits(text):
    return [int(digit) for digit in text]


def assert_close(actual, expected, tolerance=1e-6):
    expected = np.asarray(expected, dtype=float)
    expected = expected[:, None] if expected.ndim == 1 and np.ndim(actual) == 2 else expected
    assert np.shape(actual) == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def noise_table(rows=2000, levels=500, seed=0):
    """Random levels and a coin-flip target."""
    generator = np.random.default_rng(seed)
    cells = [f"level {n}" for n in generator.integers(levels, size=rows)]
    return cells, generator.integers(2, size=rows)
