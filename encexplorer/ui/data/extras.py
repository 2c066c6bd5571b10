"""The group, time and weight columns, and the seed."""

import streamlit as st

from encexplorer.ui.data.target import number_columns, setup_field
from encexplorer.workspace import Workspace, suggestions

LARGEST_SEED = 2**31 - 1


def choose_helpers(space: Workspace) -> None:
    setup, roles = space.setup, space.dataset.roles
    numbers = number_columns(space)
    dates_first = sorted(
        suggestions.complete_columns(space, roles), key=lambda name: roles[name] != "date"
    )
    with st.expander("Groups, time, weights and seed", icon=":material/settings:"):
        row = st.container(horizontal=True)
        for field, names in {"group": [*roles], "time": dates_first, "weight": numbers}.items():
            row.selectbox(
                f"{field.capitalize()} column",
                names,
                index=None,  # Gives the box a button that clears it.
                placeholder="None",
                **setup_field(field, getattr(setup, field)),
            )
        seed = setup_field("seed", setup.seed)
        row.number_input("Seed", 0, LARGEST_SEED, width=140, **seed)
