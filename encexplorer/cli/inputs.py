"""From the shared flags to a Dataset. It loads pandas, so import it inside a command's `run`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from encexplorer.cli.flags import reader_options
from encexplorer.cli.output import notice
from encexplorer.core.columns import ColumnCache
from encexplorer.core.names import match_column
from encexplorer.core.rates import rate_hint
from encexplorer.core.target import parse_task
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.refitting import saved_setup
from encexplorer.dataset.roles import suggest_roles
from encexplorer.errors import EncexplorerError, listing
from encexplorer.export.bundle import TrainingFile
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.setup import ROW_ARGUMENTS, Role, Setup
from encexplorer.reading.table import Table, read_table

_ROLE_OF_FLAG: dict[str, Role] = {
    "categorical": "categorical",
    "numeric": "numeric",
    "date": "date",
    "drop": "ignored",
}


def dataset_from_args(args: argparse.Namespace, saved: FittedPipeline | None = None) -> Dataset:
    return dataset_and_file(args, saved)[0]


def dataset_and_file(
    args: argparse.Namespace, saved: FittedPipeline | None = None
) -> tuple[Dataset, TrainingFile]:
    """Read FILE, and --test if given. What was assumed or left out is printed as notices."""
    options = reader_options(args)
    table = read_table(args.file, **options)
    notice(*table.notices)
    setup, levels = setup_from_args(args, list(table.frame), saved), ColumnCache(table.frame)
    test = _read_test(args.test, options, table) if args.test else None
    dataset = Dataset.from_table(table, setup, test, levels)
    if test:
        test.check_cells(dataset.roles)
    notice(*dataset.notices, *_assumptions(dataset, table, levels, args))
    content = Path(args.file) if Path(args.file).is_file() else None  # A pipe is read only once.
    return dataset, TrainingFile(args.file, options, table.dialect, content)


def setup_from_args(
    args: argparse.Namespace, columns: list[str], saved: FittedPipeline | None
) -> Setup:
    """The flags that were given, over the setup of a saved pipeline if there is one."""
    flags = ("target", "task", "positive", *ROW_ARGUMENTS, "lag", "seed", "expand")
    named = {name: value for name in flags if (value := getattr(args, name)) is not None}
    if named.get("task"):
        parse_task(named["task"])
    named["roles"] = _roles(args, columns)
    if saved:
        return saved_setup(saved, columns, **named)
    if "target" not in named:
        raise EncexplorerError("Name the column to predict with --target.")
    return Setup(**{name: value for name, value in named.items() if value != ""})


def refit_notices(path: str, old: FittedPipeline, new: FittedPipeline) -> Iterator[str]:
    """What ``fit --plan`` could not take over."""
    passed = {one.name for one in old.schema if one.role == "passed"}
    if changed := [one.name for one in new.schema if one.name in passed and one.role == "encoded"]:
        yield (
            f"{path} passed {listing(changed)} through unchanged, and this pipeline encodes "
            "them. Train your model again."
        )
    if old.model and not new.model:
        yield f"The model of {path} is left out."
    elif old.model and new.model and old.model is not new.model:
        yield f"The model of {path} ({old.model.title}) gives way to a new one."


def _read_test(path: str, options: dict[str, Any], train: Table) -> Table:
    try:
        # The test file's sheet is rarely named as the training file's is.
        test = read_table(path, like=train.frame, **options | {"sheet": None})
    except EncexplorerError as error:
        raise EncexplorerError(f"Test file: {error}") from None
    notice(*(f"Test file: {text}" for text in test.notices))
    return test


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
    settled = {*setup.roles, *setup.columns.values()}
    if getattr(args, "whole_table", False):
        settled.update(dataset.dates)
    unsettled = {n: s for n, s in levels.once(suggest_roles).items() if n not in settled}
    lines = [task_in_words(target.full_task, target.event)]
    if setup.task is None and not target.is_rate:
        lines[0] = f"{lines[0]} {rate_hint(dataset.y, '--task {}, or --exposure')}".rstrip()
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
