"""What surrounds every page: navigation, the sidebar and the error boundary."""

import streamlit as st

from encexplorer.pipeline.plans import describe_plan
from encexplorer.ui.routes import HOME, ROUTES
from encexplorer.ui.state import Workspace, workspace
from encexplorer.ui.text import counted, escape, shorten
from encexplorer.ui.widgets import boundary, show_refusal

# Streamlit's own margins and headings leave a laptop little room for the verdict and picture.
_STYLE = """<style>
[data-testid=stMainBlockContainer] { padding: 2.5rem 3rem 4rem; max-width: 1400px; }
[data-testid=stMain] h1 { font-size: 2.1rem; padding-bottom: 0; }
[data-testid=stMain] h3 { font-size: 1.35rem; }
[data-testid=stHeader] { background: transparent; }
</style>"""


def draw() -> None:
    pages = [
        st.Page(route.file, title=route.title, icon=route.icon, default=route.name == HOME)
        for route in ROUTES.values()
        if route.file.exists()
    ]
    page = st.navigation(pages)
    # An emoji or a Material icon here would make the browser fetch it from an outside host.
    icon = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><path fill="#2383C4" d="{}"/>'
    st.set_page_config(
        page_title=f"{page.title} · encexplorer",
        page_icon=icon.format("M0 5h2v4H0zM3.5 0h2v9h-2zM7 3h2v6H7z") + "</svg>",
        layout="wide",
    )
    st.html(_STYLE)
    show_refusal()
    with boundary():
        space = workspace()
        summary = st.sidebar.empty()
        # Drawn before the page, which may be slow or stop early, and after, as it may have
        # changed the plan.
        summary.markdown(_summary(space))
        with boundary():
            page.run()
        summary.markdown(_summary(space))


def _summary(space: Workspace) -> str:
    dataset = space.dataset
    target = dataset.target
    setup = space.setup
    facts = {
        "Table": f"{shorten(space.name)} · {counted(len(dataset.frame), 'row')}",
        "Test table": space.test and shorten(space.test.name),
        "Target": shorten(setup.target),
        "Task": target.task.capitalize(),
        "Event": shorten(target.event) if target.task == "binary" else None,
        "Group": setup.group and shorten(setup.group),
        "Time": setup.time and shorten(setup.time),
        "Weight": setup.weight and shorten(setup.weight),
        "Plan": shorten(describe_plan(space.plan), 200) if space.plan else "Nothing to encode",
    }
    return "\n\n".join(
        f":gray[:small[{name}]]  \n{escape(fact)}" for name, fact in facts.items() if fact
    )
