"""The charts that several tabs share."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from encexplorer.diagnostics.probes import Pair
from encexplorer.pipeline.encoding import Encoding, title_of
from encexplorer.ui import charts
from encexplorer.ui.widgets import show_table

MOST_BARS = 15
MOST_HEAT_ROWS = 30
WITHIN_CHANCE = "none (could be chance)"
COLOUR_OF = {
    "leak": charts.BAD,
    "severe": charts.BAD,
    "suspicious": charts.CAUTION,
    "moderate": charts.CAUTION,
}


def explained(verdict: str, net: float, bands: Mapping[str, float]) -> str:
    """A verdict of none needs its reason where the held-out value alone would earn more."""
    return WITHIN_CHANCE if verdict == "none" and net >= min(bands.values()) else verdict


def full_title(encoding: Encoding) -> str:
    """Beside the other schemes, the default one needs its name too."""
    return title_of(encoding) + (" (k-fold)" if encoding == Encoding("target") else "")


def ranked_figure(names: Any, title: str, lines: Mapping[str, float]) -> go.Figure:
    """Empty axes for horizontal bars, the first on top, with a line for each band."""
    figure = go.Figure()
    figure.update_layout(barmode="overlay", height=130 + 26 * len(names))
    figure.update_yaxes(type="category", autorange="reversed")
    figure.update_xaxes(title=title, showgrid=False)
    for value in lines.values():
        figure.add_vline(value, line={"color": charts.MUTED, "width": 1, "dash": "dot"})
    return figure


def show_against_chance(
    table: pd.DataFrame, term: str, verdict: str, bands: Mapping[str, float]
) -> None:
    """Each column's textbook value, the part of it that chance gives, and its held-out value."""
    top, name = table.head(MOST_BARS), term.upper()
    reach = max(top[[term, f"{term}_noise", f"{term}_net"]].max().max(), sorted(bands.values())[1])
    # Lines that would crowd the axis's start are left out.
    lines = {band: at for band, at in bands.items() if reach / 14 <= at <= reach}
    figure = ranked_figure(top, name, lines)
    y = charts.labels(top["column"])
    shared = {"y": y, "orientation": "h", "hovertemplate": "%{x:.3f}"}
    figure.add_bar(
        x=top[term], name=f"Textbook {name}", marker_color=charts.faded(charts.MUTED, 0.4), **shared
    )
    kinds = top[verdict].where(top[verdict].isin(["moderate", "severe", WITHIN_CHANCE]), "")
    for kind in sorted(set(kinds)):
        title, colour = f"Held-out {name}, {kind}".rstrip(", "), COLOUR_OF.get(kind, charts.VALUE)
        if kind == WITHIN_CHANCE:
            title, colour = "Could be chance", charts.faded(charts.VALUE, 0.35)
        net = top[f"{term}_net"].where(kinds == kind)
        figure.add_bar(x=net, name=title, marker_color=colour, width=0.45, **shared)
    mark = {"symbol": "line-ns", "size": 15, "line": {"width": 2, "color": charts.ink()}}
    figure.add_scatter(
        x=top[f"{term}_noise"], name="By chance", mode="markers", marker=mark, **shared
    )
    figure.update_layout(hovermode="y unified", xaxis_range=[0, reach * 1.06])
    charts.show_chart(
        figure, key=f"{term}-bars", alt=f"Textbook, chance and held-out {name} by column"
    )
    caption_bands(bands, len(table))


def caption_bands(bands: Mapping[str, float], columns: int) -> None:
    starts = ", ".join(f"{name} from {at:g}" for name, at in reversed(list(bands.items())))
    top = f" These are the top {MOST_BARS} of {columns:,} columns." * (columns > MOST_BARS)
    st.caption(f"Dotted lines mark the verdicts: {starts}.{top}")


def show_pair_map(
    values: Mapping[Pair, float], name: str, title: str, ends: tuple[float, float]
) -> None:
    """A heat map of columns × encodings, the worst rows first, and its table."""
    rows: dict[Any, dict[str, float]] = {}
    for (source, encoding), value in values.items():
        rows.setdefault(source, {})[full_title(encoding)] = value
    table = pd.DataFrame(list(rows.values()), index=[source.title for source in rows])
    table = table.iloc[(-table.mean(axis=1)).argsort(kind="stable")]
    top = table.head(MOST_HEAT_ROWS)
    figure = charts.heat_map(
        top,
        "%{y}<br>%{x}: %{z:.3f}",
        text=top.map(lambda value: "" if pd.isna(value) else f"{value:.2f}").to_numpy(),
        texttemplate="%{text}",
        textfont={"color": charts.ink()},
        zmin=ends[0],
        zmax=ends[1],
    ).update_xaxes(side="top")
    height = max(80 + 26 * len(top), 180)
    charts.show_chart(figure, key=name, height=height, alt=f"{title} by column and encoding")
    with st.expander("As a table"):
        show_table(table.rename_axis("Column").reset_index(), name)
