"""Plans keyed by tuples of names, for the modules that have not moved to `plan` yet."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from encexplorer import sources
from encexplorer.pipeline import plan
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.plan import DEFAULT_ENCODER, DROP, describe_choice, describe_plan

__all__ = ["DEFAULT_ENCODER", "DROP", "describe_choice", "describe_plan"]

Source: TypeAlias = tuple[str, ...]
Steps: TypeAlias = dict[Source, list[Encoding]]


def as_encodings(choice: Any) -> list[Encoding]:
    return list(plan.as_encodings(choice))


def resolve_plan(
    spelling: Any, available: Sequence[str], categorical: Sequence[str], complete: bool = False
) -> Steps:
    parsed = plan.parse_plan(spelling, available, categorical, complete)
    return {source.columns: list(encodings) for source, encodings in parsed.steps}


def source_title(source: Any) -> str:
    return sources.as_source(source).title
