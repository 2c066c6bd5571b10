"""A history on Encode: one level's value over time, and the rows behind one training value."""

from collections.abc import Iterable

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from encexplorer.core.text import key_text
from encexplorer.lessons.arithmetic import spell
from encexplorer.lessons.derivation import derive_row
from encexplorer.lessons.earlier_rows import explain_history
from encexplorer.pipeline.features import Feature
from encexplorer.ui import charts
from encexplorer.ui.controls import controlled
from encexplorer.ui.encode.figures import Picture, card_figure
from encexplorer.ui.explain import MOST_ROWS, show_derivation
from encexplorer.ui.numbers import mean_title, spell_moment
from encexplorer.ui.text import bold, counted, escape, numbered
from encexplorer.ui.widgets import show_table, sized, verdict
from encexplorer.workspace import Workspace
from encexplorer.workspace.level_history import level_history
from encexplorer.workspace.previews import LevelPreview

_LEVEL = "encode.history_level"
_MOST_LEVELS, _MOST_DOTS = 500, 150


def history_picture(space: Workspace, preview: LevelPreview, output: int, card: int) -> Picture:
    """With the choice of the level, which all cards share."""
    history, summary = preview.fit.feature.history, preview.summary
    assert history
    place = _choose_level(space, preview, card)
    found = space.cached(level_history, space.dataset, preview, place)
    values, is_row = found.values[:, output], found.rows >= 0
    line = go.Scatter(
        x=found.times,
        y=values,
        mode="lines",
        line={"color": charts.VALUE, "width": 1.5},
        hovertemplate="%{x|%Y-%m-%d %H:%M}<br>%{y:.3~r}<extra></extra>",
    )
    traces, legend = [line], "What a row of this level would have got at each time."
    if is_row.sum() <= _MOST_DOTS:
        dots = go.Scatter(
            x=found.times[is_row],
            y=values[is_row],
            customdata=found.rows[is_row] + 1,
            mode="markers",
            marker={"color": charts.TRAIN, "size": 5},
            hovertemplate="Row %{customdata:,}<br>%{y:.3~r}<extra></extra>",
        )
        traces, legend = [line, dots], f"{legend} Pink: its training rows."
    titles = {"count": "Rows, faded" if history.half_life else "Rows", "age": "Days"}
    title = titles.get(history.kind) or charts.label(mean_title(space.dataset.target, output), 30)
    x = {"nticks": 4, "title": charts.label(f"Level {key_text(summary.keys[place])}", 36)}
    figure = card_figure(traces, x, {"title": title})
    if history.kind == "mean":
        dotted = {"color": charts.MUTED, "dash": "dot", "width": 1}
        figure.add_hline(history.prior[output], line=dotted, layer="below")
        legend += " Dotted: the prior."
    stored = np.count_nonzero(preview.fit.levels.codes == summary.codes[place])
    remarks = [f"The last {is_row.sum():,} of its {stored:,} rows."] * int(stored > is_row.sum())
    if space.setup.lag is None and not space.plan.history_time:  # Then it is a finding.
        remarks.append("It assumes an update after every row. Set the true pace under Data.")
    return Picture(figure, legend, " ".join(remarks))


def _choose_level(space: Workspace, preview: LevelPreview, card: int) -> int:
    names = numbered(map(key_text, preview.summary.keys[:_MOST_LEVELS]))
    shown = space.view.get(_LEVEL, names[0], names)
    rows = dict(zip(names, preview.summary.rows.tolist(), strict=False))
    st.selectbox(
        "Level to draw",
        names,
        format_func=lambda name: f"{name} ({counted(rows[name], 'row')})",
        label_visibility="collapsed",
        **controlled(f"card-{card}-level", shown, lambda new: space.change_view({_LEVEL: new})),
    )
    return names.index(shown)


def history_remarks(features: Iterable[Feature]) -> list[str]:
    """For a table of the codebooks' values."""
    ends = [one.moment(one.history.newest + one.history.lag) for one in features if one.history]
    return [f"A history's values are those of {spell_moment(end)}." for end in ends[:1]]


def explain_from_history(space: Workspace, preview: LevelPreview, row: int, output: int) -> None:
    table, fit = space.dataset.levels, preview.fit
    found = explain_history(fit, table, row, output, MOST_ROWS)
    level = key_text(fit.levels.keys[fit.levels.codes[row]])
    value = "missing" if np.isnan(found.value) else spell(found.value)
    verdict(
        f"Row {row + 1:,} has level {bold(level)} at {spell_moment(found.time)}. It is encoded as "
        f"**{value}**, from {counted(found.seen, 'earlier row')} of that level."
    )
    show_derivation([*derive_row([fit.feature.source], table, row), *found.steps])
    st.caption(f"The level's last {counted(len(found.rows), 'row')}. {escape(found.rule)}")
    show_table(found.rows, "explained-rows", **sized(found.rows, 8))
