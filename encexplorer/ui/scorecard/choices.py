"""What the user decides on the Scorecard page: the scale, and each column's bins."""

from collections.abc import Collection

import streamlit as st

from encexplorer.export.formats import format_named
from encexplorer.scorecard.development import ValidatedCard
from encexplorer.ui.bin_editor import show_bin_editor
from encexplorer.ui.export.downloads import download_format
from encexplorer.ui.parameters import entered
from encexplorer.ui.state import editing, pick
from encexplorer.ui.text import bold, event_name
from encexplorer.workspace import Workspace
from encexplorer.workspace.edits import ChangeSetting
from encexplorer.workspace.exporting import card_bundle
from encexplorer.workspace.scorecards import editable_sources

_SCALE = {
    "points": ("Base points", "The score of a row whose odds are the base odds.", -1e6 + 1),
    "odds": ("Base odds", "How many non-events there are to one event at the base points.", 1e-6),
    "pdo": ("Points to double the odds", "So many more points halve the odds of the event.", 1e-6),
}


def show_toolbar(space: Workspace, built: ValidatedCard | None) -> None:
    event = event_name(space.setup.target, space.dataset.target.event)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"More points mean less risk of {bold(event)}.", width="stretch")
        with st.popover("Scale"):
            _choose_scale(space)
        if built:
            bundle = card_bundle(space, built)
            download_format(format_named(".xlsx"), bundle, type="primary", key="download-card")


def _choose_scale(space: Workspace) -> None:
    def rescale(name: str, new: float | None) -> ChangeSetting:
        return ChangeSetting(name, entered(new))

    st.write(str(space.settings.scale))
    for name, (title, meaning, least) in _SCALE.items():
        shown = getattr(space.settings, name)
        chosen = editing(f"setting-{name}", shown, rescale, name)
        st.number_input(title, min(least, shown), 1e6, None, 1.0, "%g", help=meaning, **chosen)


def choose_bins(space: Workspace, _: object) -> None:
    sources = editable_sources(space)
    if not sources:
        st.write("The plan has no numeric or categorical column. Check the roles under Data.")
        return
    show_bin_editor(space, sources[pick_column(space, sources)], "scorecard")


def pick_column(space: Workspace, titles: Collection[str]) -> str:
    first = next((name for name in space.dataset.numeric if name in titles), None)
    return pick("scorecard.column", "Column", titles, first, label_visibility="collapsed")
