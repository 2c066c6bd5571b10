"""The top of the page: the verdict, and the findings behind it."""

import streamlit as st

from encexplorer.diagnostics.diagnosis import Diagnosis
from encexplorer.diagnostics.findings import Finding
from encexplorer.pipeline.plans import DROP
from encexplorer.ui.diagnose.study import Study
from encexplorer.ui.state import Workspace
from encexplorer.ui.text import counted, escape, shorten
from encexplorer.ui.widgets import attempt, verdict

MOST_OPEN, MOST_FOLDED = 4, 30
_MARKS = {
    "bad": ":red[:material/error:]",
    "caution": ":orange[:material/warning:]",
    "info": ":gray[:material/info:]",
}


def drop(space: Workspace, name: str) -> None:
    """A categorical column is dropped in the plan. Any other can only be ignored."""
    if name in space.dataset.categorical:
        space.assign(name, DROP)
    else:
        space.set_role([name], "ignored")


def show_findings(study: Study, diagnosis: Diagnosis, complete: bool) -> None:
    dropped = {name for name, choice in study.space.old_plan.items() if choice == DROP}
    findings = [f for f in diagnosis.findings if not (f.columns and set(f.columns) <= dropped)]
    serious, others = (sum(f.severity == kind for f in findings) for kind in ("bad", "caution"))
    so_far = "" if complete else " so far"
    if serious:
        more = f", and {counted(others, 'thing')} to check" if others else ""
        verdict(f"Found {counted(serious, 'serious problem')}{more}{so_far}.", "bad")
    elif others:
        verdict(f"Nothing serious{so_far}, but {counted(others, 'thing')} to check.", "caution")
    else:
        verdict(_all_clear(study, so_far, bool(dropped)), "good")
    shown = len(findings) if len(findings) <= MOST_OPEN + 1 else MOST_OPEN
    for finding in findings[:shown]:
        _show_finding(study, finding)
    if rest := findings[shown:]:
        with st.expander(counted(len(rest), "more finding")):
            for finding in rest[:MOST_FOLDED]:
                _show_finding(study, finding)
            if rest[MOST_FOLDED:]:
                st.caption(f"The tabs below have the other {len(rest) - MOST_FOLDED:,}.")


def _all_clear(study: Study, so_far: str, some_dropped: bool) -> str:
    which = "column in the plan" if some_dropped else "column"
    if study.drift is None:
        return f"No {which} leaks the target."
    if study.choice.kind in ("test", "time"):
        return f"No {which} leaks the target, and nothing drifts{so_far}."
    return f"No {which} leaks the target. To look for drift, add a test table or a time column."


def _show_finding(study: Study, finding: Finding) -> None:
    words = f"{_MARKS[finding.severity]} **{escape(finding.headline)}** {escape(finding.detail)}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(words, width="stretch")
        name = next(iter(finding.columns), "")
        if finding.topic == "leak" and study.profiles[name].is_feature:
            st.button(
                f"Drop {escape(shorten(name, 24))}",
                key=f"drop-{name}",
                type="primary" if finding.severity == "bad" else "secondary",
                size="small",
                on_click=attempt,
                args=(drop, study.space, name),
            )
