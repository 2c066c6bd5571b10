"""The saved form of a pipeline: plain lists, dicts, text and numbers, under a format version."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Matrix
from encexplorer.core.codebook import Codebook, TextFunction
from encexplorer.core.decayed_sums import Events
from encexplorer.core.history import History
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.distributions import Distribution
from encexplorer.pipeline.encoding import (
    Encoding,
    empty_history,
    encoder_of,
    read_encoding,
    write_encoding,
)
from encexplorer.pipeline.features import Feature, history_feature
from encexplorer.pipeline.fingerprint import Fingerprint
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.integrity import check_pipeline, checksum, refusing_damage
from encexplorer.pipeline.json_values import from_json_value, read_keys, to_json_value, write_keys
from encexplorer.pipeline.layout import Block
from encexplorer.pipeline.ledger import Ledger
from encexplorer.pipeline.migrations import migrated
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.schema import Schema
from encexplorer.pipeline.setup import Setup
from encexplorer.predictors import read_predictor
from encexplorer.sources import Column, Date, Source, read_source
from encexplorer.version import __version__, library_versions

Document = dict[str, Any]
FORMAT = 3
_PLAIN = ("rows", "named", "safe_names")
_DISTRIBUTIONS = ("target_distribution", "score_distribution")


def write_setting(value: Any) -> Any:
    """A constructor's argument as JSON data."""

    def tagged(value: Any) -> Document | None:
        if isinstance(value, Encoding):
            return {"encoding": write_encoding(value)}
        return {"source": value.document()} if isinstance(value, Source) else None

    return to_json_value(value, tagged)


def read_setting(data: Any) -> Any:
    return from_json_value(data, encoding=read_encoding, source=read_source)


@dataclass(frozen=True)
class Saved:
    """``estimator`` is plain data about the scikit-learn face: its class and its settings."""

    estimator: Document
    pipeline: FittedPipeline | None


def write_document(saved: Saved) -> Document:
    document = {
        "format": FORMAT,
        "libraries": dict(library_versions()),
        "estimator": saved.estimator,
        "pipeline": saved.pipeline and _write_pipeline(saved.pipeline),
    }
    return document | {"checksum": checksum(document)}


def read_document(document: Any) -> Saved:
    """Of this format or any earlier one. A damaged document is refused."""
    _check_format(document)
    with refusing_damage():
        if "checksum" in document and document["checksum"] != checksum(document):
            raise ValueError(
                "its content does not match its checksum "
                "(after a deliberate edit, delete the entry 'checksum')"
            )
        document = migrated(document)
        if document["pipeline"] is None:
            return Saved(document["estimator"], None)
        pipeline = _read_pipeline(document["pipeline"])
        check_pipeline(pipeline)
        return Saved(document["estimator"], pipeline)


def _check_format(document: Any) -> None:
    if not isinstance(document, dict) or "format" not in document:
        raise EncexplorerError(
            "This is not a saved pipeline: it states no format. Choose a file that was written "
            "by the Export page, by 'encexplorer fit' or by save."
        )
    found = document["format"]
    if found == "encexplorer project":
        raise EncexplorerError(
            "This is a saved project, not a pipeline. Open it under 'Save or open a project' in "
            "the app's sidebar, and download its pipeline on the Export page."
        )
    if type(found) is not int or not 1 <= found <= FORMAT:
        newer = type(found) is int and found > FORMAT
        raise EncexplorerError(
            f"This pipeline is in format {found!r:.20}, and encexplorer {__version__} reads "
            f"formats 1 to {FORMAT}. {'Upgrade encexplorer' if newer else 'Export it again'}."
        )


def _write_pipeline(fitted: FittedPipeline) -> Document:
    features = [_write_feature(feature) for feature in fitted.features]
    return {
        "schema": fitted.schema.to_json(),
        "setup": fitted.setup.to_json(),
        "classes": list(fitted.classes),
        **{name: getattr(fitted, name) for name in _PLAIN},
        "fingerprint": fitted.fingerprint and fitted.fingerprint.to_json(),
        "plan": fitted.plan.to_json(),
        "features": features,
        "outputs": [_write_block(block) for block in fitted.blocks],
        "predictor": fitted.predictor and fitted.predictor.to_json(),
        "distributions": [
            _write_distribution(*item, features) for item in fitted.distributions.items()
        ],
        **{name: (one := getattr(fitted, name)) and one.to_json() for name in _DISTRIBUTIONS},
        **({"ledger": fitted.ledger.to_json()} if fitted.ledger else {}),
    }


def _read_pipeline(data: Document) -> FittedPipeline:
    others = {name: data[name] for name in (*_PLAIN, *_DISTRIBUTIONS)}
    others |= {n: Distribution.from_json(data[n]) for n in _DISTRIBUTIONS if data[n] is not None}
    if data["fingerprint"] is not None:
        others["fingerprint"] = Fingerprint.from_json(data["fingerprint"])
    if "ledger" in data:
        others["ledger"] = Ledger.from_json(data["ledger"])
    return FittedPipeline(
        schema := Schema.from_json(data["schema"]),
        Setup.from_json(data["setup"]),
        Plan.from_json(data["plan"]),
        tuple(map(_read_feature, data["features"])),
        tuple(map(_read_block, data["outputs"])),
        tuple(data["classes"]),
        None if data["predictor"] is None else read_predictor(data["predictor"]),
        dict(_read_distribution(one, data["features"]) for one in data["distributions"]),
        **others,
    ).with_schema(schema)


