"""The pipeline of the current project, and all that its exports are made from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from encexplorer.core.names import nameless_position
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.training import Training, fit_dataset
from encexplorer.errors import EncexplorerError
from encexplorer.estimators.scorecard import Scorecard
from encexplorer.estimators.table_encoder import TableEncoder
from encexplorer.export.bundle import Bundle, TrainingFile
from encexplorer.export.format import Files
from encexplorer.export.formats import all_formats
from encexplorer.export.formats.sql import sql_files
from encexplorer.export.self_check import Check, self_check
from encexplorer.models import Auto, Linear
from encexplorer.pipeline.applying import Applier
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.summary import plan_table
from encexplorer.queries import DIALECTS, SqlOptions
from encexplorer.reports.tables import ReportTable
from encexplorer.scorecard.development import ValidatedCard
from encexplorer.workspace.comparing import comparison_job
from encexplorer.workspace.diagnosing import current_diagnosis
from encexplorer.workspace.jobs import Job, Run
from encexplorer.workspace.scorecards import ValidatedRating
from encexplorer.workspace.searching import search_job
from encexplorer.workspace.tables import LoadedTable, Reading
from encexplorer.workspace.workspace import Workspace

if TYPE_CHECKING:
    from encexplorer.workspace.stored_table import StoredTable

_PREVIEW_ROWS = 100


@dataclass(frozen=True, eq=False)
class ExportFit:
    training: Training
    preview: pd.DataFrame
    plan: ReportTable


@dataclass(frozen=True, eq=False)
class EncodedFile:
    rows: pd.DataFrame
    applier: Applier


def wants_model(space: Workspace) -> bool:
    return space.settings.with_model and not space.train.whole


def pipeline_job(space: Workspace) -> Job[ExportFit]:
    return space.job(
        "export", _fit, space.dataset, space.plan, wants_model(space), space.train.whole, keep=2
    )


def check_job(space: Workspace, training: Training) -> Job[list[Check]]:
    return space.job("export-check", _check, training, space.train, keep=2)


def sql_job(space: Workspace, bundle: Bundle) -> Job[Files]:
    arguments = bundle.pipeline, bundle.sql, bundle.stem
    return space.job("export-sql", Run.queued, sql_files, *arguments, keep=2)


def encoding_job(space: Workspace, pipeline: FittedPipeline, reading: Reading) -> Job[EncodedFile]:
    return space.job("export-apply", _encode, pipeline, reading, keep=1)


def bundle_of(space: Workspace, training: Training) -> Bundle:
    """Complete in itself, as a download is written later. It holds only current results."""
    results: dict[str, Any] = {
        "diagnosis": current_diagnosis(space),
        "comparison": comparison_job(space).result,
        "recommendation": search_job(space).result,
    }
    found = {name: result for name, result in results.items() if result is not None}
    encoder = TableEncoder.of(training.pipeline)
    return Bundle(encoder, chosen_sql(space), _file(space.train), training, found)


def card_bundle(space: Workspace, built: ValidatedCard | ValidatedRating) -> Bundle:
    if isinstance(built, ValidatedRating):
        training, file = built.training, _file(space.train)
        table = TableEncoder.of(training.pipeline).set_params(model=Linear.name)
        return Bundle(table, file=file, training=training, rating_validation=built.validation)
    card = Scorecard.of(built.validation.pipeline, built.recipe)
    return Bundle(card, file=_file(space.train), validation=built.validation)


def chosen_sql(space: Workspace) -> SqlOptions:
    view, roles = space.view, space.dataset.roles
    # A column without a name, such as a data frame's index, is no key that new rows will have.
    named = (name for name in roles if nameless_position(name) is None)
    identifiers = tuple(name for name in named if roles[name] == "id")
    keep = tuple(name for name in view.get("export.keep", identifiers) if name in list(roles))
    dialect = view.get("export.dialect", "duckdb", DIALECTS)
    try:
        return SqlOptions(dialect, view.get("export.table", "source") or "source", keep)
    except EncexplorerError:  # The panel says what is wrong with the name.
        return SqlOptions(dialect, keep=keep)


def _file(train: LoadedTable) -> TrainingFile:
    sample, content = train.sample, train.reading.file.content
    name = sample.path.name if sample else train.name
    return TrainingFile(name, dict(train.options), train.table.dialect, content, sample)


def _fit(
    run: Run, dataset: Dataset, plan: Plan, with_model: bool, whole: "StoredTable | None"
) -> ExportFit:
    if whole:
        training = Training(whole.fit(run, dataset, plan), dataset)
    else:
        model = Auto() if with_model else None
        training = run.queued(fit_dataset, dataset, plan, model, run.cancelled)
    preview = run.queued(training.first_rows, _PREVIEW_ROWS)
    return ExportFit(training, preview, plan_table(training.pipeline))


def _check(run: Run, training: Training, train: LoadedTable) -> list[Check]:
    bundle = Bundle(TableEncoder.of(training.pipeline), file=_file(train), training=training)
    return run.queued(self_check, bundle, all_formats())


def _encode(run: Run, pipeline: FittedPipeline, reading: Reading) -> EncodedFile:
    applier, file = Applier(pipeline, keep=None), reading.file
    chunks = applier.chunks(file.content, run.progress, name=file.name, **reading.options)
    return EncodedFile(run.queued(lambda: pd.concat(chunks, ignore_index=True)), applier)
