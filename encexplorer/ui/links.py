"""On a sample or the opened table, the page's address is a link that shows others the same."""

import json

import streamlit as st

from encexplorer.ui.routes import PAGE_ICONS
from encexplorer.ui.visitors import VISITORS
from encexplorer.ui.widgets import attempt
from encexplorer.workspace import Workspace
from encexplorer.workspace.opening import LINK_PARAMETERS, follow_link, link_to
from encexplorer.workspace.visitors import Visit

# Learn has readable links of its own, and Monitor shows only uploads.
_UNLINKED = ("learn", "monitor")
# Not st.query_params, whose every change would be one more stop for the Back button.
_REPLACE_ADDRESS = """<script>{
  const [url, link, page] = [new URL(location.href), %s, %s];
  for (const name in link) {
    if (link[name]) url.searchParams.set(name, link[name]); else url.searchParams.delete(name);
  }
  history.replaceState(history.state, "", url);
}</script>"""


def follow_address(visit: Visit, space: Workspace) -> None:
    """For a tab that has just been opened, reloaded or reconnected."""
    link = {name: st.query_params.pop(name) for name in LINK_PARAMETERS if name in st.query_params}
    if not link:
        return
    if link not in visit.links:
        _follow(space, link)
        visit.stand_in = visit.stand_in and space.project  # It is not the visitor's own edit.
    elif not any(link == link_to(space, page) for page in PAGE_ICONS):
        # The visitor's own old address, as in a tab that fell behind, must not undo their work.
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown("The address was of an earlier state of your project.", width="content")
            st.button("Go back to it", on_click=_follow, args=(space, link), size="small")


def _follow(space: Workspace, link: dict[str, str]) -> None:
    public = VISITORS.opened.project.files if VISITORS.opened else []
    before, had_work = space.project, space.history.to_undo or space.project.uploads
    if attempt(follow_link, space, link, public) and had_work and space.project != before:
        st.toast("You followed a link. **Undo** brings your own project back.", duration="long")


def write_address(visit: Visit, space: Workspace, page: str) -> None:
    link = {} if page in _UNLINKED else link_to(space, page)
    visit.note_address(link)
    parameters = json.dumps({name: link.get(name) for name in LINK_PARAMETERS})
    st.html(_REPLACE_ADDRESS % (parameters, json.dumps(page)), unsafe_allow_javascript=True)
