"""A fitted encoding of one column: the values of known levels, and what the others get."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Floats, Ints, Matrix, require_dense_fits
from encexplorer.core.caching import cached_property
from encexplorer.core.levels import Key, Keys
from encexplorer.core.libraries import require_sentence_model
from encexplorer.core.text import key_text
from encexplorer.core.text_functions import TEXT_FUNCTIONS, split_items

_CELLS_PER_BATCH = 4_000_000


@dataclass(frozen=True, eq=False)
class TextFunction:
    """One of ``TEXT_FUNCTIONS`` with its fitted settings, which are plain data."""

    name: str
    settings: Mapping[str, Any]

    @property
    def needs_model(self) -> bool:
        return self.name == "projected_sentences"

    def __call__(self, keys: Sequence[Key] | Keys, width: int, as_sparse: bool) -> Matrix:
        texts = [key if type(key) is str else key_text(key) for key in keys]
        function = TEXT_FUNCTIONS[self.name]
        if self.needs_model and texts:
            require_sentence_model()
        if not as_sparse:
            require_dense_fits(len(texts), width, "The lookup table", "Use fewer components")
            return function(texts, **self.settings)
        if self.name == "item_indicators":
            return _sparse_items(texts, **self.settings)
        step = max(_CELLS_PER_BATCH // width, 1)
        batches = (texts[start : start + step] for start in range(0, len(texts) or 1, step))
        rows = [sparse.csr_matrix(function(batch, **self.settings)) for batch in batches]
        return sparse.vstack(rows, format="csr")


def _sparse_items(texts: Sequence[str], items: Sequence[str | None], delimiter: str) -> Matrix:
    """``item_indicators`` without its zeros, which grow with the square of the levels."""
    position = {item: index for index, item in enumerate(items)}
    hits = [sorted(position[i] for i in split_items(t, delimiter) if i in position) for t in texts]
    columns = [column for row in hits for column in row]
    parts = np.ones(len(columns)), columns, np.cumsum([0, *map(len, hits)])
    return sparse.csr_matrix(parts, shape=(len(texts), len(items)))


@dataclass(frozen=True, eq=False)
class Codebook:
    """``values`` has a row for each key; the key None is the missing level, if training saw it.

    Any other level gets ``function`` of its text where there is one, and otherwise ``unseen``.
    """

    keys: Keys
    values: Matrix
    unseen: Floats
    function: TextFunction | None = None

    @property
    def width(self) -> int:
        return len(self.unseen)

    @cached_property
    def _position(self) -> dict[Key, int]:
        return dict(zip(self.keys.tolist(), range(len(self.keys)), strict=True))

    def positions(self, keys: Sequence[Key] | Keys) -> Ints:
        """Each key's row in ``values``, or -1 for an unseen level."""
        listed = keys.tolist() if isinstance(keys, np.ndarray) else keys
        return np.fromiter(map(self._position.get, listed, repeat(-1)), np.intp, len(keys))

    def extended(self, keys: Keys) -> "Codebook":
        """With more levels, which keep the values of an unseen one. For a dense codebook."""
        if not len(keys):
            return self
        values = np.vstack([self.values, self.table_for(keys)])
        book = replace(self, keys=np.concatenate([self.keys, keys]), values=values)
        added = zip(keys.tolist(), range(len(self.keys), len(book.keys)), strict=True)
        book.__dict__["_position"] = self._position | dict(added)  # far quicker than anew
        return book

    def revalued(self, values: Matrix, unseen: Floats) -> "Codebook":
        """The same levels with other values."""
        book = replace(self, values=values, unseen=unseen)
        book.__dict__["_position"] = self._position
        return book

    def table_for(self, keys: Sequence[Key] | Keys, positions: Ints | None = None) -> Matrix:
        """One row of values for each key, known or not."""
        positions = self.positions(keys) if positions is None else positions
        unknown = np.flatnonzero(positions < 0).tolist()
        if not unknown:
            return self.values[positions]
        is_sparse = sparse.issparse(self.values)
        known = np.flatnonzero(positions >= 0)
        parts = [self.values[positions[known]], self.unseen[None, :]]
        source = np.full(len(positions), len(known))
        source[known] = np.arange(len(known))
        if self.function and (worded := [at for at in unknown if keys[at] is not None]):
            parts.append(self.function([keys[at] for at in worded], self.width, is_sparse))
            source[worded] = len(known) + 1 + np.arange(len(worded))
        if is_sparse:
            return sparse.vstack(list(map(sparse.csr_matrix, parts)), format="csr")[source]
        return np.vstack(parts)[source]
