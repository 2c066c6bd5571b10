"""The columns that the plan can encode, and what the plan and the user say about each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from encexplorer.core.ordering import known_order
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.adviser import default_encoding
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import (
    Encoding,
    encoder_of,
    reads_levels,
)
from encexplorer.pipeline.plan import Encodings
from encexplorer.search.histories import history_encodings
from encexplorer.sources import Bins, Column, DatePart, Source
from encexplorer.workspace import previews
from encexplorer.workspace.facts import ColumnFacts
from encexplorer.workspace.jobs import Job
from encexplorer.workspace.previews import LevelPreview, LevelSummary, Preview, context_of
from encexplorer.workspace.project import history_time
from encexplorer.workspace.workspace import Workspace, which

SOURCE = "encode.column"
NUMBER = Encoding("number")
#: What the encoders on offer for each role read. The first is the usual one.
READS = {"categorical": ("levels",), "numeric": ("numbers", "levels"), "date": ("dates",)}


def sources(space: Workspace) -> list[Source]:
    """Every column that a plan may read, then what the plan makes from them."""
    columns = [Column(name) for name, role in space.dataset.roles.items() if role in READS]
    return list(dict.fromkeys([*columns, *space.plan]))


def role_of(space: Workspace, source: Source) -> str:
    if source.is_raw:
        return space.dataset.roles[source.name]
    return "categorical" if source.is_binned or source.is_cross else "numeric"


def shown_source(space: Workspace) -> Source:
    """At first, a categorical column with few enough levels to take in."""
    offered, dataset = sources(space), space.dataset
    if isinstance(chosen := space.view.get(SOURCE), Source):
        # One that was removed gives way to its column.
        nearest = [_with_present_bins(space, chosen), *chosen.walk()]
        if found := next((source for source in nearest if source in offered), None):
            return found
    names = dataset.categorical[:10]
    handy = (name for name in names if 3 <= len(dataset.levels[name].keys) <= 20)
    return Column(next(handy, names[0])) if names else offered[0]


def planned(space: Workspace, source: Source) -> Encodings:
    """A number passes through unless the plan says otherwise, or puts a step in its place."""
    if source in space.plan:
        return space.plan[source]
    passes = role_of(space, source) == "numeric" and not replacements(space, source)
    return (NUMBER,) if passes else ()


def replacements(space: Workspace, source: Source) -> list[Source]:
    """The other steps that are made from this column alone, and so stand in its place."""
    alone = (step for step in space.plan if step.columns == (source.name,))
    return [step for step in alone if step != source] if source.is_raw else []


def level_count(space: Workspace, source: Source) -> int:
    """After merging and pooling."""
    context = context_of(space.plan, source)
    cleaning = facts_of(space, source).cleaning
    return space.cached(previews.count_levels, space.dataset, source, context, cleaning)


def counts_rows(space: Workspace) -> bool:
    """Whether a level's total weight, which pooling goes by, is its number of rows."""
    dataset = space.dataset
    return dataset.observations.weights is None or previews.row_counts(dataset) is not None


def level_summary(space: Workspace, source: Source, cleaning: dict[str, Any]) -> LevelSummary:
    context = context_of(space.plan, source)
    return space.cached(previews.summarize_levels, space.dataset, source, context, cleaning)


def preview_job(space: Workspace, name: str, source: Source, encoding: Encoding) -> Job[Preview]:
    kind = LevelPreview if reads_levels(encoding) else Preview
    context = context_of(space.plan, source, encoding)
    return space.job(name, previews.in_turn, kind, space.dataset, source, encoding, context, keep=1)


def facts_of(space: Workspace, source: Source) -> ColumnFacts:
    """With the suggested order, unless the column has an order or the plan reads it without one."""
    facts = space.project.facts(source)
    if facts.order or any(encoder_of(one).takes_order for one in space.plan.get(source, ())):
        return facts
    order = suggested_order(space, source)
    return replace(facts, order=tuple(order)) if order else facts


