"""Each lesson's charts, from its result and the values of its controls."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from encexplorer.diagnostics.information import STRENGTH_BANDS
from encexplorer.lessons.course import boosters, delays, one_hot, shrinkage
from encexplorer.lessons.lesson import Result
from encexplorer.ui import charts
from encexplorer.ui.charts import BAD, EVENT, GOOD, HELD_OUT, MUTED, NON_EVENT, TRAIN, VALUE

Figures = list[go.Figure]
# Lines differ in more than colour, and stay visible where they coincide.
_DASHES = ("solid", "dash", "dot", "dashdot")


def _figure(title: str, x: str | None, y: str | None, *traces: Any, **layout: Any) -> go.Figure:
    figure = go.Figure(traces)
    figure.update_layout(title=title, xaxis_title=x, yaxis_title=y, yaxis_hoverformat=".3~f")
    return figure.update_layout(**layout)


def _line(name: str, x: Any, y: Any, colour: str, dash: str = "solid", dots: bool = True) -> Any:
    line = {"color": colour, "dash": dash, "width": 3}
    return go.Scatter(name=name, x=x, y=y, line=line, mode="lines+markers" if dots else "lines")


def _bars(name: str, x: Any, y: Any, colour: Any, shown: str = ".2f") -> Any:
    labels = {"texttemplate": f"%{{y:{shown}}}", "textposition": "outside", "cliponaxis": False}
    return go.Bar(name=name, x=x, y=y, marker_color=colour, **labels)


def _rows(name: str, names: Any, values: Any, colour: str) -> Any:
    return _bars(name, values, names, colour).update(orientation="h", texttemplate="%{x:.2f}")


def _sweep(figure: go.Figure, steps: Sequence[int], chosen: int, log: bool = True) -> go.Figure:
    """Mark x at a slider's steps, and shade the one that is chosen."""
    figure.update_xaxes(type="log" if log else "linear", tickvals=list(steps), tickformat=",")
    return figure.add_vline(chosen, line={"color": charts.faded(MUTED), "width": 18}, layer="below")


def _predictions(result: Result, x: str | None, y: str, span: list[int]) -> Figures:
    """For each model, what it predicts from each encoding."""
    at, truth = result.drawn["x"], result.drawn["truth"]
    ring = {"color": MUTED, "size": 16 if len(at) < 10 else 8, "symbol": "circle-open"}
    return [
        _figure(
            f"What the {model.lower()} predicts",
            x,
            y,
            go.Scatter(name="Truth", x=at, y=truth, mode="markers", marker=ring),
            *(
                _line(name, at, values, colour, dash, dots=False)
                for (name, values), colour, dash in zip(
                    predictions.items(), (EVENT, VALUE, GOOD, TRAIN), _DASHES, strict=False
                )
            ),
            yaxis_range=span,
        )
        for model, predictions in result.drawn["predictions"].items()
    ]


def _order(result: Result, shape: str, splits: int) -> Figures:
    return _predictions(result, None, "Sales", [30, 110])


def _cycles(result: Result, pattern: str, days: int) -> Figures:
    figures = _predictions(result, "Hour of the next day", "Rides", [0, 130])
    return [figure.update_xaxes(tickvals=[0, 6, 12, 18, 23]) for figure in figures]


def _one_hot(result: Result, levels: int, trees: int) -> Figures:
    table = result.table
    x = table["Levels"]
    scores = _figure(
        "Score on new rows",
        "Levels",
        "R²",
        _line(one_hot.TREES_ONE_HOT, x, table[one_hot.TREES_ONE_HOT], EVENT),
        _line(one_hot.TREES_TARGET, x, table[one_hot.TREES_TARGET], VALUE),
        _line(one_hot.LINEAR, x, table[one_hot.LINEAR], GOOD, "dot"),
        yaxis_range=[-0.05, 0.9],
    )
    apart, small = table["Levels told apart"] / x, table["Levels too small"] / x
    names = x.astype(str)
    fates = _figure(
        "One-hot levels in the trees",
        "Levels",
        "Share of the levels",
        go.Bar(name="Told apart", x=names, y=apart, marker_color=GOOD),
        go.Bar(name="Not reached", x=names, y=1 - apart - small, marker_color=MUTED),
        go.Bar(name="Too small for a leaf", x=names, y=small, marker_color=BAD),
        barmode="stack",
        legend_traceorder="normal",
        xaxis_type="category",
        yaxis={"tickformat": ".0%", "hoverformat": ".0%"},
    )
    return [_sweep(scores, x, levels), fates]


