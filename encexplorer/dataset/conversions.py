"""Changes to a table that the user asks for: a column read for its role, or counts expanded."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from encexplorer.core.levels import factorize, kind_of
from encexplorer.core.observations import read_weights
from encexplorer.core.spelling import PLAIN, with_spellings
from encexplorer.core.target import CLASS_TASKS, MOST_NUMBERED_CLASSES
from encexplorer.dataset.roles import ROLE_OF_KIND
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.setup import Role, Setup
from encexplorer.reading.columns import Ambiguous, ColumnTyper
from encexplorer.reading.options import Budget
from encexplorer.reading.table import Table


def kinds_for_roles(table: Table, roles: Mapping[str, Role]) -> dict[str, str]:
    """The columns that must be read again to play their roles, and as what."""
    wanted = {role: kind for kind, role in ROLE_OF_KIND.items()}
    kinds = {}
    for name, role in roles.items():
        change = kind_of(table.frame[name]), wanted.get(role)
        if change in (("text", "number"), ("text", "date"), ("number", "date")) or (
            change == ("number", "text") and _is_respelled(table, name)
        ):
            kinds[name] = wanted[role]
    return kinds


def kinds_for_setup(table: Table, setup: Setup) -> dict[str, str]:
    """The same for a whole setup, whose target can only be made numeric."""
    kinds = kinds_for_roles(table, setup.roles)
    if setup.task not in CLASS_TASKS and _is_quantity(table, setup.target, setup.task):
        kinds[setup.target] = "number"
    return {name: kind for name, kind in kinds.items() if name != setup.target or kind == "number"}


def _is_quantity(table: Table, target: str, task: str | None) -> bool:
    """Whether a target of text is nearly all numbers, such as 85 kg, and too many to be classes."""
    if target not in table.offers or table.offers[target].kind != "number":
        return False
    return task is not None or table.frame[target].nunique() > MOST_NUMBERED_CLASSES


def converted(
    table: Table, kinds: Mapping[str, str], lenient: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """The table's frame with these columns read as these kinds, and the notices about that.

    A cell that does not fit is refused, unless `lenient` or the reader's offer told of it.
    """
    frame, notices = table.frame.copy(deep=False), []
    for name, kind in kinds.items():
        if name not in frame or kind_of(frame[name]) == kind:
            continue
        typer = ColumnTyper(table.options, replace(table.dialect), {name: kind})
        try:
            cells = table.cells.get(name) or pa.chunked_array([pa.array(frame[name])])
            frame[name] = typer.convert({name: cells})[name].array
            fits = not typer.strays or name in table.offers or lenient
        except Ambiguous:
            raise
        except (EncexplorerError, pa.ArrowException):
            fits = False
        if not fits:
            raise EncexplorerError(
                f"{name!r} cannot be {'numeric' if kind == 'number' else 'a date'}, because not "
                f"every cell is a {kind}. Make such a column categorical, or ignore it."
            )
        notices += typer.notices
        frame = with_spellings(frame, {name: PLAIN} | typer.spellings)
    return frame, notices


def expanded(frame: pd.DataFrame, counts: str) -> pd.DataFrame:
    """A counted table with each row repeated as often as its column of `counts` says."""
    times = read_weights(frame[counts])
    if (fractions := times[times % 1 > 0]).size:
        raise EncexplorerError(
            f"The table cannot be expanded, because {counts!r} holds {listing(fractions, 3)}. "
            "Counts must be whole numbers."
        )
    Budget().check_shape(int(times.sum()), frame.shape[1])
    rows = frame.iloc[np.arange(len(frame)).repeat(times.astype(int))].reset_index(drop=True)
    rows[counts] = 1
    return rows


def _is_respelled(table: Table, name: str) -> bool:
    """Whether reading a column as numbers changed a label, as it does to 250.10 and 1-.

    If not, it stays numbers, which is how every other tool will read it. So does 1.0, 2.0, 3.0.
    """
    if name not in table.cells or table.cells[name].type != pa.large_string():
        return False
    typed = {cell.strip() for cell in table.cells[name].unique().drop_null().to_pylist()} - {""}
    keys = set(factorize(table.frame[name]).keys) - {None}
    return typed not in (keys, {f"{key}.0" for key in keys})
