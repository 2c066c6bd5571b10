import streamlit as st

from encexplorer.ui.data import columns, extras, files, target
from encexplorer.ui.state import workspace
from encexplorer.ui.widgets import next_step

space = workspace()

st.title("Data")
st.caption(
    "Models need numbers, not labels. Explore the ways to encode a table's categorical columns, "
    "measure which works best, and export it."
)
target.show_verdict(space)

st.subheader("1. Choose a table")
files.choose_table(space)

st.subheader("2. Say what to predict")
target.choose_target(space)

st.subheader("3. Check the columns")
columns.check_columns(space)

st.subheader("Optional")
extras.choose_helpers(space)
files.choose_test_table(space)

next_step("encode", "see what each encoding makes of a column")
