"""Make a figure's text fit a chart of any width from `LEAST_WIDTH` pixels up.

The server never learns a chart's width, so text is laid out for the narrowest. Plotly wraps
nothing by itself. Texts here are Plotly's HTML, in which users' text is escaped already.
"""

import html
import re
import textwrap
from typing import Any

import plotly.graph_objects as go

from encexplorer.core.plotting import escaped

LEAST_WIDTH = 280
_LETTER = 6.2  # pixels that a letter of a title takes, on average
_LINE = 15
_ROW_LETTERS, _COLUMN_LETTERS, _LEGEND_LETTERS = 18, 16, 36
_BESIDE_NUMBERS = 45  # pixels left of a plot whose ticks are numbers


class _Wrapper(textwrap.TextWrapper):
    """Labels such as furniture/equipment and credit_amount may break after their / or _."""

    wordsep_re = re.compile(r"(\s+|(?<=[-/_])(?=\w))")


def wrapped(text: str, letters: float, most_lines: int | None = None) -> str:
    """Text that has its own line breaks is left as it is."""
    plain = html.unescape(text)
    if "<" in text or len(plain) <= letters:
        return text
    width = max(int(letters), 6)
    lines = _Wrapper(width).wrap(plain)
    if most_lines and len(lines) > most_lines:  # Long names often differ only in their ending.
        kept = width * most_lines - 1
        cut = f"{plain[: kept - kept // 2]}…{plain[-(kept // 2) :]}"
        lines = [cut[start : start + width] for start in range(0, len(cut), width)]
    return "<br>".join(map(escaped, lines))


def fit_text(figure: go.Figure) -> None:
    """Wrap ticks, axis titles and the legend, and make the chart tall enough for its rows."""
    layout = figure.layout
    beside: float = _BESIDE_NUMBERS
    rows = 0  # the pixels that rows of names need
    for axis in figure.select_yaxes():
        if names := _categories(figure, axis):
            usual = {name: wrapped(name, _ROW_LETTERS, 2) for name in names}
            ticks = _shorten(figure, axis, usual | (axis.labelalias or {}))
            beside = max(beside, _longest_line(ticks))
            rows = max(rows, len(ticks) * (_LINE * _most_lines(ticks) + 1))
    below = 0.0  # the pixels that the ticks and title of an x axis need
    for axis in figure.select_xaxes():
        names, width = _categories(figure, axis), (LEAST_WIDTH - beside) * _share(axis)
        # Names that are short of room are turned upright, where two lines may not fit either.
        roomy = width >= len(names) * (2 * _LINE + 6)
        shape = (_COLUMN_LETTERS * 3 // 4, 2) if roomy else (_COLUMN_LETTERS, 1)
        ticks = _shorten(figure, axis, {name: wrapped(name, *shape) for name in names})
        _wrap_title(axis, LEAST_WIDTH + 20 - beside)
        title = _most_lines([axis.title.text]) + 1 if axis.title.text else 0
        below = max(below, max(_longest_line(ticks), _LINE + 10) + _LINE * title)
    above = _fit_legend(figure, beside) + layout.margin.t
    layout.height = max(layout.height, round(above + rows + below + layout.margin.b))
    for axis in figure.select_yaxes():
        _wrap_title(axis, layout.height - below - above / 2)


def _fit_legend(figure: go.Figure, beside: float) -> int:
    """Returns its height at worst, which is with one entry on each line."""
    legend = figure.layout.legend
    if beside > _BESIDE_NUMBERS:  # A legend that is wider than the plot may stand over the names.
        legend.update(x=1, xanchor="right")
    if figure.layout.annotations:  # They may stand on the plot's upper edge.
        legend.y += 2 * _LINE / figure.layout.height
    listed = [trace for trace in figure.data if trace.name and trace.showlegend is not False]
    for trace in listed:
        trace.name = wrapped(trace.name, _LEGEND_LETTERS)
    return 0 if figure.layout.showlegend is False else (_LINE + 4) * len(listed)


def _longest_line(texts: list[str]) -> float:
    """In pixels."""
    lines = (html.unescape(line) for text in texts for line in text.split("<br>"))
    return _LETTER * max(map(len, lines), default=0)


def _most_lines(texts: list[str]) -> int:
    return 1 + max(text.count("<br>") for text in texts)


def _share(axis: Any) -> float:
    start, end = axis.domain or (0, 1)
    return end - start


def _wrap_title(axis: Any, pixels: float) -> None:
    if axis.title.text:
        axis.title.text = wrapped(axis.title.text, pixels * _share(axis) / _LETTER)


def _traces(figure: go.Figure, axis: Any) -> list[Any]:
    letter, name = axis.plotly_name[0], axis.plotly_name.replace("axis", "")
    return [
        trace
        for trace in figure.data
        if letter in trace and (trace[f"{letter}axis"] or letter) == name
    ]


def _categories(figure: go.Figure, axis: Any) -> list[str]:
    if axis.type not in (None, "category"):
        return []
    columns = [trace[axis.plotly_name[0]] for trace in _traces(figure, axis)]
    cells = (cell for column in columns if column is not None for cell in column)
    return list(dict.fromkeys(cell for cell in cells if isinstance(cell, str)))


def _shorten(figure: go.Figure, axis: Any, ticks: dict[str, str]) -> list[str]:
    """Show each category as its tick, and in full on hover if the tick leaves something out."""
    if changed := {name: tick for name, tick in ticks.items() if tick != name}:
        axis.labelalias = changed
    if any("…" in tick for tick in changed.values()):
        for trace in _traces(figure, axis):
            _name_on_hover(trace, axis.plotly_name[0])
    return list(ticks.values())


def _name_on_hover(trace: Any, letter: str) -> None:
    # Plotly puts the tick, not the category, wherever a hover label names it.
    if trace.hovertext is not None or trace[letter] is None:
        return
    if trace.type == "heatmap":
        letters = "xy"
        trace.hovertext = [[f"{_hover(y)}<br>{_hover(x)}" for x in trace.x] for y in trace.y]
    else:
        letters, trace.hovertext = letter, list(map(_hover, trace[letter]))
    if template := trace.hovertemplate:
        for each in letters:
            for ending in ("<br>", ": ", ""):
                template = template.replace(f"%{{{each}}}{ending}", "")
        trace.hovertemplate = "%{hovertext}<br>" + template
    elif trace.hoverinfo == "skip" and trace.type == "bar":
        trace.hoverinfo = "text"


def _hover(name: object) -> str:
    return "" if name is None else wrapped(str(name), _LEGEND_LETTERS)
