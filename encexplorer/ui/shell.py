"""What surrounds every page: navigation, the sidebar and the error boundary."""

import streamlit as st

from encexplorer.pipeline.plans import describe_plan
from encexplorer.ui.routes import HOME, ROUTES
from encexplorer.ui.state import Workspace, workspace
from encexplorer.ui.text import counted, escape, shorten
from encexplorer.ui.uploads import open_new_uploads
from encexplorer.ui.widgets import boundary, show_refusal

# Streamlit's own margins and headings leave a laptop little room for the verdict and picture.
_STYLE = """<style>
[data-testid=stMainBlockContainer] { padding: 2.5rem 3rem 4rem; max-width: 1400px; }
[data-testid=stMain] h1 { font-size: 2.1rem; padding-bottom: 0; }
[data-testid=stMain] h3 { font-size: 1.35rem; }
[data-testid=stHeader] { background: transparent; }
[data-testid=stSidebarUserContent] p { margin-bottom: 0.5rem; line-height: 1.35; }
</style>"""
_BARS = '<path fill="#2383C4" d="M0 10h4v8H0zM7 0h4v18H7zM14 6h4v12h-4z"/>'
_NAME = (
    '<text x="25" y="16" fill="#2383C4" font-family="sans-serif" font-size="18">encexplorer</text>'
)
_SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} 22">{}</svg>'


def draw() -> None:
    # Before the navigation, or the browser would fetch the page's icon from an outside host.
    st.set_page_config(page_icon=_SVG.format(18, _BARS), layout="wide")
    pages = [
        st.Page(route.file, title=route.title, icon=route.icon, default=route.name == HOME)
        for route in ROUTES.values()
    ]
    page = st.navigation(pages)
    st.set_page_config(page_title=f"{page.title} · encexplorer")
    st.logo(_SVG.format(140, _BARS + _NAME))
    st.html(_STYLE)
    show_refusal()
    with boundary():
        space = workspace()
        open_new_uploads(space)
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
    setup, plan = space.setup, space.plan
    facts = {
        "Table": f"{shorten(space.name)} · {counted(len(dataset.frame), 'row')}",
        "Test table": space.test and shorten(space.test.name),
        "Target": shorten(setup.target),
        "Task": target.task.capitalize(),
        "Event": shorten(target.event) if target.task == "binary" else None,
        "Group": setup.group and shorten(setup.group),
        "Time": setup.time and shorten(setup.time),
        "Weight": setup.weight and shorten(setup.weight),
        "Encoding plan": shorten(describe_plan(plan), 200) if plan else "Nothing to encode",
    }
    return "\n\n".join(
        f":gray[:small[{name}]]  \n{escape(fact)}" for name, fact in facts.items() if fact
    )
