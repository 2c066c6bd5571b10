"""The look that all charts share.

The colours are Okabe and Ito's, which colour-blind readers can tell apart, at a lightness that
shows on the light and the dark theme. Choose one by its meaning. Leave backgrounds, fonts and
grid lines unset: they then follow the theme.
"""

import html
from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from encexplorer.ui.text import shorten

VALUE = "#2383C4"  # The quantity that the chart is about.
HELD_OUT = VALUE  # Validation or test rows: the honest number.
TRAIN = "#CC79A7"  # Training rows.
EVENT = "#E69F00"  # The event, and its rate.
NON_EVENT = "#56B4E9"
GOOD = "#009E73"  # Best, tied with the best, safe.
CAUTION = "#C7B42E"  # Suspicious, moderate.
BAD = "#D55E00"  # A leak, severe drift, an invalid score.
MUTED = "#8C939D"  # Context: row counts, chance, baselines, reference lines.

# For things with no meaning of their own, such as classes or encodings side by side.
SERIES = (VALUE, EVENT, GOOD, TRAIN, NON_EVENT, BAD, CAUTION, MUTED)
# Heat maps start from a see-through grey, which is quiet on either background.
_QUIET = "rgba(140,147,157,0.12)"
SEQUENTIAL = [[0.0, _QUIET], [1.0, VALUE]]
DIVERGING = [[0.0, VALUE], [0.5, _QUIET], [1.0, EVENT]]  # Set zmid=0.
ALARM = [[0.0, _QUIET], [1.0, BAD]]

MAX_POINTS = 2_000


def label(text: object, most: int = 40) -> str:
    """A user's text for a Plotly title, tick, legend or hover, all of which read HTML."""
    escaped = html.escape(shorten(text, most), quote=False)
    return escaped.replace("%{", "%&#123;").replace("$", "&#36;")


def labels(texts: Iterable[object], most: int = 30) -> list[str]:
    """Axis labels that stay distinct when shortened, since Plotly merges equal ones.

    Give their axis ``type="category"``, or labels that look like numbers make it numeric.
    """
    seen: Counter[str] = Counter()
    distinct = []
    for text in texts:
        short = label(text, most)
        distinct.append(short + "\u200b" * seen[short])
        seen[short] += 1
    return distinct


def cap_points(frame: pd.DataFrame, most: int = MAX_POINTS, by: str | None = None) -> pd.DataFrame:
    """At most `most` rows, in their order: the largest in column `by`, or else a fixed sample."""
    if len(frame) <= most:
        return frame
    numbered = frame.reset_index(drop=True)
    kept = numbered.nlargest(most, by) if by else numbered.sample(most, random_state=0)
    return frame.iloc[kept.index.sort_values()]


def faded(colour: str, opacity: float = 0.25) -> str:
    """A see-through version of one of the colours above, for bands and fills."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def ink() -> str:
    """The theme's text colour, for a mark that must stand out from every other colour."""
    return "#FAFAFA" if st.context.theme.type == "dark" else "#31333F"


def show_chart(
    figure: go.Figure, *, key: str, height: int | None = None, alt: str | None = None, **more: Any
) -> Any:
    """Draw a figure in the shared look. What the figure sets itself is kept.

    `alt` describes it to a screen reader. Other arguments go to `st.plotly_chart`.
    """
    own = figure.layout.to_plotly_json()
    own.pop("template", None)
    figure.update_layout(
        colorway=SERIES,
        height=360,
        margin={"l": 8, "r": 16, "t": 56 if figure.layout.title.text else 32, "b": 8},
        legend={"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom", "title_text": ""},
        hoverlabel={"namelength": -1},
    )
    figure.update_layout(own, **({"height": height} if height else {}))
    figure.update_xaxes(automargin=True).update_yaxes(automargin=True)
    config = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}
    return st.plotly_chart(figure, key=key, config=config, alt=alt, **more)
