"""The sidebar: Undo and Redo, what the project is, and saving it or starting over."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import streamlit as st

from encexplorer.pipeline.plan import describe_plan
from encexplorer.ui.links import show_copy_button
from encexplorer.ui.text import counted, escape, event_name, file_stem, shorten
from encexplorer.ui.uploads import file_box
from encexplorer.ui.visitors import VISITORS, release_memory
from encexplorer.ui.widgets import TAB, WORKSPACE, button, download
from encexplorer.workspace import Workspace
from encexplorer.workspace.opening import open_saved
from encexplorer.workspace.saving import write_project
from encexplorer.workspace.store import KEEP_DAYS
from encexplorer.workspace.tables import overlap_warning
from encexplorer.workspace.visitors import KEEP_SECONDS, Visit


def draw(visit: Visit, space: Workspace, page: str) -> None:
    with st.sidebar:
        with st.container(horizontal=True, gap="small"):
            _step_button("undo", space.history.to_undo, space.undo)
            _step_button("redo", space.history.to_redo, space.redo)
        show_copy_button(space, page)
        st.markdown(_summary(space))
        with st.expander("Save or open a project", icon=":material/save:"):
            _save_and_open(space)
        with st.popover("Start over", icon=":material/restart_alt:", type="tertiary"):
            st.markdown("The server forgets your tables, choices and results. There is no Undo.")
            button("Yes, start over", _restart, visit, type="primary")
        st.caption(_how_long())


def _step_button(verb: str, edit: str | None, step: Callable[[], None]) -> None:
    title = verb.capitalize()
    meaning = f"{title}: {escape(edit)}" if edit else f"There is nothing to {verb}."
    button(title, step, key=verb, icon=f":material/{verb}:", help=meaning, disabled=edit is None)


def _summary(space: Workspace) -> str:
    target, setup, plan = space.dataset.target, space.setup, space.plan
    rows = counted(space.dataset.observations.size, "row")
    rows += f" of {space.train.whole.size:,}" if space.train.whole else ""
    overlaps = space.test and space.cached(overlap_warning, space.dataset, space.train, space.test)
    facts = {
        "Table": f"{shorten(space.name)} · {rows}",
        "Test table": space.test
        and shorten(space.test.name) + " (repeats training rows)" * bool(overlaps),
        "Target": shorten(setup.target),
        "Task": target.task.capitalize(),
        "Event": target.event and event_name(shorten(setup.target), shorten(target.event)),
        "Group": setup.group and shorten(setup.group),
        "Time": setup.time and shorten(setup.time),
        "Outcome known": setup.known_at and shorten(setup.known_at) + " later" * bool(setup.delay),
        "Lag": setup.lag,
        "Exposure": setup.exposure and shorten(setup.exposure),
        "Weight": setup.weight and shorten(setup.weight),
        "Encoding plan": shorten(space.cached(describe_plan, plan), 200)
        if plan
        else "Nothing to encode",
    }
    return "\n\n".join(
        f":gray[:small[{name}]]  \n{escape(fact)}" for name, fact in facts.items() if fact
    )


def _save_and_open(space: Workspace) -> None:
    project = space.project
    stem = file_stem(PurePath(space.sample.name if space.sample else space.name).stem)
    saves = {"Save the project": True}
    if not all(file.sample for file in project.files):
        saves = {"Save with the table": True, "Save without the table": False}
    for label, with_tables in saves.items():
        content = partial(write_project, project, space.view, with_tables)
        download(label, f"{stem}.project.json", content, key=label, width="stretch")
    file_box(
        "project",
        "Open a project",
        partial(open_saved, space),
        accept_multiple_files=True,
        help="If it was saved without its table, choose the project and the table together.",
    )


def _restart(visit: Visit) -> None:
    VISITORS.start_over(visit)
    for key in st.session_state.keys() - {WORKSPACE, TAB, "token"}:
        del st.session_state[key]
    threading.Timer(1, release_memory).start()  # once the page that held the old work is redrawn


def _how_long() -> str:
    seconds = KEEP_SECONDS.value
    span = counted(seconds // 60, "minute") if seconds >= 60 else counted(seconds, "second")
    if VISITORS.store:
        span = f"{KEEP_DAYS} days, on the server's disk,"
    return f"Your work is kept for {span} after you leave."
