"""A page's verdict, and the project's open findings with the buttons that close them."""

from collections.abc import Sequence

import streamlit as st

from encexplorer.reports.findings import Finding, Remedy
from encexplorer.reports.report import Tone, judge
from encexplorer.ui.controls import key_about
from encexplorer.ui.jobs import result_of
from encexplorer.ui.state import edit_button
from encexplorer.ui.text import counted, escape, shorten
from encexplorer.ui.widgets import button, verdict
from encexplorer.workspace import Edit, Workspace
from encexplorer.workspace.edits.findings import acceptance, remedy_edits
from encexplorer.workspace.exploring import titles
from encexplorer.workspace.findings import Findings, finding_key, open_findings

_MOST_SHOWN, _MOST_EXPLAINED, _MOST_FOLDED = 1, 2, 30
_MARKS = {
    "bad": ":red[:material/error:]",
    "caution": ":orange[:material/warning:]",
    "info": ":gray[:material/info:]",
}
_REMEDIES = {
    "drop": "Drop {}",
    "keep": "Keep {}",
    "merge_lookalikes": "Merge them",
    "bin_special": "Give the codes a bin",
    "use_scheme": "Use K-fold",
    "order_by_time": "Validate on later rows",
}


def checked_findings(space: Workspace, also: Sequence[Finding] = ()) -> Findings:
    """It starts the checks that are due, and shows their progress. Call it once in a page."""
    awaited = open_findings(space).awaited
    with st.container():
        for job in awaited:
            if job.state == "new":
                job.start()
        for job in awaited:
            if result_of(job, "Checking the columns") is None:
                break
    return open_findings(space, also)


def show_verdict(
    space: Workspace,
    findings: Findings,
    markdown: str,
    tone: Tone = "good",
    explained: bool = False,
) -> None:
    """The page's own sentence, in no better a tone than the findings allow, and then those."""
    verdict(f"{_count(findings.open)} {markdown}".strip(), findings.tone(tone))
    shown = _MOST_EXPLAINED if explained else _MOST_SHOWN
    shown += len(findings.open) == shown + 1  # A fold is as tall as one.
    for finding in findings.open[:shown]:
        show_finding(space, finding, explained)
    if rest := findings.open[shown:]:
        with st.expander(counted(len(rest), "more finding")):
            show_findings(space, rest)


def show_findings(space: Workspace, findings: Sequence[Finding]) -> None:
    for finding in findings[:_MOST_FOLDED]:
        show_finding(space, finding)
    if len(findings) > _MOST_FOLDED:
        st.caption(f"The other {len(findings) - _MOST_FOLDED:,} follow as you close these.")


def show_finding(space: Workspace, finding: Finding, explained: bool = True) -> None:
    """Unless it is `explained`, its detail is in a tooltip."""
    key = key_about("finding", (finding_key(finding), finding.headline))
    if explained:
        words, side = st.columns([3, 1], vertical_alignment="center")
        words.markdown(finding_text(finding))
        row = side.container(horizontal=True, gap="xsmall")
    else:
        row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
        headline = f"{_MARKS[finding.severity]} {escape(finding.headline)}"
        row.markdown(headline, width="content", help=escape(finding.detail))
    with row:
        if finding.remedy:
            _remedy_button(space, finding.remedy, key, finding.severity == "bad")
        if finding.severity != "info":
            label = "Keep" if finding.topic == "leak" else "Accept"
            edit_button(label, acceptance(finding), key, size="small")


def finding_text(finding: Finding) -> str:
    return f"{_MARKS[finding.severity]} {_words(finding)}"


def warn_of(findings: Sequence[Finding]) -> None:
    """Those that are about one result, and not about the project."""
    for finding in findings:
        verdict(_words(finding), "caution")


def _count(findings: Sequence[Finding]) -> str:
    """Never "nothing serious", which a possible leak may well be."""
    words, tone = judge(findings, "")
    if tone == "caution":
        doubts = sum(finding.severity == "caution" for finding in findings)
        words = f"Found {counted(doubts, 'thing')} to check."
    return words and f"**{words}**"


def _words(finding: Finding) -> str:
    return f"**{escape(finding.headline)}** {escape(finding.detail)}"


def _remedy_button(space: Workspace, remedy: Remedy, key: str, is_urgent: bool) -> None:
    if edits := remedy_edits(remedy):
        named = escape(shorten(titles(remedy.sources), 24))
        label, kind = _REMEDIES[remedy.action].format(named), ("secondary", "primary")[is_urgent]
        button(label, _apply_all, space, edits, key=key, type=kind, size="small")


def _apply_all(space: Workspace, edits: Sequence[Edit]) -> None:
    with space.one_step(edits[0].label):
        for edit in edits:
            space.apply(edit)
