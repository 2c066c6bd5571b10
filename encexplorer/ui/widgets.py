"""The pieces that every page is made of: verdict, picture, table, next step.

Arguments called `markdown` are rendered, so users' text in them goes through `text.escape` or
`text.bold` first. `notices` and the error helpers escape for you.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from mimetypes import guess_type
from typing import Any, Literal

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from encexplorer.ui.internals import uninterrupted
from encexplorer.ui.routes import PAGE_ICONS, page_file
from encexplorer.ui.text import escape, file_stem
from encexplorer.workspace.jobs import EXPECTED, explain

MAX_SHOWN_ROWS = 1_000
_ROW_PIXELS, _WRAPPED_ROW_PIXELS = 35, 66  # The grid wraps text only in rows so high.
_LONGEST_ON_ONE_LINE, _LONGEST_REASON = 28, 75
_MOST_NOTICES = 4
WORKSPACE, TAB = "workspace", "tab"  # in the session's state
_REFUSAL, _REMARK, _SHOWN_ON = "refusal", "remark", "outcome shown on"
_COUNTS = (
    *("rows", "events", "levels", "distinct", "count", "weight"),
    *("width", "inputs", "outputs", "columns"),
)


def page_title(title: str, markdown: str) -> DeltaGenerator:
    """A page's name, and beside it a few words on what it is for. Gives their line."""
    line = st.container(horizontal=True, key="page-title")
    line.title(title, anchor=False, width="content")
    line.caption(markdown, width="content")
    return line


def verdict(markdown: str, tone: Literal["info", "good", "caution", "bad"] = "info") -> None:
    """The plain sentence that a page or section opens with."""
    box, icon = {
        "info": (st.info, ":material/info:"),
        "good": (st.success, ":material/check_circle:"),
        "caution": (st.warning, ":material/warning:"),
        "bad": (st.error, ":material/error:"),
    }[tone]
    box(markdown, icon=icon)


def notices(sentences: Iterable[object]) -> None:
    """Quiet remarks in plain text, without any empty ones. The later ones are folded away."""
    lines = [f":material/info: {escape(sentence)}" for sentence in sentences if sentence]
    most = len(lines) if len(lines) <= _MOST_NOTICES + 1 else _MOST_NOTICES
    if lines:
        st.caption("  \n".join(lines[:most]))
    if lines[most:]:
        st.expander(f"{len(lines) - most:,} more notices").caption("  \n".join(lines[most:]))


def show_table(
    frame: pd.DataFrame,
    name: str,
    *,
    column_config: Mapping[str, Any] | None = None,
    helps: Mapping[str, str] | None = None,
    download: pd.DataFrame | None = None,
    most: int = MAX_SHOWN_ROWS,
    **more: Any,
) -> None:
    """A table, without its index, and its download as a spreadsheet-safe CSV.

    `name` is unique on the page and names the file. The first `most` rows are shown, with
    floats rounded unless `column_config` formats them. `helps` explains columns. The file holds
    every row in full, or `download` if given. Other arguments go to `st.dataframe`.
    """
    shown = frame.head(most).rename(columns=str)
    config = {}
    for column, cells in shown.items():
        if cells.dtype.kind in "fiu":
            config[column] = _rounded(cells)
        elif _is_mixed(cells):
            shown[column] = cells.astype("string")
    explained = {name: st.column_config.Column(help=text) for name, text in (helps or {}).items()}
    for column, settings in {**explained, **(column_config or {})}.items():
        if settings is not None and column in config and not settings.get("type_config"):
            settings = {**settings, "type_config": config[column]["type_config"]}
        config[column] = settings
    options = {"hide_index": True, "placeholder": "", "key": f"table-{name}", **more}
    st.dataframe(shown, column_config=config, **options)
    with st.container(horizontal=True, vertical_alignment="center"):
        download_csv(frame if download is None else download, name)
        if len(frame) > most:
            st.caption(f"The first {most:,} of {len(frame):,} rows. The download has them all.")


