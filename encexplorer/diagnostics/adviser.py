"""Rules of thumb for choosing an encoding, behind Diagnose, the chooser and the default plan."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from encexplorer.core.target import RATE_TASKS
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.plan import DEFAULT_ENCODER

FEW_LEVELS, SOME_LEVELS = 4, 15
SMALL_TABLE = 500


@dataclass(frozen=True)
class Advice:
    encoding: Encoding | None  # None to drop the column
    reason: str
    rival: Encoding | None = None  # the one to measure it against
    lesson: str = ""  # the lesson that shows why


def suggest_encoding(
    levels: int | None = None,
    *,
    order: bool | Sequence[Any] = False,
    open_vocabulary: bool = False,
    model: str = "trees",
    task: str = "binary",
    rows: int | None = None,
    rates_move: bool = False,
    idle_tail: bool = False,
) -> Advice:
    """An encoding worth trying first. With nothing known of the column, it is the default.

    ``levels`` is None for many or unknown. ``order`` is True or the levels in their order.
    ``model`` is trees, linear or scorecard, and ``task`` may be none. ``idle_tail`` says that
    there are many rare levels, and no link to the target. The first rule that applies decides.
    """
    trees, supervised = model == "trees", task != "none"
    counted = levels is not None and not open_vocabulary
    few, some = (counted and (levels or 0) <= most for most in (FEW_LEVELS, SOME_LEVELS))
    compact, one_hot = Encoding(DEFAULT_ENCODER if supervised else "frequency"), Encoding("one_hot")
    if model == "scorecard" and task == "binary":
        reason = "Weight of evidence is on the log-odds scale that a logistic scorecard adds up."
        if few:
            return Advice(Encoding("woe"), reason, one_hot, "woe")
        reason += " Joining levels of similar risk keeps the table short and steady"
        reason += "; it ignores their order, so check the groups." if order else "."
        return Advice(Encoding("woe_binned"), reason, Encoding("woe"), "woe")
    if model != "trees" and task in RATE_TASKS and not open_vocabulary:
        reason = (
            "A relativity is on the log scale that a Poisson or Tweedie model adds up, and small "
            "levels are shrunk as far as their exposure calls for."
        )
        return Advice(Encoding("relativity"), reason, one_hot, "shrinkage")
    if open_vocabulary and not trees:
        reason = (
            "Hashing needs no list of levels, so the columns stay the same as new ones arrive. "
            "Keep the buckets well above the number of common levels, since collisions come early."
        )
        return Advice(Encoding("hashing", buckets=1024), reason, compact, "hashing")
    if order and not open_vocabulary:
        return _for_order(order, trees, some, compact)
    if few or (some and not trees):
        reason = "Each level gets its own column: no order is invented, and nothing can leak."
        return Advice(one_hot, reason, compact, "order")
    if some and rates_move:
        reason = "The levels' rates move, so stored rates would go stale."
        return Advice(one_hot, reason, compact, "drift")
    if some and rows is not None and rows < SMALL_TABLE:
        reason = f"There are too few rows to estimate a rate for each of {levels} levels."
        return Advice(one_hot, reason, compact, "shrinkage")
    if supervised and idle_tail:
        reason = "Its many rare levels show no link to the target, but their size may have one."
        return Advice(Encoding("frequency"), reason, compact, "shrinkage")
    if supervised:
        reason = (
            f"The smoothed {'rate' if task in RATE_TASKS else 'mean target'} puts any number of "
            "levels on one scale"
            + " for each class" * (task == "multiclass")
            + ". K-fold keeps a row's own target out of its value, and a new level gets the prior."
            + " Refit it often, because the rates move." * rates_move
        )
        if open_vocabulary:
            return Advice(compact, reason, Encoding("hashing", buckets=32), "drift")
        rival = Encoding("frequency") if trees else Encoding("one_hot", min_count=10)
        return Advice(compact, reason, rival, "one-hot" if trees else "shrinkage")
    if trees:
        reason = (
            "One-hot would cost the trees a split for each level. A level's share of the rows is "
            "one column and needs no target, though levels of equal size become alike."
        )
        return Advice(compact, reason, Encoding("label"), "one-hot")
    reason = (
        "A linear model copes with many indicator columns. Pooling the rarest levels spares it "
        "coefficients that rest on a handful of rows."
    )
    pooled = Encoding("one_hot", min_count=10)
    return Advice(pooled, reason, Encoding("hashing", buckets=256), "one-hot")


def default_encoding(task: str) -> Encoding:
    """What a categorical column gets until the user chooses."""
    return suggest_encoding(task=task).encoding or Encoding(DEFAULT_ENCODER)


def _for_order(order: bool | Sequence[Any], trees: bool, some: bool, rival: Encoding) -> Advice:
    given: dict[str, Any] = {} if isinstance(order, bool) else {"order": list(order)}
    ordinal = Encoding("ordinal", **given)
    if trees:
        reason = (
            "One column in the real order lets a single split part the low levels from the high."
        )
    elif not some:
        reason = (
            "One column in the real order lets one coefficient carry the trend, provided that it "
            "is roughly straight."
        )
    else:
        reason = (
            "Each step up the order gets its own coefficient, so the model uses the order without "
            "assuming that the steps are equal."
        )
        return Advice(Encoding("thermometer", **given), reason, ordinal, "order")
    return Advice(ordinal, reason, rival, "order")
