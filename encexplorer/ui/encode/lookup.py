"""The level → value table, with its rows for missing and unseen levels."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from scipy import sparse

from encexplorer.core.arrays import Ints, Matrix, to_dense
from encexplorer.core.levels import Key, key_array
from encexplorer.core.target import Target
from encexplorer.core.text import key_text
from encexplorer.export.spreadsheet import safe_csv
from encexplorer.pipeline.encoding import title_of
from encexplorer.reports.glossary import HELP
from encexplorer.ui.encode.history import history_remarks
from encexplorer.ui.numbers import brief, mean_title, number_column
from encexplorer.ui.state import pick, viewed, workspace
from encexplorer.ui.text import counted, numbered, shorten
from encexplorer.ui.widgets import download, sized
from encexplorer.workspace.facts import uncleaned
from encexplorer.workspace.levels import matching
from encexplorer.workspace.previews import LevelPreview, LevelSummary, Preview, busiest_outputs

MOST_LEVELS = 200
MOST_OUTPUTS = 40
_MOST_CELLS_IN_A_FILE = 10_000_000
_LONGEST_CODE = 12
_WIDEST_CELL = 36  # letters
_ALL = "All, side by side"
_HELP = {
    "Level": HELP["level"],
    "Rows": "How many training rows have this label.",
    "Exposure": HELP["level_exposure"],
    "Note": f"Merged and pooled labels share a value. **Unseen:** {HELP['unseen']}",
}


def show_lookup(
    summary: LevelSummary, previews: Mapping[LevelPreview, int], target: Target
) -> None:
    """`previews` gives the output that each card draws, which is the one listed side by side."""
    titled = dict(zip(titles_of(previews), previews, strict=True))
    with st.container(horizontal=True):
        view = pick(
            "encode.lookup",
            "Show",
            [_ALL, *titled],
            help="These are the values that new rows get. Choose one encoding to see each of its "
            "outputs in a column of its own.",
        )
        text = st.text_input(
            "Find a level, or try a new label",
            type="search",
            help="A label that the column does not have shows what an unseen level gets.",
            **viewed("encode.find", workspace().view.get("encode.find", "")),
        )
    found = np.flatnonzero(matching(summary.keys, text)) if text else np.arange(len(summary.keys))
    shown = titled if view == _ALL else {view: titled[view]}
    most = 1 if view == _ALL else MOST_OUTPUTS
    frame = lookup_table(summary, shown, target, found[:MOST_LEVELS], text, most, previews)
    helps = _HELP | {frame.columns[3]: "Over the label's training rows, before any smoothing."}
    config: dict[str, Any] = {
        name: number_column(cells.to_numpy(), help=helps.get(name))
        if cells.dtype.kind in "fi"
        else st.column_config.TextColumn(
            help=_HELP.get(name),
            width=_pixels(name, cells),
            pinned=name == "Level" and view != _ALL,
        )
        for name, cells in frame.items()
    }
    remarks = []
    if len(found) > MOST_LEVELS:
        remarks.append(f"The {MOST_LEVELS} commonest of {counted(len(found), 'level')} are shown.")
    if view == _ALL and any(one.width > 1 and one.uses_target for one in previews):
        remarks.append("Of several outputs, the one that the card draws is listed.")
    if view != _ALL and titled[view].width > MOST_OUTPUTS:
        remarks.append(f"It has {titled[view].width:,} columns; the first ones in use are shown.")
    remarks += history_remarks(one.fit.feature for one in shown.values())
    if remarks:
        st.caption(" ".join(remarks))
    st.dataframe(frame, column_config=config, hide_index=True, placeholder="", **sized(frame, 14))
    # The table of all levels is built only when it is asked for.
    download(
        "Download CSV of every level",
        "level_values.csv",
        lambda: safe_csv(lookup_table(summary, shown, target, np.arange(len(summary.keys)), text)),
        type="tertiary",
    )


def _pixels(heading: str, cells: pd.Series) -> int:
    """The grid's own guess at a width cuts off the few long cells."""
    longest = max([len(heading), *map(len, cells.dropna())])
    return 24 + 7 * min(longest, _WIDEST_CELL)


def titles_of(previews: Iterable[Preview]) -> list[str]:
    """Short and distinct. Merging and pooling are the same for all, so they go unsaid."""
    return numbered(title_of(uncleaned(preview.encoding)) for preview in previews)


