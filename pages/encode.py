import streamlit as st

from encexplorer.ui.encode.bench import TABS, bench_of
from encexplorer.ui.encode.explore import explore
from encexplorer.ui.encode.preview import show_preview
from encexplorer.ui.encode.whole_plan import show_plan
from encexplorer.ui.state import workspace
from encexplorer.ui.widgets import boundary, controlled, next_step, page_link, verdict

space = workspace()
bench = bench_of(space)

st.title("Encode")
st.caption(
    "An encoding turns each label into numbers. What you choose here is the plan, which carries "
    "on to Compare and Export."
)
if space.dataset.categorical:
    tabs = st.tabs(
        TABS,
        key=controlled("encode-tab", bench.tab),
        on_change=lambda: setattr(bench, "tab", st.session_state["encode-tab"]),
    )
    for tab, draw in zip(tabs, (explore, show_plan, show_preview), strict=True):
        if tab.open:
            with tab, boundary():
                draw(bench)
    next_step("diagnose", "see which columns carry signal, leak or drift")
else:
    verdict("The table has no categorical columns, so there is nothing to encode.", "caution")
    page_link("data", "If some numbers are really codes, mark them as categorical under **Data**")
