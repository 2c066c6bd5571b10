"""Up to four encodings of one column, side by side."""

from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from encexplorer.encoders.catalogue import PRESETS
from encexplorer.pipeline.encoding import Encoding, encoder_of, settings_of
from encexplorer.pipeline.plans import Source
from encexplorer.ui import charts
from encexplorer.ui.encode import background
from encexplorer.ui.encode.bench import MOST_CARDS, Bench, travels
from encexplorer.ui.encode.figures import picture_of
from encexplorer.ui.encode.numbers import duration, size
from encexplorer.ui.encode.trial import Trial
from encexplorer.ui.glossary import HELP
from encexplorer.ui.jobs import Job
from encexplorer.ui.parameters import edit_settings, leaks, pick_encoder, scheme_title, warn_of_leak
from encexplorer.ui.text import counted, escape, shorten
from encexplorer.ui.widgets import boundary

_SYMBOLS = (
    "In a formula, n is the level's rows, ȳ its mean target and p the prior: the mean over all "
    "rows. Other letters are the parameters under Settings."
)
_COSTS = (
    f"**Columns:** {HELP['width']}\n\n**Memory:** what this column's output takes for all rows, "
    "at 8 bytes a number; sparse storage keeps only what is not 0.\n\n**Time:** processor time "
    "to fit it, folds included."
)


def show_cards(bench: Bench, source: Source) -> dict[Trial, int]:
    """Draw the cards. Returns the encodings fitted so far, each with the output that is drawn."""
    cards = bench.cards(source)
    per_row = 2 if len(cards) in (1, MOST_CARDS) else len(cards)
    boxes = [box for _ in cards[::per_row] for box in st.columns(per_row)]
    drawn = []
    # Every fit starts before any is waited for.
    for slot, box in enumerate(boxes[: len(cards)]):
        with box.container(border=True, height="stretch"):
            head, body = st.container(), st.container()
            cards[slot] = _edit(bench, source, slot, cards, head)
            foot = st.container(height="stretch")
            bench.show(source, list(cards))
        drawn.append((start_trial(bench, f"encode-{slot}", source, cards[slot]), body, foot))
    for slot in range(len(cards), MOST_CARDS):
        background.forget(bench.space, f"encode-{slot}")

    trials = {}
    for slot, (job, body, foot) in enumerate(drawn):
        with body, boundary():
            _badges(bench, source, cards[slot])
            if trial := background.result_of(bench.space, job, "Fitting"):
                trials[trial] = _picture(trial, slot)
            warn_of_leak(cards[slot])
        with foot:
            _explanation(cards[slot])
            st.space("stretch")
            _actions(bench, source, slot, cards[slot], usable=job.state != "failed")
    return trials


def start_trial(bench: Bench, name: str, source: Source, encoding: Encoding) -> Job:
    fit = partial(Trial, source, encoding, bench.space.dataset)
    return background.start(bench.space, name, (source, encoding), lambda job: fit())


def _edit(
    bench: Bench, source: Source, slot: int, cards: list[Encoding], head: DeltaGenerator
) -> Encoding:
    dataset, key = bench.space.dataset, f"card-{slot}"
    # An order or a mapping names labels, and the levels of a cross are not labels.
    levels = dataset.levels[source[0]] if len(source) == 1 else None
    column: dict[str, Any] = {"levels": levels, "weights": dataset.observations.weights}
    with head, st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        encoding = pick_encoder(
            cards[slot],
            key=key,
            task=dataset.target.task,
            order=bench.order(source),
            label_visibility="collapsed",
            **column,
        )
        st.button(
            ":material/close:",
            key=f"{key}-close",
            help="Close this card. The plan stays as it is.",
            type="tertiary",
            disabled=len(cards) == 1,
            on_click=bench.remove_card,
            args=(source, slot),
        )
    if encoding.scheme or encoder_of(encoding).parameters:
        # An encoder that is nothing without its mapping opens on it.
        with st.expander("Settings", expanded=encoding.name == "segment"):
            encoding = edit_settings(encoding, key=key, **column)
    return encoding


def _badges(bench: Bench, source: Source, encoding: Encoding) -> None:
    if leaks(encoding):
        badges = [":red-badge[:material/warning: Leaks the target]"]
    elif not settings_of(encoding).get("shuffle", True) and bench.space.setup.time is None:
        badges = [":orange-badge[Unshuffled: may leak if rows are sorted]"]
    elif encoding.scheme:
        badges = [f":green-badge[Safe: {scheme_title(encoding.scheme)}]"]
    else:
        badges = [":gray-badge[Target not used]"]
    if encoding in bench.steps[source]:
        badges.append(":blue-badge[:material/check: In the plan]")
    st.markdown(" ".join(badges), help=f"{HELP['leakage']}\n\n**Scheme:** {HELP['scheme']}")


def _picture(trial: Trial, slot: int) -> int:
    chart, output = st.container(), 0
    if trial.encoding.scheme and trial.width > 1:
        name = st.selectbox("Output to draw", trial.outputs, key=f"card-{slot}-output")
        output = trial.outputs.index(name)
    picture = picture_of(trial, output)
    with chart:
        charts.show_chart(picture.figure, key=f"card-{slot}-chart", height=270, alt=picture.caption)
        memory = size(trial.dense_bytes)
        if trial.sparse_bytes is not None and trial.sparse_bytes * 10 < trial.dense_bytes:
            memory += f" ({size(trial.sparse_bytes)} sparse)"
        costs = f"**{counted(trial.width, 'column')}** · {memory} · {duration(trial.seconds)}"
        st.caption(escape(picture.caption))
    st.markdown(costs, help=_COSTS)
    for notice in trial.notices:
        st.warning(escape(shorten(notice, 300)), icon=":material/warning:")
    return output


def _explanation(encoding: Encoding) -> None:
    encoder = encoder_of(encoding)
    preset, formula = PRESETS.get(encoding.name), encoder.formula
    for name in preset.parameters if preset else ():
        formula += f", with {name} = {settings_of(encoding)[name]}".removesuffix(".0")
    st.markdown(f":small[{escape((preset or encoder).explanation)}]")
    st.caption(
        f"**Formula:** {escape(formula)}  \n**Unseen level:** {escape(encoder.neutral)}",
        help=_SYMBOLS if encoding.scheme else HELP["unseen"],
    )


def _actions(bench: Bench, source: Source, slot: int, encoding: Encoding, usable: bool) -> None:
    # Not callbacks: those would hold the encoding from before a setting typed just now.
    steps = bench.steps
    planned = steps[source]
    columns = [other for other, how in steps.items() if len(other) == 1 and how and other != source]

    def button(label: str, help_text: str, enabled: bool) -> bool:
        key, disabled = f"card-{slot}-{label}", not (usable and enabled)
        return st.button(label, key=key, help=help_text, disabled=disabled, size="small")

    with st.container(horizontal=True, gap="xsmall"):
        use = button("Use", "Encode this column with this alone.", planned != [encoding])
        use_for_all = button(
            "Use for all",
            "Encode every categorical column with this. Each keeps its own order, merges and "
            "pooling; dropped columns and other crosses stay as they are.",
            travels(encoding),
        )
        add = button(
            "Add beside",
            "Keep what the plan has for this column, and put this beside it.",
            bool(planned) and encoding not in planned,
        )
    if use or use_for_all or add:
        bench.assign(source, [*planned, encoding] if add else [encoding])
        bench.assign_many(columns if use_for_all else [], [encoding])
        st.toast("The plan is updated.", icon=":material/check:")
        st.rerun()
