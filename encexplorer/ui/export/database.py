"""A query on a page, and the widgets that say where it will run."""

import streamlit as st

from encexplorer.sql.dialects import DIALECTS
from encexplorer.ui.state import pick, viewed, workspace

_MOST_SHOWN = 20_000  # characters of a query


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
    text = query.decode()
    st.code(text[:_MOST_SHOWN], language="sql", height=300)
    if len(text) > _MOST_SHOWN:
        st.caption("This is only the start of the query. Download it to run it.")
