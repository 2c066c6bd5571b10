"""The one-click mends that a table invites."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from encexplorer.core.counted import counted_warning
from encexplorer.core.lookalikes import MOST_LABELS, lookalike_labels
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.roles import ROLE_OF_KIND
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.plan import Plan
from encexplorer.sources import Column
from encexplorer.ui.text import bold, bold_list, escape, shorten
from encexplorer.ui.widgets import attempt
from encexplorer.workspace import Workspace
from encexplorer.workspace.tables import LoadedTable

MOST_OFFERS = 24
COUNT_NAMES = ("n", "count", "counts", "cnt", "freq", "frequency", "rows", "cases", "weight")
_CONVERSIONS = {"number": "Read as numbers", "date": "Read as dates", "text": "Keep as labels"}


def offer(
    markdown: str, label: str, key: str, action: Callable[[], None], help: str | None = None
) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(markdown, width="content", help=help)
        _button(label, key, action)


def offer_mends(space: Workspace) -> None:
    _offer_conversions(space)
    _offer_codes(space)
    _offer_merge(space)
    _offer_expansion(space)


def offer_to_ignore_last_target(space: Workspace) -> None:
    """One outcome often gives another away."""
    history = space.history
    before = history.moved(-1).project
    name = before.setup.target
    if before.train == space.project.train and space.dataset.roles.get(name) in (
        "categorical",
        "numeric",
    ):
        words = f"{bold(name)} was the target, and is now a feature."
        offer(words, "Ignore it", "last-target", partial(space.set_role, [name], "ignored"))


def merged_columns(space: Workspace) -> list[str]:
    plan = space.plan
    return [name for name in space.dataset.categorical if plan.cleaning(name).get("normalize")]


def _offer_conversions(space: Workspace) -> None:
    undecided = [name for name in space.train.table.offers if name not in space.setup.roles]
    for name in undecided[:MOST_OFFERS]:
        kind, reason = space.train.table.offers[name]
        convert = partial(space.set_role, [name], ROLE_OF_KIND[kind])
        offer(escape(reason), _CONVERSIONS[kind], f"convert-{name}", convert)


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

    merged, alike = merged_columns(space), space.train.levels.once(_lookalikes)
    encoded = [name for name in space.dataset.categorical if space.plan.get(Column(name))]
    if apart := [name for name in encoded if name in alike and name not in merged]:
        words = (
            f"Some labels in {bold_list(apart, 3)} differ only in case or spacing, such as "
            f"{bold_list(alike[apart[0]][:2])}."
        )
        offer(words, "Merge them", "merge", partial(merge, apart, True))
    if merged:
        words = f"Case and spacing are ignored in {bold_list(merged)}, in your export too."
        offer(words, "Keep them apart", "unmerge", partial(merge, merged, False))


def _offer_expansion(space: Workspace) -> None:
    if not space.setup.expand and (counts := space.cached(_counts, space.train, space.dataset)):
        words = (
            f"The table looks counted: {bold(counts)} says how many rows each of its rows stands "
            "for. Scores will mislead until every row is repeated that often."
        )
        offer(words, "Expand it", "expand", partial(space.change_setup, weight=counts, expand=True))


def _counts(train: LoadedTable, dataset: Dataset) -> str | None:
    """The column that counts the rows, whether or not it has been made the weight."""
    setup = dataset.setup
    named = [name for name in dataset.numeric if name.casefold() in COUNT_NAMES]
    for name in [setup.weight] if setup.weight else named:
        with suppress(EncexplorerError):
            weighted = train.dataset(replace(setup, weight=name))
            if counted_warning(weighted.table_for(Plan()), weighted.observations):
                return name
    return None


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
