"""Fitting a plan to training rows."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Matrix
from encexplorer.core.columns import ColumnCache
from encexplorer.core.counted import looks_counted
from encexplorer.core.levels import Kind, Levels, key_array
from encexplorer.core.observations import Observations
from encexplorer.core.spelling import PLAIN, Spelling
from encexplorer.errors import EncexplorerError, EncexplorerWarning, listing
from encexplorer.pipeline.distributions import Distribution
from encexplorer.pipeline.encoding import Encoding, encoder_of, reads_levels, scheme_of, settings_of
from encexplorer.pipeline.features import Feature, Fit
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.histories import fit_feature
from encexplorer.pipeline.layout import Block, lay_out
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.schema import Input, Role, Schema
from encexplorer.pipeline.setup import UNNAMED, Setup
from encexplorer.pipeline.side_by_side import side_by_side
from encexplorer.pipeline.training_rows import open_ledger, take_fingerprint
from encexplorer.pipeline.watched import computed_features
from encexplorer.sources import Clean, Column, Date, Number, Source, replaced_columns
from encexplorer.sources.clean import as_in_training
from encexplorer.tasks import in_threads

#: Which of the columns that no step replaces pass through: all, none, or those that hold numbers.
Remainder = Literal["passthrough", "drop", "numbers"]


@dataclass(frozen=True, eq=False)
class PlanFit:
    """A fitted plan with its training rows, which alone can be given their cross-fitted values."""

    fitted: FittedPipeline
    fits: list[Fit]  # one for each feature
    table: ColumnCache
    observations: Observations

    def training_values(self, feature: int, as_sparse: bool = False) -> Matrix:
        return self.fits[feature].training_values(as_sparse)

    def training_matrix(self, as_sparse: bool = False) -> Matrix:
        values = partial(self.training_values, as_sparse=as_sparse)
        return self.fitted.matrix(self.table, values, as_sparse)

    def training_frame(self) -> pd.DataFrame:
        return self.fitted.frame(self.table, self.training_values)

    def with_fitted(self, **changes: Any) -> "PlanFit":
        return replace(self, fitted=replace(self.fitted, **changes))

    def completed(self, chosen: Setup | None = None) -> "PlanFit":
        """With all that a saved pipeline remembers of its training. Cross-validation does without.

        ``chosen`` has what the rows do not tell: the roles, and whether counts were expanded.
        """
        fitted, setup = self.fitted, self.fitted.setup
        if chosen:
            weight = chosen.weight if chosen.expand else setup.weight
            setup = replace(setup, roles=dict(chosen.roles), expand=chosen.expand, weight=weight)
        _warn_of_leave_one_out(fitted.plan, self.observations)
        _warn_of_late_outcomes(fitted.plan, self.observations)
        levels = [fit.source_levels for fit in self.fits]
        return self.with_fitted(
            setup=setup,
            distributions=self._distributions(),
            target_distribution=_target_distribution(self.observations),
            fingerprint=take_fingerprint(fitted, self.table, levels),
            ledger=open_ledger(fitted, self.table, self.observations),
        )

    def _distributions(self) -> dict[Source, Distribution]:
        table, observations = self.table, self.observations
        known = {fit.feature.source: fit for fit in self.fits}
        counted = looks_counted(table, observations)

        def describe(item: tuple[Source, str]) -> Distribution:
            source, form = item
            if isinstance(source, Date) and form == "dates":
                return Distribution.of_dates(source.moments(table).isna(), observations, counted)
            if form == "numbers":
                return Distribution.of_numbers(source.numbers(table), observations, counted)
            fit = known.get(source)
            # A refresh stands in for a Fit with an object that has levels but no sums.
            if isinstance(fit, Fit) and (quick := _from_own_sums(fit)):
                return quick
            levels = fit.source_levels if fit else source.levels(table)
            return Distribution.of_levels(levels, observations, form == "levels", counted)

        forms = list(dict(_described(self.fitted, table)).items())
        return dict(zip(dict(forms), in_threads(describe, forms, table.size), strict=True))


def fit_plan(
    plan: Plan,
    table: ColumnCache,
    observations: Observations,
    remainder: Remainder = "passthrough",
    safe_names: bool = False,
    like: FittedPipeline | None = None,
    within: Plan | None = None,
) -> PlanFit:
    """With ``like``, an earlier fit of this plan, its cleaning and edges are kept.

    ``within`` is the larger plan that these steps belong to, where they are fitted a few at a time.
    """
    coded = [pair for pair in plan.pairs if reads_levels(pair[1])]
    kept = {(one.step, one.encoding): one.source for one in like.features} if like else {}
    schemes = {scheme_of(encoding) for _, encoding in coded}
    dealing = [partial(one.folds_of, observations) for one in schemes if one.has_folds]

    shared = replace(observations)  # What the histories share is freed with this fit.

    def fit(pair: tuple[Source, Encoding]) -> Fit:
        with naming_the_step(pair[0]):
            return fit_feature(*pair, table, observations, within or plan, kept.get(pair), shared)

    def numbers(step: Source, encoding: Encoding) -> list[Source]:
        source = step.fit(table, observations)
        return encoder_of(encoding).rule(source, table, **settings_of(encoding))

    def passes(name: str) -> bool:
        return remainder == "passthrough" or (remainder == "numbers" and table.holds_numbers(name))

    fits = side_by_side(fit, coded, [step for step, _ in coded], table, beside=dealing)
    kinds, features = {name: table.kind(name) for name in table.names}, [f.feature for f in fits]
    spellings = {name: table.spelling(name) for name, kind in kinds.items() if kind == "number"}
    fitted = assemble_plan(
        plan,
        kinds,
        {**table.proposed, **spellings},
        passes,
        features,
        numbers,
        observations,
        safe_names,
    )
    return PlanFit(fitted, fits, table, observations)


def assemble_plan(
    plan: Plan,
    kinds: Mapping[str, Kind],
    spellings: Mapping[str, Spelling],
    passes: Callable[[str], bool],
    features: Sequence[Feature],
    numbers: Callable[[Source, Encoding], list[Source]],
    observations: Observations,
    safe_names: bool,
) -> FittedPipeline:
    """Lay fitted features out among the inputs that pass through and the numeric steps.

    `spellings` may be of any columns. The schema keeps those of the inputs and of the setup.
    """
    replaced = replaced_columns(step for step, _ in plan.pairs)

    def role(name: str) -> Role:
        if name in replaced:
            return "encoded"
        return "passed" if Column(name) not in plan and passes(name) else "dropped"

    schema = Schema(tuple(Input(name, kind, role(name)) for name, kind in kinds.items()))
    blocks = [Block((), Column(one.name)) for one in schema if one.role == "passed"]
    position = {(feature.step, feature.encoding): at for at, feature in enumerate(features)}
    for step, encoding in plan.pairs:
        if (at := position.get((step, encoding))) is None:
            blocks += [Block((), step, number=number) for number in numbers(step, encoding)]
            continue
        blocks.append(Block((), step, at))
        if encoding.parameters.get("distance"):
            of = encoding.parameters["of"]
            blocks.append(Block((), step, at, Number(Column(of), spellings.get(of, PLAIN))))
    readers: list[Feature | Source] = [*features, *(b.number for b in blocks if b.number)]
    readings = [reading for reader in readers for reading in reader.readings]
    # Only a date's node knows its zone, and the format of a frame that carried none.
    dates = {one.name: one.spelling for one in readings if isinstance(one, Date)}
    read = {one.name for one in schema if one.role != "dropped"} | {one.name for one in readings}
    read |= set(observations.names.values())
    spellings = {name: one for name, one in {**spellings, **dates}.items() if name in read}
    schema = replace(
        schema, spellings={name: one for name, one in spellings.items() if one != PLAIN}
    )
    return FittedPipeline(
        schema,
        setup_of(observations),
        plan,
        tuple(features),
        lay_out(schema, list(dict.fromkeys(blocks)), features, safe_names),
        observations.target.classes if observations.target else (),
        rows=observations.size,
        safe_names=safe_names,
    )


def setup_of(observations: Observations) -> Setup:
    target, names, timeline = observations.target, observations.names, observations.timeline
    known_at = names.get("known_at", timeline.given_delay if timeline else None)
    if timeline and known_at == UNNAMED:  # such as the times plus 28 days, which holds for new rows
        known_at = timeline.steady_delay or UNNAMED
    return Setup(
        names.get("target", UNNAMED),
        target.full_task if target else None,
        target.event if target else None,
        group=names.get("group"),
        time=names.get("time"),
        weight=names.get("weight"),
        seed=observations.seed,
        known_at=known_at,
        lag=timeline.given_lag if timeline else None,
        exposure=names.get("exposure"),
    )


@contextmanager
def naming_the_step(step: Source) -> Iterator[None]:
    try:
        yield
    except EncexplorerError as error:
        if str(error).startswith("Column "):
            raise
        raise EncexplorerError(f"Column {step.title!r}: {error}") from None


def _described(fitted: FittedPipeline, table: ColumnCache) -> Iterator[tuple[Source, str]]:
    """Each source whose distribution is kept, and in which form: every input, every codebook's."""

    def raw(source: Source) -> Iterator[tuple[Source, str]]:
        yield from computed_features(source)
        for one in source.readings:
            yield one, "dates" if one.gives == "dates" else "numbers"

    for block in fitted.blocks:
        if block.number:
            yield from raw(block.number)
        elif block.kind == "passed" and isinstance(column := block.step, Column):
            kind = fitted.schema.kinds[column.name]
            if kind == "date":
                yield fitted.schema.date(column.name), "dates"
            elif kind == "number":
                yield fitted.schema.number(column.name), "numbers"
            else:
                yield as_in_training(column, table), "checksums" if kind == "text" else "levels"
    for feature in fitted.features:
        for step, part in zip(feature.step.level_parts, feature.source.level_parts, strict=True):
            # A bare column stands for its numbers, so its levels go under an idle Clean.
            if step.is_raw:
                yield part if isinstance(part, Clean) else Clean(part), "levels"
            else:
                yield from raw(part)
        if not feature.step.is_raw:
            yield feature.source, "levels"


