"""Encodings that are computed from a label's text, so that they also cover unseen levels.

Each takes the texts and plain settings, and returns one row per text. Saved pipelines name these
functions, so their results must never change. The Python export carries this source, so it may
import only NumPy, the standard library and `embedding`.
"""

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from encexplorer.core.embedding import projected_sentences


def md5_buckets(texts: Sequence[str], buckets: int) -> np.ndarray:
    hits = [
        int.from_bytes(hashlib.md5(text.encode(), usedforsecurity=False).digest(), "big") % buckets
        for text in texts
    ]
    rows = np.zeros((len(texts), buckets))
    rows[np.arange(len(texts)), hits] = 1
    return rows


def murmur3(data: bytes) -> int:
    """Signed 32-bit MurmurHash3 with seed 0, the hash of scikit-learn's FeatureHasher."""
    mask, state = 0xFFFFFFFF, 0
    for start in range(0, len(data), 4):
        word = int.from_bytes(data[start : start + 4], "little") * 0xCC9E2D51 & mask
        state ^= (word << 15 | word >> 17) * 0x1B873593 & mask
        if start + 4 <= len(data):
            state = ((state << 13 | state >> 19) * 5 + 0xE6546B64) & mask
    state ^= len(data)
    state = (state ^ state >> 16) * 0x85EBCA6B & mask
    state = (state ^ state >> 13) * 0xC2B2AE35 & mask
    state ^= state >> 16
    return state - (state >> 31 << 32)


def signed_buckets(texts: Sequence[str], buckets: int) -> np.ndarray:
    hashes = np.array([murmur3(text.encode()) for text in texts], dtype=np.int64)
    rows = np.zeros((len(texts), buckets))
    rows[np.arange(len(texts)), np.abs(hashes) % buckets] = np.where(hashes < 0, -1, 1)
    return rows


def ngrams(text: str, size: int) -> list[str]:
    """Runs of ``size`` characters, ignoring case. Padding marks the start and the end."""
    padded = f" {text.casefold()} ".ljust(size)
    return [padded[start : start + size] for start in range(len(padded) - size + 1)]


def min_hashes(texts: Sequence[str], components: int, ngram: int) -> np.ndarray:
    grams = [ngrams(text, ngram) for text in texts]
    starts = np.cumsum([0] + [len(own) for own in grams])[:-1]
    checksums = np.array([zlib.crc32(g.encode()) for own in grams for g in own], dtype=np.uint64)
    rows = np.empty((len(texts), components))
    for component in range(components):
        # Multiply-shift hashing: each odd multiplier orders the n-grams in its own way.
        seed = hashlib.sha256(str(component).encode()).digest()[:8]
        hashes = checksums * np.uint64(int.from_bytes(seed, "big") | 1) >> np.uint64(32)
        rows[:, component] = np.minimum.reduceat(hashes, starts) / 2**32
    return rows


def ngram_similarities(texts: Sequence[str], prototypes: Sequence[str], ngram: int) -> np.ndarray:
    """The share of n-grams that a text and a prototype have in common (Jaccard)."""
    references = [set(ngrams(prototype, ngram)) for prototype in prototypes]
    rows = np.empty((len(texts), len(references)))
    for row, text in zip(rows, texts, strict=True):
        own = set(ngrams(text, ngram))
        shared = [len(own & reference) for reference in references]
        row[:] = [n / (len(own) + len(r) - n) for n, r in zip(shared, references, strict=True)]
    return rows


def tfidf_projection(
    texts: Sequence[str],
    grams: Sequence[str],
    idf: Sequence[float],
    axes: Sequence[Sequence[float]],
    ngram: int,
) -> np.ndarray:
    """The unit-length TF-IDF vector of each text, projected on ``axes`` (one row per n-gram)."""
    position = {gram: index for index, gram in enumerate(grams)}
    rarity, projection = np.asarray(idf), np.asarray(axes)
    rows = np.zeros((len(texts), projection.shape[1]))
    for row, text in zip(rows, texts, strict=True):
        counts = Counter(position[gram] for gram in ngrams(text, ngram) if gram in position)
        if counts:
            weights = rarity[list(counts)] * list(counts.values())
            row[:] = weights @ projection[list(counts)] / np.sqrt(weights @ weights)
    return rows


def split_items(text: str, delimiter: str) -> set[str]:
    return {item.strip() for item in text.split(delimiter)} - {""}


def item_indicators(
    texts: Sequence[str], items: Sequence[str | None], delimiter: str
) -> np.ndarray:
    position = {item: index for index, item in enumerate(items)}
    rows = np.zeros((len(texts), len(items)))
    for row, text in zip(rows, texts, strict=True):
        row[[position[item] for item in split_items(text, delimiter) if item in position]] = 1
    return rows


def first_number(text: str) -> float | None:
    """The first number in a label: 12 in "12 months", 1500 in "$1,500", 2.5 in "2,5 kg"."""
    # A hyphen is a minus sign only where no word or digit comes just before it, as in "A-1".
    found = re.search(
        r"((?<!\w)-)?(?:([1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?)"
        r"|((?:\d+(?:[.,]\d+)?|(?<![\w.])\.\d+)(?:e[-+]\d+)?))",
        text,
    )
    if found is None:
        return None
    sign, grouped, plain = found.groups("")
    number = float(sign + (grouped.replace(",", "") or plain.replace(",", ".")))
    return number if np.isfinite(number) else None


def label_numbers(texts: Sequence[str], default: float) -> np.ndarray:
    found = map(first_number, texts)
    return np.array([default if number is None else number for number in found]).reshape(-1, 1)


def word_pieces(text: str) -> list[str]:
    """The distinct runs of three and of four characters."""
    return list(dict.fromkeys(ngrams(text, 3) + ngrams(text, 4)))


def piece_scores(
    texts: Sequence[str], weights: dict[str, Sequence[float]], prior: Sequence[float]
) -> np.ndarray:
    rows = np.tile(np.asarray(prior, dtype=float), (len(texts), 1))
    for row, pieces in zip(rows, map(word_pieces, texts), strict=True):
        row += np.sum([weights[one] for one in pieces if one in weights], 0) / len(pieces) ** 0.5
    return rows


TEXT_FUNCTIONS: dict[str, Callable[..., np.ndarray]] = {
    "md5_buckets": md5_buckets,
    "signed_buckets": signed_buckets,
    "min_hashes": min_hashes,
    "ngram_similarities": ngram_similarities,
    "tfidf_projection": tfidf_projection,
    "item_indicators": item_indicators,
    "label_numbers": label_numbers,
    "piece_scores": piece_scores,
    "projected_sentences": projected_sentences,
}
