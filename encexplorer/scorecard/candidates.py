"""How each column would enter a scorecard: numbers in bins, and categories by their levels."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Key
from encexplorer.core.observations import Observations
from encexplorer.core.pooling import Pool
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.features import fit_source
from encexplorer.pipeline.plan import Plan
from encexplorer.scorecard.bins import label_of_group
from encexplorer.sources import Bins, Column, Source, replaced_columns
from encexplorer.sources.clean import cleaned_key

MOST_LEVELS = 20  # that get points of their own; more are grouped by event rate
_RARE_ROWS, _RARE_SHARE = 20, 0.02  # A level below both is pooled with the other rare ones.
#: The ``min_count`` that gives every level its own bin. A plan cannot tell 0 from saying nothing.
NO_POOLING = 1
_GROUPING: dict[str, Any] = {"bins": 8, "min_share": 0.01}
_WOE_ENCODERS = ("woe", "woe_binned")


def card_bins(number: Source) -> Bins:
    """The bins of a number for which the plan has none."""
    return Bins(number, monotonic="cautious")


def candidate_steps(
    plan: Plan,
    categorical: Collection[str],
    special: Mapping[str, tuple[float, ...]],
    table: ColumnCache,
    usual_bins: Callable[[Source], Bins] = card_bins,
) -> tuple[list[Source], dict[str, str]]:
    """The sources that may get points, and the reason for each column that gives none.

    A plan lends its sources and its drops. The columns that it does not name are added.
    """
    planned = [step for step, encodings in plan.items() if encodings]
    replaced = replaced_columns(step for step in planned if not step.is_raw)
    steps: list[Source] = []
    left_out = {}
    for name in table.names:
        column = Column(name)
        if name in replaced:
            continue
        if plan.get(column) == ():
            left_out[name] = "The plan drops it."
        elif name in categorical or _is_planned_category(column, plan, table):
            steps.append(column)
        elif table.kind(name) == "date":
            left_out[name] = "It is a date. Add a part of it, or a difference, to the plan."
        elif table.holds_numbers(name):
            steps.append(usual_bins(column))
        else:
            left_out[name] = "It holds text, and is not among the categorical columns."
    for step in planned:
        if not step.is_raw:
            as_number = step.is_amount or plan[step][0].name == "number"
            steps.append(usual_bins(step) if as_number and not step.is_binned else step)
    return list(dict.fromkeys(_with_special(step, special) for step in steps)), left_out


def woe_encoding(
    step: Source, plan: Plan, table: ColumnCache, observations: Observations
) -> Encoding:
    """The textbook WOE, with the plan's merges and any settings that it gives to a WOE encoder."""
    own = next((one for one in plan.get(step, ()) if one.name in _WOE_ENCODERS), Encoding("woe"))
    kept, cleaning = ("regularization", "bins", "min_share"), plan.cleaning(step)
    settings: dict[str, Any] = {"regularization": 0} | cleaning
    settings |= {key: value for key, value in own.parameters.items() if key in kept}
    if cleaning.get("min_count") == NO_POOLING:
        settings["min_count"] = 0
    if step.is_binned or settings.get("min_count") == 0:
        return Encoding(own.name, **settings)

    weights = observations.weights
    least = settings["min_count"] = pooling_of(step, plan, observations)
    source = step.fit(table, observations)
    if cleaning:
        source = fit_source(step, Encoding("label", **cleaning), table, observations, Plan())
    levels = source.levels(table)
    pool = None if "min_count" in cleaning else Pool.find(levels, weights, least)
    groups = {cleaned_key(source, label) for label in cleaning.get("merge", ())}
    if pool and not groups.isdisjoint(pool.seen_as):
        # A group that the user made keeps its own bin, so the rest are pooled by name.
        rest = [key for key in pool.seen_as if key not in groups]
        settings["merge"] = settings["merge"] | dict.fromkeys(rest, label_of_group(rest))
        settings["min_count"] = 0
    if own.name == "woe" and np.count_nonzero(levels.counts(weights) >= least) > MOST_LEVELS:
        return Encoding("woe_binned", **(_GROUPING | settings))
    return Encoding(own.name, **settings)


def pooling_of(step: Source, plan: Plan, observations: Observations) -> int:
    """The rows that a level needs for a bin of its own."""
    if said := plan.cleaning(step).get("min_count"):
        return 0 if said == NO_POOLING else said
    weights = observations.weights
    total = observations.size if weights is None else weights.sum()
    return int(min(_RARE_ROWS, _RARE_SHARE * total))


def order_of(step: Source, plan: Plan) -> Sequence[Key]:
    """Of its levels, if one of the plan's encodings gives them one."""
    return next(filter(None, (one.parameters.get("order") for one in plan.get(step, ()))), ())


def is_set_by_hand(step: Source, plan: Plan) -> bool:
    """Whether the user chose its edges or groups, and so wants it on the card."""
    return (
        isinstance(step.edges, tuple) if isinstance(step, Bins) else "merge" in plan.cleaning(step)
    )


def title_of_step(step: Source) -> str:
    return step.unbinned.title


def _is_planned_category(column: Column, plan: Plan, table: ColumnCache) -> bool:
    if column not in plan or plan[column][0].name in ("number", "date_parts"):
        return False
    return not table.holds_numbers(column.name) or len(table[column.name].keys) <= MOST_LEVELS


def _with_special(step: Source, special: Mapping[str, tuple[float, ...]]) -> Source:
    if not (isinstance(step, Bins) and step.source.is_raw):
        return step
    return replace(step, special=(*step.special, *special.get(step.source.name, ())))