def sized(frame: pd.DataFrame, most_rows: int, pixels: int = _ROW_PIXELS) -> dict[str, Any]:
    """The arguments for a table that scrolls beyond `most_rows`, which half a row then shows.

    All rows have one height, so level names wrap only where most of them are long. Reasons wrap
    where any is, since half a sentence is of no use.
    """
    levels = frame.filter(["level", "Level"]).to_numpy().ravel()
    long = sum(len(str(level)) > _LONGEST_ON_ONE_LINE for level in levels)
    wraps = long > max(len(levels) / 2, 1) or any(
        len(str(reason)) > _LONGEST_REASON for reason in frame.get("reason", ())
    )
    row = _WRAPPED_ROW_PIXELS if wraps else pixels
    visible = min(len(frame), pixels * most_rows // row + 0.5)
    return {"row_height": row, "height": 38 + int(row * visible)}


def _rounded(cells: pd.Series) -> Any:
    sizes = np.abs(cells.to_numpy(dtype=float, na_value=np.nan))
    sizes = sizes[~np.isnan(sizes)]
    if (sizes == sizes.round()).all():
        style = "%,.0f" if _is_count(cells) else "%.0f"
    elif 1e-12 < sizes.max() < 0.01:  # They would all read 0.000. Anything less is round-off.
        style = "%.3g"
    else:
        style = "%,.1f" if np.median(sizes) >= 100 else "%.3f"
    return st.column_config.NumberColumn(format=style)


def _is_count(cells: pd.Series) -> bool:
    """A year or a code in the user's own rows takes no thousands separator."""
    return re.split(r"[\W_]", str(cells.name).casefold())[-1] in _COUNTS


def _is_mixed(cells: pd.Series) -> bool:
    """Arrow, which carries a table to the browser, takes one type per column."""
    return cells.dtype == object and cells.dropna().map(type).nunique() > 1


def download(label: str, name: str, content: Callable[[], bytes] | bytes, **more: Any) -> None:
    """A button that downloads a file of this name. A function is called only on a click."""
    more = {"key": f"download-{name}", "icon": ":material/download:", **more}
    st.download_button(label, content, name, guess_type(name)[0], on_click="ignore", **more)


def download_csv(frame: pd.DataFrame, name: str) -> None:
    def write() -> bytes:
        from encexplorer.export.spreadsheet import safe_csv  # The first page need not wait for it.

        return safe_csv(frame)

    file_name = f"{file_stem(name)}.csv"
    download("Download CSV", file_name, write, key=f"download-{name}", type="tertiary")


def page_link(page: str, markdown: str, icon: str | None = None) -> None:
    """A link to a page, such as "data"."""
    st.page_link(page_file(page), label=markdown, icon=icon or PAGE_ICONS[page])


def next_step(page: str, markdown: str) -> None:
    """The link that ends a page: ``next_step("compare", "see which encoding scores best")``."""
    st.divider()
    label = f"**Next: {page.capitalize()}**, {markdown}"
    page_link(page, label, icon=":material/arrow_forward:")


def button(markdown: str, action: Callable[..., object], *args: Any, **more: Any) -> None:
    """A button that attempts `action(*args)`. Named arguments go to `st.button`."""
    st.button(markdown, on_click=attempt, args=(action, *args), **more)


def show_error(error: BaseException) -> bool:
    """Show an exception as a sentence. The app sends every uncaught one here."""
    verdict(escape(explain(error)), "bad")
    return True


@contextmanager
def boundary() -> Iterator[None]:
    """Show bad input as a message in place of the rest of the block, and carry on after it.

    Every page already runs inside one. Use more to keep one failing section from hiding others.
    """
    try:
        yield
    except EXPECTED as error:
        show_error(error)


def attempt(action: Callable[..., object], *args: Any) -> Any:
    """Run a callback that may refuse.

    The refusal appears at the top of the page, which is still drawn. Returns whether it worked,
    typed as Any because Streamlit's annotations admit only callbacks that return None.
    """
    with uninterrupted():
        _forget_shown_outcome()
        space, tab = st.session_state.get(WORKSPACE), st.session_state.get(TAB)
        try:
            with space.turn_of(tab) if space and tab else nullcontext():
                action(*args)
        except EXPECTED as error:
            st.session_state[_REFUSAL] = explain(error)
            return False
    return True


def remark(sentence: str) -> None:
    """Plain text for the top of the page, on what an action did that the page does not show."""
    _forget_shown_outcome()
    st.session_state[_REMARK] = sentence


def show_outcome(page: str) -> None:
    """Why the last `attempt` failed, or the last `remark`, until the next action or page."""
    if st.session_state.get(_SHOWN_ON) != page:
        _forget_shown_outcome()
    slot = st.empty()  # Always there, so that the page below it is not rebuilt.
    if reason := st.session_state.get(_REFUSAL):
        with slot.container(key="refusal"):
            verdict(f"{escape(reason)} Nothing was changed.", "bad")
    elif sentence := st.session_state.get(_REMARK):
        slot.info(escape(sentence), icon=":material/info:")


def note_outcome_shown(page: str) -> None:
    """At the end of a page, since the next click may stop one half way."""
    st.session_state[_SHOWN_ON] = page


def _forget_shown_outcome() -> None:
    if st.session_state.pop(_SHOWN_ON, None):
        st.session_state.pop(_REFUSAL, None)
        st.session_state.pop(_REMARK, None)
