"""The top of the page: the verdict and main downloads, then the plan, a preview and the check."""

from functools import partial

import streamlit as st

from encexplorer.export.checks import Check
from encexplorer.export.contents import Contents
from encexplorer.export.formats import to_zip
from encexplorer.export.saved import to_pickle
from encexplorer.export.summary import checks_table, leak_warning, plan_table, what_it_does
from encexplorer.ui.export.work import MODEL_KEY, Prepared, download
from encexplorer.ui.glossary import HELP
from encexplorer.ui.text import bold_list, counted, escape
from encexplorer.ui.widgets import page_link, show_table, verdict

_PREVIEW_COLUMNS = 60


def show_verdict(contents: Contents, checks: list[Check] | None) -> None:
    ready = f"**Your pipeline is ready.** {what_it_does(contents.fitted)}"
    if checks is None:
        verdict(ready)
    elif wrong := [c.format for c in checks if c.difference is not None and not c.passed]:
        verdict(
            f"Do not use the {bold_list(wrong)} export: loaded again, it gave other numbers than "
            "the pipeline. That is a fault in encexplorer. See the check below.",
            "bad",
        )
    else:
        *others, last = [check.format for check in checks if check.passed] or ["no export"]
        same = " and ".join(filter(None, [", ".join(others), last]))
        verdict(f"{ready} Loaded again, {same} gave the same numbers.", "good")


def show_cautions(contents: Contents) -> None:
    if warning := leak_warning(contents.fitted):
        verdict(escape(warning), "caution")
    diagnosis, used = contents.results.get("diagnosis"), contents.fitted.required
    if diagnosis is not None:
        leaks = diagnosis.columns.index[diagnosis.columns["leakage"] == "leak"]
        if leaking := [name for name in leaks if name in used]:
            verdict(
                f"The pipeline uses {bold_list(leaking)}, where Diagnose found a leak of the "
                "target. Drop what is not known before the outcome.",
                "caution",
            )


def main_downloads(contents: Contents | None) -> None:
    """The switch is drawn even while there is nothing to download, so that it can be undone."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if contents is not None:
            download(
                "Download pickle",
                "pipeline.pkl",
                partial(to_pickle, contents.encoder),
                type="primary",
                help="The fitted scikit-learn transformer.",
            )
            download(
                "Download everything (zip)",
                "pipeline.zip",
                partial(to_zip, contents),
                help="Every format below, a usage note, and the command that reproduces them.",
            )
        st.toggle(
            "Include a LightGBM model",
            key=MODEL_KEY,
            persist_state="session",
            help="Trains LightGBM, with Compare's default settings, on all the encoded training "
            "rows. The pickle and the JSON can then predict from raw rows.",
        )


def show_plan(contents: Contents, prepared: Prepared) -> None:
    plan, preview = st.tabs(["Plan", "Preview"])
    terms = {"Encoding": "encoding", "Scheme": "scheme", "Levels": "level", "Outputs": "width"}
    terms["An unseen level gets"] = "unseen"
    with plan:
        config = {name: st.column_config.Column(help=HELP[term]) for name, term in terms.items()}
        table = plan_table(contents.fitted)
        height = int(min(len(table) + 1, 8.5) * 35) + 3  # Half a row shows that there are more.
        show_table(table, "plan", column_config=config, height=height)
        page_link("encode", "Change the plan on Encode")
    with preview:
        rows = prepared.preview
        cut = f", and {_PREVIEW_COLUMNS} of its {rows.shape[1]:,} columns"
        st.caption(
            f"The first {counted(len(rows), 'row')} of the encoded training table"
            f"{cut * (rows.shape[1] > _PREVIEW_COLUMNS)}. The whole is under Encoded data, below."
        )
        show_table(rows.iloc[:, :_PREVIEW_COLUMNS], "preview", download=rows, height=283)


def show_checks(checks: list[Check]) -> None:
    st.caption(
        "Each export was written, loaded again and compared with `transform`, on training rows, "
        "a row of unseen levels and a row of missing values."
    )
    gap = st.column_config.Column(help="Up to 1e-9 counts as the same: it is only rounding.")
    show_table(checks_table(checks), "check", column_config={"Largest difference": gap})
