"""The charts that look closer at a ranking."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from encexplorer.comparison.plotting import axis_title, by_row, by_tie, dots, error_bars, row_names
from encexplorer.comparison.ranking import Standing
from encexplorer.comparison.result import Comparison
from encexplorer.ui import charts

MOST_COLUMNS = 15


def overfit(result: Comparison) -> go.Figure:
    figure, names = go.Figure(), row_names(result)
    figure.add_scatter(
        x=[x for standing in names for x in (standing.mean, standing.train_mean, None)],
        y=[y for name in names.values() for y in (name, name, None)],
        mode="lines",
        line={"color": charts.MUTED, "width": 1},
        showlegend=False,
        hoverinfo="skip",
    )
    for title, colour, symbol, values in (
        ("Held-out rows", charts.HELD_OUT, "circle", [standing.mean for standing in names]),
        ("Training rows", charts.TRAIN, "diamond", [standing.train_mean for standing in names]),
    ):
        figure.add_scatter(
            x=values,
            y=list(names.values()),
            name=title,
            mode="markers",
            marker={"color": colour, "size": 12, "symbol": symbol},
            hovertemplate=f"{title}: %{{x:,.{result.decimals}f}}<extra></extra>",
        )
    figure.update_xaxes(title=axis_title(result), showgrid=True)
    return by_row(figure, list(names.values()))


def cost(result: Comparison, attribute: str, title: str, pattern: str) -> go.Figure:
    """One row each, best first: names on a scatter would overprint wherever contenders tie."""
    figure, names = go.Figure(), row_names(result)
    for label, colour, group in by_tie(result):
        values, at = [getattr(one, attribute) for one in group], [names[one] for one in group]
        figure.add_trace(_bars(values, pattern, marker_color=colour, y=at, name=label))
    figure.update_xaxes(title=title, range=_room([getattr(one, attribute) for one in names]))
    return by_row(figure.update_layout(barmode="overlay"), list(names.values()))


def importance(standing: Standing) -> go.Figure:
    largest = sorted(standing.importance.items(), key=lambda item: -item[1])[:MOST_COLUMNS]
    names = charts.labels(source.title for source, _ in largest)
    encoded, figure = standing.contender.plan, go.Figure()
    for title, colour in (("Encoded", charts.VALUE), ("Numeric", charts.MUTED)):
        at = [k for k, (s, _) in enumerate(largest) if (s in encoded) == (title == "Encoded")]
        shares, look = [largest[k][1] for k in at], {"y": [names[k] for k in at], "name": title}
        figure.add_trace(_bars(shares, "%{x:.1%}", marker_color=colour, **look))
    figure.update_xaxes(
        title="Share of the model's importance",
        tickformat=".0%",
        range=_room([share for _, share in largest]),
    )
    return by_row(figure.update_layout(barmode="overlay"), names, row_height=26)


def sweep(
    result: Comparison, standings: Sequence[Standing], values: list[str], name: str
) -> go.Figure:
    figure, hover = go.Figure(), f"%{{y:,.{result.decimals}f}}"
    figure.add_scatter(
        x=values,
        y=[standing.mean for standing in standings],
        error_y=error_bars([standing.interval for standing in standings], charts.HELD_OUT),
        name="Held-out rows, with 95% interval",
        mode="lines+markers",
        line_color=charts.HELD_OUT,
        marker_size=10,
        hovertemplate=hover,
    )
    figure.update_xaxes(title=name, type="category").update_yaxes(title=axis_title(result))
    return figure.update_layout(showlegend=True, height=320)


def before_split(result: Comparison, honest: Standing, inflated: Standing) -> go.Figure:
    figure = go.Figure()
    rows = (("Inside each fold (honest)", honest), ("Before the split (invalid)", inflated))
    for (name, standing), colour in zip(rows, (charts.HELD_OUT, charts.BAD), strict=True):
        figure.add_trace(dots(result, [standing.interval], colour, y=[name], showlegend=False))
    figure.update_xaxes(title=f"{axis_title(result)}, with 95% interval", showgrid=True)
    return by_row(figure, [name for name, _ in rows], row_height=44)


def _bars(values: Sequence[float], pattern: str, **more: Any) -> Any:
    return go.Bar(
        x=values,
        orientation="h",
        texttemplate=pattern,
        textposition="outside",
        cliponaxis=False,
        hovertemplate=f"%{{y}}: {pattern}<extra></extra>",
        **more,
    )


def _room(values: Sequence[float]) -> list[float]:
    """An axis with room for a label after the longest bar."""
    return [0, 1.35 * max(values, default=0) or 1]
