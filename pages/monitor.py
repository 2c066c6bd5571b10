import streamlit as st

from encexplorer.monitoring.result import CheckResult
from encexplorer.ui.jobs import result_of
from encexplorer.ui.monitor import changes, checked, files
from encexplorer.ui.state import workspace
from encexplorer.ui.widgets import next_step, page_title
from encexplorer.workspace import monitoring
from encexplorer.workspace.uploads import held

space = workspace()

page_title("Monitor", "Do new rows still suit a pipeline?")
saved, rows = held(space, monitoring.PIPELINE), held(space, monitoring.ROWS)
top = st.container()
if not (saved and rows):
    files.ask_for_files(space, top)
if saved:
    pipeline = space.cached(monitoring.read_pipeline, saved.file)
    if rows and (choices := files.review_files(space, top, saved, rows)):
        fail_on, target, time = choices
        with top:
            job = monitoring.check_job(space, pipeline, rows, fail_on, target, time)
            if result := result_of(job, "Checking"):
                report = space.cached(CheckResult.report, result, rows.file.name)
                checked.show_verdict(report)
            buttons = st.container(horizontal=True)
            if pipeline.histories:
                update = monitoring.update_job(space, pipeline, rows, target)
                changes.show_update(update, saved.file.name, buttons)
            refresh = monitoring.refresh_job(space, pipeline, rows, target)
            changes.show_refresh(refresh, saved.file.name, buttons, not pipeline.histories)
            if result:
                with buttons:
                    checked.report_button(report)
                checked.show_check(result)
    changes.show_other(space, pipeline)

next_step("learn", "about drift")
