"""Taking over a saved pipeline's plan and setup, and saying what then still differs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import sparse

from encexplorer.core.columns import ColumnCache
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.refitting import saved_plan, saved_setup
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.fitting import fit_plan
from encexplorer.pipeline.later_rows import with_later_times
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.setup import ROW_ARGUMENTS, UNNAMED, Setup
from encexplorer.workspace.edits import ChangeSetting, ChangeSetup, OpenProject
from encexplorer.workspace.exporting import wants_model
from encexplorer.workspace.facts import OF_THE_COLUMN
from encexplorer.workspace.workspace import Workspace

_ROWS_COMPARED = 2_000


def restore_plan(space: Workspace, saved: FittedPipeline) -> None:
    """One edit. A part of the setup that this table cannot have is left for `differences`."""
    setup = _setup_here(space, saved)
    if setup.target in saved.required:
        raise EncexplorerError(
            f"The pipeline reads {setup.target!r}, which is the target here. "
            "Choose the pipeline's target on the Data page first."
        )
    bare = {"expand": False, "lag": None, **dict.fromkeys(ROW_ARGUMENTS)}
    with space.one_step("Restore a saved plan"):
        space.apply(ChangeSetup(target=setup.target, roles=setup.roles, seed=setup.seed, **bare))
        for name in ("task", "positive", *ROW_ARGUMENTS, "lag", "expand"):
            if value := getattr(setup, name):
                with suppress(EncexplorerError):
                    space.apply(ChangeSetup.of(name, value))
        space.apply(ChangeSetting("with_model", saved.model is not None))
        project, plan = space.project, saved_plan(saved)
        for source in dict(plan.pairs):  # The pipeline alone says how these are merged and ordered.
            project = project.with_facts(source, **dict.fromkeys(OF_THE_COLUMN))
        space.apply(OpenProject(project.with_plan(plan), ""))


def differences(space: Workspace, saved: FittedPipeline) -> list[str]:
    """Why the project would not give the pipeline's values. Empty only if it does give them."""
    found = list(_in_setup(space.dataset, saved))
    if saved.model and not wants_model(space):
        found.append("It has a model, and here none is included.")
    return found or space.cached(_in_values, space.dataset, space.plan, saved)


def _setup_here(space: Workspace, saved: FittedPipeline) -> Setup:
    """Where the pipeline's column is absent or has no name, the project's own stands in."""
    columns, now = list(space.train.frame), space.setup
    named = {
        use: getattr(now, use) if use == "target" or name == UNNAMED else None
        for use, name in saved.setup.names.items()
        if name not in columns
    }
    setup = saved_setup(saved, columns, **named)
    # The target, IDs and dates need not be ignored: they are no features.
    apart = {
        setup.target,
        *(n for n, role in space.dataset.roles.items() if role in ("id", "date")),
    }
    roles = {n: role for n, role in setup.roles.items() if role != "ignored" or n not in apart}
    return replace(setup, roles={**now.roles, **roles})


def _in_setup(dataset: Dataset, saved: FittedPipeline) -> Iterator[str]:
    then, now = saved.setup, dataset.settled_setup
    if then.target not in (UNNAMED, now.target):
        yield f"Its target was {then.target!r}, and here it is {now.target!r}."
    elif then.task not in (None, now.task):
        yield f"Its task was {then.task}, and here it is {now.task}."
    elif then.positive not in (None, now.positive):
        yield f"Its event was {then.positive!r}, and here it is {now.positive!r}."
    for use in (*ROW_ARGUMENTS, "lag"):
        old, new = getattr(then, use), getattr(now, use)
        if old != new and not (old == UNNAMED and new):
            what = use if use in ("known_at", "lag") else f"{use} column"
            had = f"no {what}" if old is None else f"the {what} {old!r}"
            had = f"{use}s that had no column name" if old == UNNAMED else had
            yield f"It was fitted with {had}, and here there is {repr(new) if new else 'none'}."
    if saved.rows not in (None, size := dataset.observations.size):
        yield f"It was fitted on {saved.rows:,} rows, and this table has {size:,}."


def _in_values(dataset: Dataset, plan: Plan, fitted: FittedPipeline) -> list[str]:
    if set(plan.pairs) != set(fitted.plan.pairs):
        return ["Its encodings are not those of the plan in use."]
    features = {*dataset.categorical, *dataset.numeric, *plan.columns} - set(plan.dropped)
    if apart := features.symmetric_difference(fitted.required):
        return [f"Only one of the two uses {listing(sorted(apart))}."]
    table = dataset.levels.select(fitted.required)
    again = fit_plan(plan.for_table(table.names, ()), table, dataset.observations).fitted
    some = table.take(np.arange(0, table.size, max(table.size // _ROWS_COMPARED, 1)))
    if fitted.histories:
        newer = max(again, fitted, key=lambda one: one.histories[0].newest)
        some = ColumnCache(with_later_times(newer, some.frame))
    now = {(one.step, one.encoding): one for one in again.features}
    changed = []
    for old in fitted.features:
        new = now[old.step, old.encoding]
        before, after = (sparse.csr_matrix(one.encode(some, as_sparse=True)) for one in (old, new))
        if before.shape != after.shape or (abs(before - after) > 1e-9 * abs(before).max()).nnz:
            changed.append(old.step.title)
    if not changed:
        return []
    return [
        f"The values of {listing(dict.fromkeys(changed), 3)} differ. It was fitted on other rows, "
        "or with another target, weight, group or time column."
    ]
