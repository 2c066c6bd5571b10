"""The Advice and Profile tabs."""

from functools import partial

import pandas as pd
import streamlit as st

from encexplorer.diagnostics.advice import plan_with_advice
from encexplorer.diagnostics.profile import Profile
from encexplorer.pipeline.encoding import Encoding, title_of
from encexplorer.pipeline.plan import describe_choice
from encexplorer.reports.phrases import names
from encexplorer.reports.tables import ReportTable
from encexplorer.ui.controls import key_about
from encexplorer.ui.report import show_terms
from encexplorer.ui.state import edit_button
from encexplorer.ui.text import counted
from encexplorer.ui.widgets import attempt
from encexplorer.workspace.diagnosing import DiagnosisParts
from encexplorer.workspace.edits import ApplyAdvice


def show_advice(parts: DiagnosisParts) -> None:
    space, plan, advice = parts.space, parts.plan, parts.advice()
    if not advice:
        st.markdown("There is no categorical column to encode. The Data page sets the roles.")
        return
    open_ = {n: one for n, one in advice.items() if plan_with_advice(plan, {n: one}) != plan}
    with st.container(horizontal=True, vertical_alignment="center"):
        follows = "Your plan follows all of the advice" + (
            ", and what you dropped stays dropped." if plan.dropped else "."
        )
        differs = f"The advice differs from your plan for {counted(len(open_), 'column')}."
        st.markdown(
            f"{differs if open_ else follows} These are rules of "
            "thumb: no encoder always wins, so measure it on the Compare page.",
            width="stretch",
        )
        edit_button("Apply all", ApplyAdvice(open_), type="primary", disabled=not open_)
    table = pd.DataFrame(
        {
            "column": list(advice),
            "plan": [describe_choice(plan[n]) if n in plan else "Passed through" for n in advice],
            "suggested": [_title(each.encoding) for each in advice.values()],
            "apply": ["Apply" if name in open_ else None for name in advice],
            "reason": [each.reason for each in advice.values()],
        }
    )

    key = key_about("diagnose-apply", list(advice))

    def apply_clicked() -> None:
        name = list(advice)[st.session_state[key]["row"]]
        space.apply(ApplyAdvice({name: advice[name]}))

    on_click = partial(attempt, apply_clicked)
    clicks = st.column_config.ButtonColumn("", on_click=on_click, key=key, width="small")
    advised = ReportTable(table.drop(columns="apply")).headed
    config = {"apply": clicks, "reason": st.column_config.Column("Reason", width=520)}
    show_terms(ReportTable(table, "advice"), 16, column_config=config, download=advised)


def _title(encoding: Encoding | None) -> str:
    return title_of(Encoding(encoding.name)) if encoding else "Drop"


def show_profile(parts: DiagnosisParts) -> None:
    st.markdown("The shape of each column, whatever the target.")
    fields = ["role", "levels", "missing", "single_rows", "dominant", "dominant_share"]
    table = pd.DataFrame(
        [
            (name, *(getattr(profile, field) for field in fields), _remarks(profile))
            for name, profile in parts.profiles.items()
        ],
        columns=["column", *fields, "remarks"],
    )
    show_terms(ReportTable(table, "profile"), 16)


def _remarks(profile: Profile) -> str:
    remarks = ["Looks like an ID"] * profile.id_like + ["Constant"] * (profile.levels == 1)
    if profile.duplicate_of:
        remarks.append(f"Duplicates {names([profile.duplicate_of])}")
    if profile.lookalikes:
        sets = counted(len(profile.lookalikes), "set")
        remarks.append(f"{sets} of lookalike labels, such as {names(profile.lookalikes[0], 2)}")
    return "; ".join(remarks)
