import streamlit as st

from encexplorer.ui.diagnose import advice, drift, leakage, strength, summary
from encexplorer.ui.jobs import result_of
from encexplorer.ui.state import show_tabs, workspace
from encexplorer.ui.widgets import next_step, notices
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
    show_tabs("diagnose.tab", TABS, parts)
    # With one event, the first notice names it, as the Strength tab does.
    notices(diagnosis.notices if diagnosis.task == "multiclass" else diagnosis.notices[1:])

next_step("compare", "see which encoding scores best")
