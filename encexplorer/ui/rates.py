"""A count or an amount by level: each one's exposure, and its observed rate with an interval."""

import pandas as pd
import plotly.graph_objects as go

from encexplorer.diagnostics.report import RATE_TERMS
from encexplorer.reports.tables import ReportTable
from encexplorer.ui import charts
from encexplorer.ui.numbers import brief

_MOST_LEVELS = 30
LEGEND = "Bars are the exposure. Dots are the observed rate, with its 95% interval."
_COLUMNS = ["level", "exposure", "observed", "rate", "low", "high"]


def rate_figure(rates: pd.DataFrame, joined: bool = False) -> go.Figure:
    """`rates` are `level_rates` with a ``level``. Those of the most exposure are drawn."""
    (drawn, cut), overall = most_exposed(rates), overall_rate(rates)
    x, rate = charts.labels(drawn["level"]), drawn["rate"]
    bars = go.Bar(
        x=x,
        y=drawn["exposure"],
        name="Exposure",
        marker_color=charts.faded(charts.MUTED, 0.35),
        hovertext=list(map(brief, drawn["exposure"])),
        hovertemplate="%{hovertext}",
    )
    interval = {"array": drawn["high"] - rate, "arrayminus": rate - drawn["low"]}
    dots = go.Scatter(
        x=x,
        y=rate,
        name="Rate, with 95% interval",
        mode="lines+markers" if joined else "markers",
        marker={"size": 8, "color": charts.VALUE},
        line={"width": 1, "color": charts.VALUE},
        error_y={**interval, "color": charts.VALUE, "thickness": 1.5, "width": 0},
        hovertext=list(map(rate_in_words, rate, drawn["low"], drawn["high"])),
        hovertemplate="%{hovertext}",
        yaxis="y2",
    )
    # A tiny level's interval would flatten all the others.
    top = 1.05 * min(drawn["high"].max(), 2 * max(rate.max(), overall))
    figure = go.Figure([bars, dots]).update_layout(
        hovermode="x unified",
        xaxis={"type": "category", "title": cut},
        yaxis={"title": "Exposure", "side": "right", "showgrid": False},
        yaxis2={"title": "Rate", "overlaying": "y", "range": [0, top], "tickmode": "auto"},
    )
    dotted = {"color": charts.MUTED, "dash": "dot", "width": 1}
    return figure.add_shape(
        type="line", xref="paper", x0=0, x1=1, yref="y2", y0=overall, y1=overall, line=dotted
    )


def most_exposed(levels: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """As many as a chart has room for, in their order, and a title that says if that is not all."""
    exposed = levels[levels["exposure"] > 0]
    drawn = exposed[exposed["exposure"].rank(method="first", ascending=False) <= _MOST_LEVELS]
    cut = f"The {len(drawn)} largest of {len(exposed):,} levels"
    return drawn, cut * (len(exposed) > len(drawn))


def show_rates(rates: pd.DataFrame, key: str, joined: bool = False, height: int = 340) -> None:
    charts.show_chart(rate_figure(rates, joined), key=key, height=height, alt=LEGEND)


def overall_rate(rates: pd.DataFrame) -> float:
    return float(rates["observed"].sum() / rates["exposure"].sum())


def rate_in_words(rate: float, low: float, high: float) -> str:
    return f"{brief(rate)} ({brief(low)} to {brief(high)})"


def rate_table(rates: pd.DataFrame, name: str) -> ReportTable:
    """Without a level's own relativity, which is not the rating table's."""
    return ReportTable(rates[[*_COLUMNS, "count"]], name, RATE_TERMS)
