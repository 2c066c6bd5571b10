"""The third tab: the first rows of the table as the plan encodes it."""

from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from encexplorer.core.arrays import Floats, Ints, require_dense_fits, to_dense
from encexplorer.core.text import key_text
from encexplorer.dataset.dataset import Dataset
from encexplorer.limits import MAX_DENSE_MB, MEGABYTE
from encexplorer.pipeline.features import Fit
from encexplorer.pipeline.fitting import fit_plan
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.plans import Steps, source_title
from encexplorer.ui.encode import background
from encexplorer.ui.encode.bench import Bench
from encexplorer.ui.encode.numbers import number_column, size
from encexplorer.ui.encode.trial import busiest_outputs
from encexplorer.ui.glossary import HELP
from encexplorer.ui.jobs import Job
from encexplorer.ui.parameters import leaks
from encexplorer.ui.text import bold, bold_list, counted
from encexplorer.ui.widgets import show_table, verdict

SHOWN_ROWS = 200
KEPT_ROWS = 5_000
MOST_OUTPUTS = 50  # of one encoding
MOST_COLUMNS = 400


@dataclass(frozen=True)
class Preview:
    """The first rows as training gets them, and as they would be encoded if they came again."""

    training: pd.DataFrame
    served: pd.DataFrame
    source_of: dict[str, tuple[str, ...]]  # for each encoded column that is kept
    width: int
    widest: str


def encode_first_rows(dataset: Dataset, steps: Steps, job: Job) -> Preview:
    """Fitted on all rows. Rows and columns are cut before anything is made dense."""
    job.progress(0, 1, "fitting")
    table = dataset.levels.select(dataset.X.columns)
    whole = fit_plan(Plan.of({k: tuple(v) for k, v in steps.items()}), table, dataset.observations)
    fitted, fits = whole.fitted, whole.fits
    rows = np.arange(min(len(dataset.frame), KEPT_ROWS))
    training: dict[str, np.ndarray] = {}
    served, source_of = dict(training), {}
    for block in fitted.blocks:
        if len(training) >= MOST_COLUMNS:
            break
        if block.feature is None:
            name = block.names[0]
            training[name] = served[name] = dataset.frame[name].iloc[rows].to_numpy()
            continue
        if job.cancelled.is_set():
            raise CancelledError
        fit = fits[block.feature]
        job.progress(block.feature + 1, len(fits) + 1, source_title(fit.feature.source))
        outputs, new, trained = _first_rows(fit, dataset, rows)
        for at, output in enumerate(outputs):
            name = block.names[output]
            training[name], served[name] = trained[:, at], new[:, at]
            source_of[name] = fit.feature.step.columns
    widest = max(fitted.features, key=lambda feature: feature.codebook.width, default=None)
    return Preview(
        pd.DataFrame(training, index=rows),
        pd.DataFrame(served, index=rows),
        source_of,
        len(fitted.output_names),
        source_title(widest.source) if widest else "",
    )


def _first_rows(fit: Fit, dataset: Dataset, rows: Ints) -> tuple[Ints, Floats, Floats]:
    feature = fit.feature
    levels = fit.source_levels.take(rows)
    table = feature.codebook.table_for(levels.keys)
    outputs = busiest_outputs(table[levels.codes[:MOST_OUTPUTS]], MOST_OUTPUTS)
    served = to_dense(table[:, outputs])[levels.codes]
    if not feature.encoding.scheme:
        return outputs, served, served
    what = f"The training values of {source_title(feature.source)!r}"
    require_dense_fits(
        dataset.observations.size, feature.codebook.width, what, "Choose fewer outputs"
    )
    return outputs, served, fit.training_values()[np.ix_(rows, outputs)]


def show_preview(bench: Bench) -> None:
    space, steps = bench.space, bench.steps
    dataset = space.dataset
    compute = partial(encode_first_rows, dataset, steps)
    job = background.start(space, "encode-preview", steps, compute)
    preview = background.result_of(space, job, "Encoding the table")
    if preview is None:
        return
    if not preview.width:
        verdict("The plan drops every column, so nothing is left to show.", "caution")
        return
    _verdict(preview, dataset, steps)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        view = st.segmented_control(
            "Encode the rows as",
            ["Training rows", "New rows"],
            default="Training rows",
            required=True,
            key="preview-view",
            persist_state="session",
            help="A training row is encoded under its scheme, so rows of one level can differ. "
            f"A new row gets its level's one value.\n\n**Scheme:** {HELP['scheme']}",
        )
        with_labels = st.toggle(
            "Show the labels too", key="preview-labels", persist_state="session"
        )
    frame = preview.training if view == "Training rows" else preview.served
    if view == "New rows" and any(one.scheme for how in steps.values() for one in how):
        st.caption("Do not train on this view: each row's own target went into its values.")
    shown = frame.head(SHOWN_ROWS)
    config = {
        name: number_column(cells.to_numpy())
        for name, cells in shown.items()
        if cells.dtype == float
    }
    if with_labels:
        shown = _with_labels(shown, preview, dataset)
    show_table(shown, "encoded_rows", column_config=config, download=frame, height=460)
    st.caption(_extent(preview, len(dataset.frame)))


def _verdict(preview: Preview, dataset: Dataset, steps: Steps) -> None:
    rows = len(dataset.frame)
    memory = rows * preview.width * 8
    words = (
        f"The plan turns {counted(dataset.X.shape[1], 'feature')} into "
        f"**{counted(preview.width, 'column')} of numbers**: {size(memory)} for "
        f"{counted(rows, 'row')}."
    )
    leaky = [source_title(source) for source, how in steps.items() if any(map(leaks, how))]
    too_large = memory > MAX_DENSE_MB.value * MEGABYTE
    if too_large:
        words += (
            f" That is too large unless it is kept sparse. {bold(preview.widest)} is the widest: "
            "pool its rare levels, or give it a narrower encoding."
        )
    if leaky:
        words += f" The training values of {bold_list(leaky)} **leak the target**."
    verdict(words, "caution" if leaky or too_large else "info")


def _with_labels(shown: pd.DataFrame, preview: Preview, dataset: Dataset) -> pd.DataFrame:
    """Each column's labels just before its first output."""
    columns: dict[str, object] = {}
    labelled: set[str] = set()
    for output, cells in shown.items():
        for name in preview.source_of.get(output, ()):
            if name not in labelled:
                labelled.add(name)
                levels, heading = dataset.levels[name], f"{name} (label)"
                while heading in shown:
                    heading += " "
                columns[heading] = list(map(key_text, levels.keys[levels.codes[: len(shown)]]))
        columns[output] = cells
    return pd.DataFrame(columns)


def _extent(preview: Preview, rows: int) -> str:
    kept_rows, kept_columns = preview.training.shape
    words = f"The first {SHOWN_ROWS} rows are shown. " if rows > SHOWN_ROWS else ""
    words += "The download holds "
    words += "every row" if kept_rows == rows else f"the first {kept_rows:,} of {rows:,} rows"
    if kept_columns < preview.width:
        words += f" and, like this view, only {kept_columns:,} of the {preview.width:,} columns"
    return f"{words}. Every encoding is fitted on all rows."
