"""Scoring encodings against each other by cross-validation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from encexplorer.comparison.api import compare
    from encexplorer.comparison.search import recommend

__all__ = ["compare", "recommend"]

_HOMES = {"compare": "api", "recommend": "search"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