def lookup_table(
    summary: LevelSummary,
    previews: dict[str, LevelPreview],
    target: Target,
    at: Ints,
    new_label: str = "",
    most_outputs: int | None = None,
    drawn: Mapping[LevelPreview, int] | None = None,
) -> pd.DataFrame:
    """The levels `at`, with missing and unseen. By default every output that a file can hold."""
    first = next(iter(previews.values()))
    parts = len(first.fit.feature.step.level_parts)
    missing: Key = None if parts == 1 else (None,) * parts
    blank = np.flatnonzero(summary.keys == key_array([missing]))
    at = np.r_[at[~np.isin(at, blank)], blank].astype(np.intp)
    keys: list[Key] = list(summary.keys[at])
    counted_as = first.fit.levels.keys[first.fit.levels.codes[summary.example_rows[at]]]
    notes = [
        f"counted as {key_text(level)}" if level != key else "missing" if key == missing else ""
        for key, level in zip(keys, counted_as, strict=True)
    ]
    label = _unseen_label(summary, new_label)
    new = [missing] * (not len(blank)) + [label if parts == 1 else (label,) * parts]
    keys += new
    notes += ["none in training"] * (not len(blank))
    cleaned = first.fit.feature.key(new[-1])
    known = cleaned != new[-1] and first.fit.feature.codebook.positions([cleaned])[0] >= 0
    notes.append(f"counted as {key_text(cleaned)}" if known else "unseen")

    output_of = {one: (drawn or {}).get(one, 0) for one in previews.values()}
    supervised = (output for one, output in output_of.items() if one.uses_target)
    column = next(supervised, 0) % summary.means.shape[1]
    frame = pd.DataFrame(
        {"Rows": summary.rows[at], mean_title(target, column): summary.means[at, column]}
    )
    if summary.rates is not None:
        frame["Exposure"] = summary.rates["exposure"].to_numpy()[at]
    frame = frame.reindex(range(len(keys))).fillna({"Rows": 0}).astype({"Rows": int})
    frame.insert(0, "Level", list(map(key_text, keys)))
    frame.insert(1, "Note", notes)
    rows = summary.example_rows[at]
    outputs = [
        _outputs(name, one, one.row_values(rows, new), most_outputs, output_of[one])
        for name, one in previews.items()
    ]
    frame = pd.concat([frame, *outputs], axis=1)
    # In a long table the two special rows come first, where they are seen without scrolling.
    return frame if len(frame) <= 14 else frame.iloc[np.roll(np.arange(len(frame)), 2)]


def _unseen_label(summary: LevelSummary, wanted: str) -> str:
    taken = {label for key in summary.keys for label in (key if isinstance(key, tuple) else [key])}
    label = wanted if wanted and wanted not in taken else "(new label)"
    while label in taken:
        label = f"({label})"
    return label


def _outputs(
    title: str, preview: LevelPreview, values: Matrix, most: int | None, drawn: int
) -> pd.DataFrame:
    if preview.width == 1:
        return pd.DataFrame({title: to_dense(values)[:, 0]})
    if most == 1 and preview.uses_target:
        return pd.DataFrame({f"{title}: {preview.outputs[drawn]}": values[:, drawn]})
    if most == 1 or (most is None and np.prod(values.shape) > _MOST_CELLS_IN_A_FILE):
        return pd.DataFrame({title: _codes(values, preview.outputs, in_full=most is None)})
    kept = busiest_outputs(values, most or preview.width)
    # A label such as "missing" can give two outputs one name.
    names = numbered(f"{title}: {preview.outputs[output]}" for output in kept)
    return pd.DataFrame(to_dense(values[:, kept]), columns=names)


def _codes(values: Matrix, outputs: Sequence[str], in_full: bool) -> list[str]:
    """Each row in one cell: every number of a short code, or where a long one is not 0."""
    if len(outputs) <= _LONGEST_CODE and not in_full:
        dense = to_dense(values)
        fit = 3 if (dense % 1).any() else len(outputs)  # Fractions take far more room.
        return ["  ".join(map(brief, row[:fit])) + " …" * (len(row) > fit) for row in dense]
    rows = sparse.csr_matrix(values)
    rows.eliminate_zeros()
    most = _LONGEST_CODE * 8 if in_full else 2
    cells = []
    for start, end in zip(rows.indptr[:-1], rows.indptr[1:], strict=True):
        words = [
            f"{rows.data[at]:.15g} in column {outputs[rows.indices[at]]}"
            if in_full
            else f"{brief(rows.data[at])} in column {shorten(outputs[rows.indices[at]], 24)}"
            for at in range(start, min(end, start + most))
        ]
        more = [f"{end - start - most:,} more"] if end - start > most else []
        cells.append(", ".join(words + more) or "all 0")
    return cells
