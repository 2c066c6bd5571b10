"""Column roles, and the one-click mends that the table invites."""

from collections.abc import Callable, Sequence

import pandas as pd
import streamlit as st

from encexplorer.core.text import level_key, tidy_label
from encexplorer.dataset.dataset import Dataset
from encexplorer.reading.labels import MOST_LABELS, lookalike_labels
from encexplorer.ui.data.files import show_preview
from encexplorer.ui.glossary import HELP
from encexplorer.ui.text import bold_list, escape, shorten
from encexplorer.ui.widgets import attempt, show_table
from encexplorer.workspace import Workspace
from encexplorer.workspace.tables import LoadedTable

ROLES = {
    "categorical": "Categorical",
    "numeric": "Numeric",
    "date": "Date",
    "id": "ID",
    "ignored": "Ignored",
}
MOST_OFFERS = 24


def check_columns(space: Workspace) -> None:
    left_out = [name for name, role in space.dataset.roles.items() if role in ("id", "date")]
    if left_out:
        st.markdown(f"IDs and dates stay out of the features: {bold_list(left_out)}.")
    if empty := [name for name in space.dataset.roles if _is_left_out_as_empty(space, name)]:
        st.markdown(f"Columns with no values are ignored: {bold_list(empty)}.")
    _offer_codes(space)
    _offer_merge(space)
    roles, rows = st.tabs(["Roles", "First rows"])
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
        overview = space.cached(_overview, space.train, space.dataset, _merged(space))
        show_table(overview, "column_roles", column_config=config, most=len(overview))
    with rows:
        show_preview(space.train, "first_rows")


def _is_left_out_as_empty(space: Workspace, name: str) -> bool:
    return space.train.suggestions[name].role == space.dataset.roles[name] == "ignored"


def _offer_codes(space: Workspace) -> None:
    codes = [
        name
        for name in space.dataset.numeric
        if space.train.suggestions[name].maybe_categorical and name not in space.setup.roles
    ]
    if not codes:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(
            "Are these whole numbers really codes? Click one to encode it:",
            width="content",
            help="A branch number or a postcode names a category. A count or a rating is "
            "usually better left numeric.",
        )
        for name in codes[:MOST_OFFERS]:
            _button(escape(shorten(name)), f"code-{name}", space.set_role, [name], "categorical")
        if len(codes) > 1:
            _button(f"All {len(codes):,}", "all-codes", space.set_role, codes, "categorical")


def _offer_merge(space: Workspace) -> None:
    def merge(names: Sequence[str], wanted: bool) -> None:
        plan = space.plan
        for name in names:
            plan = plan.with_cleaning(name, normalize=wanted)
        space.set_plan(plan, "Merge labels" if wanted else "Keep labels apart")

    merged, alike = _merged(space), space.train.levels.once(_lookalikes)
    if apart := [name for name in alike if space.plan.get(name) and name not in merged]:
        with st.container(horizontal=True, vertical_alignment="center"):
            words = (
                f"Some labels in {bold_list(apart, 3)} differ only in case or spacing, such as "
                f"{bold_list(alike[apart[0]][:2])}."
            )
            st.markdown(words, width="content")
            _button("Merge them", "merge", merge, apart, True)
    if merged:
        with st.container(horizontal=True, vertical_alignment="center"):
            words = f"Case and spacing are ignored in {bold_list(merged)}, in your export too."
            st.markdown(words, width="content")
            _button("Keep them apart", "unmerge", merge, merged, False)


def _merged(space: Workspace) -> list[str]:
    plan = space.plan
    return [name for name in space.dataset.categorical if plan.cleaning(name).get("normalize")]


def _lookalikes(frame: pd.DataFrame) -> dict[str, list[str]]:
    """One group of lookalike labels for each column that has any."""
    labels = {str(name): cells.unique() for name, cells in frame.items() if cells.dtype.kind == "O"}
    return {
        name: groups[0]
        for name, distinct in labels.items()
        if len(distinct) <= MOST_LABELS and (groups := lookalike_labels(list(distinct)))
    }


def _button(markdown: str, key: str, action: Callable[..., None], *args: object) -> None:
    st.button(markdown, key=key, on_click=attempt, args=(action, *args), size="small")


def _change_roles(space: Workspace) -> None:
    def apply() -> None:
        if attempt(space.set_role, st.session_state["role-columns"], st.session_state["role"]):
            st.session_state["role-columns"] = []

    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect(
            "Columns to change",
            [name for name in space.dataset.roles if name != space.setup.weight],
            key="role-columns",
            placeholder="Choose one or many",
            width=440,  # Keeps the button from under the table's toolbar.
        )
        st.selectbox(
            "New role",
            ROLES,
            format_func=lambda role: ROLES[role],
            key="role",
            help=HELP["role"],
            width=180,
        )
        st.button("Set the role", on_click=apply, disabled=not chosen)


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
    uses = {"group": setup.group, "time": setup.time, "weight": setup.weight}
    also = [f"{use} column" for use, column in uses.items() if column == name]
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
