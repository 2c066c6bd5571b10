"""The card's files."""

from dataclasses import replace

import streamlit as st

from encexplorer.export.formats import all_formats, format_named
from encexplorer.queries import SqlOptions
from encexplorer.scorecard.development import ValidatedCard
from encexplorer.ui.export.database import choose_database, show_query
from encexplorer.ui.export.downloads import download_format, show_snippets
from encexplorer.ui.state import viewed
from encexplorer.workspace import Workspace
from encexplorer.workspace.exporting import card_bundle
from encexplorer.workspace.scorecards import ValidatedRating


def show_downloads(space: Workspace, built: ValidatedCard | ValidatedRating) -> None:
    sql, buttons = format_named(".sql"), st.container(horizontal=True)
    bundle = card_bundle(space, built)
    try:
        st.subheader(sql.title)
        with st.container(horizontal=True):
            dialect, table = choose_database("scorecard")
        columns = list(space.dataset.frame.columns)
        keep = [name for name in space.view.get("scorecard.keep", ()) if name in columns]
        meaning = "Columns to copy beside the result, such as the row's key."
        wiring = viewed("scorecard.keep", keep)
        st.multiselect("Columns to copy", columns, placeholder="None", help=meaning, **wiring)
        bundle = replace(bundle, sql=SqlOptions(dialect, table, tuple(keep)))
    finally:  # The zip takes these choices, but a bad name must not hide the other files.
        with buttons:
            for one in all_formats():
                if one is not sql:
                    download_format(one, bundle, help=one.about(bundle))
    show_query(space, bundle)
    show_snippets(sql.snippets(bundle))
