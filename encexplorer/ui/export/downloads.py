"""The page's buttons and commands."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st


def download(label: str, name: str, make: Callable[[], bytes] | bytes, **more: Any) -> None:
    more = {"icon": ":material/download:", "key": f"download-{name}", **more}
    st.download_button(label, make, file_name=name, on_click="ignore", **more)


def show_commands(by_shell: Mapping[str, str]) -> None:
    for shell, command in by_shell.items():
        if shell:
            st.caption(shell)
        st.code(command, language="bash", wrap_lines=True)
