"""A query on a page, and the widgets that say where it will run."""

import streamlit as st

from encexplorer.sql.dialects import DIALECTS
from encexplorer.ui.state import pick, viewed, workspace

_QUERY_LINES = 300


def choose_database(page: str) -> tuple[str, str]:
    """The dialect, and the name of the table of new rows."""
    with st.container(horizontal=True):
        dialect = pick(
            f"{page}.dialect",
            "Database",
            DIALECTS,
            "duckdb",
            format_func=lambda name: DIALECTS[name].title,
            help="The query is written in this database's own SQL.",
            width=290,
        )
        table = st.text_input(
            "Table",
            help="The table of new rows, such as loans or risk.loans. Its columns must be named "
            "as in training.",
            width=290,
            **viewed(f"{page}.table", workspace().view.get(f"{page}.table", "source")),
        )
    return dialect, table or "source"


def show_query(query: bytes) -> None:
    lines = query.split(b"\n", _QUERY_LINES)
    st.code(b"\n".join(lines[:_QUERY_LINES]).decode(), language="sql", height=300)
    if any(lines[_QUERY_LINES:]):
        st.caption(f"These are only the first {_QUERY_LINES} lines. Download the query to run it.")
