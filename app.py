"""The app's entry point: ``streamlit run app.py``, or simply ``encexplorer``."""

import streamlit as st
from starlette.middleware import Middleware

from encexplorer.ui.server import add_headers, lifespan, stay_offline
from encexplorer.ui.shell import draw
from encexplorer.ui.widgets import show_error


def main() -> None:
    draw()


stay_offline()
# Without st.App, a deep link to a cold server would run the page's file and skip this one.
app = st.App(
    main, lifespan=lifespan, middleware=[Middleware(add_headers)], on_script_error=show_error
)
