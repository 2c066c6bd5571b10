"""A card's tables, with the headings and meanings that the model document has."""

import pandas as pd
import streamlit as st

from encexplorer.scorecard.wording import PERCENTAGES, TERMS
from encexplorer.ui.widgets import show_table

_ROW_PIXELS = 35


def show_card_table(table: pd.DataFrame, name: str, most_rows: int = 12) -> None:
    """Beyond `most_rows` it scrolls."""
    config = {}
    for column in table.columns:
        title, meaning = TERMS[column]
        if column in PERCENTAGES:
            config[column] = st.column_config.NumberColumn(title, help=meaning, format="%.1f%%")
        else:
            config[column] = st.column_config.Column(title, help=meaning)
    shown = table.assign(**{column: 100 * table[column] for column in PERCENTAGES & set(table)})
    height = _ROW_PIXELS * (min(len(table), most_rows) + 1) + 3
    show_table(shown, name, column_config=config, download=table, height=height)
