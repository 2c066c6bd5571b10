"""Fitting a plan to a lazy table."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from encexplorer.core.arrays import to_dense
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import key_array
from encexplorer.core.observations import NeedsRows, Observations, Summed
from encexplorer.core.target import Target
from encexplorer.encoders.numbers import usual_parts
from encexplorer.engines.backends.base import Item
from encexplorer.engines.distributions import distributions_of, target_distribution
from encexplorer.engines.histories import ledger_of, with_made_up_times, with_own_history
from encexplorer.engines.sums import RARE, GroupKey, LazyFit, LevelSums, restored, sum_by_level
from encexplorer.engines.table import LazyTable
from encexplorer.engines.training_rows import fingerprint_of_sums
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import (
    Encoding,
    columns_read,
    encoder_of,
    reads_levels,
    require_task,
    settings_of,
)
from encexplorer.pipeline.features import Feature, Fit
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.fitting import Remainder, assemble_plan, naming_the_step
from encexplorer.pipeline.histories import fit_feature
from encexplorer.pipeline.plan import Plan
from encexplorer.sources import Column, Cross, DatePart, Source
from encexplorer.tasks import Progress


def fit_lazily(
    plan: Plan,
    table: LazyTable,
    names: list[str],
    remainder: Remainder = "passthrough",
    safe_names: bool = False,
    cross_fit: bool = False,
    progress: Progress | None = None,
) -> tuple[FittedPipeline, list[LazyFit]]:
    """`names` are the inputs. With `cross_fit`, the fits can give the training rows' values."""
    coded = [pair for pair in plan.pairs if reads_levels(pair[1])]
    for step, encoding in coded:
        with naming_the_step(step):
            _require_sums_suffice(encoding, table.target)
    parts = dict.fromkeys(part for step, _ in coded for part in step.level_parts)
    keys = {part: GroupKey.of(part, f"part{at}", table) for at, part in enumerate(parts)}
    averaged = dict.fromkeys(name for _, encoding in coded for name in _averaged(encoding))
    aliases = {name: f"number{at}" for at, name in enumerate(averaged)}
    items: dict[str, Item] = table.items | {key.alias: key.item for key in keys.values()}
    items |= {alias: Column(name) for name, alias in aliases.items()}

    def fold_count(encoding: Encoding) -> int | None:
        settings = settings_of(encoding)
        needed = encoding.scheme == "kfold" and (cross_fit or settings["serve"] == "fold_mean")
        return settings["folds"] if needed else None

    def stand_in(step: Source) -> Source:
        own = tuple(keys[part].stand_in if part in keys else part for part in step.level_parts)
        return Cross(own) if step.is_cross else own[0]

    summed_plan = Plan(tuple((stand_in(step), own) for step, own in plan.steps))
    with_folds = any(fold_count(encoding) for _, encoding in coded)
    powers = max((encoder_of(encoding).moments for _, encoding in coded), default=2)
    shared: dict[Any, LevelSums] = {}

    def fit(frame: Any, step: Source, encoding: Encoding) -> LazyFit:
        encoder, settings = encoder_of(encoding), settings_of(encoding)
        count, read, needs_all = fold_count(encoding), _averaged(encoding), not encoder.stateless
        folds = table.folds(count) if count else None
        min_count = None if encoder.history else settings["min_count"]
        if (asked := (step, count, min_count, needs_all, *read)) not in shared:
            shared[asked] = sum_by_level(
                table,
                frame,
                [keys[part] for part in step.level_parts],
                folds,
                powers=powers,
                min_count=min_count,
                averaged={name: aliases[name] for name in read},
                needs_all_levels=needs_all,
            )
        sums = shared[asked]
        rows = (
            with_made_up_times(sums.table, table, settings["at"]) if encoder.history else sums.table
        )
        summed = fit_feature(stand_in(step), encoding, rows, sums.observations, summed_plan)
        feature = replace(summed.feature, step=step, source=restored(summed.feature.source))
        found = LazyFit(_unseen_as_rare(feature) if sums.pooled else feature, summed, sums, folds)
        return replace(found, feature=with_own_history(table, found)) if encoder.history else found

    fits = []
    items |= table.fold_items if with_folds else {}
    frame = table.backend.select(items) if coded else None
    with table.backend.kept(frame) if with_folds else nullcontext(frame) as frame:
        for done, (step, encoding) in enumerate(coded):
            if progress:
                progress(done, len(coded) + 1, step.title)
            with naming_the_step(step):
                fits.append(fit(frame, step, encoding))
    if progress:
        progress(len(coded), len(coded) + 1, "the columns' distributions")

    rule = table.timeline.rule if table.timeline else None
    fitted = assemble_plan(
        plan,
        {name: table.backend.kinds[name] for name in names},
        table.spellings(names),
        lambda name: remainder == "passthrough",
        [one.feature for one in fits],
        partial(_numbers, table),
        Observations(table.size, table.target, seed=table.seed, names=table.names, timeline=rule),
        safe_names,
    )
    fitted = replace(fitted, distributions=distributions_of(fitted, table, fits))
    fitted = replace(
        fitted, fingerprint=fingerprint_of_sums(fitted, fits), ledger=ledger_of(fitted, table)
    )
    return replace(fitted, target_distribution=target_distribution(table)), fits


