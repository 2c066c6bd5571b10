"""Tidy a target column before its classes are counted."""

import re

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Bools, Ints
from encexplorer.core.levels import factorize
from encexplorer.core.lookalikes import lookalike_labels
from encexplorer.core.number_columns import as_floats
from encexplorer.core.number_text import number_key
from encexplorer.core.spelling import BLANK_WORDS, spelling_of
from encexplorer.core.target import (
    Target,
    blank_rows,
    is_numeric_task,
    is_rate_task,
    parse_task,
    word_for_yes,
)
from encexplorer.core.text import BOOLEANS, tidy_label
from encexplorer.errors import listing

# As a class of damage, of a parcel or of a test result. Beside yes and no they are blanks.
MAY_BE_CLASSES = frozenset({"none", "missing", "-", "--", "–", "—"})


def clean_target(series: pd.Series) -> tuple[pd.Series, list[str]]:
    """Make one class of those that differ in case or padding, and blanks of words such as NA."""
    if pd.api.types.is_numeric_dtype(series):
        return series, []
    series, groups = merge_lookalikes(series)
    notices = []
    if groups:
        changes = "; ".join(f"{listing(group[1:], 3)} as {group[0]!r}" for group in groups[:5])
        more = f", and {len(groups) - 5:,} more" if len(groups) > 5 else ""
        notices.append(
            "Target classes that differ only in case or spacing were counted as one: "
            f"{changes}{more}."
        )
    if blanks := _words_for_blank([one for one in series.unique() if isinstance(one, str)]):
        series = series.mask(series.isin(blanks))
        notices.append(f"Targets that say {listing(blanks)} were read as missing.")
    return series, notices


def merge_lookalikes(series: pd.Series) -> tuple[pd.Series, list[list[str]]]:
    """Give lookalikes their commonest spelling. Also returns the groups, that spelling first."""
    counts = series.value_counts(sort=False)
    groups = lookalike_labels(counts[counts > 0].sort_values(ascending=False, kind="stable").index)
    if not groups:
        return series, groups
    spelling = pd.Series({label: group[0] for group in groups for label in group[1:]})
    merged = series.mask(series.isin(spelling.index), series.astype(object).map(spelling))
    if isinstance(merged.dtype, pd.CategoricalDtype):
        merged = merged.cat.remove_categories(spelling.index)
    return merged, groups


def known_targets(
    column: pd.Series, task: str, classes: tuple[str, ...], exposure: pd.Series | None = None
) -> tuple[Ints, Target]:
    """The rows that have a usable target, and that target in training's terms."""
    if is_rate_task(task):
        totals = as_floats(column)
        amounts = np.ones(len(totals)) if exposure is None else as_floats(exposure)
        rows = np.flatnonzero(np.isfinite(totals + amounts) & (totals >= 0) & (amounts > 0))
        return rows, Target.of_totals(task, totals[rows], amounts[rows])
    if is_numeric_task(task):
        values = as_floats(column)
        rows = np.flatnonzero(np.isfinite(values))
    else:
        position = {tidy_label(label): at for at, label in enumerate(classes)}
        truths = {BOOLEANS.get(label): at for label, at in position.items()}
        if len(classes) == 2 and set(truths) == {0, 1}:  # yes, true and 1 are one class
            position |= {word: truths[truth] for word, truth in BOOLEANS.items()}
        position |= {label: at for at, label in enumerate(classes)}
        found, spelling = factorize(column), spelling_of(column)
        forms = ((key, tidy_label(key or ""), number_key(key, spelling)) for key in found.keys)
        known = [next((position[one] for one in own if one in position), -1) for own in forms]
        values = np.array(known, dtype=np.intp)[found.codes]
        rows = np.flatnonzero(values >= 0)
    return rows, Target(parse_task(task)[0], values[rows], classes)


def without_exposure(y: pd.Series, exposure: pd.Series) -> tuple[Bools, list[str]]:
    """The rows with a target whose exposure is 0 or blank, and the notices that count them."""
    totals, unexposed = as_floats(y), blank_rows(exposure) | (as_floats(exposure) == 0)
    counts = (int((unexposed & rows).sum()) for rows in (totals == 0, totals > 0))
    return unexposed & (totals >= 0), exposure_notices(*counts)


def exposure_notices(zero: int, above_zero: int) -> list[str]:
    """Given how many rows without exposure have such a target."""
    return [
        f"{count:,} row{'s' * (count > 1)} with {words} and no exposure "
        f"{'were' if count > 1 else 'was'} left out."
        for words, count in (("a target of 0", zero), ("a target above 0", above_zero))
        if count
    ]


def _words_for_blank(labels: list[str]) -> list[str]:
    words = [label for label in labels if label and label.lower() in BLANK_WORDS]
    classes = [label for label in labels if label.lower() not in BLANK_WORDS]
    if len(classes) < 2:
        return []
    if word_for_yes(classes):
        return words
    regions = all(re.fullmatch("[A-Z]{2,5}", label) for label in classes)  # EU, APAC and NA
    return [w for w in words if w.lower() not in MAY_BE_CLASSES and not (regions and w == "NA")]
