"""A pipeline's outputs in a graph: each feature looks up its row's level, and then its values."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Matrix, to_dense
from encexplorer.graphs.histories import history_values
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.lookups import Level, keys_of, listed_levels, needs_python, spellings
from encexplorer.sources import Source
from encexplorer.tensors.batches import look_up_each, pick_each
from encexplorer.tensors.builder import FLOAT, INT, Tensor
from encexplorer.tensors.keys import TensorKey
from encexplorer.tensors.table import TensorTable

_MOST_DENSE_CELLS = 20_000


def feature_tensors(fitted: FittedPipeline, table: TensorTable) -> tuple[Tensor, list[Tensor]]:
    """Rows × outputs; and for each feature that needs Python, the rows whose level it lacks."""
    features = fitted.features
    levels = [listed_levels(feature, table.kinds) for feature in features]
    codes = _level_codes(features, levels, table)
    values, unknown = _values(features, levels, codes, table), []
    for at, feature in enumerate(features):
        if needs_python(feature, table.kinds):
            unknown.append(codes[at] < 0)
            values[at] = values[at].mask(unknown[-1])
    blocks = []
    for block in fitted.blocks:
        own = None if block.feature is None else values[block.feature]
        if block.number:
            number = block.number.tensor(table)
            number = number.finite() if block.number.is_column else number  # A cell may not be.
            blocks.append(number - own if own else number)
        else:
            blocks.append(own or fitted.schema.number(block.step.name).tensor(table))
    return table.graph.joined(blocks, [len(block.names) for block in fitted.blocks]), unknown


def _level_codes(
    features: Sequence[Feature], levels: Sequence[list[Level]], table: TensorTable
) -> list[Tensor]:
    """For each feature, each row's position among its levels, or -1."""
    keys, lookups = [], []
    for feature, own in zip(features, levels, strict=True):
        for at, source in enumerate(feature.source.level_parts):
            keys.append(key := source.tensor_key(table))
            lookups.append((key.value, _places(source, key, [level[at] for level in own])))
    found = look_up_each(lookups)
    for key, codes in zip(keys, found, strict=True):
        if key.doubt:
            table.give_up_unlisted(key.value, codes, key.doubt)
    parts = iter(found)
    return [
        _crossed(list(islice(parts, len(feature.source.level_parts))), own)
        for feature, own in zip(features, levels, strict=True)
    ]


def _places(source: Source, key: TensorKey, labels: Sequence[str | None]) -> dict[Any, int]:
    """For each value that is known to become one of these labels, that label's number."""
    numbers, found = _numbered(labels), dict[Any, int]()
    for label, spelled in spellings(source, numbers).items():
        for one in spelled:
            for value in key.missing if one is None else key.values_of(one):
                found.setdefault(value, numbers[label])
    return found


def _crossed(parts: Sequence[Tensor], levels: Sequence[Level]) -> Tensor:
    """The combinations are numbered anew after each part, so that the numbers stay small."""
    codes = parts[0]
    for at, own in enumerate(parts[1:], 1):
        before, labels = _numbered([one[:at] for one in levels]), _numbered([x[at] for x in levels])
        room = len(labels) + 1  # so that no pair with a -1 in it equals a listed one
        pairs = [before[level[:at]] * room + labels[level[at]] for level in levels]
        codes = (codes * room + own).look_up(_numbered(pairs))
    return codes


def _numbered(items: Sequence[Any]) -> dict[Any, int]:
    return {item: at for at, item in enumerate(dict.fromkeys(items))}


def _values(
    features: Sequence[Feature],
    levels: Sequence[list[Level]],
    codes: Sequence[Tensor],
    table: TensorTable,
) -> list[Tensor]:
    found, dense = {}, {}
    for at, feature in enumerate(features):
        book, keys = feature.codebook, keys_of(levels[at])
        if feature.history:
            tracks = np.append(feature.history.track, -1)[[*book.positions(keys), -1]]
            found[at] = history_values(feature, codes[at].pick(tracks), table)
            continue
        values = book.table_for(keys)
        if sparse.issparse(values) and len(levels[at]) * book.width > _MOST_DENSE_CELLS:
            found[at] = _scattered(
                sparse.vstack([values, sparse.csr_matrix(book.unseen)]), codes[at]
            )
        else:
            dense[at] = codes[at], np.vstack([to_dense(values), book.unseen]).astype(FLOAT)
    found |= dict(zip(dense, pick_each(list(dense.values())), strict=True))
    return [found[at] for at in range(len(features))]


def _scattered(values: Matrix, codes: Tensor) -> Tensor:
    # Each level lists only the outputs that are not 0, and is padded with 0 for the first output.
    rows = values.tocsr()
    counts = np.diff(rows.indptr)
    is_listed = np.arange(max(counts.max(), 1)) < counts[:, None]
    outputs, amounts = np.zeros(is_listed.shape, INT), np.zeros(is_listed.shape)
    outputs[is_listed], amounts[is_listed] = rows.indices, rows.data
    zeros = codes.cast(FLOAT).times(np.zeros((1, rows.shape[1])))
    parts = [zeros, codes.pick(outputs), codes.pick(amounts)]
    return codes.graph.node("ScatterElements", parts, FLOAT, axis=1, reduction="add")
