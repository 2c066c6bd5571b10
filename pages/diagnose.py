from encexplorer.ui.diagnose import advice, drift, leakage, rates, strength, summary, woe
from encexplorer.ui.state import show_tabs, workspace
from encexplorer.ui.widgets import next_step, page_title
from encexplorer.workspace.diagnosing import DiagnosisParts

parts = DiagnosisParts(workspace())
is_rate = parts.dataset.target.is_rate
tabs = {
    "Strength": strength.show_strength,
    **({"Rates": rates.show_level_rates} if is_rate else {"Weight of evidence": woe.show_woe}),
    "Leakage": leakage.show_leakage,
    "Drift": drift.show_drift,
    "Advice": advice.show_advice,
    "Profile": advice.show_profile,
}

page_title("Diagnose", "Signal, leaks and drift, judged against chance.")
findings = summary.show_summary(parts)
if parts.profiles:
    show_tabs("diagnose.tab", tabs, parts)
    summary.show_notes(parts, findings)

next_step("compare", "see which encoding scores best")
