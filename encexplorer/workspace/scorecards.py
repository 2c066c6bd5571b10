"""The project's scorecard or rating table, and the bins that it is made from."""

from dataclasses import dataclass
from functools import partial

from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.training import Training
from encexplorer.pipeline.encoding import Encoding, reads_levels
from encexplorer.pipeline.plan import Plan
from encexplorer.predictors.card import Scale
from encexplorer.scorecard.candidates import NO_POOLING, card_bins, order_of, title_of_step
from encexplorer.scorecard.development import ValidatedCard, develop, steps_on_offer
from encexplorer.scorecard.rating import RatingValidation, fit_rating, rating_plan, validate_rating
from encexplorer.scorecard.review import BinReview, review_bins
from encexplorer.sources import Bins, Column, Source
from encexplorer.workspace.exploring import encoding_of_bins, facts_of, readable_columns, role_of
from encexplorer.workspace.jobs import Job, Run
from encexplorer.workspace.workspace import Workspace


@dataclass(frozen=True, eq=False)
class ValidatedRating:
    training: Training
    validation: RatingValidation | None


def has_card(space: Workspace) -> bool:
    """Whether the target can have a scorecard or a rating table."""
    target = space.dataset.target
    return target.task == "binary" or target.is_rate


def rating_job(space: Workspace) -> Job[ValidatedRating]:
    plan, forced = space.cached(rating_plan, space.dataset, card_plan(space)), forced_columns(space)
    for step, _ in plan.pairs:
        if forced.get(title_of_step(step)) is False:
            plan = plan.without_step(step)
            plan = plan.with_step(step.unbinned, ()) if step.unbinned.is_raw else plan
    return space.job("rating", _rate, space.dataset, plan)


def _rate(run: Run, dataset: Dataset, plan: Plan) -> ValidatedRating:
    training = run.queued(partial(fit_rating, cancel=run.cancelled), dataset, plan)
    return ValidatedRating(training, validate_rating(training, runner=run.runner))


def scorecard_job(space: Workspace) -> Job[ValidatedCard]:
    choices = card_plan(space), space.settings.scale, forced_columns(space)
    return space.job("scorecard", _develop, space.dataset, *choices)


def _develop(
    run: Run, dataset: Dataset, plan: Plan, scale: Scale, forced: dict[str, bool]
) -> ValidatedCard:
    return develop(dataset, plan, scale, runner=run.runner, forced=forced)


def card_plan(space: Workspace) -> Plan:
    """The plan in force, with what was said about a column even where the plan does without it."""
    plan = space.plan
    numbers = [*map(Column, readable_columns(space, "numeric")), *(s.unbinned for s in plan)]
    for number in dict.fromkeys(numbers):
        own, others = space.project.facts(number).bins, planned_bins(space, number)
        is_used = role_of(space, number) == "numeric" and (others or plan.get(number) != ())
        if own and is_used and own not in plan:
            plan = Plan(tuple(step for step in plan.steps if step[0] not in others))
            plan = plan.with_step(own, encoding_of_bins(space))
    for step, encodings in plan.steps:
        if not any(map(reads_levels, encodings)):
            continue
        facts = facts_of(space, step)
        if facts.order and not order_of(step, plan):
            plan = plan.with_step(step, [*encodings, facts.applied_to(Encoding("ordinal"))])
        if facts.min_count == 0 and not space.dataset.target.is_rate:  # Only a card pools unasked.
            plan = plan.with_cleaning(step, min_count=NO_POOLING)
    return plan


def card_steps(space: Workspace) -> list[Source]:
    """What may get points: each category, and each number's bins."""
    on_offer = _rated_steps if space.dataset.target.is_rate else steps_on_offer
    return space.cached(on_offer, space.dataset, card_plan(space))


def _rated_steps(dataset: Dataset, plan: Plan) -> list[Source]:
    if not steps_on_offer(dataset, plan):
        return []
    return [step for step, _ in rating_plan(dataset, plan).pairs]


def editable_sources(space: Workspace) -> dict[str, Source]:
    """The columns and numbers behind those steps, by their titles on the card."""
    return {title_of_step(step): step.unbinned for step in card_steps(space)}


def forced_columns(space: Workspace) -> dict[str, bool]:
    sources = editable_sources(space).items()
    said = ((title, space.project.facts(source).on_scorecard) for title, source in sources)
    return {title: on for title, on in said if on is not None}


def step_to_edit(space: Workspace, source: Source) -> Source:
    """As the card takes it: by its levels, which a few whole numbers may be, or in bins."""
    by_levels = role_of(space, source) == "categorical" or source in card_steps(space)
    return source if by_levels else bins_to_edit(space, source)


def bins_to_edit(space: Workspace, number: Source) -> Bins:
    """A number's own bins, the plan's, or else those that the card would give it."""
    if own := space.project.facts(number).bins or next(iter(planned_bins(space, number)), None):
        return own
    rated = card_steps(space) if space.dataset.target.is_rate else ()
    return next((s for s in rated if isinstance(s, Bins) and s.source == number), card_bins(number))


def planned_bins(space: Workspace, number: Source) -> list[Bins]:
    return [step for step in space.plan if isinstance(step, Bins) and step.source == number]


def review_of(space: Workspace, step: Source) -> BinReview:
    read = {step, *step.level_parts}
    own = Plan(tuple(pair for pair in card_plan(space).steps if pair[0] in read))
    return space.cached(review_bins, space.dataset, own, step)


def edges_of(space: Workspace, bins: Bins) -> tuple[float, ...]:
    """Those that were given, or else those that the editor shows."""
    if isinstance(bins.edges, tuple):
        return bins.edges
    dataset = space.dataset
    if has_card(space):
        return review_of(space, bins).edges or ()
    return tuple(map(float, bins.fit(dataset.levels, dataset.observations).edges or ()))
