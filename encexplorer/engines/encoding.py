"""Encoding a lazy table. The result is lazy too, and of the same kind."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw

from encexplorer.core.arrays import require_dense_fits, to_dense
from encexplorer.core.columns import ColumnCache
from encexplorer.engines.backends.base import Backend, Item
from encexplorer.engines.earlier import TimedValues, earlier_values
from encexplorer.engines.histories import history_values
from encexplorer.engines.lookups import Lookup
from encexplorer.engines.sums import LazyFit, as_text
from encexplorer.engines.table import LazyTable
from encexplorer.errors import EncexplorerError
from encexplorer.limits import MAX_LEVELS
from encexplorer.pipeline.copied_columns import kept_names
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.layout import Block


def encode_lazily(
    backend: Backend,
    fitted: FittedPipeline,
    keep: Sequence[str] = (),
    training: tuple[LazyTable, list[LazyFit]] | None = None,
) -> Any:
    """The outputs, then the columns to `keep`. With `training`, rows get cross-fitted values."""
    fitted.require_columns(backend.kinds)
    lookups: dict[int, Lookup | TimedValues] = {}
    for at, feature in enumerate(fitted.features):
        if training and (values := _of_training_rows(training[0], training[1][at])):
            lookups[at] = values
        elif not backend.serves(feature):
            lookups[at] = _of_distinct_labels(backend, feature, at)

    served = [b for b in fitted.blocks if b.kind != "passed" and b.feature not in lookups]
    alias = {name: f"output{at}" for at, name in enumerate(fitted.output_names)}
    items: dict[str, Item] = {
        alias[n]: at for at, n in enumerate(n for b in served for n in b.names)
    }
    for block in (block for block in fitted.blocks if block.kind == "passed"):
        reader = fitted.schema.passed_numbers.get(name := block.step.name)
        is_read = reader and backend.kinds[name] == "text" and not reader.spelling.long
        items[alias[block.names[0]]] = reader if reader and is_read else name
    kept = kept_names(keep, fitted)
    items |= {f"kept{at}": name for at, name in enumerate(kept)}
    for lookup in lookups.values():
        items |= lookup.items
    distances = [b for b in fitted.blocks if b.feature in lookups and b.number]
    items |= {alias[block.names[0]]: block.number for block in distances if block.number}
    if not items:
        raise EncexplorerError("The plan drops every column, so there is nothing to encode.")

    frame = backend.select(items, _only(fitted, served) if served else None)
    own = {b.feature: [alias[n] for n in b.names] for b in fitted.blocks if b.kind == "encoded"}
    for at, lookup in lookups.items():
        frame = lookup.joined(backend, frame, own[at])
    for block in distances:
        number = nw.col(name := alias[block.names[0]])
        distance = nw.when(number.is_finite()).then(number - nw.col(own[block.feature][0]))
        frame = frame.with_columns(distance.alias(name))
    names = {new: name for name, new in alias.items()}
    names |= {f"kept{at}": name for at, name in enumerate(kept.values())}
    return backend.renamed(frame, names)


def _only(fitted: FittedPipeline, blocks: Sequence[Block]) -> FittedPipeline:
    used = list(dict.fromkeys(block.feature for block in blocks if block.feature is not None))
    place: dict[int | None, int] = {old: new for new, old in enumerate(used)}
    renumbered = tuple(replace(block, feature=place.get(block.feature)) for block in blocks)
    return replace(fitted, features=tuple(fitted.features[at] for at in used), blocks=renumbered)


def _of_training_rows(table: LazyTable, fit: LazyFit) -> Lookup | TimedValues | None:
    """None where they get the values that new rows get."""
    if fit.feature.history:
        return history_values(table, fit)
    if table.timeline and fit.fit.encoder.from_earlier:
        return earlier_values(table, fit)
    if fit.folds and fit.feature.encoding.scheme == "kfold":
        return Lookup.of_groups(table, fit, to_dense(fit.fit.training_values()))
    return None


def _of_distinct_labels(backend: Backend, feature: Feature, position: int) -> Lookup:
    """For what only Python can compute, such as a new label's spelling. It reads the labels now."""
    if feature.history:
        raise EncexplorerError(
            f"{backend.title} cannot serve {feature.encoding.name} of {feature.step.title!r}, "
            "since only Python can clean its labels. Fit it without normalize, or use Polars."
        )
    items: dict[str, Any] = {
        f"label{position}_{at}": n for at, n in enumerate(feature.step.columns)
    }
    distinct, most = backend.select(items).unique(), MAX_LEVELS.value
    texts = {f"text{at}": as_text(distinct, alias) for at, alias in enumerate(items)}
    found = backend.collect(distinct.with_columns(**texts).head(most + 1))
    if len(found) > most:
        raise EncexplorerError(
            f"{backend.title} cannot compute {feature.encoding.name} itself, and "
            f"{feature.step.title!r} has over {most:,} labels to work out here. Use hashing, or "
            f"{MAX_LEVELS.how_to_raise}."
        )
    require_dense_fits(len(found), feature.codebook.width, "The lookup table", "Use fewer outputs")
    values = to_dense(feature.encode(ColumnCache(found[list(items)].rename(columns=items))))
    return Lookup(items, dict(zip(texts, map(nw.col, items), strict=True)), found, values)
