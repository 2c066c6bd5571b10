import streamlit as st

from encexplorer.ui.scorecard import applicant, choices, columns, downloads, rating, results
from encexplorer.ui.state import show_tabs, workspace
from encexplorer.ui.widgets import boundary, next_step, page_link, page_title, verdict
from encexplorer.workspace.scorecards import has_card

TABS = {
    "Points": results.show_points,
    "Columns": columns.show_columns,
    "Bins": choices.choose_bins,
    "Performance": results.show_performance,
    "Cut-offs": results.show_cut_offs,
    "Applicant": applicant.show_applicant,
    "Download": downloads.show_downloads,
}
RATING_TABS = {
    "Relativities": rating.show_relativities,
    "Bins": choices.choose_bins,
    "Actual against expected": rating.show_tenths,
    "Download": downloads.show_downloads,
}
EDITORS = ("Columns", "Bins")  # They stay in place while the card is rebuilt. The others wait.

space = workspace()
target = space.dataset.target

page_title("Scorecard", "A rating table." if target.is_rate else "Whole points for each bin.")
if not has_card(space):
    needs = "A scorecard needs a target with two classes, or a count or an amount"
    verdict(f"{needs}, and this one is {target.task}.", "caution")
    page_link("data", "Choose another target under **Data**")
elif target.is_rate:
    rated = None
    with st.container(), boundary():  # A refusal must not hide the way to bring a column back.
        rated = rating.judged_rating(space)
    rating.show_toolbar(space, rated)
    shown = {name: show if rated or name in EDITORS else None for name, show in RATING_TABS.items()}
    show_tabs("scorecard.tab", shown, space, rated)
    next_step("export", "download the encoding")
else:
    with st.container():
        built = results.judged_card(space)
    tabs = {title: show if built or title in EDITORS else None for title, show in TABS.items()}
    choices.show_toolbar(space, built)
    show_tabs("scorecard.tab", tabs, space, built)
    next_step("export", "download the encoding")
