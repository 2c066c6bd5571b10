"""Explain this row, for one of the cards. The row, card and scheme are part of the page's link."""

import numpy as np
import streamlit as st

from encexplorer.core.arrays import to_dense
from encexplorer.encoders.catalogue import schemes_for
from encexplorer.lessons.arithmetic import spell
from encexplorer.lessons.derivation import derive_group_mean, derive_row
from encexplorer.pipeline.encoding import with_parameters
from encexplorer.pipeline.features import Fit
from encexplorer.reports.glossary import HELP
from encexplorer.sources import Source
from encexplorer.ui.encode.history import explain_from_history
from encexplorer.ui.encode.lookup import titles_of
from encexplorer.ui.explain import choose_row, show_derivation, show_explanation
from encexplorer.ui.jobs import result_of
from encexplorer.ui.parameters import scheme_title, warn_of_leak
from encexplorer.ui.state import pick, viewed
from encexplorer.ui.text import bold_list, escape
from encexplorer.ui.widgets import verdict
from encexplorer.workspace import Workspace
from encexplorer.workspace.exploring import preview_job
from encexplorer.workspace.previews import LevelPreview, Preview

OPEN, CARD, ROW, SCHEME = (f"encode.explain_{name}" for name in ("open", "card", "row", "scheme"))


def explain_a_row(space: Workspace, source: Source, previews: dict[Preview, int]) -> None:
    """`previews` gives the output that each card draws."""
    if not previews:
        return
    view, size = space.view, space.dataset.observations.size
    label = "Explain this row"
    box = st.expander(label, icon=":material/school:", **viewed(OPEN, view.get(OPEN, False)))
    if not box.open:
        return
    with box:
        titled = dict(zip(titles_of(previews), previews, strict=True))
        with st.container(horizontal=True):
            title = pick(CARD, "Encoding to explain", titled)
            preview: Preview | None = titled[title]
            encoding = titled[title].encoding
            if isinstance(preview, LevelPreview) and encoding.scheme:
                scheme = pick(
                    SCHEME,
                    "Under the scheme",
                    schemes_for(preview.fit.encoder),
                    encoding.scheme,
                    format_func=scheme_title,
                    help=f"{HELP['scheme']} Changing it here changes only this explanation.",
                )
                encoding = with_parameters(encoding, scheme=scheme)
            row = choose_row(size, viewed(ROW, min(max(view.get(ROW, 1), 1), size)))
        warn_of_leak(encoding)
        if encoding != titled[title].encoding:
            preview = result_of(preview_job(space, "encode-explain", source, encoding), "Fitting")
        if preview and encoding.scheme and isinstance(preview, LevelPreview):
            show_explanation(preview.fit, row, key="encode.explain", table=space.dataset.levels)
        elif isinstance(preview, LevelPreview) and preview.fit.encoder.history:
            explain_from_history(space, preview, row, previews[preview])
        elif preview:
            _without_the_target(space, preview, row)


def _without_the_target(space: Workspace, preview: Preview, row: int) -> None:
    table, rows, is_alike = space.dataset.levels, np.array([row]), True
    if not isinstance(preview, LevelPreview):
        sources, how = preview.numbers, "Only its own cells go into that."
        values = np.array([number.numbers(table.take(rows))[0] for number in sources])
    else:
        sources, values = [preview.fit.feature.source], to_dense(preview.row_values(rows))[0]
        how = f"Every row of its level gets the same: {escape(preview.fit.encoder.formula)}."
        if preview.fit.encoder.from_earlier and space.setup.time:
            how = (
                f"It comes from earlier rows alone. A new row of its level gets {spell(values[0])}."
            )
            values, is_alike = space.cached(Fit.training_values, preview.fit)[row], False
    shown = np.flatnonzero(values) if len(values) > 12 else np.arange(len(values))
    named = (
        ("missing" if np.isnan(values[at]) else spell(round(values[at], 12)))
        + f" for {preview.outputs[at]}" * (len(values) > 1)
        for at in shown.tolist()
    )
    rest = ", with 0 in all other columns" * (0 < len(shown) < len(values))
    encoded = bold_list(named, 12) or "**0** in every column"
    verdict(f"Row {row + 1:,} is encoded as {encoded}{rest}. {how} The target is not used.")
    steps = derive_row(sources, table, row)
    if isinstance(preview, LevelPreview) and preview.encoding.name == "group_mean" and is_alike:
        steps += derive_group_mean(preview.fit, table, row)
    show_derivation(steps)
