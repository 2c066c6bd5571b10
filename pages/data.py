import streamlit as st

from encexplorer.ui.data import columns, extras, files, first_run, offers, target, timing
from encexplorer.ui.state import workspace
from encexplorer.ui.widgets import next_step, page_title

space = workspace()

page_title("Data", "Turn a table's labels into numbers for a model.")
opening = st.container()
files.choose_table(space)
left, right = st.columns(2, gap="large")
with left:
    target.choose_target(space)
    found = first_run.offer_first_run(space)
with right:
    target.show_distribution(space)
with opening:
    findings = first_run.show_summary(space, found) if found else target.show_goal(space)

files.show_reading(space)
offers.offer_mends(space, findings.actions)
timing.choose_timing(space)
columns.check_columns(space)
extras.choose_helpers(space)
files.choose_test_table(space)

next_step("encode", "try encodings on a column")
