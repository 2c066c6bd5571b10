"""The group, time and weight columns, and the seed."""

from collections.abc import Iterable
from functools import partial

import pandas as pd
import streamlit as st

from encexplorer.ui.data.offers import offer
from encexplorer.ui.data.target import setup_box
from encexplorer.ui.glossary import HELP
from encexplorer.ui.text import bold
from encexplorer.ui.widgets import attempt, controlled
from encexplorer.workspace import Workspace

LARGEST_SEED = 2**31 - 1


def choose_helpers(space: Workspace) -> None:
    _offer_time(space)
    setup, roles = space.setup, space.dataset.roles
    numbers = [name for name in roles if space.dataset.levels.column(name).dtype.kind in "iuf"]
    dates_first = sorted(_complete(space, roles), key=lambda name: roles[name] != "date")
    with st.expander("Groups, time, weights and seed", icon=":material/settings:"):
        row = st.container(horizontal=True)
        for field, names in {"group": [*roles], "time": dates_first, "weight": numbers}.items():
            with row:
                setup_box(
                    space,
                    field,
                    f"{field.capitalize()} column",
                    names,
                    getattr(setup, field),
                    index=None,  # Gives the box a button that clears it.
                    placeholder="None",
                    help=HELP[field],
                )
        row.number_input(
            "Seed",
            min_value=0,
            max_value=LARGEST_SEED,
            key=controlled("seed", setup.seed),
            on_change=lambda: attempt(space.change_setup, seed=st.session_state["seed"]),
            help=HELP["seed"],
            width=140,
        )


def _complete(space: Workspace, names: Iterable[str]) -> list[str]:
    """A row without a time cannot be put in order, and whether it has one may be a leak."""
    blanks = space.dataset.levels.once(_columns_with_blanks)
    return [name for name in names if name not in blanks]


def _columns_with_blanks(frame: pd.DataFrame) -> set[str]:
    return {str(name) for name, cells in frame.items() if cells.hasnans}


def _offer_time(space: Workspace) -> None:
    date = next(iter(_complete(space, space.dataset.dates)), None)
    if date is None or space.setup.time:
        return
    words = f"Will the model predict later rows? {bold(date)} can keep the future out of training."
    use = partial(space.change_setup, time=date)
    offer(words, "Use it as the time column", "use-time", use, HELP["time"])