def _write_block(block: Block) -> Document:
    return {
        "names": list(map(str, block.names)),
        "step": block.step.document(),
        "feature": block.feature,
        "number": block.number and block.number.document(),
    }


def _read_block(data: Document) -> Block:
    number = None if data["number"] is None else read_source(data["number"])
    return Block(tuple(data["names"]), read_source(data["step"]), data["feature"], number)


def _write_distribution(source: Source, found: Distribution, features: list[Document]) -> Document:
    data = {"source": source.document(), **found.to_json()}
    for position, feature in enumerate(features):
        if feature["levels"] == data.get("levels"):  # A long list of labels is stored only once.
            del data["levels"]
            return data | {"levels_of_feature": position}
    return data


def _read_distribution(data: Document, features: list[Document]) -> tuple[Source, Distribution]:
    if "levels_of_feature" in data:
        data = data | {"levels": features[data["levels_of_feature"]]["levels"]}
    return read_source(data["source"]), Distribution.from_json(data)


def _write_feature(feature: Feature) -> Document:
    book = feature.codebook
    data = {
        "step": feature.step.document(),
        "source": feature.source.document(),
        "encoding": write_encoding(feature.encoding),
        "suffixes": list(map(str, feature.suffixes)),
        "levels": write_keys(book.keys),
    }
    if feature.history:
        return data | {"history": _write_history(feature.history)}
    return data | {
        "values": _write_values(book.values),
        "unseen": book.unseen.tolist(),
        "function": book.function and asdict(book.function),
    }


def _read_feature(data: Document) -> Feature:
    step, source = read_source(data["step"]), read_source(data["source"])
    keys, encoding = read_keys(data["levels"]), read_encoding(data["encoding"])
    suffixes = tuple(data["suffixes"])
    if encoder_of(encoding).history:
        at = Date(Column(encoding.parameters["at"]))
        history = _read_history(data["history"], empty_history(encoding), len(keys), len(suffixes))
        return history_feature(step, source, encoding, at, keys, history, suffixes)
    unseen = np.array(data["unseen"], dtype=float)
    values = _read_values(data["values"], (len(keys), len(unseen)))
    book = Codebook(keys, values, unseen, data["function"] and TextFunction(**data["function"]))
    return Feature(step, source, encoding, book, suffixes)


def _write_history(history: History) -> Document:
    return {
        **{name: getattr(history, name) for name in ("lag", "newest", "rows")},
        **{name: getattr(history, name).tolist() for name in ("totals", "track", "last", "sums")},
        "pending": {name: part.tolist() for name, part in history.pending._asdict().items()},
    }


def _read_history(data: Document, empty: History, levels: int, outputs: int) -> History:
    width, pending = 1 + outputs * (empty.kind == "mean"), data["pending"]
    track, last = (np.array(data[name], np.int64) for name in ("track", "last"))
    waiting = [np.array(pending[name], np.int64) for name in ("track", "after", "time")]
    sums = _read_values(data["sums"], (len(last), width))
    amounts = _read_values(pending["amounts"], (len(waiting[0]), width))
    totals, rows = _read_values([data["totals"]], (1, width))[0], float(data["rows"])
    is_whole = (
        track.shape == (levels,)
        and np.array_equal(np.unique(np.append(track, waiting[0])), np.arange(len(last)))
        and all(part.shape == (len(amounts),) for part in waiting)
        and all(np.isfinite(one).all() and (one[:, 0] >= 0).all() for one in (sums, amounts))
        and np.isfinite([*totals, rows]).all()
        and min(totals[0], rows) > 0 <= data["lag"]
    )
    if not is_whole:
        raise ValueError("a history does not match its levels")
    history = replace(empty, lag=int(data["lag"]), newest=int(data["newest"]), rows=rows)
    events = Events(waiting[0], waiting[1], waiting[2], amounts)
    return replace(history, track=track, last=last, sums=sums, pending=events, totals=totals)


def _write_values(values: Matrix) -> Any:
    if not sparse.issparse(values):
        return values.tolist()
    cells = values.tocoo()
    return {"rows": cells.row.tolist(), "columns": cells.col.tolist(), "data": cells.data.tolist()}


def _read_values(data: Any, shape: tuple[int, int]) -> Matrix:
    if isinstance(data, list):
        if len(data) != shape[0] or any(len(row) != shape[1] for row in data):
            raise ValueError("a codebook's values do not match its levels")
        return np.array(data, dtype=float).reshape(shape)
    return sparse.csr_matrix((data["data"], (data["rows"], data["columns"])), shape, dtype=float)
