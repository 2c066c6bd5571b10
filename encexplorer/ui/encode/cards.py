"""Up to four encodings of one column, side by side."""

from collections.abc import Callable
from typing import Any, Literal

import streamlit as st

from encexplorer.encoders.catalogue import PRESETS
from encexplorer.pipeline.encoding import (
    Encoding,
    encoder_of,
    leaks,
    settings_of,
    specs_of,
)
from encexplorer.reports.glossary import HELP
from encexplorer.sources import Source
from encexplorer.ui.encode.figures import Picture, curve_picture, picture_of, show_picture
from encexplorer.ui.encode.history import history_picture
from encexplorer.ui.encode.mapping import mapping_grid
from encexplorer.ui.jobs import result_of
from encexplorer.ui.numbers import duration, size
from encexplorer.ui.parameters import (
    edit_parameters,
    encoder_names,
    pick_encoder,
    scheme_title,
    warn_of_leak,
)
from encexplorer.ui.state import edit_button, editing, pick
from encexplorer.ui.text import counted, escape, shorten
from encexplorer.ui.widgets import boundary, button, verdict
from encexplorer.workspace import Workspace, exploring
from encexplorer.workspace.cards import MOST_CARDS, advised, cards, suits_any_column
from encexplorer.workspace.edits import ChangeEncoder, CloseCard, TuneCard, UseCard
from encexplorer.workspace.facts import bare
from encexplorer.workspace.previews import LevelPreview, Preview

LEVEL_EDITOR = "encode.level_editor"
_SYMBOLS = (
    "In a formula, n is the level's rows, ȳ its mean target and p the prior: the mean over all "
    "rows. Other letters are the parameters under Settings."
)
_COSTS = (
    f"**Columns:** {HELP['width']}\n\n**Memory:** what this column's output takes for all rows, "
    "at 8 bytes a number; sparse storage keeps only what is not 0.\n\n**Time:** processor time "
    "to fit it, folds included."
)


def show_cards(space: Workspace, source: Source) -> dict[Preview, int]:
    """Draw the cards. Returns the encodings fitted so far, each with the output that is drawn."""
    offered = cards(space, source)
    per_row = 2 if len(offered) in (1, MOST_CARDS) else len(offered)
    boxes = [box for _ in range(0, len(offered), per_row) for box in st.columns(per_row)]
    drawn = []
    for slot, (card, encoding) in enumerate(offered.items()):
        with boxes[slot].container(border=True, height="stretch"):
            _choose_encoder(space, source, card, encoding, is_last=len(offered) == 1)
            actions = st.container(horizontal=True, vertical_alignment="center")
            body = st.container()
            _edit_settings(space, source, card, encoding)
        job = exploring.preview_job(space, f"encode-{slot}", source, encoding)
        # Every fit starts before any is waited for.
        drawn.append((card, job.start() if job.state == "new" else job, actions, body))

    shown = {}
    for card, job, actions, body in drawn:
        encoding, preview, picture = offered[card], None, None
        with body, boundary():
            if preview := result_of(job, "Fitting"):
                shown[preview], picture = _picture(space, preview, card)
            width = preview.columns if preview else None
            _badges(space, source, encoding, list(offered.values()), width)
            warn_of_leak(encoding)
            _offer_order(space, source, card, encoding)
        with actions:
            _actions(space, source, card, encoding, usable=job.state != "failed")
            with st.popover("About", type="tertiary"):
                _about(encoding, preview, picture)
    return shown


def _choose_encoder(
    space: Workspace, source: Source, card: int, encoding: Encoding, is_last: bool
) -> None:
    reads = exploring.READS[exploring.role_of(space, source)]
    names = encoder_names(
        space.dataset.target.task,
        reads,
        labels=not source.is_cross,  # Its levels are pairs of labels.
        numbers=bool(exploring.other_numbers(space, source)),
    )
    names += exploring.histories(space, source) if "levels" in reads else ()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        wiring = editing(f"card-{card}-encoder", encoding.name, ChangeEncoder, source, card)
        pick_encoder(encoding, names, label_visibility="collapsed", **wiring)
        edit_button(
            ":material/close:",
            CloseCard(source, card),
            f"card-{card}-close",
            help="Close this card. The plan stays as it is.",
            type="tertiary",
            disabled=is_last,
        )


def _edit_settings(space: Workspace, source: Source, card: int, encoding: Encoding) -> None:
    def wire(parameter: str, shown: Any, read: Callable[[Any], Any]) -> dict[str, Any]:
        def tune(*arguments: Any) -> TuneCard:
            return TuneCard(source, card, encoding.name, parameter, read(arguments[-1]))

        return editing(f"card-{card}-{parameter}", shown, tune, source, encoding.name)

    encoder = encoder_of(encoding)
    if not (encoding.scheme or {spec.name for spec in encoder.parameters} - {"order", "at"}):
        return
    # An encoder that is nothing without its mapping opens on it.
    with st.expander("Settings", expanded=encoder.requires("mapping")):
        if "mapping" in specs_of(encoding) and not source.is_cross:
            mapping_grid(space, source, card, encoding)
        edit_parameters(encoding, wire, exploring.other_numbers(space, source))


