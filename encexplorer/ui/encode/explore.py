"""The first tab: one column, and what several encodings make of it."""

import numpy as np
import streamlit as st

from encexplorer.core.arrays import Ints
from encexplorer.core.levels import Keys
from encexplorer.core.text import key_text
from encexplorer.diagnostics.leakage import source_leak
from encexplorer.pipeline.encoding import reads_levels, title_of
from encexplorer.sources import Source
from encexplorer.ui.bin_editor import show_bin_editor
from encexplorer.ui.encode.cards import LEVEL_EDITOR, show_cards
from encexplorer.ui.encode.derived import can_derive, offer_derived
from encexplorer.ui.encode.figures import curve_picture, show_picture
from encexplorer.ui.encode.lookup import show_lookup
from encexplorer.ui.encode.one_row import explain_a_row
from encexplorer.ui.encode.whole_plan import source_titles
from encexplorer.ui.findings import checked_findings, show_verdict
from encexplorer.ui.level_editor import show_level_editor
from encexplorer.ui.numbers import spell_value
from encexplorer.ui.parameters import rarity
from encexplorer.ui.rates import show_rates
from encexplorer.ui.state import draft, drafted, edit_button, viewed
from encexplorer.ui.text import bold, bold_list, counted, escape
from encexplorer.ui.widgets import boundary, notices
from encexplorer.workspace import Workspace, exploring, levels, previews
from encexplorer.workspace.cards import MOST_CARDS, next_idea, why_not_advised
from encexplorer.workspace.edits import AddCard, Drop
from encexplorer.workspace.facts import uncleaned
from encexplorer.workspace.previews import LevelPreview
from encexplorer.workspace.scorecards import has_card, step_to_edit

RARE_ROWS = 5
BIN_EDITOR = "encode.bin_editor"


def explore(space: Workspace) -> None:
    source = exploring.shown_source(space)
    role = exploring.role_of(space, source)
    with st.container(), boundary():
        _verdict(space, source, role)
    editors = _editors_for(space, source, role)
    _choose_column(space, source, editors)
    with st.container(), boundary():
        _show_editors(space, source, [name for name in editors if draft(name, False)])
    if role != "categorical":
        _show_curve(space, source)
    notices([why_not_advised(space)] * (role == "categorical"))
    shown = show_cards(space, source)
    if role == "categorical":
        _show_rates(space, source)
    if of_levels := {one: at for one, at in shown.items() if isinstance(one, LevelPreview)}:
        st.subheader("What each level becomes")
        with boundary():
            show_lookup(exploring.level_summary(space, source, {}), of_levels, space.dataset.target)
    with boundary():
        explain_a_row(space, source, shown)


def _editors_for(space: Workspace, source: Source, role: str) -> dict[str, tuple[str, str]]:
    """The label and help of each editor's switch. New bins would bring back a dropped column."""
    editors = {}
    is_dropped = set(source.columns) & set(space.plan.dropped)
    if role == "categorical" or any(map(reads_levels, exploring.planned(space, source))):
        editors[LEVEL_EDITOR] = "Edit levels", "Order, merge or pool them, for every encoding."
    takes_bins = has_card(space) and role != "date" and not is_dropped
    if takes_bins and step_to_edit(space, source).is_binned:
        editors[BIN_EDITOR] = "Edit bins", "Move the edges, and see what each bin holds."
    return editors


def _choose_column(space: Workspace, source: Source, editors: dict[str, tuple[str, str]]) -> None:
    titles = source_titles(space)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.selectbox(
            "Column",
            list(titles),
            format_func=titles.__getitem__,
            label_visibility="collapsed",
            **viewed(exploring.SOURCE, source),
        )
        for name, (label, meaning) in editors.items():
            st.toggle(label, help=meaning, **drafted(name, False))
        edit_button(
            "Try another encoding",
            AddCard(source),
            icon=":material/add:",
            disabled=next_idea(space, source) is None,
            help=f"Up to {MOST_CARDS} can stand side by side.",
        )
        if not source.is_raw:
            edit_button("Remove from the plan", Drop([source]), type="tertiary")


