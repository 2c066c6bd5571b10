"""Which pieces of spelling each label has, as the design of a regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import Ints
from encexplorer.core.levels import Keys
from encexplorer.core.text import key_text

_BITS_OF_A_CHARACTER = 21


@dataclass(frozen=True, eq=False)
class Pieces:
    """``design`` is labels × pieces, with 1/√m for each of a label's m `word_pieces`.

    It equals ``by_word @ of_words``. Words recur, so those two hold far fewer numbers.
    """

    names: np.ndarray
    design: sparse.csr_matrix
    by_word: sparse.csr_matrix  # labels × (words, then the pieces that the words leave over)
    of_words: sparse.csr_matrix

    @classmethod
    def of(cls, keys: Keys) -> "Pieces":
        texts = ["" if key is None else key_text(key).casefold() for key in keys]
        # A lone letter is padded to a piece that the label around it lacks.
        split = [[word for word in text.split(" ") if len(word) > 1] for text in texts]
        position: dict[str, int] = {}
        codes = [position.setdefault(word, len(position)) for own in split for word in own]
        words = _indicators(np.array(codes, dtype=int), list(map(len, split)), len(position))

        runs, names = zip(*(_runs([*texts, *position], size) for size in (3, 4)), strict=True)
        # Missing has no spelling, so it gets a piece of its own that no label can have.
        missing = np.r_[pd.isna(keys), np.zeros(len(position))]
        spelled = sparse.diags(1 - missing) @ sparse.hstack(runs, "csr")
        has = sparse.hstack([spelled, sparse.csr_matrix(missing[:, None])], "csr")
        of_labels, of_words = has[: len(keys)], has[len(keys) :]
        scale = sparse.diags(np.diff(of_labels.indptr) ** -0.5)
        return cls(
            np.array([*(name for own in names for name in own), ""], dtype=object),
            scale @ of_labels,
            scale @ sparse.hstack([words, of_labels - words @ of_words], "csr"),
            sparse.vstack([of_words, sparse.identity(has.shape[1], format="csr")], "csr"),
        )


def _runs(texts: Sequence[str], size: int) -> tuple[sparse.csr_matrix, list[str]]:
    """`ngrams` for all texts at once: texts × distinct runs, and those runs."""
    padded = [f" {text} ".ljust(size) for text in texts]
    joined, counts = "".join(padded), [len(text) - size + 1 for text in padded]
    characters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype="<u4")
    starts = np.arange(sum(counts)) + np.repeat(np.arange(len(texts)) * (size - 1), counts)
    codes = characters[starts].astype(np.int64)
    for offset in range(1, size):
        codes, distinct = pd.factorize(codes << _BITS_OF_A_CHARACTER | characters[starts + offset])
    examples = np.empty(len(distinct), dtype=int)
    examples[codes] = starts
    names = [joined[start : start + size] for start in examples.tolist()]
    return _indicators(codes, counts, len(names)), names


def _indicators(codes: Ints, counts: Sequence[int], width: int) -> sparse.csr_matrix:
    """Each row takes its count of the codes, and has a 1 for each, however often it occurs."""
    cells = np.ones(len(codes)), codes, np.cumsum([0, *counts])
    matrix = sparse.csr_matrix(cells, shape=(len(counts), width))
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix
