"""A check or a diff as one HTML file that needs no network and runs no script."""

from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from encexplorer.core import plotting
from encexplorer.diagnostics.findings import percent
from encexplorer.monitoring.differences import change_names, summary
from encexplorer.monitoring.result import CheckResult

MOST_BARS, _MOST_ROWS = 20, 1_000
COLOURS = {
    "none": plotting.VALUE,
    "moderate": plotting.CAUTION,
    "severe": plotting.BAD,
    "added": plotting.GOOD,
    "removed": plotting.BAD,
    "moved": plotting.VALUE,
}
_HEADINGS = {
    "name": "Column",
    "psi": "PSI",
    "psi_noise": "PSI by chance",
    "psi_held_out": "Held-out PSI",
    "unseen_share": "Unseen",
    "unseen_expected": "Unseen by chance",
    "missing": "Blank",
    "missing_train": "Blank in training",
    "train": "Training",
    "test": "New",
    "train_rows": "Training rows",
    "test_rows": "New rows",
    "of": "Class",
}
_SHARES = ["unseen_share", "unseen_expected", "missing", "missing_train"]


def check_report(result: CheckResult, name: str) -> bytes:
    columns = result.columns.dropna(subset="psi_held_out").nlargest(MOST_BARS, "psi_held_out")
    by_period = result.periods
    return _render(
        title=f"Check of {name}",
        verdict=result.verdict,
        tone="" if result.passed else "bad",
        findings=result.findings,
        picture="Held-out PSI by column",
        bars=_bars(columns.index, columns["psi_held_out"], columns["drift"], least=0.25),
        tables={
            "Columns": _table(result.columns.reset_index(), _SHARES),
            "New and vanished levels": _table(result.levels, ["train", "test"]),
            "Levels whose rate has changed": _table(result.rates),
            "Encoded values": _table(result.encoded, _SHARES),
            "Score": result.score and _table(pd.DataFrame([result.score])),
            "By period": by_period is not None and _table(by_period, _SHARES),
        },
        notices=[
            *result.notices,
            "PSI (Population Stability Index) is how far a column's distribution has moved. The "
            "held-out PSI leaves out what chance alone gives; it is moderate from 0.1 and severe "
            "from 0.25. Shift is how far the encoded values moved, in standard deviations.",
        ],
    )


def diff_report(table: pd.DataFrame, old: str, new: str) -> bytes:
    """``table`` is that of `differences`."""
    top = table.dropna(subset="effect").head(MOST_BARS)
    return _render(
        title=f"From {old} to {new}",
        verdict=" ".join([summary(table), *table.attrs["notes"]]),
        tone="",
        findings=[],
        picture="The largest changes of value",
        bars=_bars(change_names(top), top["effect"], top["change"], least=1e-12),
        tables={"Changes": _table(table)},
        notices=["An added or removed level moves from or to the value of an unseen level."],
    )


def _bars(names: Any, values: pd.Series, kinds: pd.Series, least: float) -> list[tuple[Any, ...]]:
    reach = max([*values, least])
    return [
        (name, f"{value:.3f}, {kind}", round(100 * value / reach, 1), COLOURS[kind])
        for name, value, kind in zip(names, values, kinds, strict=True)
    ]


def _table(frame: pd.DataFrame, shares: Any = ()) -> dict[str, Any] | None:
    if frame.empty:
        return None
    shown = frame.head(_MOST_ROWS).dropna(axis=1, how="all")

    def cell(name: str, value: Any) -> str:
        if pd.isna(value) or isinstance(value, str):
            return "" if pd.isna(value) else value
        return percent(value) if name in shares else f"{value:,.{0 if value % 1 == 0 else 3}f}"

    return {
        "heads": [_HEADINGS.get(name, name.capitalize()) for name in shown],
        "rows": [list(map(cell, shown, row)) for row in shown.itertuples(index=False)],
        "hidden": len(frame) - len(shown),
    }


def _render(**values: Any) -> bytes:
    template = jinja2.Template(
        Path(__file__).with_name("report.html").read_text("utf-8"),
        autoescape=True,
        trim_blocks=True,
    )
    return template.render(**values).encode(errors="backslashreplace")
