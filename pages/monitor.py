import streamlit as st

from encexplorer.ui.jobs import result_of
from encexplorer.ui.monitor import changes, checked, files
from encexplorer.ui.state import workspace
from encexplorer.ui.widgets import boundary, next_step, verdict
from encexplorer.workspace import monitoring

space = workspace()

st.title("Monitor")
st.caption("Whether new rows still suit a saved pipeline. The training table is not needed.")
saved, rows = monitoring.held(space, monitoring.PIPELINE), monitoring.held(space, monitoring.ROWS)
top = st.empty()
if not (saved and rows):
    with top:
        wanted = "a file of new rows" if saved else "a saved pipeline"
        verdict(f"Upload {wanted}{'' if saved or rows else ' and a file of new rows'} to check.")
files.ask_for_files(space)

if saved:
    pipeline = space.cached(monitoring.read_pipeline, saved.file)
    table = result_of(monitoring.rows_job(space, rows), "Reading") if rows else None
    if rows:
        files.show_reading(space, rows, table)
    if rows and table:
        target, time = files.ask_for_roles(space, pipeline, table)
        job = monitoring.check_job(space, pipeline, rows, target, time)
        if result := result_of(job, "Checking"):
            with top.container():
                checked.show_verdict(result)
            checked.show_check(result, rows.file.name)
        changes.show_refresh(monitoring.refresh_job(space, pipeline, rows, target), saved.file.name)
    with boundary():
        changes.show_other(space, pipeline)

next_step("learn", "see what drift does to an encoding")
