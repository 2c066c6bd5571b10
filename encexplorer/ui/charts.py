"""The look that all charts share.

Choose a colour by its meaning. Leave backgrounds, fonts and grid lines unset: they then follow
the theme.
"""

import html
from collections.abc import Iterable
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from encexplorer.core.plotting import (
    BAD,
    CAUTION,
    EVENT,
    GOOD,
    HELD_OUT,
    MUTED,
    NON_EVENT,
    TRAIN,
    VALUE,
    distinct,
    escaped,
    faded,
)
from encexplorer.ui.chart_text import LEAST_WIDTH, fit_text
from encexplorer.ui.text import escape, shorten

# Pages reach the colours through this module.
__all__ = ["HELD_OUT", "faded"]

# For things with no meaning of their own, such as classes or encodings side by side.
SERIES = (VALUE, EVENT, GOOD, TRAIN, NON_EVENT, BAD, CAUTION, MUTED)
# Heat maps start from a see-through grey, which is quiet on either background. They end short of
# the full colour, on which the theme's text could not be read.
_QUIET, _FULLEST = "rgba(140,147,157,0.12)", 0.6
SEQUENTIAL = [[0.0, _QUIET], [1.0, faded(VALUE, _FULLEST)]]
# Set zmid=0.
DIVERGING = [[0.0, faded(VALUE, _FULLEST)], [0.5, _QUIET], [1.0, faded(EVENT, _FULLEST)]]
ALARM = [[0.0, _QUIET], [1.0, faded(BAD, _FULLEST)]]

_INKS = {"light": "rgb(49, 51, 63)", "dark": "rgb(250, 250, 250)"}
# The server does not hear when the theme is switched, so the browser recolours what is in ink.
_FOLLOWING_THE_THEME = "".join(
    f'.stPlotlyChart [style*="{part}: {colour}"] {{ {part}: currentColor !important; }}'
    for colour in _INKS.values()
    for part in ("fill", "stroke")
)
# Columns that hold a chart wrap before they get too narrow, and the toolbar has its own strip.
# On a touch screen that has a mouse too, Plotly's .dragcover would swallow a swipe.
_STYLE = f"""<style>
[data-testid=stColumn]:has(.stPlotlyChart) {{ min-width: min({LEAST_WIDTH + 10}px, 100%); }}
[data-testid=stElementContainer]:has(.stPlotlyChart) {{ margin-top: 8px; overflow: visible; }}
.stPlotlyChart .js-plotly-plot {{ overflow: visible !important; }}
.stPlotlyChart .modebar-container {{ top: -24px !important; }}
.dragcover {{ pointer-events: none; }}
{_FOLLOWING_THE_THEME}
</style>"""
_CONFIG = {
    "displaylogo": False,
    "modeBarButtonsToRemove": ["select", "lasso", "pan", "zoomin", "zoomout", "autoscale"],
}
_AXIS = {
    "automargin": True,
    "separatethousands": True,
    "exponentformat": "none",
    "title": {"font": {"size": 12}, "standoff": 10},
}


def label(text: object, most: int = 40) -> str:
    """A user's text for a Plotly title, tick, legend or hover, all of which read HTML."""
    return escaped(shorten(text, most))


def labels(texts: Iterable[object]) -> list[str]:
    """The categories of an axis. `show_chart` wraps long ones, and shows them in full on hover.

    Give their axis ``type="category"``, or labels that look like numbers make it numeric.
    """
    return distinct(label(text, 200) for text in texts)


def heat_map(table: pd.DataFrame, hover: str, **more: Any) -> go.Figure:
    """A table of numbers as coloured cells. Other arguments go to `go.Heatmap`."""
    look = {"colorscale": ALARM, "showscale": False, "xgap": 2, "ygap": 2, "hoverongaps": False}
    cells = go.Heatmap(z=table.to_numpy(), x=labels(table.columns), y=labels(table.index), **look)
    axis = {"type": "category", "showgrid": False}
    figure = go.Figure(cells.update(hovertemplate=f"{hover}<extra></extra>", **more))
    return figure.update_xaxes(axis).update_yaxes(axis, autorange="reversed")


def ink() -> str:
    """The theme's text colour, for a mark that must stand out from every other colour."""
    return _INKS[st.context.theme.type or "light"]


def show_chart(
    figure: go.Figure, *, key: str, height: int | None = None, alt: str | None = None
) -> None:
    """Draw a figure in the shared look, with its text fitted. What it sets itself is kept.

    `alt` describes it to a screen reader.
    """
    st.html(_STYLE)
    if title := figure.layout.title.text:
        st.markdown(f"**{escape(html.unescape(title))}**")  # Outside the chart, a title can wrap.
    kept = vars(figure).setdefault("_finished", {})  # A stored figure is fitted once for everyone.
    if height not in kept:
        kept[height] = finished(figure, height)
    st.plotly_chart(kept[height], key=key, config=_CONFIG, alt=alt or title)


def finished(figure: go.Figure, height: int | None = None) -> go.Figure:
    """A copy in the shared look: the figure itself may be a stored result."""
    own = figure.layout.to_plotly_json()
    own.pop("template", None)
    own.pop("title", None)
    axes = {"xaxis", "yaxis", *(name for name in own if name[1:5] == "axis")}
    # Slanted ticks run past the chart's edge.
    layout = {name: _AXIS | {"autotickangles": [0, 90]} for name in axes} | {
        "colorway": SERIES,
        "height": 360,
        "margin": {"l": 8, "r": 16, "t": 24, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
        "uniformtext": {"minsize": 9, "mode": "hide"},
        "dragmode": False,  # A swipe then scrolls the page. The toolbar switches zooming on.
    }
    copy = go.Figure(figure.data, _merged(layout, own))
    copy.layout.legend.title.text = ""
    copy.layout.height = height or copy.layout.height
    fit_text(copy)
    return copy


def _merged(base: Any, own: Any) -> Any:
    """What `update_layout` does, without validating every property a second time."""
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    return base | {name: _merged(base.get(name), value) for name, value in own.items()}
