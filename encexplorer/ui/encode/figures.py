"""The chart that suits an encoding's family, with a sentence on how to read it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from encexplorer.core.arrays import Floats, Ints, to_dense
from encexplorer.core.levels import Keys
from encexplorer.core.ordering import sorted_order
from encexplorer.core.text import key_text
from encexplorer.encoders import hashing
from encexplorer.sources import Source
from encexplorer.ui import charts
from encexplorer.ui.chart_text import wrapped
from encexplorer.ui.numbers import brief, mean_title, spell_value
from encexplorer.ui.rates import LEGEND, rate_figure, rate_in_words
from encexplorer.ui.text import counted, escape
from encexplorer.workspace import Workspace
from encexplorer.workspace.previews import LevelPreview, busiest_outputs, target_curve

MOST_LEVELS = 14
MOST_OUTPUTS = 16
MOST_BUCKETS = 64
_LABEL = 16
_LEVEL_AXIS = {"type": "category", "autorange": "reversed", "dtick": 1, "showgrid": False}


@dataclass(frozen=True)
class Picture:
    figure: go.Figure
    legend: str  # how to read it, in plain text
    remark: str = ""  # what it shows of this column, or leaves out


def show_picture(picture: Picture, key: str) -> None:
    charts.show_chart(picture.figure, key=key, height=250, alt=picture.legend)
    if picture.remark:
        st.caption(escape(picture.remark))


def picture_of(preview: LevelPreview, output: int = 0) -> Picture:
    """`output` chooses among the outputs of an encoding that uses the target."""
    if preview.encoding.scheme:
        return _against_the_mean(preview, output)
    if preview.fit.encoder.family == hashing.FAMILY:
        return _bucket_loads(preview)
    return _bars(preview) if preview.width == 1 else _heat_map(preview)


def card_figure(traces: list[Any], x: dict[str, Any], y: dict[str, Any]) -> go.Figure:
    """Compact, for a card."""

    def axis(own: dict[str, Any]) -> dict[str, Any]:
        return {**own, "title": {"text": own.get("title")}, "tickfont": {"size": 11}}

    layout = {"showlegend": False, "margin": {"l": 4, "r": 4, "t": 8, "b": 4}}
    return go.Figure(traces, {**layout, "xaxis": axis(x), "yaxis": axis(y)})


def curve_picture(space: Workspace, source: Source) -> Picture:
    """The target along a number or a date."""
    curve, target = space.cached(target_curve, space.dataset, source), space.dataset.target
    points, single = curve.points, curve.has_few_values
    where = [
        " to ".join(dict.fromkeys(spell_value(end, curve.dated) for end in ends))
        for ends in zip(points["low"], points["high"], strict=True)
    ]
    if curve.rates is not None:
        rates = curve.rates.assign(level=[*where, key_text(None)])
        figure = rate_figure(rates, joined=not curve.missing_rows)
        return Picture(figure.update_xaxes(title=charts.label(source.title, 60)), LEGEND)
    classes = np.argsort(-np.nansum(curve.means, axis=0))[: len(charts.SERIES)]
    several = curve.means.shape[1] > 1
    lines = [
        go.Scatter(
            x=pd.to_datetime(points["middle"], unit="D") if curve.dated else points["middle"],
            y=curve.means[:, column],
            name=charts.label(target.classes[column], 24) if several else "",
            mode="lines+markers",
            marker={"size": 4 + 6 * np.sqrt(points["rows"] / points["rows"].max()), "opacity": 1},
            line_color=None if several else charts.EVENT if target.classes else charts.VALUE,
            hovertext=[
                f"{span}<br>{counted(rows, 'row')}<br>{brief(mean)}"
                for span, rows, mean in zip(
                    where, points["rows"], curve.means[:, column], strict=True
                )
            ],
            hoverinfo="text+name",
        )
        for column in classes
    ]
    name = "Share of the class" if several else mean_title(target)
    # A year reads better without a separator.
    x = {"title": charts.label(source.title, 60), "separatethousands": False}
    figure = card_figure(
        lines, x, {"title": name, "rangemode": "tozero" if target.classes else None}
    )
    caption = f"{name} at each value." if single else f"{name} in ranges of about equal size."
    remark = ""
    if curve.missing_means is not None:
        remark = f"Missing in {counted(curve.missing_rows, 'row')}"
        remark += "." if several else f", whose {name.lower()} is {brief(curve.missing_means[0])}."
    return Picture(figure.update_layout(showlegend=several), caption, remark)


def _against_the_mean(preview: LevelPreview, output: int) -> Picture:
    summary, at, stats = preview.summary, preview.bubbles, preview.fit.stats
    column = output % summary.means.shape[1]  # Outputs come class by class.
    means, rows = summary.means[at, column], summary.rows[at]
    values = preview.level_values(at)[:, output]
    title = charts.label(mean_title(stats.target, column), 30)
    crowded = len(rows) > 60
    traces = []
    caption = "Bubbles are levels, sized by rows. Dotted: the overall mean."
    sizes, observed = rows.astype(float), list(map(brief, means))
    if summary.rates is not None:
        caption = "Bubbles are levels, sized by exposure. Dotted: the overall rate."
        rates = summary.rates.iloc[at]
        sizes = rates["exposure"].to_numpy()
        observed = [
            f"{rate_in_words(*ends)}<br>Exposure: {brief(exposure)}"
            for exposure, *ends in rates[["exposure", "rate", "low", "high"]].to_numpy()
        ]
    if preview.training_range:
        low, high = (ends[:, output] for ends in preview.training_range)
        if not (np.allclose(low, values) and np.allclose(high, values)):
            gaps = np.full(len(rows), np.nan)
            ranges = go.Scatter(
                x=np.c_[means, means, gaps].ravel(),
                y=np.c_[low, high, gaps].ravel(),
                mode="lines+markers",
                marker={"size": 3},
                line={"color": charts.TRAIN, "width": 1 if crowded else 2},
                opacity=0.3 if crowded else 0.9,
                hoverinfo="skip",
            )
            traces.append(ranges)
            caption += " Pink: the range that training rows get."
    on_the_left = means < (means.min() + means.max()) / 2
    bubbles = go.Scatter(
        x=means,
        y=values,
        mode="markers+text",
        text=None if crowded else _names(summary.keys[at], values),
        textposition=None if crowded else np.where(on_the_left, "middle right", "middle left"),
        textfont={"size": 10},
        marker={
            "color": charts.faded(charts.VALUE, 0.55),
            "line": {"color": charts.VALUE, "width": 1},
            "size": np.maximum((16 if crowded else 26) * np.sqrt(sizes / sizes.max()), 4),
            "opacity": 1,
        },
        hovertext=[
            f"{charts.label(key_text(key), 200)}<br>{counted(n, 'row')}<br>{title}: {mean}"
            f"<br>Encoded: {brief(value)}"
            for key, n, mean, value in zip(summary.keys[at], rows, observed, values, strict=True)
        ],
        hoverinfo="text",
    )
    x, y = {"title": f"{title} in the level"}, {"title": "Encoded value"}
    figure, dotted = (
        card_figure([*traces, bubbles], x, y),
        {"color": charts.MUTED, "dash": "dot", "width": 1},
    )
    figure.add_vline(stats.prior[column], line=dotted, layer="below")
    remark = f"{len(rows):,} of {len(summary.keys):,} levels, common and rare."
    return Picture(figure, caption, remark * (len(summary.keys) > len(rows)))


def _names(keys: Keys, heights: Floats) -> list[str]:
    """Names for the commonest bubbles, as far as each has a line of the chart to itself."""
    line = np.ptp(heights) / 10
    taken: list[float] = []
    names = []
    for key, height in zip(keys, heights, strict=True):
        free = all(abs(height - other) > line for other in taken)
        taken += [height] if free else []
        names.append(wrapped(charts.label(key_text(key), 200), _LABEL, 1) if free else "")
    return names


def _bucket_loads(preview: LevelPreview) -> Picture:
    loads = preview.column_loads  # Missing has no bucket.
    sharing = int(loads[loads > 1].sum())
    if preview.width <= MOST_BUCKETS:
        x, y, shared = np.arange(preview.width), loads, loads > 1
        titles, hover = ("Bucket", "Levels in the bucket"), "Bucket %{x}: %{y:,} levels"
    else:
        x, y = np.unique(loads, return_counts=True)
        shared = x > 1
        titles, hover = ("Levels in the bucket", "Buckets"), "%{y:,} buckets hold %{x:,} levels"
    colours = np.where(shared, charts.CAUTION, charts.VALUE)
    figure = card_figure(
        [go.Bar(x=x, y=y, marker_color=colours, hovertemplate=hover, name="")],
        {"title": titles[0], "dtick": 1 if np.ptp(x) <= 12 else None},
        {"title": titles[1], "dtick": 1 if y.max() <= 6 else None},
    )
    caption = f"{sharing:,} of {counted(int(loads.sum()), 'level')} collide: they share a bucket"
    caption = f"{caption} (yellow)." if sharing else "No levels collide."
    empty = int((loads == 0).sum())
    legend = f"How the levels fall into the buckets. Empty buckets: {empty:,} of {preview.width:,}."
    return Picture(figure, legend, caption)


def _bars(preview: LevelPreview) -> Picture:
    at = _commonest(preview)
    values = to_dense(preview.level_values(at))[:, 0]
    order = np.argsort(values, kind="stable")
    keys, values = preview.summary.keys[at[order]], values[order]
    bars = go.Bar(
        x=values,
        y=charts.labels(map(key_text, keys)),
        orientation="h",
        marker_color=charts.VALUE,
        text=list(map(brief, values)),
        textposition="outside",
        cliponaxis=False,
        hovertemplate="%{y}: %{text}<extra></extra>",
    )
    ends = np.array([min(values[0], 0), max(values[-1], 0)])
    room = 0.3 * (np.ptp(ends) or 1) * np.array([-1 * (ends[0] < 0), 1])  # for the numbers
    figure = card_figure([bars], {"title": "Encoded value", "range": ends + room}, _LEVEL_AXIS)
    return Picture(figure, "The number that stands for each level.", _cut(preview))


def _heat_map(preview: LevelPreview) -> Picture:
    at = _commonest(preview)
    keys, values = preview.summary.keys[at], preview.level_values(at)
    outputs = busiest_outputs(values, MOST_OUTPUTS)
    cells = to_dense(values[:, outputs])
    levels = charts.labels(map(key_text, keys))
    names = [preview.outputs[output] for output in outputs]
    signed = cells.min() < 0
    # Short of the scale's end, so that the numbers can be read on every cell.
    strongest = 1.5 * (np.abs(cells).max() or 1)
    heat = go.Heatmap(
        z=cells,
        x=charts.labels(names),
        y=levels,
        colorscale=charts.DIVERGING if signed else charts.SEQUENTIAL,
        zmin=-strongest if signed else 0,
        zmax=strongest,
        showscale=False,
        xgap=1,
        ygap=1,
        text=[list(map(brief, row)) for row in cells],
        texttemplate="%{text}" if len(outputs) <= (4 if (cells % 1).any() else 10) else None,
        textfont={"size": 10, "color": charts.ink()},
        hovertemplate="%{y}<br>%{x}: %{text}<extra></extra>",
    )
    figure = card_figure([heat], {"type": "category", "title": "Output column"}, _LEVEL_AXIS)
    caption = "Each row is one level's code."
    caption += " Blue is negative, orange positive." if signed else ""
    remark = _cut(preview)
    if len(outputs) < preview.width:
        remark += f" {len(outputs)} of {preview.width:,} columns."
    return Picture(figure, caption, remark.strip())


def _commonest(preview: LevelPreview) -> Ints:
    """The levels to draw, in the order of their codes, so that a pattern shows as one."""
    keys = preview.summary.keys[:MOST_LEVELS]
    if "order" in preview.fit.settings:
        places = preview.fit.feature.codebook.positions(keys)
        return np.argsort(np.where(places < 0, np.inf, places), kind="stable")
    return sorted_order(keys, preview.fit.feature.source.ranges)


def _cut(preview: LevelPreview) -> str:
    count = len(preview.summary.keys)
    return f"The {MOST_LEVELS} commonest of {count:,} levels." if count > MOST_LEVELS else ""
