"""The pieces that every page is made of: verdict, picture, table, next step.

Arguments called `markdown` are rendered, so users' text in them goes through `text.escape` or
`text.bold` first. `notices` and the error helpers escape for you.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

import pandas as pd
import streamlit as st

from encexplorer.ui.routes import ROUTES
from encexplorer.ui.text import escape
from encexplorer.workspace.jobs import EXPECTED, explain

MAX_SHOWN_ROWS = 1_000
_REFUSAL = "refusal"
_COUNTS = ("rows", "events", "levels", "distinct", "width", "count", "outputs", "columns", "weight")


def verdict(markdown: str, tone: Literal["info", "good", "caution", "bad"] = "info") -> None:
    """The plain sentence that a page or section opens with."""
    box, icon = {
        "info": (st.info, ":material/info:"),
        "good": (st.success, ":material/check_circle:"),
        "caution": (st.warning, ":material/warning:"),
        "bad": (st.error, ":material/error:"),
    }[tone]
    box(markdown, icon=icon)


def notices(sentences: Iterable[object], most: int = 4) -> None:
    """Quiet remarks in plain text. Those after the first few are folded away."""
    lines = [f":material/info: {escape(sentence)}" for sentence in sentences]
    if len(lines) == most + 1:
        most += 1
    if lines:
        st.caption("  \n".join(lines[:most]))
    if lines[most:]:
        st.expander(f"{len(lines) - most:,} more notices").caption("  \n".join(lines[most:]))


def show_table(
    frame: pd.DataFrame,
    name: str,
    *,
    column_config: Mapping[str, Any] | None = None,
    download: pd.DataFrame | None = None,
    most: int = MAX_SHOWN_ROWS,
    **more: Any,
) -> Any:
    """A table, without its index, and its download as a spreadsheet-safe CSV.

    `name` is unique on the page and names the file. The first `most` rows are shown, with
    floats rounded unless `column_config` formats them. The file holds every row in full, or
    `download` if given. Other arguments go to `st.dataframe`, whose result is returned.
    """
    shown = frame.head(most).rename(columns=str)
    config = {
        column: _rounded(cells) for column, cells in shown.items() if cells.dtype.kind in "fiu"
    }
    for column, given in (column_config or {}).items():
        settings = st.column_config.Column(given) if isinstance(given, str) else given
        if settings is not None and column in config and not settings.get("type_config"):
            settings = {**settings, "type_config": config[column]["type_config"]}
        config[column] = settings
    mixed = {column: "string" for column, cells in shown.items() if _is_mixed(cells)}
    options = {"hide_index": True, "placeholder": "", "key": f"table-{name}", **more}
    selection = st.dataframe(shown.astype(mixed), column_config=config, **options)
    with st.container(horizontal=True, vertical_alignment="center"):
        download_csv(frame if download is None else download, name)
        if len(frame) > most:
            st.caption(f"The first {most:,} of {len(frame):,} rows. The download has them all.")
    return selection


def _rounded(cells: pd.Series) -> Any:
    sizes = cells.dropna().abs()
    if (sizes == sizes.round()).all():
        style = "%,.0f" if _is_count(cells) else "%.0f"
    elif 1e-12 < sizes.max() < 0.01:  # They would all read 0.000. Anything less is round-off.
        style = "%.3g"
    else:
        style = "%,.1f" if sizes.median() >= 100 else "%.3f"
    return st.column_config.NumberColumn(format=style)


def _is_count(cells: pd.Series) -> bool:
    """A year or a code in the user's own rows takes no thousands separator."""
    return str(cells.name).casefold().endswith(_COUNTS)


def _is_mixed(cells: pd.Series) -> bool:
    """Arrow, which carries a table to the browser, takes one type per column."""
    return cells.dtype == object and cells.dropna().map(type).nunique() > 1


def download_csv(frame: pd.DataFrame, name: str, label: str = "Download CSV") -> None:
    """A quiet download button. The file is written only when it is clicked."""

    def write() -> bytes:
        from encexplorer.export.spreadsheet import safe_csv  # The first page need not wait for it.

        return safe_csv(frame)

    st.download_button(
        label,
        write,
        file_name="".join(c if c.isalnum() else "_" for c in name)[:80] + ".csv",
        mime="text/csv",
        key=f"download-{name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def page_link(page: str, markdown: str, **more: Any) -> None:
    """A link to one of the `ROUTES`, such as "data"."""
    route = ROUTES[page]
    st.page_link(route.file, label=markdown, **{"icon": route.icon, **more})


def next_step(page: str, markdown: str) -> None:
    """The link that ends a page: ``next_step("compare", "see which encoding scores best")``."""
    st.divider()
    label = f"**Next: {ROUTES[page].title}**, {markdown}"
    page_link(page, label, icon=":material/arrow_forward:")


def controlled(key: str, value: object) -> str:
    """Make a widget show `value`, the truth kept elsewhere: ``key=controlled("seed", seed)``.

    The widget's `on_change` reads ``st.session_state[key]`` and updates that truth. If it
    refuses, the widget springs back.
    """
    st.session_state[key] = value
    return key


def show_error(error: BaseException) -> bool:
    """Show an exception as a sentence. The app sends every uncaught one here."""
    st.error(escape(explain(error)), icon=":material/error:")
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


def attempt(action: Callable[..., object], *args: Any, **kwargs: Any) -> Any:
    """Run a callback that may refuse: ``on_click=attempt, args=(space.set_plan, plan)``.

    The refusal appears at the top of the page, which is still drawn. Returns whether it worked,
    typed as Any because Streamlit's annotations admit only callbacks that return None.
    """
    try:
        action(*args, **kwargs)
    except EXPECTED as error:
        st.session_state[_REFUSAL] = explain(error)
        return False
    return True


def show_refusal() -> None:
    """Show, once, why the last `attempt` failed."""
    slot = st.empty()  # Always there, so that the page below it is not rebuilt.
    if reason := st.session_state.pop(_REFUSAL, None):
        slot.error(f"{escape(reason)} Nothing was changed.", icon=":material/error:")
        st.toast(escape(reason), icon=":material/error:")  # The top may be scrolled away.
