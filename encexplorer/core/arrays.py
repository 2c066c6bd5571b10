"""Array types, and the size check that comes before every large dense allocation."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from encexplorer.errors import EncexplorerError
from encexplorer.limits import MAX_DENSE_MB, MEGABYTE

Floats: TypeAlias = NDArray[Any]  # NumPy's stubs take a weighted `bincount` for integers
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any  # a two-dimensional float array, dense or CSR


def no_ints() -> Ints:
    return np.empty(0, np.intp)


def require_dense_fits(rows: int, width: int, what: str, ways_out: str) -> None:
    _require_fits(rows * width * 8, f"{what} would be {rows:,} rows × {width:,} columns", ways_out)


def require_sparse_fits(cells: int) -> None:
    what = f"Even kept sparse, the encoded table would hold {cells:,} values"
    # Each is a float and its column's number.
    _require_fits(cells * 12, what, "Use a narrower encoder, encode fewer rows at a time")


def _require_fits(size: int, what: str, ways_out: str) -> None:
    if size > MAX_DENSE_MB.value * MEGABYTE:
        raise EncexplorerError(
            f"{what}, or {size / MEGABYTE / 1000:,.1f} GB; the limit is "
            f"{MAX_DENSE_MB.value / 1000:g} GB. {ways_out}, or {MAX_DENSE_MB.how_to_raise}."
        )


def to_dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def gather(table: Matrix, positions: Ints) -> Matrix:
    """The table's rows at ``positions``. Dense results are column-major, as pandas keeps them."""
    if sparse.issparse(table):
        if len(positions) * table.shape[1] > MEGABYTE:
            require_sparse_fits(int(np.diff(table.indptr).astype(np.int64)[positions].sum()))
        return table[positions]
    return np.ascontiguousarray(table.T).take(positions, axis=1, mode="wrap").T


def finite_or_missing(values: Floats) -> Floats:
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values
