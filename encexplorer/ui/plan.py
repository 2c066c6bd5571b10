"""From what a visitor chose to a plan that fits the present roles and task."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from encexplorer.data.dataset import Dataset
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.pipeline.encoding import Encoding

Columns: TypeAlias = str | tuple[str, ...]
Plan: TypeAlias = dict[Columns, list[Encoding] | Literal["drop"]]
# Only what was chosen. A choice outlives a change of role or task, and returns with it.
Choices: TypeAlias = Plan

DEFAULT = "target"
