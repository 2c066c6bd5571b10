"""What the user decides on the Scorecard page: the scale, and each column's bins."""

import streamlit as st

from encexplorer.scorecard.development import Development
from encexplorer.sources import Bins, Column, Difference, Ratio, Source
from encexplorer.ui.bin_editor import show_bin_editor
from encexplorer.ui.state import pick, setting
from encexplorer.workspace import Workspace
from encexplorer.workspace.scorecards import chosen_scale

_SCALE = {
    "points": ("Base points", "The score of a row whose odds are the base odds.", -1e6 + 1),
    "odds": ("Base odds", "How many non-events there are to one event at the base points.", 1e-6),
    "pdo": ("Points to double the odds", "So many more points halve the odds of the event.", 1e-6),
}


def choose_scale(space: Workspace) -> None:
    scale = chosen_scale(space)
    with st.expander("Scale of the points"), st.container(horizontal=True):
        for name, (title, meaning, least) in _SCALE.items():
            shown = getattr(scale, name)
            chosen = setting(f"scorecard.{name}", shown, f"Change the {title.lower()}")
            low = min(least, shown)
            st.number_input(title, low, 1e6, step=1.0, format="%g", help=meaning, **chosen)


def choose_bins(space: Workspace, _: Development | None) -> None:
    sources: dict[str, Source] = {name: Column(name) for name in space.dataset.X.columns}
    for step in space.plan:
        number = step.source if isinstance(step, Bins) else step
        if isinstance(step, Bins | Difference | Ratio):
            sources.setdefault(number.title, number)
    if not sources:
        st.write("There is no numeric or categorical column. Check the roles under Data.")
        return
    first = next(iter(space.dataset.numeric or sources))
    show_bin_editor(space, sources[pick("scorecard.column", "Column", sources, first)])
