"""Using a pipeline here: restoring a saved one's plan, and encoding a new file."""

from dataclasses import dataclass, replace
from functools import partial

import pandas as pd
import streamlit as st

from encexplorer.export.applying import Applier
from encexplorer.export.fitting import saved_plan, saved_roles
from encexplorer.export.saved import from_json
from encexplorer.export.tables import table_file
from encexplorer.pipeline.plans import describe_plan
from encexplorer.pipeline.table_encoder import TableEncoder
from encexplorer.reading.table import read_table
from encexplorer.ui.export.work import download, result_of
from encexplorer.ui.jobs import Job
from encexplorer.ui.state import Workspace
from encexplorer.ui.text import bold, escape, shorten
from encexplorer.ui.widgets import attempt, boundary, notices, verdict

_SHOWN_ROWS, _SHOWN_COLUMNS = 100, 60


@dataclass(frozen=True, eq=False)
class _Encoded:
    rows: pd.DataFrame
    applier: Applier
    notices: list[str]


def show_reuse(space: Workspace, present: TableEncoder | None) -> None:
    left, right = st.columns(2)
    saved = left.file_uploader(
        "A saved pipeline (JSON)",
        type="json",
        key="export-saved",
        help="Restore its plan, or encode a file with it in place of the pipeline above. A pickle "
        "is never accepted, because it can run code.",
    )
    file = right.file_uploader(
        "A new file to encode",
        key="export-new-file",
        help="CSV, Excel, Parquet or JSON Lines. Columns are matched by name. For a very large "
        "file, use the command `encexplorer apply`.",
    )
    encoder, source = present, "the pipeline above"
    with boundary():
        if saved is not None:
            encoder = space.memo(("saved", saved.file_id), lambda: from_json(saved.getvalue()))
            source = bold(saved.name)
            _offer_plan(space, encoder, source)
        if file is not None and encoder is not None:
            work = partial(_encode, encoder, file.getvalue(), file.name)
            done = result_of(space, "export-apply", "Encoding", work, (encoder, file.file_id))
            if done is not None:
                _show_encoded(done, f"{bold(file.name)}, with {source}")


def _offer_plan(space: Workspace, encoder: TableEncoder, source: str) -> None:
    fitted = encoder._fitted
    plan = saved_plan(fitted)
    st.markdown(f"The plan of {source}: {escape(shorten(describe_plan(plan), 300))}.")
    features = [one.name for one in fitted.inputs]
    if space.old_plan != plan or set(space.dataset.X.columns) != set(features):
        st.button(
            "Restore this plan",
            on_click=attempt,
            args=(restore, space, encoder),
            help="Takes its encodings, column roles and seed, and fits them to the open table.",
        )
        return
    st.caption(":material/check: This is the plan in use, fitted to the open table.")
    if encoder.positive_ not in (None, space.dataset.target.event):
        notices([f"Its event was {encoder.positive_!r}, which is not the event chosen on Data."])


def restore(space: Workspace, encoder: TableEncoder) -> None:
    fitted = encoder._fitted
    roles = saved_roles(fitted, space.dataset.roles)
    # Dates and IDs are out of the features already, and keep their more telling roles.
    unchanged = [name for name, role in space.dataset.roles.items() if role in ("date", "id")]
    roles |= {name: space.dataset.roles[name] for name in unchanged if roles[name] == "ignored"}
    setup = replace(
        space.setup, roles={**space.setup.roles, **roles}, seed=fitted.seed, normalize=()
    )
    dataset = space.train.dataset(setup, space.test)
    plan = saved_plan(fitted, among=dataset.categorical)
    space.change_setup(roles=setup.roles, seed=setup.seed, normalize=())
    space.set_plan(plan)


def _encode(encoder: TableEncoder, content: bytes, name: str, _: Job) -> _Encoded:
    applier = Applier(encoder)
    table = read_table(content, name=name, like=applier.kinds)
    applier.keep = [column for column in table.frame.columns if column not in applier.kinds]
    return _Encoded(applier.encode(table.frame), applier, table.notices)


def _show_encoded(done: _Encoded, source: str) -> None:
    applier, rows = done.applier, done.rows
    verdict(f"{source}. {applier.verdict}", "caution" if applier.notices else "good")
    shares = sorted(applier.unseen_shares.items(), key=lambda item: -item[1])
    unseen = ", ".join(f"{name} {share:.1%}" for name, share in shares[:6] if share)
    remarks = [f"Share of rows with an unseen level: {unseen}."] * bool(unseen)
    remarks += ["Columns that the pipeline does not use were copied in front."] * bool(applier.keep)
    notices([*applier.notices, *remarks, *done.notices])
    st.dataframe(
        rows.iloc[:_SHOWN_ROWS, :_SHOWN_COLUMNS], hide_index=True, height=248, placeholder=""
    )
    with st.container(horizontal=True):
        download("Encoded file as CSV", "encoded.csv", partial(table_file, rows, "csv"))
        download("Encoded file as Parquet", "encoded.parquet", partial(table_file, rows, "parquet"))
