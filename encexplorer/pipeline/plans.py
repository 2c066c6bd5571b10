"""Plans: which encodings each column, or cross of columns, gets."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import Encoding, title_of
from encexplorer.pipeline.frames import column_name

DROP = "drop"
DEFAULT_ENCODER = "target"

Source: TypeAlias = tuple[str, ...]  # one column, or several to cross
Steps: TypeAlias = dict[Source, list[Encoding]]  # a dropped column has no encodings


def as_encodings(choice: Any) -> list[Encoding]:
    """From a name, an ``Encoding``, a list of those, or ``"drop"``."""
    if isinstance(choice, Encoding):
        return [choice]
    if isinstance(choice, str):
        return [] if choice == DROP else [Encoding(choice)]
    if isinstance(choice, list | tuple) and choice:
        return list(dict.fromkeys(one for item in choice for one in as_encodings(item)))
    raise EncexplorerError(
        "A plan is an encoder's name, an Encoding, a list of those, or a dict from columns to "
        f"any of those or 'drop'. {choice!r:.80} is none of them."
    )


def resolve_plan(
    plan: Any, available: Sequence[str], categorical: Sequence[str], complete: bool = False
) -> Steps:
    """Spell a plan out: single columns in the table's order, then the crosses.

    A dict covers the columns that it names. With ``complete``, the categorical columns that it
    leaves out get the default encoder.
    """
    if not isinstance(plan, Mapping):
        encodings = as_encodings(plan)
        return {(name,): list(encodings) for name in categorical}
    chosen: Steps = {}
    for columns, choice in plan.items():
        names = columns if isinstance(columns, tuple) else (columns,)
        source = tuple(column_name(name, available) for name in names)
        if not source or len(set(source)) < len(source) or source in chosen:
            raise EncexplorerError(f"The plan must name each column of {columns!r} exactly once.")
        chosen[source] = as_encodings(choice)
    for name in categorical if complete else ():
        chosen.setdefault((name,), [Encoding(DEFAULT_ENCODER)])
    singles: Steps = {(name,): chosen[(name,)] for name in available if (name,) in chosen}
    return singles | chosen


def source_title(source: Source | str) -> str:
    return " × ".join(source) if isinstance(source, tuple) else str(source)


def describe_choice(choice: Any) -> str:
    return " + ".join(map(title_of, as_encodings(choice) if choice else [])) or "Dropped"


def describe_plan(plan: Any) -> str:
    """One line, such as ``Target for 11 columns; One-hot for origin; 2 crosses``."""
    if not isinstance(plan, Mapping):
        return f"{describe_choice(plan)} for every categorical column"
    crosses = [source for source in plan if isinstance(source, tuple) and len(source) > 1]
    columns_of: dict[str, list[str]] = {}
    for source, choice in plan.items():
        if source not in crosses:
            columns_of.setdefault(describe_choice(choice), []).append(source_title(source))
    parts = [
        f"{choice} for {columns[0] if len(columns) == 1 else f'{len(columns):,} columns'}"
        for choice, columns in sorted(columns_of.items(), key=lambda item: -len(item[1]))
    ]
    if crosses:
        parts.append(f"{len(crosses)} cross{'es' * (len(crosses) > 1)}")
    return "; ".join(parts) or "No categorical columns"
