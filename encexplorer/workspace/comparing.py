"""The comparisons of the current project. Each contender is its plan with another encoder."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from encexplorer.comparison.contenders import (
    BASELINES,
    Contender,
    default_names,
    make_contender,
    name_fits_task,
)
from encexplorer.comparison.metrics import metrics_for
from encexplorer.comparison.result import Comparison
from encexplorer.comparison.running import run_comparison
from encexplorer.comparison.settings import ComparisonSettings
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.leakage import leaks_among
from encexplorer.encoders import ENCODERS
from encexplorer.encoders.catalogue import PRESETS
from encexplorer.models import LightGBM, Model, installed_models
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.plan import Plan
from encexplorer.reports.findings import Finding
from encexplorer.sources import Column, Source
from encexplorer.tasks import cluster_or, scheduler_address
from encexplorer.workspace.jobs import Job, Run
from encexplorer.workspace.project import on_time
from encexplorer.workspace.settings import ALL_ROWS
from encexplorer.workspace.workspace import Workspace

SAMPLED_ABOVE, USUAL_SAMPLE = 200_000, 100_000
COMPARE = "compare"


def chosen_settings(space: Workspace) -> ComparisonSettings:
    """A choice that does not suit the present table or task gives way to the default."""
    chosen, dataset = space.settings, space.dataset
    metrics, size = [m.name for m in metrics_for(dataset.target.task)], dataset.observations.size
    usual = USUAL_SAMPLE if size > SAMPLED_ABOVE else ALL_ROWS
    rows = usual if chosen.rows is None else chosen.rows
    return ComparisonSettings(
        chosen.metric if chosen.metric in metrics else metrics[0],
        _chosen_model(space),
        chosen.folds,
        chosen.repeats,
        rows if 0 < rows < size else None,
    )


def chosen_encoders(space: Workspace) -> list[str | Encoding]:
    task = space.dataset.target.task

    def suits(choice: Any) -> bool:
        name = choice.name if isinstance(choice, Encoding) else choice
        if name not in (*ENCODERS, *PRESETS):
            return name in tuple(BASELINES)
        return name_fits_task(name, task)

    chosen = space.settings.contenders
    return list(
        filter(
            suits, default_names(space.dataset, _chosen_model(space)) if chosen is None else chosen
        )
    )


def has_choice(space: Workspace) -> bool:
    """Whether any column is left for the contenders to encode, each in its own way."""
    return space.cached(_follows_the_encoder, space.plan)


def chosen_contenders(space: Workspace) -> list[Contender]:
    """With the visitor's own plan, unless it is one of the others."""
    choices = chosen_encoders(space) if has_choice(space) else []
    model = _chosen_model(space)
    found = space.cached(_contenders, space.dataset, space.plan, choices, model)
    found = [_informed(space, one) for one in found]
    own = Contender("plan", "Your plan", model, space.plan)
    return found + [own] * all(own.unnamed != one.unnamed for one in found)


def comparison_job(space: Workspace) -> Job[Comparison]:
    """It is done at once if an earlier one scored all its contenders, and so costs no fit."""
    contenders, settings = chosen_contenders(space), chosen_settings(space)
    job = space.job(COMPARE, _rank, space.dataset, contenders, settings, space.plan)
    earlier = space.latest(COMPARE, "done")
    if earlier and job.state == "new" and not space.latest(COMPARE, "running"):
        _, scored, its_settings, _ = earlier.args
        unscored = {one.unnamed for one in contenders} - {one.unnamed for one in scored}
        if its_settings == settings and not unscored:
            job.start().wait(2)
    return job


def earlier_comparison(space: Workspace) -> Comparison | None:
    """The last finished ranking, if it read just what the plan reads now. Label it as earlier."""
    job = space.latest(COMPARE, "done")
    plans = [one.plan for one in job.args[1] if not one.is_dropped] if job else []
    same = plans and all(
        _inputs(p, space.dataset) == _inputs(space.plan, space.dataset) for p in plans
    )
    return job.result if job and same else None


def origin_of(space: Workspace, result: Comparison) -> Plan:
    """The plan that was in force when this ranking was asked for."""
    jobs = (job for job in space.started if job.name == COMPARE and job.result is result)
    return next((job.args[-1] for job in jobs), space.plan)


def sweep_job(
    space: Workspace, encoder: str, parameter: str, values: Sequence[float]
) -> Job[Comparison]:
    """Each contender is named by its value."""
    variants = {f"{value:g}": Encoding(encoder, None, **{parameter: value}) for value in values}
    contenders = [_contender(space, choice, name) for name, choice in variants.items()]
    return space.job("sweep", _rank, space.dataset, contenders, chosen_settings(space), None)


def before_split_job(space: Workspace) -> Job[Comparison]:
    """Target encoding inside each fold, and the mistake of fitting it on all rows first."""
    honest = _contender(space, "target")
    honest = replace(honest, plan=on_time(honest.plan, None))  # No history can make the mistake.
    both = [
        honest,
        replace(honest, name="before_split", title="Before the split", before_split=True),
    ]
    return space.job("before-split", _rank, space.dataset, both, chosen_settings(space), None)


def _follows_the_encoder(plan: Plan) -> bool:
    return plan.using("label") != plan.using("count")


def _chosen_model(space: Workspace) -> Model:
    name = space.settings.model
    return space.settings.tuned(name if name in installed_models() else LightGBM.name)


def _informed(space: Workspace, contender: Contender) -> Contender:
    """An encoder that reads an order is scored with the column's, as it would be used."""
    return replace(contender, plan=space.project.informed(contender.plan))


def _contender(space: Workspace, choice: Any, name: str | None = None) -> Contender:
    made = make_contender(choice, space.dataset, _chosen_model(space), name, space.plan)
    return _informed(space, made)


def _contenders(
    dataset: Dataset, plan: Plan, choices: Sequence[Any], model: Model
) -> list[Contender]:
    return [make_contender(choice, dataset, model, base=plan) for choice in choices]


def _inputs(plan: Plan, dataset: Dataset) -> set[Source]:
    """What a model of this plan can learn from."""
    passed = [name for name in dataset.numeric if name not in plan.dropped]
    sources = [source for source, _ in plan.pairs]
    read = [name for source in sources for name in source.columns]  # not a history's time
    return {*map(Column, (*passed, *read)), *sources}


def _leaks(dataset: Dataset, contenders: Sequence[Contender]) -> list[Finding]:
    inputs = set[Source]().union(*(_inputs(one.plan, dataset) for one in contenders))
    return leaks_among(dataset, sorted(inputs, key=lambda source: source.title))


def _rank(
    run: Run,
    dataset: Dataset,
    contenders: Sequence[Contender],
    settings: ComparisonSettings,
    plan: Plan | None,
) -> Comparison:
    """The main comparison has the `plan` that its contenders were made from."""
    is_main = plan is not None
    leaks = run.queued(_leaks, dataset, contenders) if is_main else []
    with cluster_or(run.executor, scheduler_address()) as executor:
        return run_comparison(
            dataset,
            contenders,
            settings,
            with_test=is_main,
            leaks=leaks,
            finished=dataset.observations.once("finished folds", dict),
            so_far=lambda ranking: setattr(run, "partial", ranking),
            executor=executor,
            progress=run.progress,
            cancel=run.cancelled,
        )
