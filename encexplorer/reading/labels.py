"""Labels that differ only in letter case or spacing."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable

import pandas as pd

from encexplorer.core.text import tidy_label
from encexplorer.errors import listing

MOST_LABELS = 50_000  # past this a column holds identifiers, where case often does matter
MOST_NOTICES = 5
TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")


def lookalike_labels(
    keys: Iterable[object], tidy: Callable[[str], str] = tidy_label
) -> list[list[str]]:
    """Groups of labels that differ only in case or spacing, each in the order given."""
    groups: dict[str, list[str]] = defaultdict(list)
    for key in dict.fromkeys(keys):
        if isinstance(key, str):
            groups[tidy(key)].append(key)
    return [group for group in groups.values() if len(group) > 1]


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


def lookalike_notices(frame: pd.DataFrame) -> list[str]:
    by_case: dict[object, list[str]] = {}
    by_punctuation: dict[object, list[str]] = {}
    for name, series in frame.items():
        labels = series.unique() if pd.api.types.is_string_dtype(series) else []
        if len(labels) > MOST_LABELS:
            continue
        for group in lookalike_labels(labels, _plainest):
            if alike := lookalike_labels(group):
                by_case.setdefault(name, alike[0])
            else:
                by_punctuation.setdefault(name, group)
    notices = [
        f"Column {name!r} has labels that differ only in case or spacing, such as "
        f"{listing(group, 3)}. They count as separate levels unless you merge them."
        for name, group in list(by_case.items())[:MOST_NOTICES]
    ]
    if rest := list(by_case)[MOST_NOTICES:]:
        notices.append(f"Labels also differ only in case or spacing in {listing(rest)}.")
    for example in list(by_punctuation.values())[:1]:
        notices.append(
            f"In {listing(by_punctuation)}, some labels differ only in punctuation or letter "
            f"width, such as {listing(example, 3)}. They count as separate levels."
        )
    return notices


def _plainest(label: str) -> str:
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label).translate(TYPOGRAPHY)
    return tidy_label(label).removesuffix(".")
