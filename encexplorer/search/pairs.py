"""A plan as pairs of a source and one encoding, which is how the search changes it."""

from collections.abc import Iterable, Sequence

import numpy as np

from encexplorer.pipeline.encoding import encoder_of
from encexplorer.pipeline.plan import Plan
from encexplorer.search.validation import Pair
from encexplorer.sources import Source


def is_history(pair: Pair) -> bool:
    return encoder_of(pair[1]).history


def with_pairs(plan: Plan, pairs: Iterable[Pair]) -> Plan:
    for source, encoding in pairs:
        own = plan.get(source, ())
        if "of" in encoding.parameters:  # The mean with the distance holds the mean alone.
            same = [one for one in own if one.parameters.get("of") == encoding.parameters["of"]]
            encoding = max([*same, encoding], key=lambda one: len(one.parameters))
            own = tuple(one for one in own if one not in same)
        plan = plan.with_step(source, [*own, encoding])
    return plan


def without_pairs(plan: Plan, pairs: Sequence[Pair]) -> Plan:
    steps = {s: [one for one in own if (s, one) not in pairs] for s, own in plan.steps}
    return Plan.of({source: own for source, own in steps.items() if own})


def least_used(importance: dict[Pair, float]) -> list[Pair]:
    """Every column keeps its most used encoding. Of the rest, a tenth of the use goes."""
    weakest_first = sorted(importance, key=importance.__getitem__)
    mainstays: dict[Source, Pair] = {
        pair[0]: pair for pair in weakest_first if pair[0].is_raw or pair[0].is_binned
    }
    extras = [pair for pair in weakest_first if pair != mainstays.get(pair[0])]
    shares = np.cumsum([importance[pair] for pair in extras])
    return extras[: int((shares < 0.1 * shares[-1:].sum()).sum())]