def suggested_order(space: Workspace, source: Source) -> Sequence[str] | None:
    if not source.is_raw or role_of(space, source) != "categorical":
        return None
    of_sample = space.sample and space.sample.orders.get(source.name)
    levels = space.dataset.levels[source.name]
    declared = [key for key in levels.order or () if isinstance(key, str)]
    return of_sample or declared or known_order(levels.keys)


def readable_columns(space: Workspace, *roles: str) -> list[str]:
    """What a new step may read. A dropped column may be a leak, so none is offered."""
    dropped = set(space.plan.dropped)
    return [n for n, role in space.dataset.roles.items() if role in roles and n not in dropped]


def crossable(space: Workspace) -> list[Source]:
    """Categorical columns, bins and the parts of dates."""
    derived = [source for source in space.plan if isinstance(source, Bins | DatePart)]
    return [*map(Column, readable_columns(space, "categorical")), *derived]


def other_numbers(space: Workspace, source: Source) -> list[str]:
    """The columns that a parameter of its encodings may name."""
    return [name for name in readable_columns(space, "numeric") if name not in source.columns]


def histories(space: Workspace, source: Source | None = None) -> dict[str, Encoding]:
    """Each history encoder that is on offer, on the time column and at the table's pace."""
    at, timeline = history_time(space.dataset), space.dataset.observations.timeline
    if not (at and timeline) or space.dataset.absent_from_test([at]):
        return {}
    if source and (source.uses_target or source == Column(at)):
        return {}
    return space.cached(_usual_histories, space.dataset, at)


def _usual_histories(dataset: Dataset, at: str) -> dict[str, Encoding]:
    """Of the half-lives that a search would try, the middle one."""
    assert dataset.observations.timeline
    tried: dict[str, list[Encoding]] = {}
    for one in history_encodings(at, dataset.observations.timeline):
        tried.setdefault(one.name, []).append(one)
    return {name: own[(len(own) - 1) // 2] for name, own in tried.items()}


def encoded_columns(space: Workspace) -> list[Source]:
    return [Column(name) for name in space.dataset.categorical if space.plan.get(Column(name))]


def encoding_of_bins(space: Workspace) -> Encoding:
    return on_log_scale(space) or default_encoding(space.dataset.target.task)


def on_log_scale(space: Workspace) -> Encoding | None:
    """The encoding that a linear model of this target adds up, if it has one of its own."""
    target = space.dataset.target
    if target.is_rate:
        return Encoding("relativity")
    return Encoding("woe") if target.task == "binary" else None


# What an edit names, as the project has it now


def present(space: Workspace, source: Source) -> Source:
    """Raises EncexplorerError if it is gone."""
    roles, found = space.dataset.roles, _with_present_bins(space, source)
    for name in source.columns:
        if name not in space.train.frame:
            raise EncexplorerError(f"{name!r} is no column of {space.name!r}, which is open now.")
        if roles.get(name) not in READS:
            raise EncexplorerError(f"{name!r} is no feature now. Check its role on the Data page.")
    if not (found.is_raw or any(found in step.walk() for step in space.plan)):
        raise EncexplorerError(f"{source.title!r} is no longer in the plan.")
    return found


def undropped(space: Workspace, source: Source) -> Source:
    """As `present`, for an edit that would bring back a dropped column, which may be a leak."""
    for name in set(source.columns) & set(space.plan.dropped):
        raise EncexplorerError(f"{name!r} has been dropped. Bring it back on Encode first.")
    return present(space, source)


def present_or_all(space: Workspace, sources: Sequence[Source]) -> list[Source]:
    crosses = (step for step in space.plan if step.is_cross)
    return [present(space, one) for one in sources] or [*encoded_columns(space), *crosses]


def titles(sources: Sequence[Source]) -> str:
    return which([source.title for source in sources])


def _with_present_bins(space: Workspace, source: Source) -> Source:
    """Edited bins are another source."""
    if source.is_cross:
        return source.map_parts(lambda part: _with_present_bins(space, part))
    if isinstance(source, Bins) and not any(source in step.level_parts for step in space.plan):
        return space.project.facts(source.source).bins or source
    return source
