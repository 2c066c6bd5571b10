"""The Strength tab: Information Value, or the deviance explained, by column."""

import pandas as pd
import streamlit as st

from encexplorer.diagnostics.charts import explained
from encexplorer.diagnostics.information import BANDS, Estimate, strength_measure
from encexplorer.reports.glossary import HELP, TERMS
from encexplorer.ui.diagnose.figures import show_measure
from encexplorer.ui.text import bold_list, counted
from encexplorer.workspace.diagnosing import DiagnosisParts


def show_strength(parts: DiagnosisParts) -> None:
    ivs, dropped = strongest_first(parts), parts.plan.dropped
    if not ivs:
        st.markdown("There are no features to measure. Give some columns a role on the Data page.")
        return
    kept = [name for name in ivs if name not in dropped]
    useful = [name for name in kept if ivs[name].strength != "none"]
    words = (
        f"{len(useful):,} of {counted(len(kept), 'column')} "
        f"{'says' if len(useful) == 1 else 'say'} something about the target"
        f"{f', led by {bold_list(useful[:3])}' if useful else ''}."
    )
    if gone := [name for name in ivs if name in dropped]:
        words += f" Dropped: {bold_list(gone, 3)}."
    measure = strength_measure(parts.dataset.target.task)
    held_out = TERMS[f"{measure}_held_out"]
    st.markdown(words, help=f"{HELP[measure]}\n\n**{held_out.heading}**: {held_out.meaning}")
    table = pd.DataFrame(
        [
            (name, "dropped" if name in gone else strength_of(iv), iv.net, iv.textbook, iv.noise)
            for name, iv in ivs.items()
        ],
        columns=["column", "strength", f"{measure}_held_out", measure, f"{measure}_noise"],
    )
    table["levels"] = [parts.profiles[name].levels for name in ivs]
    show_measure(table, measure, "strength", drawn=len(kept))


def strongest_first(parts: DiagnosisParts) -> dict[str, Estimate]:
    """The dropped columns come last."""
    ivs = {name: profile.iv for name, profile in parts.profiles.items() if profile.iv}
    dropped = parts.plan.dropped
    names = sorted(ivs, key=lambda name: (name in dropped, -ivs[name].real, -ivs[name].net))
    return {name: ivs[name] for name in names}


def strength_of(iv: Estimate) -> str:
    return explained(iv.strength, iv.net, BANDS[iv.measure])