def _from_own_sums(fit: Fit) -> Distribution | None:
    """Spares a pass over the rows, where the fit has counted all that a distribution holds."""
    levels, observations = fit.source_levels, fit.observations
    if observations.weights is not None or observations.groups is not None:
        return None
    if observations.target is None:
        return Distribution.from_sums(levels.keys, levels.counts())
    if not (fit.encoder.supervised and fit.levels is levels and observations.target.event):
        return None
    by_class = np.hstack([fit.stats.non_events, fit.stats.events])
    return Distribution.from_sums(levels.keys, fit.stats.weight[:, 0], sums=by_class)


def _warn_of_leave_one_out(plan: Plan, observations: Observations) -> None:
    titles = [step.title for step, encoding in plan.pairs if encoding.scheme == "loo"]
    if titles and observations.times is None:  # With times, only earlier rows feed a value.
        warnings.warn(
            f"Leave-one-out is for teaching: a tree can read the target from the training values "
            f"of {listing(dict.fromkeys(titles), 4)}. For a model, use the encoder 'target' under "
            "its default scheme.",
            EncexplorerWarning,
            stacklevel=2,
        )


def _warn_of_late_outcomes(plan: Plan, observations: Observations) -> None:
    schemes = {scheme_of(encoding) for _, encoding in plan.pairs if encoding.scheme}
    if any(scheme.is_starved(observations) for scheme in schemes):
        warnings.warn(
            "No outcome is known in time to encode a later training row, so a model can learn "
            "nothing from the encodings of the target. Check known_at and lag, or fit on a longer "
            "period.",
            EncexplorerWarning,
            stacklevel=2,
        )


def _target_distribution(observations: Observations) -> Distribution | None:
    target = observations.target
    if target is None:
        return None
    if target.is_rate:
        return Distribution.of_rates(observations)
    if target.is_numeric:
        return Distribution.of_numbers(target.values, observations)
    levels = Levels(target.values, key_array(target.classes))
    if observations.weights is None and observations.groups is None:
        return Distribution.from_sums(levels.keys, levels.counts(), sums=np.diag(levels.counts()))
    return Distribution.of_levels(levels, observations)
