"""From what a visitor chose to a plan that fits the present roles, task and merged labels."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from encexplorer.dataset.dataset import Dataset
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.pipeline.encoding import Encoding, fits_task, require_task, with_parameters
from encexplorer.pipeline.plans import DEFAULT_ENCODER, as_encodings

Columns: TypeAlias = str | tuple[str, ...]
Plan: TypeAlias = dict[Columns, list[Encoding] | Literal["drop"]]
# Only what was chosen. A choice outlives a change of role or task, and returns with it.
Choices: TypeAlias = Plan


def checked_choices(wanted: Mapping[Any, Any], dataset: Dataset) -> Choices:
    """What to remember of a plan, or of a part of one."""
    choices: Choices = {}
    categorical = dict.fromkeys(dataset.categorical)
    for columns, choice in wanted.items():
        names = _names(columns)
        for name in names:
            if name not in categorical:
                raise not_found("categorical column", name, categorical)
        if not names or len(set(names)) < len(names):
            raise EncexplorerError("A cross needs two or more different columns.")
        encodings = as_encodings(choice)
        for encoding in encodings:
            require_task(encoding, dataset.target.task)
        # The merge belongs to the setup. Kept in a choice, it would outlive its Undo.
        encodings = _with_merge(encodings, names, dataset, normalize=False)
        choices[names if len(names) > 1 else names[0]] = encodings or "drop"
    return choices


def complete_plan(choices: Choices, dataset: Dataset) -> Plan:
    """Every categorical column, then the crosses of such columns that are not dropped."""
    sources: dict[Columns, None] = dict.fromkeys(dataset.categorical)
    for columns, chosen in choices.items():
        if chosen != "drop" and all(name in sources for name in _names(columns)):
            sources[columns] = None
    plan: Plan = {}
    for columns in sources:
        chosen = choices.get(columns, [])
        if chosen == "drop":
            plan[columns] = "drop"
            continue
        usable = [one for one in chosen if fits_task(one, dataset.target.task)]
        encodings = usable or [Encoding(DEFAULT_ENCODER)]
        plan[columns] = _with_merge(encodings, _names(columns), dataset, normalize=True)
    return plan


def _with_merge(
    encodings: list[Encoding], names: tuple[str, ...], dataset: Dataset, normalize: bool
) -> list[Encoding]:
    if set(names).isdisjoint(dataset.setup.normalize):
        return encodings
    return list(dict.fromkeys(with_parameters(one, normalize=normalize) for one in encodings))


def _names(columns: Columns) -> tuple[str, ...]:
    return columns if isinstance(columns, tuple) else (columns,)
