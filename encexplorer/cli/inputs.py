"""From the shared flags to a Dataset. It loads pandas, so import it inside a command's `run`."""

import argparse
from collections.abc import Callable
from typing import Any

import pandas as pd

from encexplorer.cli.flags import reader_options
from encexplorer.cli.output import notice
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import kind_of
from encexplorer.dataset.dataset import Dataset, Setup
from encexplorer.dataset.roles import Role, match_column, suggest_roles
from encexplorer.errors import EncexplorerError, listing
from encexplorer.reading.table import read_table


def dataset_from_args(
    args: argparse.Namespace, preset: Callable[[list[str]], dict[str, Role]] | None = None
) -> Dataset:
    """Read FILE, and --test if given. What was assumed or left out is printed as notices.

    `preset` gives roles for the file's columns, which the flags can still change.
    """
    options = reader_options(args)
    frame = _read(args.file, options)
    test = None
    if getattr(args, "test", None):
        kinds = {str(name): kind_of(cells) for name, cells in frame.items()}
        # The test file's sheet is rarely named as the training file's is.
        test = _read(args.test, options | {"like": kinds, "sheet": None}, about="Test file: ")
    setup = Setup(
        args.target,
        task=args.task,
        positive=args.positive,
        roles=(preset(list(frame.columns)) if preset else {}) | _roles(args, frame),
        group=args.group,
        time=args.time,
        weight=args.weight,
        seed=args.seed,
    )
    levels = ColumnCache(frame)
    dataset = Dataset.from_table(frame, setup, test, levels)
    for text in (*dataset.notices, *_assumptions(dataset, levels)):
        notice(text)
    return dataset


def _read(path: str, options: dict[str, Any], about: str = "") -> pd.DataFrame:
    try:
        table = read_table(path, **options)
    except EncexplorerError as error:
        raise EncexplorerError(f"{about}{error}") from None
    for text in table.notices:
        notice(about + text)
    return table.frame


def _roles(args: argparse.Namespace, frame: pd.DataFrame) -> dict[str, Role]:
    categorical = [match_column(name, frame.columns) for name in args.categorical]
    dropped = [match_column(name, frame.columns) for name in args.drop]
    if both := [name for name in categorical if name in dropped]:
        raise EncexplorerError(f"{listing(both)} cannot be in both --categorical and --drop.")
    roles: dict[str, Role] = dict.fromkeys(categorical, "categorical")
    return roles | dict.fromkeys(dropped, "ignored")


def _assumptions(dataset: Dataset, levels: ColumnCache) -> list[str]:
    setup, target = dataset.setup, dataset.target
    settled = {*setup.roles, setup.target, setup.group, setup.time, setup.weight}
    unsettled = {n: s for n, s in levels.once(suggest_roles).items() if n not in settled}
    event = f"; the event is {target.event!r}" if target.event is not None else ""
    lines = [f"The task is {target.task}{event}."]
    for role, why in {"id": "IDs", "date": "dates", "ignored": "empty"}.items():
        if names := [name for name, found in unsettled.items() if found.role == role]:
            lines.append(f"Left out of the features as {why}: {listing(names)}.")
    if codes := [name for name, found in unsettled.items() if found.maybe_categorical]:
        lines.append(f"Read as numbers: {listing(codes)}. Name any codes in --categorical.")
    return lines
