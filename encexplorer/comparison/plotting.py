"""The chart of a ranking. Colour and shape say whether a contender is tied with the best."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from encexplorer.comparison.intervals import Interval
from encexplorer.comparison.ranking import Standing
from encexplorer.comparison.result import Comparison
from encexplorer.core.plotting import GOOD, MAX_POINTS, MUTED, VALUE, distinct, escaped, faded

SCORES, DIFFERENCES = "scores", "differences"


def ranking_figure(result: Comparison, panels: Sequence[str] = (SCORES, DIFFERENCES)) -> go.Figure:
    """Each score, and the paired differences from the best, which are what decides a tie."""
    figure = make_subplots(cols=len(panels), shared_yaxes=True, horizontal_spacing=0.05)
    names = row_names(result)
    for column, panel in enumerate(panels, 1):
        for label, colour, group in by_tie(result):
            intervals = [one.interval if panel == SCORES else one.difference for one in group]
            look = {"name": label, "legendgroup": label, "showlegend": column == 1}
            trace = dots(result, intervals, colour, y=[names[one] for one in group], **look)
            figure.add_trace(trace, 1, column)
        if panel == SCORES:
            folds = [(score, names[one]) for one in names for score in one.scores][:MAX_POINTS]
            each_fold = go.Scatter(
                x=[score for score, _ in folds],
                y=[name for _, name in folds],
                name="One fold",
                mode="markers",
                marker={"color": faded(MUTED, 0.7), "size": 6},
                zorder=-1,
                hovertemplate=f"One fold: %{{x:,.{result.decimals}f}}<extra></extra>",
            )
            figure.add_trace(each_fold, 1, column)
        else:
            figure.add_vline(0, line={"color": MUTED, "dash": "dash", "width": 1}, col=column)
        title = axis_title(result) if panel == SCORES else "Difference from the best"
        figure.update_xaxes(title=title, showgrid=True, col=column)
    if len(panels) > 1:
        figure.update_layout(title="Scores with 95% intervals", margin={"t": 48, "b": 8, "r": 16})
    else:  # Side by side, two charts with legends would not keep their rows level.
        figure.update_layout(showlegend=False)
    return by_row(figure, list(names.values()))


def by_tie(result: Comparison) -> Iterator[tuple[str, str, list[Standing]]]:
    yield "Best or tied", GOOD, result.tied
    yield "Behind", VALUE, [one for one in result.ranked if not one.tied]


def row_names(result: Comparison) -> dict[Standing, str]:
    names = distinct(escaped(one.contender.title) for one in result.ranked)
    return dict(zip(result.ranked, names, strict=True))


def axis_title(result: Comparison) -> str:
    return escaped(result.metric.title) + " (lower is better)" * (result.metric.sign < 0)


def error_bars(intervals: Sequence[Interval], colour: str) -> dict[str, Any]:
    reach = np.array([(one.high - one.mean, one.mean - one.low) for one in intervals])
    above, below = np.nan_to_num(reach.reshape(-1, 2), posinf=0).T.tolist()  # One split has none.
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 2, "width": 4}


def dots(result: Comparison, intervals: Sequence[Any], colour: str, **more: Any) -> go.Scatter:
    number = result.number
    return go.Scatter(
        x=[interval.mean for interval in intervals],
        error_x=error_bars(intervals, colour),
        mode="markers",
        marker={"color": colour, "size": 12, "symbol": "square" if colour == GOOD else "circle"},
        text=[f"{number(i.mean)} ({number(i.low)} to {number(i.high)})" for i in intervals],
        hovertemplate="%{y}: %{text}<extra></extra>",
        **more,
    )


def by_row(figure: go.Figure, names: list[str], row_height: int = 34) -> go.Figure:
    figure.update_yaxes(
        type="category",
        categoryorder="array",
        categoryarray=names,
        range=[len(names) - 0.5, -0.5],
        showgrid=False,
    )
    return figure.update_layout(height=110 + row_height * len(names))
