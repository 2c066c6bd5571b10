"""An encoding for each categorical column: the adviser's rules, fed with what was measured."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from encexplorer.core.ordering import known_order
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.adviser import Advice, suggest_encoding
from encexplorer.diagnostics.drift import Drift
from encexplorer.diagnostics.profile import Profile
from encexplorer.pipeline.encoding import with_parameters
from encexplorer.pipeline.plan import Plan

OPEN_VOCABULARY = 0.25  # of the test rows have unseen levels
LONG_TAIL = 0.05  # of the rows have a level to themselves


def advise(
    dataset: Dataset,
    profiles: Mapping[str, Profile],
    drift: Drift | None = None,
    orders: Mapping[str, Any] | None = None,
    model: str = "trees",
) -> dict[str, Advice]:
    """For each categorical column, and each numeric one that leaks."""
    advice = {}
    for name, profile in profiles.items():
        if profile.is_feature and profile.leak and profile.leak.verdict == "leak":
            advice[name] = Advice(None, f"It leaks the target. {profile.leak.reason}")
        elif profile.role == "categorical" and (reason := _useless(dataset, name, profile)):
            advice[name] = Advice(None, reason)
        elif profile.role == "categorical":
            levels = dataset.column(name)
            order = (orders or {}).get(name) or levels.order or known_order(levels.keys) or ()
            moved = drift.columns.get(name) if drift and name != drift.split.by else None
            found = suggest_encoding(
                profile.levels,
                order=[key for key in order if key is not None],
                open_vocabulary=bool(
                    moved and moved.by_unseen != "none" and moved.unseen >= OPEN_VOCABULARY
                ),
                model=model,
                task=dataset.target.task,
                rows=len(dataset.frame),
                rates_move=bool(moved and moved.rates is not None and moved.rates["moved"].any()),
                idle_tail=bool(
                    profile.iv
                    and profile.iv.strength == "none"
                    and profile.single_rows >= LONG_TAIL
                ),
            )
            if profile.lookalikes and found.encoding:
                merged = with_parameters(found.encoding, normalize=True)
                reason = f"{found.reason} Lookalike labels are merged first."
                found = replace(found, encoding=merged, reason=reason)
            advice[name] = found
    return advice


def plan_with_advice(plan: Plan, advice: Mapping[str, Advice]) -> Plan:
    """What was dropped stays dropped, and merged labels stay merged."""
    for name, one in advice.items():
        plan = plan.using(one.encoding, among=[name]) if one.encoding else plan.without(name)
    return plan


def _useless(dataset: Dataset, name: str, profile: Profile) -> str:
    if profile.levels == 1:
        return "It has one value, so it cannot tell rows apart."
    if profile.id_like:
        return "Nearly every row has its own level, so there is nothing to learn."
    if profile.duplicate_of and dataset.roles[profile.duplicate_of] == "categorical":
        return f"It repeats {profile.duplicate_of!r} under other labels."
    if name == dataset.setup.group:
        return "It names the groups, so in a new group it is always unseen."
    return ""
