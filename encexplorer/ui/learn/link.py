"""Controls whose values live in the page's address, so that a copied link shows the same thing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from encexplorer.lessons.course import LESSONS
from encexplorer.lessons.lesson import Control
from encexplorer.ui.widgets import controlled, notices

EXPLAIN, CHOOSER = "explain", "chooser"
_TURNED = "learn-turned"
PARTS = Control(
    "lesson",
    "Lesson",
    {
        **{name: f"{at} · {lesson.title}" for at, (name, lesson) in enumerate(LESSONS.items(), 1)},
        EXPLAIN: "Explain a row",
        CHOOSER: "Choose an encoder",
    },
    next(iter(LESSONS)),
    "",
)


def open_part(name: str) -> None:
    """Go to a lesson. The last one's settings leave the address."""
    st.query_params.from_dict({PARTS.name: name})


def choose_part() -> str:
    part, complaint = PARTS.read(st.query_params)
    key = controlled("learn-part", part)
    st.pills(
        PARTS.label,
        PARTS.options,
        format_func=PARTS.options.__getitem__,
        key=key,
        required=True,
        on_change=lambda: open_part(st.session_state[key]),
        label_visibility="collapsed",
    )
    notices(filter(None, [complaint]))
    return part


def part_button(name: str, label: str, icon: str = ":material/arrow_forward:") -> None:
    def turn_page() -> None:
        open_part(name)
        st.session_state[_TURNED] = True

    st.button(label, on_click=turn_page, icon=icon, key=f"learn-to-{name}")


def start_at_top(part: str) -> None:
    """After a `part_button`: Streamlit would leave the new lesson scrolled to its end."""
    if st.session_state.pop(_TURNED, False):
        # The comment makes each lesson's script a new one, which the browser then runs.
        script = f"document.querySelector('[data-testid=stMain]').scrollTo(0, 0) // {part}"
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def keep(part: str, name: str, key: str) -> None:
    """A widget's callback: copy its value into the address."""
    st.query_params.update({PARTS.name: part, name: str(st.session_state[key])})


def ask(part: str, control: Control) -> Any:
    """Draw a control at the value in the address, and return that value."""
    value, complaint = control.read(st.query_params)
    key = controlled(f"learn-{part}-{control.name}", value)
    _widget(control)(
        control.label,
        list(control.options),
        format_func=control.options.__getitem__,
        key=key,
        help=control.help,
        on_change=partial(keep, part, control.name, key),
    )
    notices(filter(None, [complaint]))
    return value


def _widget(control: Control) -> Callable[..., Any]:
    if isinstance(control.default, int):
        return st.select_slider
    if len(control.options) <= 4:
        return partial(st.segmented_control, required=True)
    return st.selectbox
