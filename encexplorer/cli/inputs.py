"""From the shared flags to a Dataset. It loads pandas, so import it inside a command's `run`."""

import argparse
from collections.abc import Callable, Collection
from dataclasses import asdict
from typing import Any

from encexplorer.cli.flags import reader_options
from encexplorer.cli.output import notice
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import kind_of
from encexplorer.core.names import match_column
from encexplorer.core.text import level_key
from encexplorer.dataset.dataset import Dataset, Setup
from encexplorer.dataset.roles import Role, suggest_roles
from encexplorer.errors import EncexplorerError, listing
from encexplorer.reading.table import Table, read_table

#: Gives roles for the file's columns, which the flags can still change.
Preset = Callable[[list[str]], dict[str, Role]]

_ROLE_OF_FLAG: dict[str, Role] = {
    "categorical": "categorical",
    "numeric": "numeric",
    "date": "date",
    "drop": "ignored",
}


def dataset_from_args(args: argparse.Namespace, preset: Preset | None = None) -> Dataset:
    """Read FILE, and --test if given. What was assumed or left out is printed as notices."""
    options = reader_options(args)
    table = _read(args.file, options)
    frame = table.frame
    test = None
    if args.test:
        kinds = {str(name): kind_of(cells) for name, cells in frame.items()}
        # The test file's sheet is rarely named as the training file's is.
        test = _read(args.test, options | {"like": kinds, "sheet": None}, about="Test file: ")
    levels = ColumnCache(frame)
    dataset = Dataset.from_table(table, setup_from_args(args, list(frame), preset), test, levels)
    notice(*dataset.notices, *_assumptions(dataset, table, levels, args))
    return dataset


def setup_from_args(args: argparse.Namespace, columns: list[str], preset: Preset | None) -> Setup:
    roles = (preset(columns) if preset else {}) | _roles(args, columns)
    same = ("target", "task", "positive", "group", "time", "weight", "seed", "expand")
    return Setup(roles=roles, **{name: getattr(args, name) for name in same})


def flags_not_repeated(path: str, old: Any, new: Any) -> list[str]:
    """A warning, if a refit may have flipped the event or left out the weights of `old`."""

    def flags(saved: Any) -> dict[str, Any]:
        fitted = saved._fitted
        found = {role: fitted.trained_with.get(role) for role in ("weight", "group")}
        found["positive"] = fitted.event
        return found | (asdict(saved._card.scale) if hasattr(saved, "_card") else {})

    now = flags(new)
    lost = " ".join(
        f"--{flag} {level_key(value)}"
        for flag, value in flags(old).items()
        if value and value != now.get(flag)
    )
    warning = f"{path} lends only its plan. It was fitted with {lost}, and this one is not."
    return [warning] if lost else []


def no_longer_passed(path: str, old: Any, categorical: Collection[str]) -> list[str]:
    """A warning, if a refit encodes columns that `old` gave out as they were."""
    passed = [one.name for one in old._fitted.inputs if one.role == "passed"]
    changed = [name for name in passed if name in categorical]
    warning = f"{path} passed {listing(changed)} through unchanged, and this pipeline encodes them."
    return [f"{warning} Train your model again."] if changed else []


def _read(path: str, options: dict[str, Any], about: str = "") -> Table:
    try:
        table = read_table(path, **options)
    except EncexplorerError as error:
        raise EncexplorerError(f"{about}{error}") from None
    for text in table.notices:
        notice(about + text)
    return table


def _roles(args: argparse.Namespace, columns: list[str]) -> dict[str, Role]:
    flags: dict[str, str] = {}
    for flag in _ROLE_OF_FLAG:
        for name in (match_column(name, columns) for name in getattr(args, flag)):
            if flags.setdefault(name, flag) != flag:
                raise EncexplorerError(f"{name!r} cannot be in both --{flags[name]} and --{flag}.")
    return {name: _ROLE_OF_FLAG[flag] for name, flag in flags.items()}


def task_in_words(task: str, event: str | None) -> str:
    return f"The task is {task}{'' if event is None else f'; the event is {event!r}'}."


def _assumptions(
    dataset: Dataset, table: Table, levels: ColumnCache, args: argparse.Namespace
) -> list[str]:
    setup, target = dataset.setup, dataset.target
    settled = {*setup.roles, setup.target, setup.group, setup.time, setup.weight}
    if getattr(args, "whole_table", False):
        settled.update(dataset.dates)
    unsettled = {n: s for n, s in levels.once(suggest_roles).items() if n not in settled}
    lines = [task_in_words(target.task, target.event)]
    for kind, flag in {"number": "--numeric", "date": "--date"}.items():
        if names := [
            n for n, offer in table.offers.items() if offer.kind == kind and n in unsettled
        ]:
            lines.append(f"To convert {listing(names)}, use {flag}.")
    unsettled = {name: found for name, found in unsettled.items() if name not in table.offers}
    for role, what in {
        "id": "Left out of the features as IDs",
        "date": "Left out of the features as dates",
        "ignored": "Left out of the features as empty",
    }.items():
        if names := [name for name, found in unsettled.items() if found.role == role]:
            lines.append(f"{what}: {listing(names)}.")
    if codes := [name for name, found in unsettled.items() if found.maybe_categorical]:
        lines.append(f"Read as numbers: {listing(codes)}. Name any codes in --categorical.")
    return lines
