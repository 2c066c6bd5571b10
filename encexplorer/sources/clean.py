"""Whatever changes a label between the file and the codebook."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from encexplorer.core.caching import cached_property
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Keys, Levels, factorize
from encexplorer.core.observations import Observations
from encexplorer.core.pooling import Pool
from encexplorer.core.text import NO_AND_YES, clean_key, level_key, tidy_label, trim_label
from encexplorer.sources.base import Call, Column, Source
from encexplorer.sources.dates import Date
from encexplorer.sources.moments import zone_of
from encexplorer.sources.one_row import unspelled

if TYPE_CHECKING:
    from encexplorer.sql.keys import SqlKey
    from encexplorer.sql.table import SqlTable

Merges: TypeAlias = Mapping[str | None, str | None]

_NUMERAL = re.compile(r"[+-]?\d{1,15}(\.\d+)?", re.ASCII)
_CLOCK = re.compile(r"\d?\d:\d\d(:\d\d)?", re.ASCII)
_INTERVAL = re.compile(rf"[(\[]({_NUMERAL.pattern}|-inf), ({_NUMERAL.pattern}|inf)[)\]]", re.ASCII)


@dataclass(frozen=True, repr=False)
class Clean(Source):
    """A label that ``merge`` lists is replaced. Any other is first trimmed, or normalized.

    ``merge`` also lists each training spelling that trimming or normalizing would change, so a
    database that can do neither still gets every known level right.
    """

    source: Source
    merge: tuple[tuple[str | None, str | None], ...] = ()
    normalize: bool = False  # ignore case and spacing
    trim: bool = False  # ignore padding and Unicode form, and take a blank label as missing
    numeric: bool = False  # first read text as the number that it spells

    @cached_property
    def merges(self) -> Merges:
        return dict(self.merge)

    def key(self, label: object) -> str | None:
        """What this node alone makes of a label."""
        label = unspelled(label) if self.numeric else label
        return clean_key(label, self.merges, self.normalize, self.trim)

    def levels(self, table: ColumnCache) -> Levels:
        levels = self.source.levels(table)
        if self.merge or self.normalize:
            return levels.relabel(self.key)
        if self.numeric:
            changes = table.kind(self.name) == "text"
        else:
            changes = not isinstance(self.source, Column) or _has_untrimmed(self.source, table)
        return levels.relabel(self.key) if changes else levels

    def call(self) -> Call:
        flags = {name: True for name in ("normalize", "trim") if getattr(self, name)}
        cell = self.source.call() if isinstance(self.source, Column) else self.source.key_call()
        cell = (unspelled, [cell], {}) if self.numeric else cell
        return clean_key, [cell], {"merges": self.merges, **flags}

    def key_call(self) -> Call:
        return self.call()

    def sql_key(self, table: "SqlTable", labels: Collection[str]) -> "SqlKey":
        key = self.source.sql_key(table, labels)
        if not self.trim:
            return key
        padded = _untrimmed(self.merges)
        distinct = {label for label in padded if self.key(label) != self.key(trim_label(label))}
        return key.trimmed(table, distinct, blank=self.key("") is None)


def cleaned_key(source: Source, label: object) -> str | None:
    """The level that a label stands for after all the cleaning on top of a fitted source."""
    if not isinstance(source, Clean):
        return clean_key(label, {})
    return source.key(cleaned_key(source.source, label))


def as_in_training(
    column: Column, table: ColumnCache, named: Collection[str | None] = ()
) -> Source:
    """Lead other spellings of the training labels back to them. It merges no training levels.

    `named` are further labels that must stay as they are, such as those of an order.
    """
    kind = table.kind(column.name)
    if kind == "date":
        zone = table.per_column("zone", column.name, zone_of)
        return replace(Date.of(column, table), zone=zone)
    keys = table[column.name].keys
    own = _untrimmed(keys) if kind == "text" and _has_untrimmed(column, table) else []
    blanks = sorted(key for key in own if not key.strip())
    filled = keys[~np.isin(keys, np.array(blanks, dtype=object))] if blanks else keys
    few = len(filled) <= 3
    merges = _truth_spellings([key for key in filled if key is not None]) if few else {}
    if kind == "text":
        merges = _as_other_readers_spell(filled, {*named}) | merges
    if blanks and None not in {*keys, *named}:  # Most readers take an empty cell as missing.
        merges[None] = blanks[0]
    if kind == "text" and (padded := sorted({*own, *_untrimmed(named)})):
        known = {*keys, *named}
        merges |= {trim_label(key): key for key in padded if trim_label(key) not in known}
        merges |= {key: key for key in padded}
    trim, numeric = kind == "text" or bool(merges), kind != "text"
    return Clean(column, tuple(merges.items()), trim=trim, numeric=numeric)


def merged(source: Source, table: ColumnCache, merge: Merges, normalize: bool) -> Source:
    """A fitted source with the user's merges. Merging a into b and b into c leaves only c."""
    if normalize:
        merge = {old and tidy_label(old): new and tidy_label(new) for old, new in merge.items()}
    merges = {old: _last_of_chain(old, merge) for old in merge}
    if normalize:
        keys = source.levels(table).keys
        merges |= {key: new for key in keys if (new := clean_key(key, merges, True)) != key}
    return Clean(source, tuple(merges.items()), normalize) if merges or normalize else source


