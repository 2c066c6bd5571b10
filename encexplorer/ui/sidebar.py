"""The sidebar: Undo and Redo, what the project is, and saving it or starting over."""

import threading
from functools import partial
from pathlib import PurePath

import streamlit as st

from encexplorer.pipeline.plan import describe_plan
from encexplorer.ui.state import KEY
from encexplorer.ui.text import counted, escape, shorten
from encexplorer.ui.uploads import file_box
from encexplorer.ui.visitors import VISITORS, release_memory
from encexplorer.ui.widgets import attempt
from encexplorer.workspace import Workspace
from encexplorer.workspace.opening import open_saved
from encexplorer.workspace.saving import write_project
from encexplorer.workspace.store import KEEP_DAYS
from encexplorer.workspace.tables import overlap_warning
from encexplorer.workspace.visitors import KEEP_SECONDS, Visit


def draw(visit: Visit, space: Workspace) -> None:
    with st.sidebar:
        with st.container(horizontal=True, gap="small"):
            _step_button("Undo", space.history.to_undo, space)
            _step_button("Redo", space.history.to_redo, space)
        st.markdown(_summary(space))
        with st.expander("Save or open a project", icon=":material/save:"):
            _save_and_open(space)
        with st.popover("Start over", icon=":material/restart_alt:", type="tertiary"):
            st.markdown("The server forgets your tables, choices and results. There is no Undo.")
            st.button("Yes, start over", type="primary", on_click=attempt, args=(_restart, visit))
        st.caption(_how_long())


def _step_button(word: str, edit: str | None, space: Workspace) -> None:
    st.button(
        word,
        key=word.lower(),
        icon=f":material/{word.lower()}:",
        help=f"{word}: {escape(edit)}" if edit else f"There is nothing to {word.lower()}.",
        disabled=edit is None,
        on_click=attempt,
        args=(space.undo if word == "Undo" else space.redo,),
    )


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
        "Event": shorten(target.event) if target.task == "binary" else None,
        "Group": setup.group and shorten(setup.group),
        "Time": setup.time and shorten(setup.time),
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
    name = project.train.file.sample.name if project.train.file.sample else space.name
    stem = "".join(c if c.isalnum() else "_" for c in PurePath(name).stem)[:80]
    saves = {"Save the project": True}
    if not all(file.sample for file in project.files):
        saves = {"Save with the table": True, "Save without the table": False}
    for label, with_tables in saves.items():
        st.download_button(
            label,
            partial(write_project, project, space.view, with_tables),
            file_name=f"{stem}.project.json",
            mime="application/json",
            on_click="ignore",
            icon=":material/download:",
            width="stretch",
        )
    file_box(
        "project",
        "Open a project",
        lambda files: attempt(open_saved, space, files),
        accept_multiple_files=True,
        help="If it was saved without its table, choose the project and the table together.",
    )


def _restart(visit: Visit) -> None:
    VISITORS.start_over(visit)
    for key in st.session_state.keys() - {KEY, "token"}:
        del st.session_state[key]
    threading.Timer(1, release_memory).start()  # once the page that held the old work is redrawn


def _how_long() -> str:
    seconds = KEEP_SECONDS.value
    span = counted(seconds // 60, "minute") if seconds >= 60 else counted(seconds, "second")
    if VISITORS.store:
        span = f"{KEEP_DAYS} days, on the server's disk,"
    return f"Your work is kept for {span} after you leave."
