"""The orders that levels are put in. The missing level comes last in each."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.levels import Key, Keys
from encexplorer.core.text import key_text

# Numbers as level_key spells them; "007" is a code, not a number.
_NUMBER = r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?(e[-+][0-9]+)?$"


def sorted_order(keys: Keys) -> Ints:
    """Positions of the keys, sorted: numbers by value, then text by code point.

    The order of two levels depends neither on the column's dtype nor on the other levels.
    """
    try:
        texts = pa.array(keys, pa.large_string())
    except pa.ArrowTypeError:  # the tuples of a cross
        texts = pa.array(map(key_text, keys), pa.large_string())
    order = pc.sort_indices(texts).to_numpy().astype(np.intp)
    is_number = pc.match_substring_regex(texts, _NUMBER)
    if not pc.any(is_number).as_py():
        return order
    numbers = pc.if_else(is_number, texts, None).cast(pa.float64())
    return order[pc.sort_indices(numbers.take(order)).to_numpy()]


def natural_order(keys: Keys) -> Ints:
    """As people count: "90 days" before "100 days", whatever the letter case."""
    natural = list(map(_natural_key, keys))
    return np.array(sorted(sorted_order(keys).tolist(), key=natural.__getitem__), dtype=np.intp)


def commonest_first(keys: Keys, weights: Floats) -> Ints:
    order = sorted_order(keys)
    return order[np.argsort(-weights[order], kind="stable")]


def ranks(order: Ints) -> Ints:
    """Each item's place in an order."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def _natural_key(key: Key) -> tuple[bool, list[str | float]]:
    text = key_text(key).casefold()
    if re.match(_NUMBER, text):
        return False, ["", float(text), ""]
    pieces = re.split(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)", text)
    return key is None, [float(piece) if at % 2 else piece for at, piece in enumerate(pieces)]
