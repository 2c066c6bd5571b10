"""From what a visitor chose to a plan that fits the present roles and task."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from encexplorer.data.dataset import Dataset
from encexplorer.errors import not_found
from encexplorer.pipeline.encoding import Encoding, fits_task, require_task, with_parameters
from encexplorer.pipeline.plans import DEFAULT_ENCODER, as_encodings

Columns: TypeAlias = str | tuple[str, ...]
Plan: TypeAlias = dict[Columns, list[Encoding] | Literal["drop"]]
# Only what was chosen. A choice outlives a change of role or task, and returns with it.
Choices: TypeAlias = Plan


def checked_choices(wanted: Mapping[Any, Any], dataset: Dataset) -> Choices:
    choices: Choices = {}
    for columns, choice in wanted.items():
        names = _names(columns)
        for name in names:
            if name not in dataset.categorical:
                raise not_found("categorical column", name, dataset.categorical)
        encodings = as_encodings(choice)
        for encoding in encodings:
            require_task(encoding, dataset.target.task)
        choices[names if len(names) > 1 else names[0]] = encodings or "drop"
    return choices


def complete_plan(choices: Choices, dataset: Dataset) -> Plan:
    categorical, task = dataset.categorical, dataset.target.task
    crosses = [key for key in choices if isinstance(key, tuple) and set(key) <= set(categorical)]
    plan: Plan = {}
    for columns in [*categorical, *crosses]:
        chosen = choices.get(columns, [])
        if chosen == "drop":
            plan[columns] = chosen
            continue
        encodings = [one for one in chosen if fits_task(one, task)] or [Encoding(DEFAULT_ENCODER)]
        if set(_names(columns)) & set(dataset.setup.normalize):
            encodings = [with_parameters(one, normalize=True) for one in encodings]
        plan[columns] = encodings
    return plan


def _names(columns: Columns) -> tuple[str, ...]:
    return tuple(dict.fromkeys(columns)) if isinstance(columns, tuple) else (columns,)
