import streamlit as st

from encexplorer.ui.jobs import result_of
from encexplorer.ui.scorecard import choices, downloads, results
from encexplorer.ui.state import viewed, workspace
from encexplorer.ui.widgets import boundary, next_step, page_link, verdict
from encexplorer.workspace.scorecards import scorecard_job

RESULTS = {
    "Points": results.show_points,
    "Columns": results.show_columns,
    "Performance": results.show_performance,
    "Cut-offs": results.show_cut_offs,
    "One row": results.show_row,
    "Download": downloads.show_downloads,
}
TABS = [*list(RESULTS)[:2], "Bins", *list(RESULTS)[2:]]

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
    tabs = st.tabs(TABS, **viewed("scorecard.tab", space.view.get("scorecard.tab", TABS[0], TABS)))
    for tab, title in zip(tabs, TABS, strict=True):
        if tab.open:
            with tab, boundary():
                if title not in RESULTS:  # The editor stays in place while the card is rebuilt.
                    choices.choose_bins(space)
                elif built:
                    RESULTS[title](space, built)
    next_step("export", "download the encoding behind the plan")
