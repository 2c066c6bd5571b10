"""From rows to a card: bin, select, regress and scale."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from encexplorer.core.arrays import Floats
from encexplorer.core.columns import ColumnCache
from encexplorer.core.counted import looks_counted
from encexplorer.core.observations import Observations
from encexplorer.core.target import Target
from encexplorer.core.text import level_key
from encexplorer.diagnostics.special import likely_special_codes
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.distributions import Distribution
from encexplorer.pipeline.encoding import encoder_of
from encexplorer.pipeline.features import Fit
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.fitting import PlanFit, fit_plan
from encexplorer.pipeline.frames import column_name
from encexplorer.pipeline.plan import Plan, parse_plan
from encexplorer.pipeline.setup import Setup
from encexplorer.predictors import ClassLabels
from encexplorer.predictors.card import Card, Characteristic, ColumnSelection, Scale
from encexplorer.predictors.score_counts import ScoreCounts
from encexplorer.scorecard.bins import bins_of
from encexplorer.scorecard.candidates import (
    MOST_LEVELS,
    candidate_steps,
    is_set_by_hand,
    order_of,
    title_of_step,
    woe_encoding,
)
from encexplorer.scorecard.regression import fit_coefficients
from encexplorer.scorecard.selection import WRONG_SIGN, Candidate, reasons_to_leave_out
from encexplorer.scorecard.strength import fitted_bins, measure_strength
from encexplorer.sources import Bins, Source
from encexplorer.sources.bins import special_codes
from encexplorer.tasks import in_threads

_MOST_EXPANDED_ROWS = 200_000


@dataclass(frozen=True)
class Recipe:
    """All that decides a card apart from its rows."""

    plan: Plan
    categorical: tuple[str, ...] = ()
    special: tuple[tuple[str, tuple[float, ...]], ...] = ()  # by column
    scale: Scale = field(default_factory=Scale)
    unread: tuple[tuple[str, str], ...] = ()  # columns that the rows come without, and why
    #: By title, the columns that go on the card or stay off it whatever their strength.
    forced: Mapping[str, bool] = field(default_factory=dict)

    @classmethod
    def of(
        cls, plan: Any, names: list[str], categorical: list[str], special: Any, scale: Scale
    ) -> "Recipe":
        """From the arguments of ``Scorecard``, for a table with these columns."""
        plan = Plan() if plan is None else parse_plan(plan, names, categorical)
        by_column = special if isinstance(special, Mapping) else dict.fromkeys(names, special)
        codes = ((column_name(key, names), special_codes(own)) for key, own in by_column.items())
        return cls(plan, tuple(categorical), tuple(pair for pair in codes if pair[1]), scale)


def refuse_histories(plan: Plan, instead: str) -> None:
    """A card would give the level fixed points, which is not what the plan asks for."""
    for step, encoding in plan.pairs:
        if encoder_of(encoding).history:
            raise EncexplorerError(
                f"A scorecard uses no history, but the plan gives {step.title!r} "
                f"{encoding.name}. Take that out of the plan, or {instead}."
            )


def fit_card(
    recipe: Recipe,
    table: ColumnCache,
    observations: Observations,
    labels: ClassLabels,
    chosen: Setup | None = None,
) -> FittedPipeline:
    """The card to keep: with its hints, and all that a saved pipeline remembers."""
    fit, every, card = _build(recipe, table, observations)
    points = card.scores(fit.fitted.matrix(fit.table))
    numbers = {title_of_step(one.feature.step): _numbers(one, fit.table) for one in every.fits}
    steps = list(every.fitted.plan)
    hints = _codes_taken_for_amounts(steps, list(fit.fitted.plan), fit.table)
    card = replace(
        card,
        labels=labels,
        notices=(*_special_code_hints(numbers), *hints),
        training=ScoreCounts.of(points, fit.observations),
    )
    return replace(
        fit.completed(chosen).fitted,
        predictor=card,
        score_distribution=Distribution.of_numbers(points.astype(float), fit.observations),
        fingerprint=None,  # Scoring the training rows is no mistake here.
    )


def trial_card(recipe: Recipe, table: ColumnCache, observations: Observations) -> FittedPipeline:
    """A card that is only scored, as in a fold."""
    fit, _, card = _build(recipe, table, observations)
    return replace(fit.fitted, predictor=card)


def _build(
    recipe: Recipe, table: ColumnCache, observations: Observations
) -> tuple[PlanFit, PlanFit, Card]:
    """The fit of the chosen steps, that of every candidate, and the card."""
    table, observations = card_rows(table, observations)
    steps, unusable = candidate_steps(recipe.plan, recipe.categorical, dict(recipe.special), table)
    unusable |= dict(recipe.unread)
    every = fit_steps(steps, recipe.plan, table, observations)
    titles = _distinct([title_of_step(fit.feature.step) for fit in every.fits])
    strengths = in_threads(lambda fit: measure_strength(fit, table), every.fits, table.size)
    candidates = [
        Candidate(title, strength, _forced(fit.feature.step, recipe), _numbers(fit, table))
        for title, strength, fit in zip(titles, strengths, every.fits, strict=True)
    ]
    reasons = reasons_to_leave_out(candidates, observations.weights)

    woe = [
        one.held_out_woe if _flatters_its_rows(fit) else one.woe
        for one, fit in zip(strengths, every.fits, strict=True)
    ]
    while True:
        chosen = [at for at, reason in enumerate(reasons) if reason is None]
        coefficients, intercept = fit_coefficients([woe[at] for at in chosen], observations)
        sizes = dict(zip(chosen, coefficients, strict=True))
        if not (wrong := [at for at in chosen if sizes[at] < 0 and not candidates[at].forced]):
            break
        reasons[min(wrong, key=sizes.__getitem__)] = WRONG_SIGN

    plan = Plan(tuple(every.fitted.plan.steps[at] for at in chosen))
    kept = fit_plan(plan, table, every.observations, "drop", like=every.fitted)
    considered = [
        ColumnSelection(title, one.iv, one.held_out_iv, reason, recipe.forced.get(title))
        for title, one, reason in zip(titles, strengths, reasons, strict=True)
    ]
    fits = [every.fits[at] for at in chosen]
    bins = [bins_of(fit, observations, order_of(fit.feature.step, recipe.plan))[0] for fit in fits]
    card = Card(
        tuple(map(Characteristic, (titles[at] for at in chosen), coefficients, bins)),
        intercept,
        recipe.scale,
        (*considered, *(ColumnSelection(name, None, None, why) for name, why in unusable.items())),
    )
    return replace(kept, observations=observations), every, card


def _forced(step: Source, recipe: Recipe) -> bool | None:
    return recipe.forced.get(title_of_step(step), is_set_by_hand(step, recipe.plan) or None)


def _flatters_its_rows(fit: Fit) -> bool:
    """Groups that were formed by event rate do, and so do many levels that were left unpooled."""
    unpooled = not (fit.feature.step.is_binned or fit.settings["min_count"])
    many = unpooled and len(fit.levels.keys) > MOST_LEVELS
    return many or fit.feature.encoding.name == "woe_binned"


def require_binary(target: Target) -> None:
    if target.task != "binary":
        raise EncexplorerError(
            f"A scorecard needs a target with two classes, and this one is {target.task}. Recode "
            "the target as event and non-event. A count or an amount gets a rating table instead: "
            "give --exposure or --task poisson, or in Python use TableRegressor(model='linear')."
        )


def card_rows(table: ColumnCache, observations: Observations) -> tuple[ColumnCache, Observations]:
    """The rows as a card learns from them: in no order of time, and fit to be dealt into folds."""
    target, weights = observations.known_target, observations.weights
    require_binary(target)
    sizes = np.bincount(target.values, weights, 2)
    if not sizes.all():
        raise EncexplorerError(
            f"A scorecard needs rows of both classes, but the class "
            f"{target.classes[int(sizes.argmin())]!r} has no weight. Add rows of it."
        )
    observations = replace(observations, times=None)
    if weights is None or not looks_counted(table, observations):
        return table, observations
    # Held out whole, a counted row would take all of its class in its level with it.
    copies = np.ceil(weights / max(weights.sum() / _MOST_EXPANDED_ROWS, 1)).astype(np.intp)
    rows = np.arange(table.size).repeat(copies)
    shares = (weights / np.maximum(copies, 1))[rows]
    expanded = replace(observations.take(rows), weights=None if (shares == 1).all() else shares)
    return table.take(rows), expanded


def fit_steps(
    steps: Sequence[Source], plan: Plan, table: ColumnCache, observations: Observations
) -> PlanFit:
    """Each step under the WOE that a card gives it, in the order of the output."""
    if (weights := observations.weights) is not None:
        # A level is rare by its rows, and an empty cell gets half a row, whatever a row weighs.
        observations = replace(observations, weights=weights / weights[weights > 0].mean())
    woe = Plan(tuple((step, (woe_encoding(step, plan, table, observations),)) for step in steps))
    return fit_plan(woe.for_table(table.names, ()), table, observations, "drop")


def _numbers(fit: Fit, table: ColumnCache) -> Floats | None:
    binned = fit.feature.step.is_binned
    return fitted_bins(fit.feature.source).ordinary(table) if binned else None


def _distinct(titles: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for title in titles:
        seen[title] += 1
        distinct.append(title if seen[title] == 1 else f"{title} ({seen[title]})")
    return distinct


def _special_code_hints(numbers: Mapping[str, Floats | None]) -> tuple[str, ...]:
    found = {title: likely_special_codes(own) for title, own in numbers.items() if own is not None}
    return tuple(
        f"In {title!r}, {listing(map(level_key, codes))} may be a special code. Mark it as one to "
        "give it a bin of its own."
        for title, codes in found.items()
        if codes
    )


def _codes_taken_for_amounts(
    steps: Sequence[Source], chosen: Sequence[Source], table: ColumnCache
) -> Iterator[str]:
    """A column's special codes do not reach the differences and ratios that read it."""
    marked = {step.source: step.special for step in steps if isinstance(step, Bins)}
    for node in dict.fromkeys(node for step in chosen for node in step.walk()):
        for part in node.parts if node.is_amount else ():
            if codes := [code for code in marked.get(part, ()) if code in part.numbers(table)]:
                yield (
                    f"{node.title!r} takes the special code {listing(map(level_key, codes))} of "
                    f"{part.title!r} for an amount, so those rows share a bin with real amounts. "
                    "Compute it from a copy of that column in which the code is blank."
                )
