"""The pictures that several tabs share."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from encexplorer.diagnostics.charts import against_chance, held_out_chart
from encexplorer.diagnostics.probes import Pair
from encexplorer.encoders.catalogue import SCHEMES
from encexplorer.pipeline.encoding import Encoding, title_of
from encexplorer.reports.tables import Grid, ReportTable
from encexplorer.ui.report import show_grid, show_parts, show_terms
from encexplorer.ui.state import draft, drafted

_TEXTBOOK = "diagnose.textbook"
_MOST_BARS = 7  # They fit on a laptop's first screen.


def shows_textbook() -> bool:
    """Whether the textbook IV and PSI, and the part that chance gives, are on show."""
    return bool(draft(_TEXTBOOK, False))


def show_measure(table: pd.DataFrame, measure: str, name: str, drawn: int | None = None) -> None:
    """The columns' "iv", "d2" or "psi" as a chart of the first `drawn` rows, and as a table."""
    chart = against_chance if shows_textbook() else partial(held_out_chart, most=_MOST_BARS)
    show_parts([chart(table.set_index("column").iloc[:drawn], measure)])
    what = "value" if measure == "d2" else measure.upper()
    st.toggle(f"Show the textbook {what} and chance", **drafted(_TEXTBOOK, False))
    hidden = {} if shows_textbook() else dict.fromkeys([measure, f"{measure}_noise"])
    show_terms(ReportTable(table, name), column_config=hidden)


def full_title(encoding: Encoding) -> str:
    """Beside the other schemes, the default one needs its name too."""
    return title_of(encoding) + (" (k-fold)" if encoding == Encoding("target") else "")


def show_pair_map(values: Mapping[Pair, float], title: str, ends: tuple[float, float]) -> None:
    rows: dict[Any, dict[str, float]] = {}
    for (source, encoding), value in values.items():
        rows.setdefault(source, {})[_heading(encoding)] = value
    table = pd.DataFrame(list(rows.values()), index=[source.title for source in rows])
    show_grid(Grid(table, f"{title} by column and encoding", ends))


def _heading(encoding: Encoding) -> str:
    """A heat map has little room, so plain target encoding goes by its scheme."""
    is_plain = encoding.name == "target" and not encoding.parameters
    return SCHEMES[encoding.scheme].title if is_plain and encoding.scheme else title_of(encoding)
