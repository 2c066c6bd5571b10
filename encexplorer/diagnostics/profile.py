"""Each column on its own: its shape, its strength and whether it leaks."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Ints
from encexplorer.core.levels import kind_of
from encexplorer.core.lookalikes import MOST_LABELS, lookalike_labels
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.roles import ENOUGH_ROWS
from encexplorer.diagnostics.information import Estimate
from encexplorer.diagnostics.leakage import Leak, column_leak
from encexplorer.diagnostics.special import likely_special_codes
from encexplorer.diagnostics.views import (
    MISSING,
    column_levels,
    level_names,
    measured_columns,
    missing_rows,
    strength,
    target_classes,
)
from encexplorer.tasks import INLINE, Runner

ID_LIKE = 0.9  # of the filled rows have a level to themselves


@dataclass(frozen=True)
class Profile:
    """Shares are of the rows' weight. Dates have no ``iv``, and ignored columns no ``leak``.

    For a count or an amount, ``iv`` holds shares of the deviance.
    """

    role: str
    levels: int  # distinct values, missing included
    missing: float
    single_rows: float
    dominant: str
    dominant_share: float
    id_like: bool
    lookalikes: list[list[str]]
    fingerprint: bytes | None  # equal for columns that split the rows alike
    duplicate_of: str | None = None
    iv: Estimate | None = None
    leak: Leak | None = None
    special: tuple[float, ...] = ()  # the codes that have a bin of their own
    likely_special: tuple[float, ...] = ()  # those that look like codes, and were not named

    @property
    def is_feature(self) -> bool:
        return self.role in ("categorical", "numeric")


def profile_columns(
    dataset: Dataset, runner: Runner = INLINE, special: Mapping[str, Sequence[float]] | None = None
) -> dict[str, Profile]:
    """A numeric column that ``special`` leaves out gets its likely special codes."""
    measured = set(measured_columns(dataset))

    def work(name: str) -> Profile:
        found = _shape(dataset, name)
        if found.role == "numeric":
            likely, named = likely_special_codes(dataset.numbers(name)), (special or {}).get(name)
            unnamed = tuple(code for code in likely if code not in (named or ()))
            codes = tuple(likely if named is None else named)
            found = replace(found, special=codes, likely_special=unnamed)
        if name in measured:
            levels = column_levels(dataset, name, found.special)
            found = replace(found, iv=strength(dataset, levels.codes))
        return found if found.role == "ignored" else replace(found, leak=column_leak(dataset, name))

    profiles = runner.each("measuring each column", work, dataset.roles)
    first: dict[bytes, str] = {}
    for name, profile in profiles.items():
        if profile.fingerprint and first.setdefault(profile.fingerprint, name) != name:
            profiles[name] = replace(profile, duplicate_of=first[profile.fingerprint])
    return profiles


def _shape(dataset: Dataset, name: str) -> Profile:
    role, column = dataset.roles[name], dataset.frame[name]
    lookalikes: list[list[str]] = []
    if role in ("categorical", "id") or (role != "numeric" and kind_of(column) == "text"):
        levels = dataset.column(name)
        codes, keys, blank = levels.codes, levels.keys, missing_rows(levels)
        if role == "categorical" and len(keys) <= MOST_LABELS:
            lookalikes = lookalike_labels(keys)
    else:  # Numbers and dates are only counted: spelling a million of them would be slow.
        values = pd.Series(dataset.numbers(name)) if role == "numeric" else column
        (codes, keys), blank = pd.factorize(values, use_na_sentinel=False), values.isna().to_numpy()
    outcome = target_classes(dataset).outcome
    weights = np.bincount(codes, outcome.weights)
    alone = ((weights if outcome.counted else np.bincount(codes)) == 1)[codes] & ~blank
    top, filled = int(weights.argmax()), int((~blank).sum())
    dominant = keys[top]
    return Profile(
        role=role,
        levels=len(keys),
        missing=float(np.average(blank, weights=outcome.weights)),
        single_rows=float(np.average(alone, weights=outcome.weights)),
        dominant=MISSING if pd.isna([dominant]).all() else _spelled(dominant),
        dominant_share=float(weights[top] / weights.sum()),
        id_like=role == "id"
        or (
            role == "categorical"
            and filled >= max(ENOUGH_ROWS, len(codes) / 2)
            and bool(alone.sum() >= ID_LIKE * filled)
        ),
        lookalikes=lookalikes,
        fingerprint=_fingerprint(dataset, name, codes, weights),
    )


def _spelled(key: object) -> str:
    if isinstance(key, float):
        return f"{key:.10g}"
    return level_names([key])[0].removesuffix(" 00:00:00")


def _fingerprint(dataset: Dataset, name: str, codes: Ints, weights: np.ndarray) -> bytes | None:
    role = dataset.roles[name]
    if role not in ("categorical", "numeric") or len(weights) < 2:
        return None
    if len(weights) <= len(codes) / 2:
        same = pd.factorize(codes)[0]  # numbered as they first appear, whatever their labels
    elif role == "numeric":  # Any two columns without repeats split the rows alike.
        same = dataset.numbers(name)
    else:
        return None
    return hashlib.sha1(np.ascontiguousarray(same).data, usedforsecurity=False).digest()