def _badges(
    space: Workspace, source: Source, encoding: Encoding, offered: list[Encoding], width: int | None
) -> None:
    planned = exploring.planned(space, source)
    if leaks(encoding):
        badges = [":red-badge[:material/warning: Leaks the target]"]
    elif not settings_of(encoding).get("shuffle", True) and space.setup.time is None:
        badges = [":orange-badge[Unshuffled: may leak if rows are sorted]"]
    elif encoding.scheme:
        badges = [f":green-badge[Safe: {scheme_title(encoding.scheme)}]"]
    elif encoder_of(encoding).history:
        badges = [":green-badge[Earlier rows only]"]
    else:
        badges = []
    if width is not None:
        badges.append(f":gray-badge[{counted(width, 'column')}]")
    if encoding in planned:
        badges.append(":blue-badge[In the plan]")
    elif any(one.name == encoding.name and one not in offered for one in planned):
        badges.append(":orange-badge[Differs from the plan: press Use]")
    if encoding.name in [one.name for one in advised(space, source)[:1]]:
        badges.append(":violet-badge[The chooser's answer]")
    st.markdown(" ".join(badges))


def _offer_order(space: Workspace, source: Source, card: int, encoding: Encoding) -> None:
    if encoder_of(encoding).takes_order and not (source.is_cross or space.view.get(LEVEL_EDITOR)):
        button("Edit the order", space.change_view, {LEVEL_EDITOR: True}, key=f"card-{card}-order")


def _picture(space: Workspace, preview: Preview, card: int) -> tuple[int, Picture | None]:
    """Returns the output that is drawn, and its picture."""
    chart, output, picture = st.container(), 0, None
    if len(preview.outputs) > 1 and (preview.uses_target or not isinstance(preview, LevelPreview)):
        name = pick(f"encode.output_{card}", "Output to draw", preview.outputs)
        output = preview.outputs.index(name)
    if preview.encoding != exploring.NUMBER:  # That one has its chart above the cards.
        if isinstance(preview, LevelPreview) and preview.fit.encoder.history:
            picture = history_picture(space, preview, output, card)
        elif isinstance(preview, LevelPreview):
            picture = picture_of(preview, output)
        else:
            picture = curve_picture(space, preview.numbers[output])
        with chart:
            show_picture(picture, f"card-{card}-chart")
    for notice in preview.notices:
        verdict(escape(shorten(notice, 300)), "caution")
    return output, picture


def _about(encoding: Encoding, preview: Preview | None, picture: Picture | None) -> None:
    encoder = encoder_of(encoding)
    preset, formula = PRESETS.get(encoding.name), encoder.formula
    for name in preset.parameters if preset else ():
        formula += f", with {specs_of(encoding)[name].in_words(settings_of(encoding)[name])}"
    st.markdown(escape((preset or encoder).explanation))
    if picture:
        st.markdown(f"**Chart:** {escape(picture.legend)}")
    if encoder.reads == "levels":
        symbols = _SYMBOLS if encoder.supervised else None
        st.markdown(f"**Formula:** {escape(formula.replace('_life', '-life'))}", help=symbols)
        st.markdown(f"**Unseen level:** {escape(encoder.neutral)}", help=HELP["unseen"])
    why = "a row sees only earlier rows" if encoder.history else "the target is not used"
    scheme = scheme_title(encoding.scheme) if encoding.scheme else f"none, as {why}"
    st.markdown(f"**Scheme:** {scheme}", help=f"{HELP['scheme']}\n\n**Leakage:** {HELP['leakage']}")
    if preview:
        memory = size(preview.dense_bytes)
        if preview.sparse_bytes is not None and preview.sparse_bytes * 10 < preview.dense_bytes:
            memory += f" ({size(preview.sparse_bytes)} sparse)"
        costs = f"{counted(preview.columns, 'column')} · {memory} · {duration(preview.seconds)}"
        st.markdown(f"**Cost:** {costs}", help=_COSTS)


def _actions(space: Workspace, source: Source, card: int, encoding: Encoding, usable: bool) -> None:
    planned = exploring.planned(space, source)

    def offer(
        label: str, how: Literal["alone", "beside", "for all"], meaning: str, enabled: bool
    ) -> None:
        look: dict[str, Any] = {"help": meaning, "disabled": not (usable and enabled)}
        look["type"] = "primary" if how == "alone" else "secondary"
        edit_button(label, UseCard(source, card, how), f"card-{card}-{label}", size="small", **look)

    offer("Use", "alone", "Encode this column with this alone.", planned != (encoding,))
    with st.popover("More", type="tertiary"):
        if exploring.role_of(space, source) == "categorical":
            offer(
                "Use for all",
                "for all",
                "Encode every categorical column with this. Each keeps its own order, merges and "
                "pooling; dropped columns and other crosses stay as they are.",
                suits_any_column(encoding) and not _is_used_for_all(space, source, encoding),
            )
        offer(
            "Add beside",
            "beside",
            "Keep what the plan has for this column, and put this beside it.",
            bool(planned) and encoding not in planned,
        )


def _is_used_for_all(space: Workspace, source: Source, encoding: Encoding) -> bool:
    every = [source, *exploring.encoded_columns(space)]
    return all(list(map(bare, exploring.planned(space, one))) == [bare(encoding)] for one in every)
