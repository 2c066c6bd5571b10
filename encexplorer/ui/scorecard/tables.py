"""A card's tables, with the headings and meanings that the model document has."""

import pandas as pd
import streamlit as st

from encexplorer.scorecard.wording import PERCENTAGES, TERMS
from encexplorer.ui.widgets import show_table


def show_card_table(table: pd.DataFrame, name: str) -> None:
    config = {}
    for column in table.columns:
        title, meaning = TERMS[column]
        if column in PERCENTAGES:
            config[column] = st.column_config.NumberColumn(title, help=meaning, format="%.1f%%")
        else:
            config[column] = st.column_config.Column(title, help=meaning)
    shown = table.assign(**{column: 100 * table[column] for column in PERCENTAGES & set(table)})
    show_table(shown, name, column_config=config, download=table)
