"""A scorecard for a whole table, as the page and the command make it: fitted, then validated."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from encexplorer.core.columns import ColumnCache
from encexplorer.dataset.dataset import Dataset
from encexplorer.pipeline.plan import Plan
from encexplorer.predictors import ClassLabels
from encexplorer.predictors.card import Scale
from encexplorer.scorecard.building import Recipe, fit_card, require_binary
from encexplorer.scorecard.candidates import candidate_steps
from encexplorer.scorecard.validation import Validation, validate
from encexplorer.sources import Source
from encexplorer.tasks import INLINE, Runner

_NO_FEATURE = {"id": "It is an ID.", "date": "It is a date.", "ignored": "It is ignored."}


@dataclass(frozen=True, eq=False)
class ValidatedCard:
    recipe: Recipe
    validation: Validation


def develop(
    dataset: Dataset,
    plan: Plan,
    scale: Scale,
    special: tuple[float, ...] | Mapping[str, tuple[float, ...]] = (),
    runner: Runner = INLINE,
    forced: Mapping[str, bool] | None = None,
) -> ValidatedCard:
    require_binary(dataset.target)
    table = offered_columns(dataset, plan)
    read = set(table.names)
    unread = [(name, _NO_FEATURE[role]) for name, role in dataset.roles.items() if name not in read]
    recipe = Recipe.of(plan, table.names, dataset.categorical, special, scale)
    recipe = replace(recipe, unread=tuple(unread), forced=forced or {})
    labels = ClassLabels.of(dataset.target, dataset.y)
    rows = table, dataset.observations, labels, dataset.settled_setup
    pipeline = runner.one("fitting the card", lambda: fit_card(recipe, *rows))
    return ValidatedCard(recipe, validate(pipeline, recipe, dataset, runner))


def steps_on_offer(dataset: Dataset, plan: Plan) -> list[Source]:
    """Those that `develop` chooses among."""
    return candidate_steps(plan, dataset.categorical, {}, offered_columns(dataset, plan))[0]


def offered_columns(dataset: Dataset, plan: Plan) -> ColumnCache:
    read = {*dataset.categorical, *dataset.numeric, *plan.columns, *plan.dropped}
    return dataset.levels.select([name for name in dataset.roles if name in read])
