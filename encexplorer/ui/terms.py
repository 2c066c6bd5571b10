"""Tables whose columns are terms, each with a heading, a format and help."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import pandas as pd
import streamlit as st

from encexplorer.scorecard import wording
from encexplorer.ui.glossary import HELP
from encexplorer.ui.widgets import show_table, sized

SHARE, SCORE, COUNT, ANY = "%.1f%%", "%.3f", "localized", None

NET = (
    "Each row is scored with the weight of evidence of the other rows, so memorising earns "
    "nothing. It is about 0 for noise at any number of levels."
)
NOISE = "The textbook value that chance alone gives a column with these level sizes."

Wording: TypeAlias = tuple[str, str | None, str | None]  # heading, format, help
TERMS: dict[str, Wording] = {
    "column": ("Column", ANY, None),
    "role": ("Role", ANY, HELP["role"]),
    "levels": ("Levels", COUNT, HELP["level"]),
    "missing": ("Missing", SHARE, "The share of rows with no value."),
    "single_rows": ("Single-row", SHARE, "The share of rows that have a value to themselves."),
    "dominant": ("Commonest", ANY, "The value that fills the most rows."),
    "dominant_share": ("Its share", SHARE, "The share of rows with the commonest value."),
    "remarks": ("Remarks", ANY, "ID-like columns, duplicates and lookalike labels."),
    "iv": ("Textbook IV", SCORE, HELP["iv"]),
    "iv_noise": ("IV by chance", SCORE, NOISE),
    "iv_net": ("Held-out IV", SCORE, NET),
    "strength": ("Strength", ANY, "The band of the held-out IV, or none if chance could give it."),
    "level": ("Level", ANY, HELP["level"]),
    "count": ("Count", COUNT, "The level's rows, or their weight."),
    "share": ("Share", SHARE, "Of all rows."),
    "events": ("Events", COUNT, HELP["event"]),
    "non_events": ("Non-events", COUNT, "The level's other rows."),
    "rate": ("Event rate", SHARE, "Events as a share of the level's rows."),
    "mean": ("Mean target", ANY, "The mean of the target in the level."),
    "woe": ("WOE", SCORE, HELP["woe"] + " A level with an empty cell gets 0.5 in both cells."),
    "iv_term": ("IV", "%.4f", "(share of events − share of non-events) × WOE."),
    "iv_share": ("IV share", SHARE, "The level's part of the column's textbook IV."),
    "leakage": ("Leakage", ANY, HELP["leakage"]),
    "auc": ("AUC alone", SCORE, "From this column only, on held-out rows. " + HELP["auc"]),
    "r2": ("R² alone", SCORE, "How much of the target's order it explains on held-out rows."),
    "blank_auc": ("AUC of blanks", SCORE, "How well being blank or filled predicts the target."),
    "reason": ("Reason", ANY, None),
    "psi": ("Textbook PSI", SCORE, HELP["psi"]),
    "psi_noise": ("PSI by chance", SCORE, NOISE),
    "psi_net": ("Held-out PSI", SCORE, NET),
    "psi_term": ("PSI", "%.4f", "The level's part of the column's textbook PSI."),
    "drift": ("Drift", ANY, "From the held-out PSI, or from more unseen levels than expected."),
    "unseen": ("Unseen", SHARE, "The share of later rows with a level that training lacks."),
    "unseen_expected": ("Expected", SHARE, "The unseen share that chance alone would give."),
    "missing_train": ("Blank, training", SHARE, "The share of training rows with no value."),
    "missing_test": ("Blank, test", SHARE, "The share of test rows with no value."),
    "share_train": ("Training", SHARE, "The level's share of the training rows."),
    "share_test": ("Test", SHARE, "The level's share of the test rows."),
    "of": ("Class", ANY, "The class whose rate moved most in this level."),
    "train_rows": ("Training rows", COUNT, None),
    "test_rows": ("Test rows", COUNT, None),
    "rate_train": ("Training rate", SHARE, "Among the level's training rows."),
    "rate_test": ("Test rate", SHARE, "Among the level's test rows."),
    "mean_train": ("Training mean", ANY, "Among the level's training rows."),
    "mean_test": ("Test mean", ANY, "Among the level's test rows."),
    "moved": ("Moved", ANY, "By more than chance, and than the whole table's change, explain."),
    "period": ("Period", ANY, None),
    "rows": ("Rows", COUNT, None),
    "auc_lost": ("AUC lost", SCORE, "How far the AUC falls when this column is shuffled."),
    "planned": ("In the plan", ANY, HELP["plan"]),
    "suggested": ("Suggested", ANY, HELP["encoding"]),
    "missing_new": ("Blank", SHARE, "The share of the new rows with no value."),
    "share_new": ("New rows", SHARE, "The level's share of the new rows."),
    "new_rows": ("New rows", COUNT, None),
    "value_train": ("In training", SCORE, "The level's rate, or its mean target."),
    "value_new": ("Now", SCORE, "The level's rate, or its mean target, in the new rows."),
    "shift": ("Shift", SCORE, "How far the encoded values moved, in standard deviations."),
    "step": ("Column", ANY, "A column, or what the plan derives from columns."),
    "encoding": ("Encoding", ANY, HELP["encoding"]),
    "change": ("Change", ANY, "What happened to the level, or without a level, to the output."),
    "output": ("Output", ANY, "The column of the encoded table."),
    "old": ("Old", "%.4f", "The value in the old pipeline."),
    "new": ("New", "%.4f", "The value in the new pipeline."),
    "effect": ("Effect", "%.4f", "How far the value moves. A new level moves from the unseen one."),
}


def show_terms(
    frame: pd.DataFrame, name: str, terms: Mapping[str, Wording] = TERMS, **more: Any
) -> None:
    """The download has the headings too, and keeps shares as fractions."""
    config: dict[str, Any] = {}
    shown, known = frame.copy(), frame.columns.intersection(list(terms), sort=False)
    for term in known:
        heading, style, meaning = terms[term]
        if style is None:
            config[term] = st.column_config.Column(heading, help=meaning)
            continue
        shown[term] = shown[term].astype(float) * (100 if style == SHARE else 1)
        if style == SHARE and shown[term][shown[term] > 0].median() < 0.5:
            style = "%.3f%%"  # Among thousands of levels, most would read 0.0%.
        config[term] = st.column_config.NumberColumn(heading, format=style, help=meaning)
    if "level" in frame and frame["level"].astype(str).str.len().max() > 20:
        config["level"]["width"] = 200
    config |= more.pop("column_config", {})
    more.setdefault("download", frame[known].rename(columns=lambda term: terms[term][0]))
    show_table(shown, name, column_config=config, **sized(frame, 10) | more)


def show_card_table(table: pd.DataFrame, name: str, most_rows: int = 12) -> None:
    """With the headings and meanings that a scorecard's model document has."""
    terms = {
        term: (heading, SHARE if term in wording.PERCENTAGES else ANY, meaning)
        for term, (heading, meaning) in wording.TERMS.items()
    }
    show_terms(table, name, terms, download=table, **sized(table, most_rows))
