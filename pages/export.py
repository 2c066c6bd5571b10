import streamlit as st

from encexplorer.ui.export import destination, extras, overview, reuse
from encexplorer.ui.jobs import result_of
from encexplorer.ui.state import show_tabs, workspace
from encexplorer.ui.widgets import boundary, next_step, page_title
from encexplorer.workspace.exporting import bundle_of, check_job, pipeline_job, wants_model

space = workspace()

page_title("Export", "Take the pipeline with you.")
headline = st.container()
fit = None
with headline, boundary():
    fit = result_of(pipeline_job(space), "Fitting the plan" + " and the model" * wants_model(space))
format = destination.choose_destination(space)

if fit:
    bundle = bundle_of(space, fit.training)
    main_action, picture = st.columns([3, 2])
    checks = result_of(check_job(space, fit.training), "Checking the exports")
    with headline:
        overview.show_readiness(space, bundle, checks)
    with main_action, boundary():
        destination.show_download(space, format, bundle)
    with picture:
        overview.show_plan(fit)
    tabs = {
        "Preview": lambda: overview.show_preview(fit),
        "Check": lambda: overview.show_checks(checks),
        "Documents": lambda: extras.show_documents(bundle),
        "Encoded data": lambda: extras.show_data(space, bundle),
        "Plan as code": lambda: extras.show_plan_code(bundle),
        "Use it here": lambda: reuse.show_reuse(space, bundle.pipeline),
    }
    show_tabs("export.tab", tabs)
else:
    reuse.show_reuse(space, None)

next_step("monitor", "check new rows")
