"""The first tab: one column, and what several encodings make of it."""

from functools import partial

import streamlit as st

from encexplorer.encoders.catalogue import schemes_for
from encexplorer.pipeline.encoding import Encoding, title_of, with_parameters
from encexplorer.pipeline.plans import Source, source_title
from encexplorer.ui.encode import background
from encexplorer.ui.encode.bench import MOST_CARDS, Bench
from encexplorer.ui.encode.cards import show_cards, start_trial
from encexplorer.ui.encode.lookup import show_lookup, titles_of
from encexplorer.ui.encode.trial import Census, Trial
from encexplorer.ui.glossary import HELP
from encexplorer.ui.parameters import (
    NO_PRE_STEPS,
    edit_pre_steps,
    leaks,
    pre_steps_of,
    scheme_title,
    warn_of_leak,
)
from encexplorer.ui.text import bold, bold_list, counted
from encexplorer.ui.widgets import boundary, controlled, verdict

RARE_ROWS = 5


def explore(bench: Bench) -> None:
    space, source = bench.space, bench.source
    census = space.memo(("census", source), partial(Census.of_source, source, space.dataset))
    opening = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Column",
            list(bench.steps),
            format_func=source_title,
            key=controlled("encode-column", source),
            on_change=lambda: setattr(bench, "chosen", st.session_state["encode-column"]),
            help="A categorical column, or a cross that you added under The whole plan.",
        )
        st.button(
            "Try another encoding",
            icon=":material/add:",
            on_click=bench.add_card,
            args=(source,),
            disabled=len(bench.cards(source)) >= MOST_CARDS,
            help=f"Up to {MOST_CARDS} can stand side by side.",
        )
    _tidy(bench, source)
    with opening:
        _verdict(source, census, bench.steps[source])
    trials = show_cards(bench, source)
    if trials:
        st.subheader("What each level becomes")
        with boundary():
            show_lookup(census, trials, space.dataset.target)
        with boundary():
            _explain_a_row(bench, source, [trial for trial in trials if trial.encoding.scheme])


def _verdict(source: Source, census: Census, planned: list[Encoding]) -> None:
    count, rare = len(census.keys), int((census.rows < RARE_ROWS).sum())
    words = f"{bold(source_title(source))} has {counted(count, 'level')}"
    if count == 1:
        words += ", so it tells a model nothing"
    elif rare:
        words += f", {'all' if rare == count else f'{rare:,}'} with fewer than {RARE_ROWS} rows"
    if not planned:
        return verdict(f"{words}. The plan drops it; press **Use** on a card to bring it back.")
    pre_steps = pre_steps_of(planned[0])
    titles = [title_of(with_parameters(one, **NO_PRE_STEPS)) for one in planned]
    words += f". The plan encodes it with {bold_list(titles)}"
    before = [f"merging {counted(len(pre_steps['merge']), 'label')}"] if pre_steps["merge"] else []
    if pre_steps["min_count"]:
        before.append(f"pooling levels under {counted(pre_steps['min_count'], 'row')}")
    words += f", after {' and '.join(before)}." if before else "."
    if any(map(leaks, planned)):
        return verdict(f"{words} **That leaks the target**: choose the K-fold scheme.", "caution")
    return verdict(f"{words} Try others below, and press **Use** to keep one.")


def _tidy(bench: Bench, source: Source) -> None:
    box = st.expander("Pool rare levels or merge labels first", key="tidy", on_change="rerun")
    if not box.open:
        return
    with box:
        words = "This applies at once to every card below, and to this column in the plan."
        if bench.normalized(source):
            words += " Case and spacing are ignored here because the Data page says so."
        st.caption(words)
        before = bench.pre_steps(source, bench.steps[source])
        edited = edit_pre_steps(
            Encoding("label", **before), key="tidy", levels=bench.labels(source)
        )
        if (after := pre_steps_of(edited)) != before:
            bench.tidy([source], **after)


def _explain_a_row(bench: Bench, source: Source, trials: list[Trial]) -> None:
    if not trials:
        return
    box = st.expander(
        "Explain this row: where a training row's value comes from",
        key="explain-open",
        icon=":material/school:",
        on_change="rerun",
    )
    if not box.open:
        return
    from encexplorer.ui.explain import show_explanation

    with box:
        titled = dict(zip(titles_of(trials), trials, strict=True))
        with st.container(horizontal=True):
            trial = titled[st.selectbox("Encoding to explain", titled, key="explain-encoding")]
            schemes = schemes_for(trial.fit.encoder)
            scheme = st.selectbox(
                "Under the scheme",
                schemes,
                schemes.index(str(trial.encoding.scheme)),
                format_func=scheme_title,
                key=f"explain-scheme-{trial.encoding.name}-{trial.encoding.scheme}",
                help=f"{HELP['scheme']} Changing it here changes only this explanation.",
            )
        encoding = with_parameters(trial.encoding, scheme=scheme)
        warn_of_leak(encoding)
        if encoding != trial.encoding:
            job = start_trial(bench, "encode-explain", source, encoding)
            trial = background.result_of(bench.space, job, "Fitting")
        if trial:
            show_explanation(trial.fit, key="explain")