def _hashing(result: Result, levels: int, buckets: int) -> Figures:
    table, sweep = result.table, result.drawn["sweep"]
    widths = _figure(
        f"Columns for {levels} levels",
        None,
        "Columns",
        _bars("Columns", table["Encoding"], table["Columns"], VALUE, ","),
    )
    collisions = _figure(
        "Levels that share a bucket",
        "Buckets",
        "Share of the levels",
        _line("Measured", sweep["buckets"], sweep["measured"], BAD),
        _line("Expected by chance", sweep["buckets"], sweep["expected"], MUTED, "dot", dots=False),
        yaxis={"tickformat": ".0%", "hoverformat": ".0%", "range": [-0.03, 1.05]},
    )
    return [widths, _sweep(collisions, sweep["buckets"], buckets)]


def _contrasts(result: Result, contrast: str, top: int) -> Figures:
    drawn = result.drawn
    codes = go.Heatmap(
        z=drawn["codes"],
        x=result.table["Coefficient"][1:],
        y=drawn["doses"],
        text=np.round(drawn["codes"], 2) + 0.0,
        texttemplate="%{text}",
        textfont={"size": 16, "color": charts.ink()},
        colorscale=charts.DIVERGING,
        zmid=0,
        showscale=False,
        hoverinfo="skip",
        xgap=3,
        ygap=3,
    )
    patients = {"name": "Patients", "mode": "markers", "marker_color": MUTED}
    return [
        _figure("The codes", None, None, codes, yaxis={"autorange": "reversed", "showgrid": False}),
        _figure(
            "The predictions",
            None,
            "Response",
            go.Scatter(x=drawn["dose"], y=drawn["response"], **patients),
            _line("Predicted", drawn["doses"], drawn["predicted"], VALUE),
            yaxis_range=[0, 45],
        ),
    ]


def _shrinkage(result: Result, rows: int, strength: int) -> Figures:
    table = result.table
    x = table["Rows"]
    styles = zip(shrinkage.SHRUNK, (VALUE, EVENT, GOOD, TRAIN), _DASHES, strict=True)
    paths = _figure(
        "The encoded value as the level grows",
        "Rows of the new level",
        "Late",
        *(_line(name, x, table[name], colour, dash, dots=False) for name, colour, dash in styles),
        yaxis={"tickformat": ".0%", "hoverformat": ".1%", "range": [0.1, 0.85]},
    )
    for name, side in (("Raw mean", "top right"), ("Prior", "bottom right")):
        line = {"color": MUTED, "width": 1}
        at = table.loc[x == rows, name].item()
        paths.add_hline(at, line=line, annotation_text=name, annotation_position=side)
    beliefs = _figure(
        "Beta posterior of the true rate",
        "True rate of being late",
        "Density",
        xaxis={"tickformat": ".0%", "range": [0, 1]},
    )
    for size, density in result.drawn["densities"].items():
        style = (TRAIN, "solid") if size == rows else (MUTED, "dot" if size < rows else "dash")
        curve = _line(f"{size} rows", result.drawn["rates"], density, *style, dots=False)
        beliefs.add_trace(curve.update(fill="tozeroy" if size == rows else None))
    return [_sweep(paths, x, rows), beliefs]


def _leakage(result: Result, many: int, few: int) -> Figures:
    figures = []
    for levels in (many, few):
        rows = result.table[result.table["Levels"] == levels]
        figure = _figure(
            f"Random tags with {levels:,} levels",
            "AUC (0.5 is guessing)",
            None,
            _rows("Training", rows["Scheme"], rows["Training AUC"], TRAIN),
            _rows("Test", rows["Scheme"], rows["Test AUC"], HELD_OUT),
            xaxis={"range": [0.5, 1.1], "dtick": 0.25, "tickformat": "~g", "hoverformat": ".3f"},
            yaxis_autorange="reversed",
        )
        figures.append(figure)
    values = result.drawn["left_out"]
    mirror = _figure(
        "Under leave-one-out, a level's lower value marks its events",
        "Level",
        "Leave-one-out value",
        xaxis={"dtick": 1},
        yaxis_hoverformat=".4f",
    )
    for y, name, colour, symbol in (
        (0, "Non-events", NON_EVENT, "up"),
        (1, "Events", EVENT, "down"),
    ):
        own = values[values["y"] == y]
        marker = {"color": colour, "size": 11, "symbol": f"triangle-{symbol}"}
        mirror.add_scatter(name=name, x=own["level"], y=own["value"], mode="markers", marker=marker)
    return [*figures, mirror]


