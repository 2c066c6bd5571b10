"""The whole graph, and what it says of itself."""

import json
from collections.abc import Iterable

from onnx import helper
from onnx.checker import MAXIMUM_PROTOBUF

from encexplorer.core.names import UniqueNames
from encexplorer.core.number_text import is_long
from encexplorer.errors import EncexplorerError, listing
from encexplorer.graphs.features import feature_tensors
from encexplorer.graphs.models import predicted
from encexplorer.pipeline.applying import date_sources
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.lookups import known_levels, merged_labels, needs_python, unseen_refusal
from encexplorer.pipeline.predictions import class_order, plain_model, prediction_title
from encexplorer.predictors.card import TOTAL
from encexplorer.tensors.builder import GraphBuilder, Tensor
from encexplorer.tensors.table import TensorTable
from encexplorer.version import __version__

FEATURES = "features"
_ABOUT = (
    "Each input is one raw column. A missing number is NaN, and a missing text is empty. A row "
    "with a cell that the graph cannot read gives NaN in every output."
)


def beyond_onnx(fitted: FittedPipeline) -> dict[str, str]:
    """The steps whose unseen levels a graph cannot encode, each with the reason."""
    reasons = ((one.step.title, needs_python(one, fitted.schema.kinds)) for one in fitted.features)
    return {title: reason for title, reason in reasons if reason}


def double_inputs(fitted: FittedPipeline) -> list[str]:
    """The columns of numbers, but for dates and for identifiers that a double would round."""
    kinds, as_text = fitted.schema.kinds, {one.name for one in date_sources(fitted)}
    for feature in fitted.features:
        for at, part in enumerate(feature.source.level_parts):
            if part.is_column and kinds[part.name] == "number":
                labels = [*(level[at] for level in known_levels(feature)), *merged_labels(part)]
                if any(map(is_long, filter(None, labels))):
                    as_text.add(part.name)
    return [name for name in fitted.required if kinds[name] == "number" and name not in as_text]


def output_names(fitted: FittedPipeline) -> list[str]:
    """The features come first. No output may have the name of an input, so it gets a number."""
    wanted = [FEATURES, *[TOTAL] * bool(fitted.card)]
    wanted += [prediction_title(fitted)] if fitted.predictor else []
    return list(map(UniqueNames(fitted.required).claim, wanted))


def require_numbers(fitted: FittedPipeline) -> None:
    """A model has read its inputs as numbers already."""
    if not fitted.output_names:
        raise EncexplorerError("The plan drops every column, so a graph has nothing to compute.")
    passed = (block.step.name for block in fitted.blocks if block.kind == "passed")
    words = [name for name in passed if fitted.schema.kinds[name] in ("text", "date")]
    if words and not fitted.model:
        raise EncexplorerError(
            f"An ONNX graph gives only numbers, but {listing(words)} would pass through as text or "
            "dates. Encode it, or give it 'drop' in the plan."
        )
    if unfit := [name for name in fitted.required if not name or not _is_encodable(name)]:
        raise EncexplorerError(
            f"ONNX cannot call an input {unfit[0]!a}. Rename that column and fit again."
        )


def to_onnx(fitted: FittedPipeline, known_levels: bool = False) -> bytes:
    require_numbers(fitted)
    if (partial := beyond_onnx(fitted)) and not known_levels:
        raise unseen_refusal("ONNX", partial, "graph", "NaN")
    kinds = {name: fitted.schema.kinds[name] for name in fitted.required}
    table = TensorTable(GraphBuilder(kinds), kinds, set(double_inputs(fitted)))
    graph = table.graph.model(dict(zip(output_names(fitted), _outputs(fitted, table), strict=True)))
    graph.producer_name, graph.producer_version = "encexplorer", __version__
    graph.doc_string = _ABOUT
    helper.set_model_props(graph, _properties(fitted, partial))
    if graph.ByteSize() > MAXIMUM_PROTOBUF:
        raise EncexplorerError(
            "The graph would pass the 2 GB that an ONNX file can hold. Pool rare levels with "
            "min_count, or use fewer trees."
        )
    return graph.SerializeToString()


def _outputs(fitted: FittedPipeline, table: TensorTable) -> list[tuple[Tensor, int | None]]:
    features, unknown = feature_tensors(fitted.served, table)
    unread = table.unread()
    features = features.mask(unread) if unread else features
    outputs: list[tuple[Tensor, int | None]] = [(features, len(fitted.output_names))]
    if card := fitted.card:
        points = features.apply("ReduceSum", [1]) + card.base_points
        log_odds = (points - card.scale.offset) / -card.scale.factor
        return [*outputs, (points, None), (log_odds.apply("Sigmoid").mask(points.is_nan()), None)]
    if model := plain_model(fitted):
        answers = predicted(model, features)
        for rows in [*unknown, *filter(None, [unread])]:  # The model would take NaN for missing.
            answers = answers.mask(rows)
        if len(order := class_order(fitted)) > 1:
            return [*outputs, (answers.apply("Gather", order, axis=1), len(order))]
        outputs.append((answers, None))
    return outputs


def _properties(fitted: FittedPipeline, partial: Iterable[str]) -> dict[str, str]:
    """As JSON, which every language reads."""
    about: dict[str, object] = {FEATURES: fitted.served.output_names}
    if fitted.predictor and fitted.event is not None:
        about["event"] = fitted.event
    elif fitted.predictor and fitted.classes:
        about["classes"] = fitted.predictor.labels.keys
    if until := {f.at.name: f.until.isoformat() for f in fitted.features if f.at}:
        about["history_until"] = until
    if partial := list(partial):
        about["known_levels_only"] = partial
    return {name: json.dumps(value) for name, value in about.items()}


def _is_encodable(name: str) -> bool:
    return name.encode(errors="replace").decode() == name
