"""The main comparison: its verdict, controls, ranking and the choice of an encoder."""

import pandas as pd
import streamlit as st

from encexplorer.comparison.contenders import Contender, make_contender
from encexplorer.comparison.ranking import Entry
from encexplorer.comparison.result import Comparison
from encexplorer.comparison.splits import kind_of_folds
from encexplorer.ui import charts
from encexplorer.ui.compare import choices, figures, runs
from encexplorer.ui.compare.closer import look_closer
from encexplorer.ui.jobs import Job, show_job
from encexplorer.ui.state import Workspace
from encexplorer.ui.text import bold, bold_list, counted, escape
from encexplorer.ui.widgets import attempt, notices, show_table, verdict

_RUN = "compare-run"
_FOLDS = {
    "stratified": "Every fold has the classes in the same proportions.",
    "plain": "The rows are dealt into folds at random.",
    "group": "No group is split between training and scoring.",
    "forward": "Each fold is scored by a model of earlier rows only.",
    "forward group": "Each fold is scored by a model of earlier rows from other groups.",
}


def show_comparison(space: Workspace) -> None:
    request = runs.Request(choices.chosen_contenders(space), choices.chosen_protocol(space))
    # Not a callback: a click can arrive together with an edit, whose callback may run later.
    if st.session_state.get(_RUN):
        runs.start(space, runs.MAIN, request)
    job = space.job(runs.MAIN)
    running = bool(job and job.running)
    result: Comparison | None = None if job is None or running else job.result or job.partial
    stale = _why_stale(space, job, request) if job and result else None

    with st.container():
        _show_verdict(space, job, result, request, stale)
    choices.pick_contenders(space)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Run comparison", _RUN, type="primary", icon=":material/play_arrow:")
        with st.popover("Add a variant", icon=":material/add:"), st.container(width=380):
            choices.add_variant(space)
        with st.popover("Metric, folds and model", icon=":material/tune:"), st.container(width=600):
            choices.edit_protocol(space)
        choices.pick_rows(space)
    if dropped := choices.dropped_columns(space):
        st.caption(f"Your plan drops {bold_list(dropped)}, so every contender does.")

    with st.container():
        if job and not space.is_stale(job):
            show_job(job, "Comparing", partial=_show_chart)
    if job and result:
        if not stale and job.state == "done" and _is_new(request, job):
            st.caption(
                "The contenders or your plan have changed. Run it again to bring the "
                "ranking up to date; finished contenders are reused."
            )
        _show_result(space, result, job.settings, current=not stale)


def _why_stale(space: Workspace, job: Job, request: runs.Request) -> str | None:
    if space.is_stale(job):
        return "The data or its setup has changed"
    if job.settings.protocol != request.protocol:
        return "The settings have changed"
    return None


def _is_new(request: runs.Request, job: Job) -> bool:
    return set(request.contenders) != set(job.settings.contenders)


def _named(contender: Contender) -> str:
    return bold(contender.title)


def _show_verdict(
    space: Workspace,
    job: Job | None,
    result: Comparison | None,
    request: runs.Request,
    stale: str | None,
) -> None:
    if job is None or result is None:
        lead = "Now scoring" if job and job.running else "Run the comparison to score"
        asked = job.settings if job and job.running else request
        verdict(
            f"{lead} {counted(len(asked.contenders), 'contender')} on rows that neither the "
            f"encoder nor the model has seen. {_FOLDS[kind_of_folds(space.dataset.observations)]}"
        )
    elif stale:
        verdict(
            f"**These results are stale.** {stale} since they were measured. "
            "Run the comparison again.",
            "caution",
        )
    elif job.state != "done":
        done = len(result.ranked) + len(result.failed)
        verdict(
            f"The run stopped after {done} of {len(job.settings.contenders)} contenders. "
            "Run it again to continue from there.",
            "caution",
        )
    else:
        verdict(result.describe(_named), "good" if result.ranked else "bad")


def _show_chart(result: Comparison) -> None:
    if result.ranked:
        alt = "Each contender's score and its difference from the best, with intervals"
        charts.show_chart(figures.scores(result), key="compare-scores", alt=alt)


def _show_result(
    space: Workspace, result: Comparison, request: runs.Request, current: bool
) -> None:
    _show_chart(result)
    st.caption(
        f"{result.method} Some folds are harder for everyone, so contenders are compared fold by "
        "fold: one is **tied** with the best if its interval on the right reaches zero."
    )
    notices(result.remarks(lambda contender: contender.title))
    for explanation in result.explain_leaks(_named):
        verdict(explanation, "caution")
    for contender, reason in result.failed:
        verdict(f"{_named(contender)} could not run. {escape(reason)}", "caution")
    if not result.ranked:
        return
    _show_table(result)
    if current:
        _use_encoder(space, result)
    look_closer(space, result, request.protocol if current else None)


def _show_table(result: Comparison) -> None:
    title = result.metric.title

    def row(entry: Entry) -> dict[str, object]:
        assert entry.difference is not None
        is_best = entry is result.ranked[0]
        # Signed and a digit longer, since which side of zero an end lies on decides a tie.
        ends = entry.difference.low, entry.difference.high
        span = " to ".join(f"{end:+,.{result.decimals + 1}f}" for end in ends)
        return {
            "Contender": entry.contender.title,
            "Standing": "Best" if is_best else "Tied" if entry.tied else "Behind",
            title: entry.mean,
            **({"On test": entry.test_score} if result.has_test else {}),
            "Difference": None if is_best else span,
            "On training": entry.train_mean,
            "Width": entry.width,
            "Seconds": entry.seconds,
        }

    def score(meaning: str) -> object:
        return st.column_config.NumberColumn(format=f"%,.{result.decimals}f", help=meaning)

    column = st.column_config.Column
    show_table(
        pd.DataFrame(map(row, result.ranked)),
        "comparison",
        download=result.table.reset_index(),
        height="content",
        column_config={
            "Standing": column(help="Tied: the folds cannot tell it from the best."),
            title: score(f"The mean over the held-out folds. {result.metric.explanation}"),
            "On test": score("Trained on all rows, scored on the test table. It does not rank."),
            "Difference": column(help="The 95% interval of its score minus the best one's."),
            "On training": score("The score on the rows that the model learnt from."),
            "Width": column(help="The columns that the model gets, numeric ones included."),
            "Seconds": st.column_config.NumberColumn(
                format="%.2f", help="Processor time to encode, train and predict, over all folds."
            ),
        },
    )


def _use_encoder(space: Workspace, result: Comparison) -> None:
    usable = {entry.contender.name: entry for entry in result.exportable}
    if result.suggestion is None:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Encoder for your plan",
            list(usable),
            index=list(usable).index(result.suggestion.contender.name),
            format_func=lambda name: usable[name].contender.title,
            help="It replaces your whole plan, crosses included, with exactly what was scored. "
            "Native handling lives inside a booster, so it is not offered.",
            width=380,
        )
        contender = usable[name].contender
        st.button(
            "Use this encoder",
            icon=":material/check:",
            on_click=attempt,
            args=(space.set_plan, contender.plan),
        )
        if make_contender(space.old_plan, space.dataset, contender.model) == contender:
            st.markdown(":green[:material/check_circle: This is your plan now.]")
    if contender.leaky_schemes:
        verdict(f"{_named(contender)} leaks the target into its training rows.", "caution")
