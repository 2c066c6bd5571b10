"""This tab's workspace. Every page starts with ``space = workspace()``.

Never put visitors' data in `st.cache_data` or in a module: both are shared by all.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from encexplorer.errors import EncexplorerError
from encexplorer.ui.widgets import attempt, boundary, controlled
from encexplorer.workspace import Workspace

T = TypeVar("T")

KEY = "workspace"
_EDITS_SEEN = "edits-seen"
_CLICK_STANDS = "click-stands"


def workspace() -> Workspace:
    """Call it from the page's thread, never from a job."""
    return st.session_state[KEY]


def setting(name: str, shown: Any, label: str | None = None) -> dict[str, Any]:
    """The arguments that make a widget show `shown`, and change that setting of the project."""
    label = label or f"Change the {name.rpartition('.')[2].replace('_', ' ')}"
    key = name.replace(".", "-")
    return controlled(key, shown, lambda new: workspace().change_settings({name: new}, label))


def viewed(name: str, shown: Any) -> dict[str, Any]:
    """The same for a choice of what is on show, which is no edit."""
    key = name.replace(".", "-")
    return controlled(key, shown, lambda new: workspace().change_view({name: new}))


def pick(
    name: str,
    label: str,
    options: Collection[T],
    default: T | None = None,
    widget: Callable[..., object] = st.selectbox,
    **more: Any,
) -> T:
    """A choice that the view keeps under `name`. At first it is `default`, or the first option."""
    shown = workspace().view.get(name, default or next(iter(options)), options)
    widget(label, list(options), **viewed(name, shown), **more)
    return shown


def show_tabs(name: str, tabs: Mapping[str, Callable[..., object] | None], *args: Any) -> None:
    """Only the open tab is drawn, by its function of `args`. The view keeps it under `name`."""
    titles = list(tabs)
    shown = workspace().view.get(name, titles[0], titles)
    with st.tabs(titles, **viewed(name, shown))[titles.index(shown)], boundary():
        if show := tabs[shown]:
            show(*args)


def edit_button(label: str, **more: Any) -> bool:
    """A button whose edit the page makes as it draws, so that it sees a value typed just before.

    By then the tab has caught up, so the `TabGuard` is asked at the click.
    """

    def ask() -> None:
        st.session_state[_CLICK_STANDS] = attempt(workspace().on_edit)

    return st.button(label, on_click=ask, **more) and st.session_state[_CLICK_STANDS]


class TabGuard:
    """Refuses a click on a page that was drawn before another tab's edit.

    Its callback would apply what it knew of the old project to the new one.
    """

    def __init__(self) -> None:
        self.edits = 0

    @classmethod
    def catch_up(cls, space: Workspace) -> None:
        """This tab is about to draw the present project."""
        if not isinstance(space.on_edit, cls):
            space.on_edit = cls()
        st.session_state[_EDITS_SEEN] = space.on_edit.edits

    def __call__(self) -> None:
        if get_script_run_ctx(suppress_warning=True):
            if st.session_state.get(_EDITS_SEEN, self.edits) != self.edits:
                st.session_state[_EDITS_SEEN] = self.edits
                raise EncexplorerError(
                    "The project was changed in another tab, and this page has now caught up. "
                    "Check it, and try again."
                )
            st.session_state[_EDITS_SEEN] = self.edits = self.edits + 1
