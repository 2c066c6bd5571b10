"""The app's entry point: ``streamlit run app.py``, or simply ``encexplorer``."""

import streamlit as st
from starlette.middleware import Middleware

from encexplorer.ui.server import keep_browser_offline, lifespan, stay_offline
from encexplorer.ui.shell import draw
from encexplorer.ui.visitors import give_cookie
from encexplorer.ui.widgets import show_error


def main() -> None:
    draw()


stay_offline()
# Without st.App, a deep link to a cold server would run the page's file and skip this one.
app = st.App(
    main,
    lifespan=lifespan,
    middleware=[Middleware(keep_browser_offline), Middleware(give_cookie)],
    on_script_error=show_error,
)
