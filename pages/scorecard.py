import streamlit as st

from encexplorer.ui.jobs import result_of
from encexplorer.ui.scorecard import choices, downloads, results
from encexplorer.ui.state import show_tabs, workspace
from encexplorer.ui.widgets import next_step, page_link, verdict
from encexplorer.workspace.scorecards import scorecard_job

TABS = {
    "Points": results.show_points,
    "Columns": results.show_columns,
    "Bins": choices.choose_bins,
    "Performance": results.show_performance,
    "Cut-offs": results.show_cut_offs,
    "One row": results.show_row,
    "Download": downloads.show_downloads,
}

space = workspace()

st.title("Scorecard")
st.caption(
    "Whole points for each bin of each useful column. The card follows the plan's bins, groups and "
    "drops, and encodes everything by WOE."
)
if (task := space.dataset.target.task) != "binary":
    verdict(f"A scorecard needs a target with two classes, and this one is {task}.", "caution")
    page_link("data", "Choose another target under **Data**")
else:
    with st.container():
        if built := result_of(scorecard_job(space), "Building the card"):
            results.show_verdict(built)
    choices.choose_scale(space)
    # The editor stays in place while the card is rebuilt, and the other tabs wait for it.
    tabs = {title: show if built or title == "Bins" else None for title, show in TABS.items()}
    show_tabs("scorecard.tab", tabs, space, built)
    next_step("export", "download the encoding behind the plan")
