"""The page's background work, and what its downloads are made from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from encexplorer.comparison.models import LightGBM
from encexplorer.export.checks import Check
from encexplorer.export.contents import Contents, Origin
from encexplorer.export.fitting import Training, fit_dataset
from encexplorer.export.sql import SqlOptions
from encexplorer.ui.jobs import Job, show_job
from encexplorer.ui.state import Workspace

T = TypeVar("T")

MODEL_KEY = "export-model"
_PREVIEW_ROWS = 100
_PATIENCE_SECONDS = 1.5  # quick work is awaited, which spares it a flash of progress bar


@dataclass(frozen=True, eq=False)
class Prepared:
    training: Training
    preview: pd.DataFrame


def result_of(
    space: Workspace, name: str, label: str, task: Callable[[Job], T], settings: Any
) -> T | None:
    """What `task` gives for these settings. Until there is a result, shows why there is none."""

    def work(job: Job) -> T:
        return job.executor.submit(task, job).result()

    job = space.ensure_job(name, work, settings)
    if job.wait(_PATIENCE_SECONDS) and job.state == "done":
        return job.result
    show_job(job, label)
    if job.state == "cancelled":
        st.button("Start again", f"again-{name}", on_click=space.forget_job, args=(name,))
    return None


def prepare(space: Workspace) -> Prepared | None:
    dataset, plan = space.dataset, space.old_plan
    dataset.require_categorical()
    model = LightGBM() if st.session_state.get(MODEL_KEY) else None

    def fit(job: Job) -> Prepared:
        training = fit_dataset(dataset, plan, model, job.cancelled)
        return Prepared(training, training.first_rows(_PREVIEW_ROWS))

    label = "Fitting the plan and the model" if model else "Fitting the plan"
    return result_of(space, "export", label, fit, (list(plan.items()), model))


def check(space: Workspace, prepared: Prepared) -> list[Check] | None:
    label, training = "Checking the exports", prepared.training
    return result_of(space, "export-check", label, lambda _: training.checks, training)


def contents_of(space: Workspace, prepared: Prepared, sql: SqlOptions) -> Contents:
    """Complete in itself, because a download is written later, away from the session."""
    upload, sample = space.train.upload, space.sample
    origin = Origin(
        sample.path.name if sample else space.name, upload.options if upload else {}, sample
    )
    return Contents(prepared.training.encoder, sql, prepared.training, origin, dict(space.results))


def download(label: str, name: str, make: Callable[[], bytes] | bytes, **more: Any) -> None:
    more = {"icon": ":material/download:", "key": f"download-{name}", **more}
    st.download_button(label, make, file_name=name, on_click="ignore", **more)
