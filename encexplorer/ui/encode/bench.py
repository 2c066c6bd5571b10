"""The encodings being tried on each column, and how they pass to and from the plan.

Merging and pooling belong to the column: every card and the plan share them.
"""

import weakref
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import streamlit as st

from encexplorer.core.levels import Levels
from encexplorer.pipeline.encoding import Encoding, fits_task, specs_of, with_parameters
from encexplorer.pipeline.plans import DEFAULT_ENCODER, DROP, Source, as_encodings
from encexplorer.ui.parameters import pre_steps_of
from encexplorer.ui.state import Workspace

KEY = "encode-bench"
EXPLORE = "Explore a column"
TABS = (EXPLORE, "The whole plan", "The encoded table")
MOST_CARDS = 4
FIRST_CARDS = 3
FEW_LEVELS = 30


class Bench:
    """It lasts as long as the open table, across pages and changes of target."""

    def __init__(self, space: Workspace) -> None:
        self.space = space
        self.table = weakref.ref(space.train)
        self.tab = EXPLORE
        self.chosen: Source | None = None
        self._cards: dict[Source, list[Encoding]] = {}
        self._plan_seen: dict[Source, list[Encoding]] = {}
        self._favourites: list[Encoding] = []  # what a column opened for the first time shows

    @property
    def steps(self) -> dict[Source, list[Encoding]]:
        """The plan, with no encodings for a dropped column."""
        return {
            key if isinstance(key, tuple) else (key,): as_encodings(how)
            for key, how in self.space.old_plan.items()
        }

    @property
    def source(self) -> Source:
        """The column or cross on show. At first, one with few enough levels to take in."""
        sources = list(self.steps)
        if self.chosen not in sources:
            sizes = ((one, len(self.space.dataset.levels[one[0]].keys)) for one in sources[:10])
            self.chosen = next((one for one, size in sizes if 3 <= size <= 20), sources[0])
        return self.chosen

    def labels(self, source: Source) -> Levels:
        """The labels of the source's columns, end to end: merges apply to each of them."""
        columns = [self.space.dataset.levels[name] for name in source]
        if len(columns) == 1:
            return columns[0]
        starts = np.cumsum([0, *(len(column.keys) for column in columns)])
        codes = [column.codes + start for column, start in zip(columns, starts, strict=False)]
        keys = np.concatenate([column.keys for column in columns])
        return Levels(np.concatenate(codes), keys).relabel(lambda key: key)

    def order(self, source: Source) -> Sequence[str] | None:
        """The order that the user last gave the column, or else the one its sample suggests."""
        known = [*self._cards.get(source, ()), *self._plan_seen.get(source, ())]
        given = next(filter(None, (one.parameters.get("order") for one in known)), None)
        sample = self.space.sample
        return given or (sample.orders.get(source[0]) if sample and len(source) == 1 else None)

    # The cards

    def cards(self, source: Source) -> list[Encoding]:
        """What the plan has gained since the column was last shown comes first."""
        planned, task = self.steps[source], self.space.dataset.target.task
        pre_steps = self.pre_steps(source, planned)
        cards = [
            one if pre_steps_of(one) == pre_steps else with_parameters(one, **pre_steps)
            for one in self._cards.get(source, ())
            if fits_task(one, task)
        ]
        seen, self._plan_seen[source] = self._plan_seen.get(source, []), planned
        gained = [with_parameters(one, **pre_steps) for one in planned if one not in seen]
        if cards:
            cards = [*(one for one in gained if one not in cards), *cards]
        else:
            liked = [one for one in self._favourites if fits_task(one, task)]
            others = [self.adapted(one, source, pre_steps) for one in liked or self._ideas(source)]
            cards = list(dict.fromkeys([*(gained or planned), *others]))
            cards = cards[: max(len(planned), MOST_CARDS if liked else FIRST_CARDS)]
        self._cards[source] = cards[:MOST_CARDS]
        return cards[:MOST_CARDS]

    def show(self, source: Source, cards: list[Encoding]) -> None:
        if cards != self._cards[source]:
            self._cards[source] = cards
            self._favourites = [one for one in cards if travels(one)]

    def add_card(self, source: Source) -> None:
        cards = self.cards(source)
        shown = {one.name for one in cards}
        idea = next(one for one in self._ideas(source) if one.name not in shown)
        self.show(source, [*cards, self.adapted(idea, source, pre_steps_of(cards[0]))])

    def remove_card(self, source: Source, slot: int) -> None:
        self.show(source, [one for at, one in enumerate(self.cards(source)) if at != slot])

    def _ideas(self, source: Source) -> list[Encoding]:
        dataset = self.space.dataset
        few = np.prod([float(len(dataset.levels[name].keys)) for name in source]) <= FEW_LEVELS
        names = [DEFAULT_ENCODER, "one_hot" if few else "hashing"]
        names += ["ordinal"] if self.order(source) else []
        names += ["woe"] if dataset.target.task == "binary" else []
        return [Encoding(name) for name in [*names, "count", "label", "binary"]]

    # The plan

    def pre_steps(self, source: Source, planned: list[Encoding]) -> dict[str, Any]:
        known = planned or self._cards.get(source) or [Encoding(DEFAULT_ENCODER)]
        pre_steps = pre_steps_of(known[0])
        return pre_steps | {"normalize": pre_steps["normalize"] or self.normalized(source)}

    def normalized(self, source: Source) -> bool:
        """Whether the Data page asks that case and spacing be ignored."""
        return not set(source).isdisjoint(self.space.setup.normalize)

    def adapted(self, encoding: Encoding, source: Source, pre_steps: dict[str, Any]) -> Encoding:
        """An encoding from elsewhere, with this column's own merges, pooling and order."""
        own = {"order": self.order(source)} if "order" in specs_of(encoding) else {}
        return with_parameters(encoding, **pre_steps, **own)

    def assign(self, source: Source, encodings: list[Encoding]) -> None:
        if self.normalized(source):
            # The plan adds it by itself; stored here, it would outlive Undo on the Data page.
            encodings = [with_parameters(one, normalize=False) for one in encodings]
        self.space.assign(source, encodings or DROP)

    def assign_many(self, sources: Iterable[Source], encodings: list[Encoding]) -> None:
        steps = self.steps
        for source in sources:
            pre_steps = self.pre_steps(source, steps.get(source, []))
            self.assign(source, [self.adapted(one, source, pre_steps) for one in encodings])

    def tidy(self, sources: Iterable[Source], **pre_steps: Any) -> None:
        """Change how columns are merged or pooled, in the plan and on their cards."""
        steps = self.steps
        for source in sources:
            for known in (self._cards, self._plan_seen, steps):
                known[source] = [with_parameters(one, **pre_steps) for one in known.get(source, ())]
            self.assign(source, steps[source])

    def reset(self) -> None:
        self.space.set_plan({})
        self._cards, self._plan_seen, self._favourites = {}, {}, []


def travels(encoding: Encoding) -> bool:
    """Whether it means anything on another column."""
    return encoding.name != "segment" and "mapping" not in encoding.parameters


def bench_of(space: Workspace) -> Bench:
    bench = st.session_state.get(KEY)
    if bench is None or bench.table() is not space.train:
        st.session_state[KEY] = bench = Bench(space)
    return bench
