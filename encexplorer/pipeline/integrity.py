"""Whether a saved pipeline is whole. A damaged one must be refused, never served."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, get_args

import numpy as np
from scipy import sparse

from encexplorer.core.codebook import Codebook
from encexplorer.core.levels import Kind
from encexplorer.core.target import TASKS
from encexplorer.core.text_functions import TEXT_FUNCTIONS
from encexplorer.errors import damaged
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.sources import Clean, Column, Source
from encexplorer.sources.one_row import evaluate

_LONGEST_NGRAM = 64


def checksum(document: Mapping[str, Any]) -> str:
    """Of everything else in the document, whatever the order of its keys and its layout."""
    content = {key: value for key, value in document.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Turn whatever goes wrong while a document is read into one refusal."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError) as error:
        lacks = isinstance(error, KeyError)
        raise damaged(f"it lacks {error}" if lacks else "an entry is of the wrong kind") from None
    except ValueError as error:
        raise damaged(str(error)[:200].rstrip(".")) from None


def check_pipeline(fitted: FittedPipeline) -> None:
    """Raise ValueError unless the parts fit together."""
    names = fitted.input_names
    _require(_distinct_texts(names), "its input columns are not distinct names")
    for one in fitted.schema:
        known = one.kind in get_args(Kind) and one.role in ("encoded", "passed", "dropped")
        _require(known, f"the kind or role of {one.name!r} is unknown")
    _require(fitted.task in (*TASKS, None), "its task is unknown")
    _require(_distinct_texts(fitted.classes), "its classes are not distinct names")
    _require(fitted.task != "binary" or len(fitted.classes) == 2, "it lacks a class")
    _require(fitted.setup.positive == fitted.event, "its event is not its second class")
    _require(fitted.rows is None or type(fitted.rows) is int, "its rows are not a whole number")
    if mark := fitted.fingerprint:
        known = all(map(range(len(fitted.features)).__contains__, mark.features))
        known &= all(map(range(len(fitted.numbers)).__contains__, mark.numbers))
        whole = all(type(at) is int for at in (*mark.features, *mark.numbers))
        _require(known and whole and mark.features, "its fingerprint is of other columns")
    if predictor := fitted.predictor:
        same = fitted.task and sorted(predictor.labels.keys) == sorted(fitted.classes)
        _require(same, "its predictor has other classes")
        predictor.require_whole(len(fitted.output_names))
    if fitted.model and (experience := fitted.model.experience) is not None:
        _require(len(experience) == len(fitted.features), "its rating table lacks a column")
    computed = [f.source for f in fitted.features] + [b.number for b in fitted.blocks if b.number]
    for source in [*fitted.plan, *computed, *(block.step for block in fitted.blocks)]:
        _require(source.columns and set(source.columns) <= set(names), "it lacks an input column")
    for feature in fitted.features:
        _require(set(feature.columns) <= set(names), "it lacks an input column")
    for source in computed:
        _check_source(source)
    for feature in fitted.features:
        _check_feature(feature)

    _require(_distinct_texts(fitted.output_names), "its output columns are not distinct names")
    widths = [(at, feature.codebook.width) for at, feature in enumerate(fitted.features)]
    laid_out = [(b.feature, len(b.names)) for b in fitted.blocks if b.kind == "encoded"]
    passed = [block.step for block in fitted.blocks if block.kind == "passed"]
    _require(
        sorted(laid_out) == widths
        and all(type(position) is int for position, _ in laid_out)
        and all(len(b.names) == 1 for b in fitted.blocks if b.kind != "encoded")
        and all((b.feature, 1) in widths for b in fitted.blocks if b.kind == "distance")
        and passed == [Column(one.name) for one in fitted.schema if one.role == "passed"],
        "its output columns do not match its codebooks",
    )


def _check_source(source: Source) -> None:
    for node in source.walk():
        _require(not node.uses_target, f"{source.title!r} was never fitted")
        if isinstance(node, Clean):
            labels = [*node.merges, *node.merges.values()]
            _require(
                all(label is None or isinstance(label, str) for label in labels)
                and isinstance(node.normalize, bool)
                and isinstance(node.trim, bool),
                f"the merged labels of {source.title!r} are not labels",
            )
    evaluate(source.call(), dict.fromkeys(source.columns))  # Fails if a node lacks a part.


def _check_feature(feature: Feature) -> None:
    book, parts = feature.codebook, len(feature.source.level_parts)
    about = f"the codebook of {feature.step.title!r}"
    labels: list[Any] = []
    for key in book.keys:
        crossed = isinstance(key, tuple) and len(key) == parts > 1
        labels += key if crossed else [key]
    _require(
        all(label is None or isinstance(label, str) for label in labels)
        and len(set(book.keys)) == len(book.keys),
        f"the levels in {about} are not distinct labels",
    )
    numbers = book.values.data if sparse.issparse(book.values) else book.values
    if feature.history:  # Its values were computed from sums that were checked as they were read.
        return
    _require(
        book.unseen.ndim == 1 and np.isfinite(numbers).all() and np.isfinite(book.unseen).all(),
        f"{about} holds something other than finite numbers",
    )
    _require(_function_works(book), f"the text function in {about} is unknown or incomplete")


def _function_works(book: Codebook) -> bool:
    if book.function is None:
        return True
    # Sizes come first, so that an absurd one is refused before any memory is spent on it.
    sizes = [value for value in book.function.settings.values() if isinstance(value, int)]
    if book.function.name not in TEXT_FUNCTIONS or not all(
        1 <= size <= max(book.width, _LONGEST_NGRAM) for size in sizes
    ):
        return False
    if book.function.needs_model:  # Opening a file must not start a download.
        centre, axes = (np.array(book.function.settings[key], float) for key in ("centre", "axes"))
        return axes.shape == (book.width, len(centre)) and bool(np.isfinite(axes @ centre).all())
    row = book.function(["a"], book.width, as_sparse=False)
    return row.shape == (1, book.width) and bool(np.isfinite(row).all())


def _distinct_texts(items: Any) -> bool:
    return all(isinstance(item, str) for item in items) and len(set(items)) == len(items)


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