def pooled(source: Source, table: ColumnCache, observations: Observations, count: int) -> Source:
    """A fitted source whose levels with fewer than `count` rows are one."""
    pool = count and Pool.find(source.levels(table), observations.weights, count)
    return Clean(source, tuple((key, pool.key) for key in pool.members)) if pool else source


def _last_of_chain(label: str | None, merge: Merges) -> str | None:
    passed, last = {label}, merge[label]
    while merge.get(last, last) != last:
        if last in passed:  # Labels that replace each other in a ring are swapped, not merged.
            return merge[label]
        passed.add(last)
        last = merge[last]
    return last


def _has_untrimmed(column: Column, table: ColumnCache) -> bool:
    """In any row of the whole table, so that its folds share one pass over the labels."""
    keys = table.per_column("levels", column.name, factorize).keys
    return table.per_column("untrimmed", column.name, lambda _: bool(_untrimmed(keys.tolist())))


def _untrimmed(keys: Collection[str | None]) -> list[str]:
    labels = list(filter(None, keys))
    blank = [""] if len(labels) < len(keys) and "" in keys else []
    # The whole list at once, which is several times quicker when there is nothing to find.
    composed = unicodedata.is_normalized("NFC", "\n".join(labels))
    if composed and list(map(str.strip, labels)) == labels:
        return blank
    return blank + [label for label in labels if trim_label(label) != label]


def _as_other_readers_spell(keys: Keys, named: set[str | None]) -> dict[str | None, str | None]:
    """For labels all of one sort: 501 for 00501, (0.0, 1.0] for (0, 1], 09:30:00 for 9:30."""
    if all(key is None or _NUMERAL.fullmatch(key) for key in keys):
        pairs = [(level_key(float(key)), key) for key in keys if key is not None]
    elif all(key is None or _INTERVAL.fullmatch(key) for key in keys):
        forms = (lambda end: str(level_key(float(end[0]))), lambda end: repr(float(end[0])))
        pairs = list({(_NUMERAL.sub(f, key), key): 0 for key in keys if key for f in forms})
    elif all(key is None or _CLOCK.fullmatch(key) for key in keys):
        pairs = [(spelling, key) for key in keys if key for spelling in _clock_spellings(key)]
    else:
        return {}
    times, taken = Counter(spelling for spelling, _ in pairs), {*keys, *named}
    return {new: label for new, label in pairs if times[new] == 1 and new not in taken}


def _clock_spellings(label: str) -> list[str]:
    full = (label if label.count(":") == 2 else f"{label}:00").zfill(8)
    forms = [full, full.removesuffix(":00")]
    return list(dict.fromkeys([*forms, *(form.removeprefix("0") for form in forms)]))


def _truth_spellings(labels: list[str]) -> dict[str | None, str | None]:
    """Where the labels are a word for no and one for yes, every other such word for each."""
    sides = [[label for label in labels if tidy_label(label) in words] for words in NO_AND_YES]
    if sum(map(len, sides)) < len(labels) or max(map(len, sides)) > 1:
        return {}
    # F may well mean female, so a lone letter stands only for the word that training had.
    initials = {tidy_label(label)[0] for label in labels}
    letters = "".join(pair for pair in ("ft", "ny") if initials & set(pair))
    return {
        spelling: label
        for words, side in zip(NO_AND_YES, sides, strict=True)
        for label in side
        for word in words
        if len(word) > 1 or word.isdigit() or word in letters
        for spelling in (word, word.title(), word.upper())
        if spelling != label
    }