def _woe(result: Result, defaults: int, levels: int) -> Figures:
    table, noise = result.table, result.drawn["noise"]
    colours = np.where(table["WOE"] > 0, EVENT, NON_EVENT)
    weights = _figure(
        "Weight of evidence of housing",
        None,
        "WOE (positive is riskier)",
        _bars("WOE", table["Housing"], table["WOE"], colours),
        yaxis_range=[-1.4, 1.4],
    )
    values = _figure(
        "Information Value of a random tag",
        "Levels of the tag",
        "IV",
        _line("Textbook", noise.index, noise["textbook"], BAD),
        _line("Noise floor", noise.index, noise["noise"], MUTED, "dot", dots=False),
        _line("Held out", noise.index, noise["net"], HELD_OUT),
    )
    for name in ("medium", "strong", "suspicious"):
        label = {"annotation_text": name, "annotation_position": "top left"}
        values.add_hline(STRENGTH_BANDS[name], line={"color": MUTED, "width": 1}, **label)
    return [weights, _sweep(values, noise.index, levels)]


def _drift(result: Result, new: int, risks: str) -> Figures:
    table, auc = result.table, result.drawn["auc"]
    channels = table["Channel"]
    mix = _figure(
        "The mix of levels",
        None,
        "Share of the rows",
        go.Bar(name="Training", x=channels, y=table["Share in training"], marker_color=TRAIN),
        go.Bar(name="Later", x=channels, y=table["Share later"], marker_color=HELD_OUT),
        yaxis={"tickformat": ".0%", "hoverformat": ".0%", "range": [0, 0.45]},
    )
    before = [result.drawn["before"]] * len(auc)
    scores = _figure(
        "How well the encoding still ranks",
        "Later rows with an unseen level",
        "AUC",
        _line("Training", auc.index, before, TRAIN, "dash", dots=False),
        _line("Later", auc.index, auc, HELD_OUT),
        xaxis_ticksuffix="%",
        yaxis_range=[0.2, 0.8],
    )
    scores.add_hline(0.5, line={"color": MUTED, "width": 1}, annotation_text="Guessing")
    return [mix, _sweep(scores, range(0, 100, 20), new, log=False)]


def _boosters(result: Result, smoothing: int, city: str) -> Figures:
    table = result.table
    keys = _figure(
        "LightGBM: sort the levels, then cut once",
        None,
        "Σ gradient / (Σ hessian + smoothing)",
        xaxis={"categoryorder": "array", "categoryarray": table["City"]},
        barmode="overlay",
    )
    for side, colour in (
        (boosters.CHOSEN, VALUE),
        (boosters.REST, GOOD),
        (boosters.SKIPPED, MUTED),
    ):
        own = table[table["LightGBM's split"] == side]
        keys.add_trace(_bars(side, own["City"], own["Sort key"], colour))
    styles = zip(result.drawn["paths"], charts.SERIES, _DASHES, strict=False)
    paths = _figure(
        "CatBoost: only earlier rows count",
        f"{city} rows, in the order of the shuffle",
        "Encoded value",
        *(
            _line(f"Shuffle {at}", np.arange(len(path)) + 1, path, colour, dash, dots=False)
            for at, (path, colour, dash) in enumerate(styles, 1)
        ),
        yaxis_range=[0, 1],
    )
    rate = result.drawn["rate"]
    ends = [1, len(result.drawn["paths"][0])]
    paths.add_trace(_line("Own rate", ends, [rate, rate], MUTED, dots=False).update(line_width=1))
    return [keys, paths]


def _delays(result: Result, delay: int, pace: str) -> Figures:
    table, shop = result.table, result.drawn["shop"]
    truth = _line("Risk", shop["day"], shop["rate"], MUTED, dots=False)
    values = _figure(
        "One shop's encoded value",
        "Day",
        "Rate of fraud",
        truth.update(line_width=0, fill="tozeroy", fillcolor=charts.faded(MUTED)),
        _line("Backtest", shop["day"], shop["backtest"], TRAIN, "dot", dots=False),
        _line("Service", shop["day"], shop["service"], HELD_OUT, dots=False),
        yaxis={"tickformat": ".0%", "hoverformat": ".0%", "rangemode": "tozero"},
        legend_traceorder="normal",
    )
    x = table["Delay in days"]
    scores = _figure(
        "How well the encoding ranks",
        "Delay in days",
        "AUC",
        _line("Backtest", x, table[delays.BACKTEST], TRAIN, "dot", dots=False),
        _line("Service", x, table[delays.SERVICE], HELD_OUT),
        yaxis_range=[0.45, 0.85],
    )
    guessing = {"annotation_text": "Guessing", "annotation_position": "top left"}
    scores.add_hline(0.5, line={"color": MUTED, "width": 1}, **guessing)
    return [values, _sweep(scores, [days for days in x if days != 1], delay, log=False)]


FIGURES: dict[str, Callable[..., Figures]] = {
    "order": _order,
    "one-hot": _one_hot,
    "hashing": _hashing,
    "contrasts": _contrasts,
    "shrinkage": _shrinkage,
    "leakage": _leakage,
    "woe": _woe,
    "drift": _drift,
    "boosters": _boosters,
    "cycles": _cycles,
    "delays": _delays,
}
