import streamlit as st

from encexplorer.ui.diagnose import advice, drift, leakage, strength, summary
from encexplorer.ui.diagnose.study import Study
from encexplorer.ui.state import workspace
from encexplorer.ui.widgets import boundary, next_step, notices

TABS = {
    "Strength": strength.show_strength,
    "Leakage": leakage.show_leakage,
    "Drift": drift.show_drift,
    "Advice": advice.show_advice,
    "Profile": advice.show_profile,
}

space = workspace()

st.title("Diagnose")
st.caption("Which columns carry signal, leak the target or drift, judged against chance.")
study = Study(space)
findings = st.container()
with st.container():
    complete = study.measure()

if study.profiles:
    space.results["diagnosis"] = diagnosis = study.diagnosis()
    with findings:
        summary.show_findings(study, diagnosis, complete)
    tabs = st.tabs(list(TABS), key="diagnose-tab", on_change="rerun")
    for tab, show in zip(tabs, TABS.values(), strict=True):
        if tab.open:
            with tab, boundary():
                show(study)
    notices(diagnosis.notices)

next_step("compare", "see which encoding scores best")
