"""The chart that suits an encoding's family, with a sentence on how to read it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from encexplorer.core.arrays import Floats, Ints, to_dense
from encexplorer.core.levels import Keys
from encexplorer.core.ordering import sorted_order
from encexplorer.core.text import key_text
from encexplorer.encoders import hashing
from encexplorer.ui import charts
from encexplorer.ui.encode.numbers import brief, mean_title
from encexplorer.ui.encode.trial import Trial, busiest_outputs
from encexplorer.ui.text import counted

MOST_LEVELS = 14
MOST_OUTPUTS = 16
MOST_BUCKETS = 64
_LABEL = 16
_LEVEL_AXIS = {"type": "category", "autorange": "reversed", "dtick": 1, "showgrid": False}


@dataclass(frozen=True)
class Picture:
    figure: go.Figure
    caption: str  # plain text


def picture_of(trial: Trial, output: int = 0) -> Picture:
    """`output` chooses among the outputs of an encoding that uses the target."""
    if trial.encoding.scheme:
        return _against_the_mean(trial, output)
    if trial.fit.encoder.family == hashing.FAMILY:
        return _bucket_loads(trial)
    return _bars(trial) if trial.width == 1 else _heat_map(trial)


def _figure(traces: list[Any], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> go.Figure:
    """Compact, for a card."""

    def axis(own: dict[str, Any]) -> dict[str, Any]:
        title = {"text": own.get("title"), "font": {"size": 12}, "standoff": 10}
        return {**own, "title": title, "tickfont": {"size": 11}}

    layout |= {"showlegend": False, "margin": {"l": 4, "r": 4, "t": 8, "b": 4}}
    return go.Figure(traces, {**layout, "xaxis": axis(x), "yaxis": axis(y)})


def _against_the_mean(trial: Trial, output: int) -> Picture:
    census, spread, stats = trial.census, trial.spread, trial.fit.stats
    column = output % census.means.shape[1]  # Outputs come class by class.
    means, rows = census.means[spread.at, column], census.rows[spread.at]
    values = trial.level_values(spread.at)[:, output]
    title = charts.label(mean_title(stats.target, column), 30)
    crowded = len(rows) > 60
    traces = []
    caption = "Bubbles are levels, sized by rows. Dotted: the overall mean."
    if spread.low is not None and spread.high is not None:
        low, high = spread.low[:, output], spread.high[:, output]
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
    bubbles = go.Scatter(
        x=means,
        y=values,
        mode="markers+text",
        text=_names(census.keys[spread.at], values) if not crowded else None,
        textposition=np.where(
            means < (means.min() + means.max()) / 2, "middle right", "middle left"
        )
        if not crowded
        else None,
        textfont={"size": 10},
        marker={
            "color": charts.faded(charts.VALUE, 0.55),
            "line": {"color": charts.VALUE, "width": 1},
            "size": np.maximum((16 if crowded else 26) * np.sqrt(rows / rows.max()), 4),
            "opacity": 1,
        },
        hovertext=[
            f"{charts.label(key_text(key))}<br>{counted(n, 'row')}<br>{title}: {brief(mean)}"
            f"<br>Encoded: {brief(value)}"
            for key, n, mean, value in zip(census.keys[spread.at], rows, means, values, strict=True)
        ],
        hoverinfo="text",
    )
    prior = {"type": "line", "x0": stats.prior[column], "x1": stats.prior[column], "layer": "below"}
    prior |= {
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": charts.MUTED, "dash": "dot", "width": 1},
    }
    x, y = {"title": f"{title} in the level"}, {"title": "Encoded value"}
    figure = _figure([*traces, bubbles], x, y, shapes=[prior])
    if len(census.keys) > len(rows):
        caption += f" {len(rows):,} of {len(census.keys):,} levels, common and rare."
    return Picture(figure, caption)


def _names(keys: Keys, heights: Floats) -> list[str]:
    """Names for the commonest bubbles, as far as each has a line of the chart to itself."""
    line = np.ptp(heights) / 12
    taken: list[float] = []
    names = []
    for key, height in zip(keys, heights, strict=True):
        free = all(abs(height - other) > line for other in taken)
        taken += [height] if free else []
        names.append(charts.label(key_text(key), _LABEL) if free else "")
    return names


def _bucket_loads(trial: Trial) -> Picture:
    loads = trial.column_loads  # Missing has no bucket.
    sharing = int(loads[loads > 1].sum())
    if trial.width <= MOST_BUCKETS:
        x, y, shared = np.arange(trial.width), loads, loads > 1
        titles, hover = ("Bucket", "Levels in the bucket"), "Bucket %{x}: %{y:,} levels"
    else:
        x, y = np.unique(loads, return_counts=True)
        shared = x > 1
        titles, hover = ("Levels in the bucket", "Buckets"), "%{y:,} buckets hold %{x:,} levels"
    colours = np.where(shared, charts.CAUTION, charts.VALUE)
    figure = _figure(
        [go.Bar(x=x, y=y, marker_color=colours, hovertemplate=hover, name="")],
        {"title": titles[0], "dtick": 1 if np.ptp(x) <= 12 else None},
        {"title": titles[1], "dtick": 1 if y.max() <= 6 else None},
    )
    caption = f"{sharing:,} of {counted(int(loads.sum()), 'level')} collide: they share a bucket"
    caption = f"{caption} (yellow)." if sharing else "No levels collide."
    empty = int((loads == 0).sum())
    return Picture(figure, f"{caption} Empty buckets: {empty:,} of {trial.width:,}.")


def _bars(trial: Trial) -> Picture:
    at = _commonest(trial)
    values = to_dense(trial.level_values(at))[:, 0]
    order = np.argsort(values, kind="stable")
    keys, values = trial.census.keys[at[order]], values[order]
    bars = go.Bar(
        x=values,
        y=charts.labels(map(key_text, keys), _LABEL),
        orientation="h",
        marker_color=charts.VALUE,
        text=list(map(brief, values)),
        textposition="outside",
        cliponaxis=False,
        hovertext=[charts.label(key_text(key), 80) for key in keys],
        hovertemplate="%{hovertext}: %{text}<extra></extra>",
    )
    ends = np.array([min(values[0], 0), max(values[-1], 0)])
    room = 0.3 * (np.ptp(ends) or 1) * np.array([-1 * (ends[0] < 0), 1])  # for the numbers
    figure = _figure([bars], {"title": "Encoded value", "range": ends + room}, _LEVEL_AXIS)
    return Picture(figure, f"The number that stands for each level.{_cut(trial)}")


def _heat_map(trial: Trial) -> Picture:
    at = _commonest(trial)
    keys, values = trial.census.keys[at], trial.level_values(at)
    outputs = busiest_outputs(values, MOST_OUTPUTS)
    cells = to_dense(values[:, outputs])
    levels = charts.labels(map(key_text, keys), _LABEL)
    names = [trial.outputs[output] for output in outputs]
    signed = cells.min() < 0
    # Short of the scale's end, so that the numbers can be read on every cell.
    strongest = 1.5 * (np.abs(cells).max() or 1)
    heat = go.Heatmap(
        z=cells,
        x=charts.labels(names, 10),
        y=levels,
        colorscale=charts.DIVERGING if signed else charts.SEQUENTIAL,
        zmin=-strongest if signed else 0,
        zmax=strongest,
        showscale=False,
        xgap=1,
        ygap=1,
        text=[list(map(brief, row)) for row in cells],
        texttemplate="%{text}" if len(outputs) <= (5 if (cells % 1).any() else 10) else None,
        textfont={"size": 10, "color": charts.ink()},
        hovertext=[
            [f"{charts.label(key_text(key))}<br>Column {charts.label(name)}" for name in names]
            for key in keys
        ],
        hovertemplate="%{hovertext}: %{text}<extra></extra>",
    )
    figure = _figure([heat], {"type": "category", "title": "Output column"}, _LEVEL_AXIS)
    caption = "Each row is one level's code."
    caption += " Blue is negative, orange positive." if signed else ""
    caption += _cut(trial)
    if len(outputs) < trial.width:
        caption += f" {len(outputs)} of {trial.width:,} columns."
    return Picture(figure, caption)


def _commonest(trial: Trial) -> Ints:
    """The levels to draw, in the order of their codes, so that a pattern shows as one."""
    keys = trial.census.keys[:MOST_LEVELS]
    if "order" in trial.fit.settings:
        places = trial.fit.feature.codebook.positions(keys)
        return np.argsort(np.where(places < 0, np.inf, places), kind="stable")
    return sorted_order(keys)


def _cut(trial: Trial) -> str:
    count = len(trial.census.keys)
    return f" The {MOST_LEVELS} commonest of {count:,} levels." if count > MOST_LEVELS else ""
