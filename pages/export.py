import streamlit as st

from encexplorer.ui.export import formats, overview, reuse, work
from encexplorer.ui.state import workspace
from encexplorer.ui.widgets import boundary, next_step

space = workspace()

st.title("Export")
st.caption("Take the fitted plan with you: to a notebook, a service or a database.")
contents = prepared = None
with st.container(), boundary():
    prepared = work.prepare(space)
    headline = st.empty()
    if prepared:
        contents = work.contents_of(space, prepared, formats.chosen_sql(space))
        with headline:
            overview.show_verdict(contents, checks=None)
        overview.show_cautions(contents)
if space.dataset.categorical:
    overview.main_downloads(contents)

if prepared and contents:
    overview.show_plan(contents, prepared)

    st.subheader("Choose a format")
    formats.show_formats(space, contents)

    st.subheader("Check")
    if checks := work.check(space, prepared):
        overview.show_checks(checks)
        with headline:
            overview.show_verdict(contents, checks)

st.subheader("Encode a new file, or restore a saved plan")
reuse.show_reuse(space, contents.encoder if contents else None)

next_step("learn", "see why encodings leak, and how the schemes prevent it")
