"""A sweep of one parameter, and the cost of encoding before the split."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from encexplorer.comparison.intervals import paired_interval
from encexplorer.comparison.result import Comparison
from encexplorer.comparison.running import Protocol
from encexplorer.encoders.parameters import Parameter
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import Encoding, specs_of
from encexplorer.ui import charts
from encexplorer.ui.compare import figures, runs
from encexplorer.ui.compare.choices import contender_for
from encexplorer.ui.jobs import show_job
from encexplorer.ui.parameters import encoder_names, encoder_title
from encexplorer.ui.state import Workspace
from encexplorer.ui.text import bold, escape
from encexplorer.ui.widgets import attempt, download_csv, verdict

MOST_VALUES = 12
_STEPS = (0, 1, 3, 10, 30, 100)
_SHARES = (0, 0.01, 0.03, 0.1, 0.3)
_SIZES = (2, 4, 8, 16, 32)


def sweep(space: Workspace, protocol: Protocol) -> None:
    names = encoder_names(space.dataset.target.task)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Encoder to tune",
            names,
            index=names.index("target"),
            format_func=encoder_title,
            key="sweep-encoder",
            persist_state="session",
        )
        specs = {k: s for k, s in specs_of(Encoding(name)).items() if s.kind in ("whole", "number")}
        parameter = st.selectbox(
            "Parameter", list(specs), key=f"sweep-parameter-{name}", persist_state="session"
        )
        spec, key = specs[parameter], f"sweep-values-{name}-{parameter}"
        st.text_input(
            "Values",
            ", ".join(map(str, _usual_values(spec))),
            help="Numbers with commas between them.",
            key=key,
            persist_state="session",
        )

        def start() -> None:
            values = _read_values(st.session_state[key], spec)
            plans = [Encoding(name, None, **{parameter: value}) for value in values]
            contenders = [
                replace(contender_for(space, plan, protocol.model), name=label, title=label)
                for plan, label in zip(plans, (f"{value:g}" for value in values), strict=True)
            ]
            runs.start(space, "sweep", runs.Request(contenders, protocol, (name, parameter)))

        st.button("Run sweep", on_click=attempt, args=(start,))
    st.caption(f"`{parameter}`: {escape(spec.help)}")
    if found := _finished(space, "sweep", "Sweeping", protocol):
        _show_sweep(*found)


def _show_sweep(result: Comparison, request: runs.Request) -> None:
    if not result.ranked:
        return
    name, parameter = request.about
    entries = sorted(result.ranked, key=lambda entry: float(entry.contender.name))
    values = [entry.contender.name for entry in entries]
    best, tied = result.ranked[0], [entry.contender.name for entry in entries if entry.tied]
    words = (
        f"{bold(encoder_title(name))} scores best with `{parameter}` at **{best.contender.name}** "
        f"({result.metric.title} {result.number(best.mean)})"
    )
    if len(tied) == 1:
        st.markdown(f"{words}, and no other value is tied with it.")
    elif len(tied) == len(values):
        st.markdown(f"{words}, but all the values are tied: this parameter hardly matters here.")
    else:
        st.markdown(f"{words}. The folds cannot tell it from the others among {', '.join(tied)}.")
    figure = figures.sweep(result, entries, values, parameter)
    charts.show_chart(figure, key="compare-sweep", alt=f"The score at each value of {parameter}")
    st.caption("To keep a value, enter it under **Add a variant** and run the comparison again.")
    download_csv(result.table.rename_axis(parameter).reset_index(), "sweep")


def before_split(space: Workspace, protocol: Protocol) -> None:
    st.markdown(
        "A common mistake is to target-encode the whole table and cross-validate afterwards. The "
        "held-out rows have then helped to compute their own values."
    )
    honest = contender_for(space, "target", protocol.model)
    mistake = replace(honest, name="before_split", title="Before the split", before_split=True)
    found = _finished(space, "mistake", "Making the mistake", protocol)
    job = space.job("mistake")
    if not found and not (job and job.running):
        request = runs.Request([honest, mistake], protocol)
        st.button("Show what it does here", on_click=runs.start, args=(space, "mistake", request))
    if found and found[0].ranked and found[0].invalid:
        _show_mistake(found[0])


def _show_mistake(result: Comparison) -> None:
    honest, inflated = result.ranked[0], result.invalid[0]
    gain = paired_interval(inflated.scores, honest.scores, result.held_out_ratio)
    scores = (
        f"Encoding before the split reports {result.metric.title} "
        f"**{result.number(inflated.mean)}**, where the honest score is "
        f"**{result.number(honest.mean)}**."
    )
    if gain.holds_zero or result.metric.sign * gain.mean < 0:
        moral = "Here the flattery is within the noise; it grows with the number of rare levels."
    else:
        moral = "The difference would vanish on new rows."
    verdict(f"{scores} {moral} The first score is **invalid** and is never ranked.", "caution")
    figure = figures.before_split(result, honest, inflated)
    charts.show_chart(figure, key="compare-mistake", alt="The honest and the inflated score")
    rows = {"encoded": ["inside each fold", "before the split"], "valid": [True, False]}
    scored = {result.metric.name: [honest.mean, inflated.mean]}
    download_csv(pd.DataFrame(rows | scored), "before_the_split")


def _finished(
    space: Workspace, name: str, label: str, protocol: Protocol
) -> tuple[Comparison, runs.Request] | None:
    """Show the job's progress or failure; give its result if that is current."""
    job = space.job(name)
    if job is None or space.is_stale(job) or job.settings.protocol != protocol:
        return None
    show_job(job, label)
    if job.state != "done":
        return None
    for contender, reason in job.result.failed:
        verdict(f"{bold(contender.title)} could not run. {escape(reason)}", "caution")
    return job.result, job.settings


def _usual_values(spec: Parameter) -> list[float]:
    is_share = spec.high <= 1 or spec.name == "noise"
    steps = _SHARES if is_share else _SIZES if spec.low >= 1 else _STEPS
    return [value for value in steps if spec.low <= value <= spec.high]


def _read_values(text: str, spec: Parameter) -> list[float]:
    try:
        # Rounded as their labels are, so that a label means exactly one value.
        numbers = {float(f"{float(piece):g}") for piece in text.replace(",", " ").split()}
    except ValueError:
        numbers = set()
    if not 2 <= len(numbers) <= MOST_VALUES:
        raise EncexplorerError(
            f"A sweep needs 2 to {MOST_VALUES} different numbers, such as 1, 10, 100."
        )
    return [spec.check(number) for number in sorted(numbers)]
