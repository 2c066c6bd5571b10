import streamlit as st

from encexplorer.ui.diagnose import advice, drift, leakage, strength, summary
from encexplorer.ui.jobs import result_of
from encexplorer.ui.state import workspace
from encexplorer.ui.widgets import boundary, next_step, notices
from encexplorer.workspace.diagnosing import DiagnosisParts

TABS = {
    "Strength": strength.show_strength,
    "Leakage": leakage.show_leakage,
    "Drift": drift.show_drift,
    "Advice": advice.show_advice,
    "Profile": advice.show_profile,
}

st.title("Diagnose")
st.caption("Which columns carry signal, leak the target or drift, judged against chance.")
parts = DiagnosisParts(workspace())
findings = st.container()
with st.container():
    for job in parts.jobs.values():
        # A finished job may have no result, so its state says whether to go on.
        if not (complete := result_of(job, "Diagnosing") is not None or job.state == "done"):
            break

if parts.profiles:
    diagnosis = parts.diagnosis()
    with findings:
        summary.show_findings(parts, diagnosis, complete)
    tabs = st.tabs(list(TABS), key="diagnose-tab", on_change="rerun")
    for tab, show in zip(tabs, TABS.values(), strict=True):
        if tab.open:
            with tab, boundary():
                show(parts)
    # With one event, the first notice names it, as the Strength tab does.
    notices(diagnosis.notices if diagnosis.task == "multiclass" else diagnosis.notices[1:])

next_step("compare", "see which encoding scores best")
