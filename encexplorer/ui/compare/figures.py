"""The charts of a comparison. Colour says whether a contender is tied with the best."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from encexplorer.comparison.intervals import Interval
from encexplorer.comparison.ranking import Entry
from encexplorer.comparison.result import Comparison
from encexplorer.pipeline.plans import source_title
from encexplorer.ui import charts

MOST_COLUMNS = 15
_STANDINGS = {"Best, or tied with it": charts.GOOD, "Behind": charts.VALUE}


def scores(result: Comparison) -> go.Figure:
    """Left, each score. Right, the paired differences, which are what decides a tie."""
    figure = make_subplots(cols=2, shared_yaxes=True, column_widths=[0.58, 0.42])
    names = _names(result.ranked)
    for standing, colour in _STANDINGS.items():
        entries = [entry for entry in result.ranked if _standing(entry) == standing]
        at = [names[entry] for entry in entries]
        look = {"y": at, "name": standing, "legendgroup": standing}
        figure.add_trace(_dots(result, [entry.interval for entry in entries], colour, **look), 1, 1)
        differences = [entry.difference for entry in entries if entry.difference]
        figure.add_trace(_dots(result, differences, colour, showlegend=False, **look), 1, 2)
    folds = [(score, names[entry]) for entry in result.ranked for score in entry.scores]
    figure.add_scatter(
        x=[score for score, _ in folds[: charts.MAX_POINTS]],
        y=[name for _, name in folds[: charts.MAX_POINTS]],
        name="One fold",
        mode="markers",
        marker={"color": charts.faded(charts.MUTED, 0.7), "size": 6},
        hovertemplate=f"One fold: %{{x:,.{result.decimals}f}}<extra></extra>",
    )
    figure.add_vline(0, line={"color": charts.MUTED, "dash": "dash", "width": 1}, row=1, col=2)
    figure.update_xaxes(title=f"{_axis(result)}, with 95% interval", showgrid=True, col=1)
    figure.update_xaxes(title="Difference from the best", showgrid=True, col=2)
    return _by_row(figure, list(names.values()))


def overfit(result: Comparison) -> go.Figure:
    figure, names = go.Figure(), _names(result.ranked)
    figure.add_scatter(
        x=[x for entry in names for x in (entry.mean, entry.train_mean, None)],
        y=[y for name in names.values() for y in (name, name, None)],
        mode="lines",
        line={"color": charts.MUTED, "width": 1},
        showlegend=False,
        hoverinfo="skip",
    )
    for title, colour, symbol, values in (
        ("Held-out rows", charts.HELD_OUT, "circle", [entry.mean for entry in names]),
        ("Training rows", charts.TRAIN, "diamond", [entry.train_mean for entry in names]),
    ):
        figure.add_scatter(
            x=values,
            y=list(names.values()),
            name=title,
            mode="markers",
            marker={"color": colour, "size": 12, "symbol": symbol},
            hovertemplate=f"{title}: %{{x:,.{result.decimals}f}}<extra></extra>",
        )
    figure.update_xaxes(title=_axis(result), showgrid=True)
    return _by_row(figure, list(names.values()))


def costs(result: Comparison) -> go.Figure:
    """One row each, best first: names on a scatter would overprint wherever contenders tie."""
    figure, names = make_subplots(cols=3, shared_yaxes=True), _names(result.ranked)
    for standing, colour in _STANDINGS.items():
        entries = [entry for entry in result.ranked if _standing(entry) == standing]
        look = {"y": [names[entry] for entry in entries], "name": standing}
        figure.add_trace(_dots(result, [entry.interval for entry in entries], colour, **look), 1, 1)
        for column, values, pattern in (
            (2, [entry.seconds for entry in entries], "%{x:,.2f}"),
            (3, [entry.width for entry in entries], "%{x:,}"),
        ):
            bars = _bars(values, pattern, marker_color=colour, showlegend=False, **look)
            figure.add_trace(bars, 1, column)
    figure.update_xaxes(title=_axis(result), showgrid=True, col=1)
    figure.update_xaxes(title="Seconds", range=_room([e.seconds for e in names]), col=2)
    figure.update_xaxes(title="Width in columns", range=_room([e.width for e in names]), col=3)
    return _by_row(figure.update_layout(barmode="overlay"), list(names.values()))


def importance(entry: Entry) -> go.Figure:
    largest = sorted(entry.importance.items(), key=lambda item: -item[1])[:MOST_COLUMNS]
    names = charts.labels(source_title(source) for source, _ in largest)
    encoded, figure = {source for source, _ in entry.contender.steps}, go.Figure()
    for title, colour in (("Categorical", charts.VALUE), ("Numeric", charts.MUTED)):
        at = [k for k, (s, _) in enumerate(largest) if (s in encoded) == (title == "Categorical")]
        shares, look = [largest[k][1] for k in at], {"y": [names[k] for k in at], "name": title}
        figure.add_trace(_bars(shares, "%{x:.1%}", marker_color=colour, **look))
    figure.update_xaxes(
        title="Share of the model's importance",
        tickformat=".0%",
        range=_room([share for _, share in largest]),
    )
    return _by_row(figure.update_layout(barmode="overlay"), names, row_height=26)


def sweep(result: Comparison, entries: Sequence[Entry], values: list[str], name: str) -> go.Figure:
    figure, hover = go.Figure(), f"%{{y:,.{result.decimals}f}}"
    figure.add_scatter(
        x=values,
        y=[entry.mean for entry in entries],
        error_y=_reach([entry.interval for entry in entries], charts.HELD_OUT),
        name="Held-out rows, with 95% interval",
        mode="lines+markers",
        line_color=charts.HELD_OUT,
        marker_size=10,
        hovertemplate=hover,
    )
    figure.update_xaxes(title=name, type="category").update_yaxes(title=_axis(result))
    return figure.update_layout(showlegend=True, height=320)


def before_split(result: Comparison, honest: Entry, inflated: Entry) -> go.Figure:
    figure = go.Figure()
    rows = (("Inside each fold (honest)", honest), ("Before the split (invalid)", inflated))
    for (name, entry), colour in zip(rows, (charts.HELD_OUT, charts.BAD), strict=True):
        figure.add_trace(_dots(result, [entry.interval], colour, y=[name], showlegend=False))
    figure.update_xaxes(title=f"{_axis(result)}, with 95% interval", showgrid=True)
    return _by_row(figure, [name for name, _ in rows], row_height=44)


def _standing(entry: Entry) -> str:
    return list(_STANDINGS)[not entry.tied]


def _names(entries: Sequence[Entry]) -> dict[Entry, str]:
    labels = charts.labels((entry.contender.title for entry in entries), most=44)
    return dict(zip(entries, labels, strict=True))


def _axis(result: Comparison) -> str:
    return result.metric.title + " (lower is better)" * (not result.metric.higher_is_better)


def _reach(intervals: Sequence[Interval], colour: str) -> dict[str, Any]:
    above = [interval.high - interval.mean for interval in intervals]
    below = [interval.mean - interval.low for interval in intervals]
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 2, "width": 4}


def _dots(result: Comparison, intervals: Sequence[Interval], colour: str, **more: Any) -> Any:
    number = result.number
    return go.Scatter(
        x=[interval.mean for interval in intervals],
        error_x=_reach(intervals, colour),
        mode="markers",
        marker={"color": colour, "size": 12, "symbol": "square" if colour == charts.GOOD else 0},
        text=[f"{number(i.mean)} ({number(i.low)} to {number(i.high)})" for i in intervals],
        hovertemplate="%{y}: %{text}<extra></extra>",
        **more,
    )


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
    return [0, 1.25 * max(values, default=0) or 1]


def _by_row(figure: go.Figure, names: list[str], row_height: int = 32) -> go.Figure:
    figure.update_yaxes(
        type="category",
        categoryorder="array",
        categoryarray=names,
        range=[len(names) - 0.5, -0.5],
        showgrid=False,
    )
    return figure.update_layout(height=110 + row_height * len(names))