def _show_editors(space: Workspace, source: Source, opened: list[str]) -> None:
    for name, show in ((BIN_EDITOR, show_bin_editor), (LEVEL_EDITOR, show_level_editor)):
        if name in opened:
            with st.container(border=True):
                show(space, source, "encode")


def _show_curve(space: Workspace, source: Source) -> None:
    derives = can_derive(space, source)
    curve, *form = st.columns([2, 1] if derives else 1, gap="medium")
    with curve:
        show_picture(curve_picture(space, source), "target-curve")
    if derives:
        with form[0], boundary():
            offer_derived(space, source)


def _show_rates(space: Workspace, source: Source) -> None:
    summary = exploring.level_summary(space, source, space.plan.cleaning(source))
    if summary.rates is not None:
        st.subheader("Exposure and observed rate")
        rates = summary.rates.assign(level=list(map(key_text, summary.keys)))
        show_rates(rates.iloc[_reading_order(space, source, summary.keys)], "rates", height=300)


def _reading_order(space: Workspace, source: Source, keys: Keys) -> Ints:
    """That of the level editor, where it lists them."""
    listed = [] if source.is_cross else levels.in_order(space, source)
    place = {key: at for at, key in enumerate(listed)}
    return np.argsort([place.get(key, len(place)) for key in keys], kind="stable")


def _verdict(space: Workspace, source: Source, role: str) -> None:
    findings = checked_findings(space)
    facts = _levels(space, source) if role == "categorical" else _range(space, source)
    words = f"The column {bold(source.title)} {facts}. {_in_the_plan(space, source)}"
    misfits = space.cached(previews.order_warnings, space.dataset, space.plan, source)
    named = {name for one in findings.open if one.topic == "leak" for name in one.columns}
    # A leak that the plan does not use is no finding, but it is one click from being used.
    if (
        named.isdisjoint(source.columns)
        and (leak := source_leak(space.dataset, source)).verdict == "leak"
    ):
        words += f" **It gives the target away.** {escape(leak.reason)}"
        show_verdict(space, findings, words, "bad")
    elif misfits:
        show_verdict(space, findings, f"{words} {escape(misfits[0])}", "caution")
    else:
        offers = role == "categorical" or not exploring.planned(space, source)
        words += " Press **Use** to choose." * (offers and not findings.open)
        show_verdict(space, findings, words, "info")


def _levels(space: Workspace, source: Source) -> str:
    rows = exploring.level_summary(space, source, space.plan.cleaning(source)).rows
    count, rare = len(rows), int((rows < RARE_ROWS).sum())
    words = f"has {counted(count, 'level')}"
    if (labels := len(exploring.level_summary(space, source, {}).rows)) != count:
        words += f" (from {labels:,} labels)"
    if count == 1:
        return f"{words}, so it tells a model nothing"
    some = "all" if rare == count else f"{rare:,}"
    return f"{words}, {some} with fewer than {RARE_ROWS} rows" if rare else words


def _range(space: Workspace, source: Source) -> str:
    curve = space.cached(previews.target_curve, space.dataset, source)
    if curve.points.empty:
        return "has no value in any row"
    ends = curve.points["low"].iloc[0], curve.points["high"].iloc[-1]
    low, high = (spell_value(end, curve.dated) for end in ends)
    return f"is a {'date' if curve.dated else 'number'} from {low} to {high}"


def _in_the_plan(space: Workspace, source: Source) -> str:
    planned = exploring.planned(space, source)
    if not planned:
        if others := exploring.replacements(space, source):
            return f"The plan puts {bold_list(one.title for one in others)} in its place."
        return "The plan drops it." if source in space.plan else "The plan has no encoding for it."
    if planned == (exploring.NUMBER,):
        return "The plan passes it on as it is."
    cleaning, before = space.plan.cleaning(source), []
    if cleaning.get("normalize"):
        before.append("ignoring case and spacing")
    if merges := cleaning.get("merge"):
        before.append(f"merging {counted(len(merges), 'label')}")
    if least := cleaning.get("min_count"):
        before.append(f"pooling levels {rarity(least, exploring.counts_rows(space))}")
    titles = bold_list(title_of(uncleaned(one)) for one in planned)
    return f"The plan uses {titles}{', after ' * bool(before)}{' and '.join(before)}."
