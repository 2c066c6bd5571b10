"""The second tab: every column's encodings, and changes to many columns at once."""

from typing import Any

import pandas as pd
import streamlit as st

from encexplorer.core.levels import cross
from encexplorer.dataset.dataset import Dataset
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import Encoding, with_parameters
from encexplorer.pipeline.plans import (
    DEFAULT_ENCODER,
    Source,
    describe_choice,
    describe_plan,
    source_title,
)
from encexplorer.ui.encode.bench import EXPLORE, Bench
from encexplorer.ui.glossary import HELP
from encexplorer.ui.parameters import (
    NO_PRE_STEPS,
    encoder_names,
    encoder_title,
    leaks,
    pre_steps_of,
    scheme_title,
)
from encexplorer.ui.text import bold_list, escape, shorten
from encexplorer.ui.widgets import attempt, show_table, verdict

_HELP = {
    "Levels": f"{HELP['level']} They are counted before merging and pooling.",
    "Encoding": HELP["encoding"],
    "Scheme": f"{HELP['scheme']} Encodings that do not use the target need none.",
    "Before encoding": "Labels that are merged, and rare levels that are pooled into one.",
}


def show_plan(bench: Bench) -> None:
    space, steps = bench.space, bench.steps
    if leaky := [source_title(source) for source, how in steps.items() if any(map(leaks, how))]:
        words = f"The plan leaks the target through {bold_list(leaky)}: a model trained on it will "
        verdict(words + "do worse than it seems. Give those columns the K-fold scheme.", "caution")
    else:
        words = f"The plan: {escape(shorten(describe_plan(space.plan), 300))}."
        verdict(f"{words} None of its schemes leaks the target.", "good")
    rows = [
        {
            "Column": source_title(source),
            "Levels": _levels(space.dataset, source),
            "Encoding": describe_choice([with_parameters(one, **NO_PRE_STEPS) for one in how]),
            "Scheme": ", ".join(dict.fromkeys(scheme_title(e.scheme) for e in how if e.scheme)),
            "Before encoding": "; ".join(dict.fromkeys(filter(None, map(_tidying, how)))),
        }
        for source, how in steps.items()
    ]
    config = {name: st.column_config.Column(help=text) for name, text in _HELP.items()}
    height = 35 * (min(len(rows), 14) + 1) + 3
    show_table(pd.DataFrame(rows), "plan", column_config=config, most=len(rows), height=height)

    st.subheader("Change columns")
    _change_columns(bench)
    st.subheader("Cross columns")
    _crosses(bench)


def _levels(dataset: Dataset, source: Source) -> int:
    def count() -> int:
        return len(cross([dataset.levels[name] for name in source]).keys)

    return dataset.observations.once(("level count", source), count)


def _tidying(encoding: Encoding) -> str:
    pre_steps = pre_steps_of(encoding)
    words = {
        "normalize": "case and spacing ignored",
        "merge": f"{len(pre_steps['merge'] or ()):,} merged",
        "min_count": f"pooled under {pre_steps['min_count']:,} rows",
    }
    return ", ".join(text for name, text in words.items() if pre_steps[name])


def _change_columns(bench: Bench) -> None:
    steps, state = bench.steps, st.session_state
    picked = st.multiselect(
        "Columns to change",
        list(steps),
        format_func=source_title,
        key="plan-columns",
        placeholder="All that are not dropped",
    )

    def sources() -> list[Source]:
        return state["plan-columns"] or [source for source, how in bench.steps.items() if how]

    def encode() -> None:
        if state["plan-encoders"]:
            bench.assign_many(sources(), list(map(Encoding, state["plan-encoders"])))

    def drop() -> None:
        for source in state["plan-columns"]:
            if len(source) > 1:
                bench.space.unassign(source)
            else:
                bench.assign(source, [])

    def explore() -> None:
        bench.chosen, bench.tab = picked[0], EXPLORE

    left, right = st.columns([3, 2], gap="large")
    with left, st.container(horizontal=True, vertical_alignment="bottom"):
        names = st.multiselect(
            "Encode them with",
            encoder_names(bench.space.dataset.target.task),
            format_func=encoder_title,
            key="plan-encoders",
            placeholder="One encoder, or several side by side",
            help="Each at its default settings. To change those, explore the column.",
            select_all=False,
        )
        _button("Set", encode, disabled=not names)
    with right, st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            "Pool levels with fewer rows than",
            min_value=0,
            value=5,
            key="plan-pool",
            help="They become one level, (rare). 0 turns pooling off.",
        )
        _button("Pool", lambda: bench.tidy(sources(), min_count=state["plan-pool"]))
    with st.container(horizontal=True):
        _button("Drop", drop, disabled=not picked, help="Leave the chosen columns out.")
        _button(
            "Explore this column",
            explore,
            disabled=len(picked) != 1,
            help="Choose one column, to edit its settings and order or to merge its labels.",
        )
        with st.popover("Start again"):
            st.markdown("Every column returns to the default. Crosses, orders and merges go.")
            _button("Reset the plan", bench.reset)


def _crosses(bench: Bench) -> None:
    crosses = [source for source in bench.steps if len(source) > 1]

    def add() -> None:
        source = tuple(st.session_state["plan-cross"])
        if len(source) < 2 or set(source) in map(set, crosses):
            raise EncexplorerError("Choose two or more columns that are not crossed already.")
        bench.assign(source, [Encoding(DEFAULT_ENCODER)])
        st.session_state["plan-cross"] = []

    st.caption(
        "A cross is a new column with one level for each combination, such as origin × "
        "destination. The columns that it is made from stay in the plan."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = st.multiselect(
            "Columns to cross",
            bench.space.dataset.categorical,
            key="plan-cross",
            placeholder="Two or more",
            select_all=False,
        )
        _button("Add the cross", add, disabled=len(names) < 2)
    with st.container(horizontal=True):
        for source in crosses:
            label = f"Remove {escape(shorten(source_title(source), 60))}"
            more = {"key": f"remove-{source!r}", "icon": ":material/close:", "size": "small"}
            _button(label, bench.space.unassign, source, **more)


def _button(markdown: str, *call: Any, **more: Any) -> None:
    st.button(markdown, on_click=attempt, args=call, **more)
