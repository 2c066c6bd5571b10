"""The Advice and Profile tabs."""

import pandas as pd
import streamlit as st

from encexplorer.diagnostics.advice import advise
from encexplorer.diagnostics.adviser import Advice
from encexplorer.diagnostics.findings import names
from encexplorer.diagnostics.profile import Profile
from encexplorer.pipeline.encoding import Encoding, title_of
from encexplorer.pipeline.plans import describe_choice
from encexplorer.ui.diagnose.study import Study
from encexplorer.ui.diagnose.summary import drop
from encexplorer.ui.diagnose.terms import show_terms, tall
from encexplorer.ui.state import Workspace
from encexplorer.ui.text import counted
from encexplorer.ui.widgets import attempt

_CLICK = "diagnose-apply"


def show_advice(study: Study) -> None:
    space = study.space
    drift = study.drift if study.choice.kind in ("test", "time") else None
    orders = space.sample.orders if space.sample else None
    advice = advise(study.dataset, study.profiles, drift, orders)
    if not advice:
        st.markdown("There is no categorical column to encode. The Data page sets the roles.")
        return
    plan = space.old_plan
    open_ = {
        n: each
        for n, each in advice.items()
        if plan.get(n) not in ((each.encoding or "drop"), [(each.encoding or "drop")])
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        differs = f"The advice differs from your plan for {counted(len(open_), 'column')}."
        st.markdown(
            f"{differs if open_ else 'Your plan follows all of the advice.'} These are rules of "
            "thumb: no encoder always wins, so measure it on the Compare page.",
            width="stretch",
        )
        st.button(
            "Apply all",
            type="primary",
            disabled=not open_,
            on_click=attempt,
            args=(apply, space, open_),
        )
    table = pd.DataFrame(
        {
            "column": list(advice),
            "planned": [
                describe_choice(plan[n]) if n in plan else "Passed through" for n in advice
            ],
            "suggested": [_title(each.encoding or "drop") for each in advice.values()],
            "apply": ["Apply" if name in open_ else None for name in advice],
            "reason": [each.reason for each in advice.values()],
        }
    )

    def apply_clicked() -> None:
        name = list(advice)[st.session_state[_CLICK]["row"]]
        attempt(apply, space, {name: advice[name]})

    button = st.column_config.ButtonColumn("", on_click=apply_clicked, key=_CLICK, width="small")
    show_terms(table, "advice", column_config={"apply": button}, height=tall(table))


def apply(space: Workspace, advice: dict[str, Advice]) -> None:
    categorical = set(space.dataset.categorical)
    space.set_plan(
        space.old_plan
        | {n: (each.encoding or "drop") for n, each in advice.items() if n in categorical}
    )
    for name in advice.keys() - categorical:
        drop(space, name)


def _title(choice: Encoding | str) -> str:
    return "Drop" if isinstance(choice, str) else title_of(Encoding(choice.name))


def show_profile(study: Study) -> None:
    st.markdown("The shape of each column, whatever the target.")
    fields = ["role", "levels", "missing", "single_rows", "dominant", "dominant_share"]
    table = pd.DataFrame(
        [
            (name, *(getattr(profile, field) for field in fields), _remarks(profile))
            for name, profile in study.profiles.items()
        ],
        columns=["column", *fields, "remarks"],
    )
    show_terms(table, "profile", height=tall(table))


def _remarks(profile: Profile) -> str:
    remarks = ["Looks like an ID"] * profile.id_like + ["Constant"] * (profile.levels == 1)
    if profile.duplicate_of:
        remarks.append(f"Duplicates {names([profile.duplicate_of])}")
    if profile.lookalikes:
        sets = counted(len(profile.lookalikes), "set")
        remarks.append(f"{sets} of lookalike labels, such as {names(profile.lookalikes[0], 2)}")
    return "; ".join(remarks)
