"""Column roles."""

import pandas as pd
import streamlit as st

from encexplorer.core.text import level_key, tidy_label
from encexplorer.dataset.dataset import Dataset
from encexplorer.reports.glossary import HELP
from encexplorer.ui.data.files import show_preview
from encexplorer.ui.state import all_tabs, draft, drafted, pick
from encexplorer.ui.text import bold_list, shorten
from encexplorer.ui.widgets import button, show_table
from encexplorer.workspace import Workspace
from encexplorer.workspace.edits import SetRole
from encexplorer.workspace.suggestions import merged_columns
from encexplorer.workspace.tables import LoadedTable

_COLUMNS, _ROLE = "data.role_columns", "data.role"
ROLES = {
    "categorical": "Categorical",
    "numeric": "Numeric",
    "date": "Date",
    "id": "ID",
    "ignored": "Ignored",
}


def check_columns(space: Workspace) -> None:
    if ids := [name for name, role in space.dataset.roles.items() if role == "id"]:
        st.markdown(f"IDs stay out of the features: {bold_list(ids)}.")
    if dates := [name for name in space.dataset.dates if name not in space.plan.columns]:
        st.markdown(f"Dates stay out until the plan takes them apart: {bold_list(dates)}.")
    if empty := [name for name in space.dataset.roles if _is_left_out_as_empty(space, name)]:
        st.markdown(f"Columns with no values are ignored: {bold_list(empty)}.")
    roles, rows = all_tabs("data.tab", ["Roles", "First rows"])
    with roles:
        _change_roles(space)
        config = {
            "Column": st.column_config.Column(width=190),
            "Role": st.column_config.Column(help=HELP["role"], width=140),
            "Distinct": st.column_config.Column(help="How many different values.", width=80),
            "Missing": st.column_config.NumberColumn(
                format="%.1f%%", help="The share of rows with no value.", width=80
            ),
            "Examples": st.column_config.Column(width=440),
        }
        overview = space.cached(_overview, space.train, space.dataset, merged_columns(space))
        show_table(overview, "column_roles", column_config=config, most=len(overview))
    with rows:
        show_preview(space.train, "first_rows")


def _is_left_out_as_empty(space: Workspace, name: str) -> bool:
    return space.train.suggestions[name].role == space.dataset.roles[name] == "ignored"


def _change_roles(space: Workspace) -> None:
    names = [name for name in space.train.frame if name not in space.setup.never_features]

    def apply() -> None:
        space.apply(SetRole(draft(_COLUMNS, []), draft(_ROLE, "categorical", ROLES)))
        space.change_view({_COLUMNS: None})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect(
            "Columns to change",
            names,
            placeholder="Choose one or many",
            width=440,  # Keeps the button from under the table's toolbar.
            **drafted(_COLUMNS, [], names),
        )
        pick(
            _ROLE,
            "New role",
            ROLES,
            format_func=ROLES.__getitem__,
            help=HELP["role"],
            width=180,
        )
        button("Set the role", apply, disabled=not chosen)


def _overview(train: LoadedTable, dataset: Dataset, merged: list[str]) -> pd.DataFrame:
    overview = train.levels.once(_describe).copy()
    overview.insert(1, "Role", [_role(dataset, name) for name in overview["Column"]])
    for name in set(dataset.categorical) & {*dataset.setup.roles, *merged}:
        labels = {key for key in dataset.levels[name].keys if key is not None}
        count = len(set(map(tidy_label, labels)) if name in merged else labels)
        overview.loc[overview["Column"] == name, "Distinct"] = count
    return overview


def _role(dataset: Dataset, name: str) -> str:
    setup = dataset.setup
    if name == setup.target:
        return "Target"
    uses = [use for use, column in setup.columns.items() if column == name]
    if name in setup.never_features and name != setup.weight:
        return "Exposure" if "exposure" in uses else "Outcome's time"
    also = [f"{use} column" for use in uses if use != "known_at"]
    return ", ".join([ROLES[dataset.roles[name]], *also])


def _describe(frame: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, cells in frame.items():
        distinct = cells.dropna().drop_duplicates()
        examples = " · ".join(shorten(_example(value), 24) for value in distinct.head(3))
        rows.append((str(name), len(distinct), 100 * cells.isna().mean(), examples))
    return pd.DataFrame(rows, columns=["Column", "Distinct", "Missing", "Examples"])


def _example(value: object) -> str:
    if isinstance(value, float) and value % 1:
        return f"{value:.7g}"
    return str(level_key(value))