def _averaged(encoding: Encoding) -> list[str]:
    return [] if encoder_of(encoding).history else columns_read(encoding)


def _require_sums_suffice(encoding: Encoding, target: Target | None) -> None:
    settings, name = settings_of(encoding), encoding.name
    if encoding.scheme not in (None, "kfold", "in_sample"):
        nearest = "target" if encoder_of(encoding).name != name else f"{name}:kfold"
        raise _needs_rows(f"{name} under the scheme {encoding.scheme!r}", nearest)
    for parameter, usual in (("noise", 0), ("shuffle", True)):
        if settings.get(parameter, usual) != usual:
            given = f"{name} with {parameter}={settings[parameter]}"
            raise _needs_rows(given, f"{name} without it")
    if encoding.scheme and target:
        require_task(encoding, target.task)
        # A fit on two summed rows shows whether the rule asks for more, before any long query.
        powers = None if target.classes else np.ones((2, 5))
        summed = Summed(0, powers, np.arange(2), ~np.eye(2, dtype=bool))
        exposure = np.ones(2) if target.is_rate else None
        target = replace(target, values=np.arange(2), exposure=exposure)
        two = Observations(2, target, np.ones(2), summed=summed)
        try:
            Fit(Column("x"), encoding, ColumnCache(pd.DataFrame({"x": ["a", "b"]})), two)
        except NeedsRows:
            nearest = "target, or bayesian for the spread"
            raise _needs_rows(f"For this target, {name}", nearest) from None


def _needs_rows(what: str, nearest: str) -> EncexplorerError:
    return EncexplorerError(
        f"{what} needs the rows themselves, and only sums by level leave the engine. The nearest "
        f"that works is {nearest}."
    )


def _unseen_as_rare(feature: Feature) -> Feature:
    """The rare levels are too many to list, so every level that is not listed counts as rare."""
    book, parts = feature.codebook, len(feature.source.level_parts)
    rare = feature.key((RARE,) * parts if parts > 1 else RARE)
    if book.function:
        return feature
    others = key_array(key for key in book.keys if key != rare)
    unseen = to_dense(book.table_for([rare]))[0]
    return replace(
        feature, codebook=replace(book, keys=others, values=book.table_for(others), unseen=unseen)
    )


def _numbers(table: LazyTable, step: Source, encoding: Encoding) -> list[Source]:
    settings, examples = settings_of(encoding), table.examples(step.columns)
    if encoder_of(encoding).reads == "dates" and settings["parts"] is None:
        parts = {
            part: table.fitted(DatePart(step, part)) for part in usual_parts(settings["cyclic"])
        }
        varies = {part: nw.col(part).min() < nw.col(part).max() for part in parts}
        found = table.backend.collect(table.backend.select(parts).select(**varies)).fillna(False)
        settings["parts"] = [part for part in parts if found[part].iloc[0]] or ["elapsed"]
    return encoder_of(encoding).rule(step.fit(examples, Observations(0)), examples, **settings)
