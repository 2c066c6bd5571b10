"""Importing the boosting libraries, which need an OpenMP runtime that pip cannot install."""

from importlib import import_module
from typing import Any

from encexplorer.errors import EncexplorerError

_TITLES = {"lightgbm": "LightGBM", "xgboost": "XGBoost", "catboost": "CatBoost"}


def load_library(name: str) -> Any:
    """The module called `name`, or an error that says what to install."""
    title = _TITLES[name]
    try:
        return import_module(name)
    # LightGBM raises OSError without the runtime, and XGBoost a ValueError of its own.
    except (ImportError, OSError, ValueError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == name:
            raise EncexplorerError(
                f"{title} is not installed. Install it with: pip install {name}"
            ) from error
        cause = " ".join(str(error).split())[:200]
        raise EncexplorerError(
            f"{title} cannot be loaded ({cause}). It needs the OpenMP runtime: install libgomp1 "
            "on Linux (apt install libgomp1), or libomp on macOS (brew install libomp)."
        ) from error
