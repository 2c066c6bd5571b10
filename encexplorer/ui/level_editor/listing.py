"""The level editor's list: a few levels at a time, each with a tick box and two arrows."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from encexplorer.core.levels import Key
from encexplorer.core.text import key_text
from encexplorer.reports.glossary import SHARE
from encexplorer.reports.tables import cell_text
from encexplorer.sources import Source
from encexplorer.ui.controls import controlled, key_about
from encexplorer.ui.numbers import brief
from encexplorer.ui.text import counted, escape, joined, shorten
from encexplorer.ui.widgets import button
from encexplorer.workspace import Workspace, exploring
from encexplorer.workspace.edits import MoveLevel
from encexplorer.workspace.levels import ListedLevel, matching

PAGE = 12  # levels
_IN_ORDER, _COMMONEST, _POOLED, _PICKED = VIEWS = ("In order", "Commonest", "Pooled", "Picked")
_NUMBER_PIXELS, _ARROW_PIXELS = 58, 24
_MOST_NAMED = 12  # of a group's labels
_STYLE = """<style>
[class*=st-key-level-line] { border-bottom: 1px solid rgba(140, 147, 157, 0.25); padding: 2px 0; }
[class*=st-key-level-line] .stCheckbox { min-width: 0; overflow-wrap: anywhere; }
[class*=st-key-level-line] button { min-height: 1.75rem; }
[class*=st-key-level-line] :is([data-testid$=Container], p) { margin-bottom: 0; }
</style>"""


class LevelLine(NamedTuple):
    level: ListedLevel
    pool: Hashable  # the same for the levels that share a value
    is_pooled: bool
    value: str  # its rank, its WOE or its exposure

    @classmethod
    def each(
        cls, levels: Sequence[ListedLevel], pools: Sequence[Hashable], values: Sequence[str]
    ) -> list["LevelLine"]:
        sizes = Counter(pools)
        return list(map(cls, levels, pools, (sizes[pool] > 1 for pool in pools), values))


@dataclass(frozen=True)
class ListState:
    """What is picked and on show for one column. The view keeps it, so it is read when needed."""

    space: Workspace
    source: Source
    page: str

    def get(self, name: str, default: Any, options: Sequence[Any] | None = None) -> Any:
        return self.space.view.get(self._name(name), default, options)

    def change(self, **values: Any) -> None:
        self.space.change_view({self._name(name): value for name, value in values.items()})

    def wiring(self, name: str, shown: Any, **also: Any) -> dict[str, Any]:
        """For a widget that sets `name`. A change sets the others too."""

        def change(new: Any) -> None:
            self.change(**{name: new}, **also)

        return controlled(f"levels-{name}", shown, change, (self.page, self.source))

    def key(self, name: str, *about: object) -> str:
        return key_about(f"levels-{name}", (self.page, self.source, *about))

    @property
    def picked(self) -> list[Key]:
        """In the order of picking."""
        return list(self.get("picked", ()))

    def pick(self, levels: Sequence[Key], is_picked: bool = True) -> None:
        named = set(levels)
        others = [level for level in self.picked if level not in named]
        self.change(picked=[*others, *levels] if is_picked else others or None)

    def _name(self, name: str) -> str:
        return f"{self.page}.levels.{self.source.title}.{name}"


def show_lines(state: ListState, lines: list[LevelLine], value_title: str) -> None:
    found = _filtered(state, lines) if len(lines) > PAGE else lines
    first = min(max(state.get("first", 0), 0), max(len(found) - 1, 0)) if len(lines) > PAGE else 0
    space, picked = state.space, set(state.picked)
    task = space.dataset.target.task
    mean_title = {"regression": "Mean", "multiclass": None}.get(task, "Rate")
    st.html(_STYLE)
    with st.container(gap=None):
        with _line("titles"):
            st.caption("Level, lowest first" if found is lines else "Level", width="stretch")
            titles = "Rows" if exploring.counts_rows(space) else "Weight", mean_title, value_title
            for title in filter(None, titles):
                st.caption(title, width=_NUMBER_PIXELS, text_alignment="right")
            if found is lines:
                st.caption("Move", width=2 * _ARROW_PIXELS + 8, text_alignment="right")
        for slot, line in enumerate(found[first : first + PAGE]):
            level = line.level
            mean = mean_title and cell_text(level.mean, SHARE if task == "binary" else "")
            mean = brief(level.mean) if space.dataset.target.is_rate and mean else mean
            with _line(slot):
                _tick_box(state, slot, line, level.key in picked)
                for text in (cell_text(level.rows), *[mean] * bool(mean_title), line.value):
                    st.markdown(
                        f":small[{text or '–'}]", width=_NUMBER_PIXELS, text_alignment="right"
                    )
                if found is lines:
                    _arrows(state, level.key, first, first + slot, len(lines))
    if len(lines) > PAGE:
        _turn_pages(state, first, len(found))


def _line(name: object) -> Any:
    look: dict[str, Any] = {"vertical_alignment": "center", "gap": "xsmall", "wrap": False}
    return st.container(horizontal=True, key=f"level-line-{name}", **look)


def _filtered(state: ListState, lines: list[LevelLine]) -> list[LevelLine]:
    """`lines` itself where all are listed in their order, which is when they can be moved."""
    text, view = state.get("find", ""), state.get("view", _IN_ORDER, VIEWS)
    found = lines
    if view == _COMMONEST:
        found = sorted(lines, key=lambda line: -line.level.rows)
    elif view != _IN_ORDER:
        picked = set(state.picked)
        found = [
            one for one in lines if (one.is_pooled if view == _POOLED else one.level.key in picked)
        ]
    if text:
        # A group is found by any of its labels.
        names = [" ".join(map(key_text, (one.level.key, *one.level.labels))) for one in found]
        found = [found[at] for at in np.flatnonzero(matching(names, text))]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        look: dict[str, Any] = {"label_visibility": "collapsed"}
        finding = state.wiring("find", text, first=None)
        st.text_input("Find levels", type="search", placeholder="Find levels", **look, **finding)
        st.selectbox(
            "Levels to list", VIEWS, width=140, **look, **state.wiring("view", view, first=None)
        )
        if found and (text or view == _POOLED):
            keys = [line.level.key for line in found]
            button(f"Pick all {len(keys):,}", state.pick, keys, key=state.key("all", text, view))
    return found


def _tick_box(state: ListState, slot: int, line: LevelLine, is_picked: bool) -> None:
    level, meaning = line.level, None
    label = escape(shorten(key_text(level.key), 70))
    if level.labels != (level.key,):
        label += f" :blue-badge[{counted(len(level.labels), 'label')}]"
        named = [escape(shorten(key_text(one))) for one in level.labels[:_MOST_NAMED]]
        meaning = joined(named + ["more"] * (len(level.labels) > _MOST_NAMED))
    label += " :orange-badge[pooled]" * line.is_pooled
    about = state.page, state.source, level.key
    wiring = controlled(f"levels-pick-{slot}", is_picked, partial(state.pick, [level.key]), about)
    st.checkbox(label, help=meaning, width="stretch", wrap=True, **wiring)


def _arrows(state: ListState, level: Key, first: int, at: int, count: int) -> None:
    def move(places: int) -> None:
        state.space.apply(MoveLevel(state.source, level, places))
        if not first <= at + places < first + PAGE:  # The list follows it.
            state.change(first=first + places)

    for places, name in ((-1, "up"), (1, "down")):
        button(
            f":material/arrow_{name}ward:",
            move,
            places,
            key=state.key(name, level),
            type="tertiary",
            width=_ARROW_PIXELS,
            disabled=not 0 <= at + places < count,
        )


def _turn_pages(state: ListState, first: int, count: int) -> None:
    def turn(levels: int) -> None:
        state.change(first=max(first + levels, 0))

    last = min(first + PAGE, count)
    with st.container(horizontal=True, vertical_alignment="center"):
        button("Previous", turn, -PAGE, key=state.key("previous"), size="small", disabled=not first)
        button("Next", turn, PAGE, key=state.key("next"), size="small", disabled=last == count)
        st.caption(f"{first + 1:,} to {last:,} of {count:,}" if count else "No level is found.")
