"""An encoding for each categorical column, from rules of thumb and what the diagnosis found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.drift import ColumnDrift, Drift
from encexplorer.diagnostics.profile import Profile
from encexplorer.pipeline.encoding import Encoding, with_parameters
from encexplorer.pipeline.plans import DROP

FEW_LEVELS, SOME_LEVELS = 4, 15
SMALL_TABLE = 500
OPEN_VOCABULARY = 0.25  # of the test rows have unseen levels
LONG_TAIL = 0.05  # of the rows have a level to themselves


@dataclass(frozen=True)
class Advice:
    choice: Encoding | str  # or "drop"
    reason: str


def advise(
    dataset: Dataset,
    profiles: Mapping[str, Profile],
    drift: Drift | None = None,
    orders: Mapping[str, Any] | None = None,
) -> dict[str, Advice]:
    """For each categorical column, and each numeric one that leaks."""
    advice = {}
    for name, profile in profiles.items():
        if profile.is_feature and profile.leak and profile.leak.verdict == "leak":
            advice[name] = Advice(DROP, f"It leaks the target. {profile.leak.reason}")
        elif profile.role == "categorical":
            order = (orders or {}).get(name) or dataset.column(name).order
            moved = drift.columns[name] if drift and name != drift.split.by else None
            found = _useless(dataset, name, profile) or _encoder(dataset, profile, moved, order)
            if profile.lookalikes and isinstance(found.choice, Encoding):
                merged = with_parameters(found.choice, normalize=True)
                found = Advice(merged, f"{found.reason} Lookalike labels are merged first.")
            advice[name] = found
    return advice


def _useless(dataset: Dataset, name: str, profile: Profile) -> Advice | None:
    if profile.levels == 1:
        return Advice(DROP, "It has one value, so it tells rows apart in no way.")
    if profile.id_like:
        return Advice(DROP, "Nearly every row has its own level, so there is nothing to learn.")
    if profile.duplicate_of and dataset.roles[profile.duplicate_of] == "categorical":
        return Advice(DROP, f"It repeats {profile.duplicate_of!r} under other labels.")
    if name == dataset.setup.group:
        return Advice(DROP, "It names the groups, so in a new group it is always unseen.")
    return None


def _encoder(dataset: Dataset, profile: Profile, moved: ColumnDrift | None, order: Any) -> Advice:
    levels = f"{profile.levels:,} levels"
    rates_moved = moved is not None and moved.rates is not None and moved.rates["moved"].any()
    if order:
        known = [key for key in order if key is not None]
        return Advice(Encoding("ordinal", order=known), "Its levels have a true order.")
    if profile.levels <= FEW_LEVELS:
        return Advice(
            Encoding("one_hot"), f"With only {levels}, one column for each loses nothing."
        )
    if profile.levels <= SOME_LEVELS and rates_moved:
        return Advice(
            Encoding("one_hot"), "Its levels' rates move, so stored rates would go stale."
        )
    if profile.levels <= SOME_LEVELS and len(dataset.frame) < SMALL_TABLE:
        return Advice(Encoding("one_hot"), f"Too few rows to estimate a rate for each of {levels}.")
    if moved and moved.by_unseen != "none" and moved.unseen >= OPEN_VOCABULARY:
        return Advice(
            Encoding("hashing", buckets=32),
            f"{moved.unseen:.0%} of test rows bring new levels, and hashing needs no vocabulary.",
        )
    if profile.iv and profile.iv.strength == "none" and profile.single_rows >= LONG_TAIL:
        return Advice(
            Encoding("frequency"),
            "Its many rare levels show no link to the target; their size may.",
        )
    caveat = " Refit it often: its rates move." if rates_moved else ""
    return Advice(
        Encoding("target"), f"A smoothed, cross-fitted mean holds {levels} compactly.{caveat}"
    )
