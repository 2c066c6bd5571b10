"""From each older format of the saved document to the next. Values never change on the way."""

from collections.abc import Callable
from typing import Any

Document = dict[str, Any]


def _from_format_1(document: Document) -> Document:
    """Format 1 had one cleaning for all of a feature's columns, no plan and no distributions."""
    settings = {**document["settings"], "remainder": "passthrough", "safe_names": False}
    fitted = document["fitted"]
    if fitted is not None:
        features = list(map(_feature_from_format_1, fitted["features"]))
        plan: dict[tuple[str, ...], list[Document]]
        plan = {(one["name"],): [] for one in fitted["inputs"] if one["role"] == "dropped"}
        for feature in fitted["features"]:
            plan.setdefault(tuple(feature["columns"]), []).append(feature["encoding"])
        outputs = [
            {**block, "number": None, "step": _step(block["names"])}
            if block["feature"] is None
            else {**block, "number": None, "step": features[block["feature"]]["step"]}
            for block in fitted["outputs"]
        ]
        fitted = fitted | {
            "plan": [{"source": _step(names), "encodings": own} for names, own in plan.items()],
            "features": features,
            "outputs": outputs,
            "trained_with": {},
            "distributions": [],
            "target_distribution": None,
        }
    return document | {"format": 2, "settings": settings, "fitted": fitted}


def _feature_from_format_1(feature: Document) -> Document:
    cleaning = {"merge": feature["merges"], "normalize": feature["normalize"]}

    def cleaned(column: Document) -> Document:
        return {"kind": "Clean", "source": column, **cleaning} if any(cleaning.values()) else column

    return feature | {
        "step": _step(feature["columns"]),
        "source": _step(feature["columns"], cleaned),
    }


def _step(names: Any, change: Callable[[Document], Document] = dict) -> Document:
    parts = [change({"kind": "Column", "column": name}) for name in names]
    return parts[0] if len(parts) == 1 else {"kind": "Cross", "sources": parts}


MIGRATIONS: dict[int, Callable[[Document], Document]] = {1: _from_format_1}
