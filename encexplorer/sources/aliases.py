"""How labels survive other readers, by one rule.

A cell that is no known level, but is what an ordinary reader makes of exactly one training label,
is that label. The rule is worked out when a pipeline is fitted, so every door has only a list.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from encexplorer.core.arrays import Floats
from encexplorer.core.date_text import read_date
from encexplorer.core.levels import Levels
from encexplorer.core.number_text import PLAIN_NUMBER, exact_number
from encexplorer.core.spelling import Spelling
from encexplorer.core.text import NO_AND_YES, level_key, tidy_label

#: What pandas reads as missing, unless it is told otherwise.
_MISSING = {"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "None", "NaN", "nan", ""}
_EXACT_DIGITS = 15  # of a float
_NUMERAL = re.compile(PLAIN_NUMBER)
_CLOCK = re.compile("[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?")
_END = "-?[0-9]{1,15}(?:[.][0-9]+)?|-?inf"
_INTERVAL = re.compile(rf"([(\[])({_END}), ({_END})([)\]])")
_DAY = re.compile("[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}")
_YEAR_FIRST = Spelling(formats=("%Y-/.%m-/.%d",))
# The few labels that any reader could change, to be found among very many in one pass.
_CHANGEABLE = re.compile(
    r"\n([^\S\n]*+(?:[#</A-Za-z>]{1,5}+"
    r"|(?!(?!1\n)-?[1-9][0-9]*+\n)[-+.(\[0-9][-+.,:/ 0-9eETinf)\]]*+|)[^\S\n]*+)(?=\n)"
)


def aliases_of(
    levels: Levels,
    weights: Floats | None = None,
    named: Collection[str | None] = (),
    merge: Mapping[str | None, str | None] | None = None,
    only_truths: bool = False,
) -> dict[str | None, str | None]:
    """The label that each such cell stands for. `named` are further labels that stay as they are.

    Labels that `merge` makes one, or that differ only in case or spacing, count as one label here,
    and the commonest of them is taken.
    """
    labels = [key for key in levels.keys.tolist() if key is not None]
    changeable = _CHANGEABLE.findall("\n".join(["", *labels, ""]))
    if not changeable:
        return {}
    known = {*levels.keys.tolist(), *named}
    rows = dict(zip(levels.keys.tolist(), levels.counts(weights).tolist(), strict=True))
    changeable = [label for label in dict.fromkeys(changeable) if label in rows]
    claims: dict[str | None, list[str]] = defaultdict(list)
    for alias, label in _truths(changeable, sum(map(bool, map(str.strip, labels)))):
        claims[alias].append(label)
    for label in () if only_truths else changeable:
        for read in _as_read(label.strip()):
            claims[read].append(label)
    if blanks := [label for label in claims.get(None, ()) if not label.strip()]:
        claims[None] = blanks  # An empty cell is missing to every reader, and NA only to some.

    def merged(label: str) -> str | None:
        new = (merge or {}).get(label, label)
        return new and tidy_label(new)

    return {
        alias: max(sorted(owners), key=rows.__getitem__)
        for alias, owners in claims.items()
        if alias not in known and len(set(map(merged, owners))) == 1
    }


def _as_read(label: str) -> list[str | None]:
    """The level that the label becomes as a missing value, a number, a time or a range."""
    if label in _MISSING:
        return [None]
    if _NUMERAL.fullmatch(label):
        number = exact_number(label.removeprefix("+"))
        if isinstance(number, int):
            return [level_key(number)]
        is_exact = sum(map(str.isdigit, label)) <= _EXACT_DIGITS and abs(number) < 2**53
        return [level_key(number)] if is_exact else []
    if _CLOCK.fullmatch(label):
        full = (label if label.count(":") == 2 else f"{label}:00").zfill(8)
        forms = [full, full.removesuffix(":00")]
        return list(dict.fromkeys([*forms, *(form.removeprefix("0") for form in forms)]))
    if found := _INTERVAL.fullmatch(label):
        opening, low, high, closing = found.groups()
        ends = [(spell(float(low)), spell(float(high))) for spell in (level_key, repr)]
        return list(dict.fromkeys(f"{opening}{low}, {high}{closing}" for low, high in ends))
    if _DAY.match(label) and (date := read_date(label, _YEAR_FIRST)) and not date.tzinfo:
        return list(dict.fromkeys([level_key(date), str(date)]))
    return []


def _truths(labels: list[str], of: int) -> Iterator[tuple[str, str]]:
    """Each spelling of a boolean that one of the labels becomes, with that label.

    `of` is the number of labels in the column. A reader that has no booleans gives 0 and 1.
    """
    sides = [[label for label in labels if tidy_label(label) in words] for words in NO_AND_YES]
    only_truths = sum(map(len, sides)) == of
    if not only_truths:  # where 0 and 1 are numbers
        sides = [[label for label in side if label.strip().isalpha()] for side in sides]
    # F may well mean female, so a lone letter stands only for the word that training had.
    initials = {tidy_label(label)[0] for side in sides for label in side}
    letters = "".join(pair for pair in ("ft", "ny") if initials & set(pair))
    is_flag = only_truths or {"n", "y"} <= initials or {"f", "t"} <= initials
    for words, side in zip(NO_AND_YES, sides, strict=True):
        wanted = [w for w in words if len(w) > 1 or w.isdigit() or w in letters]
        for word in wanted if is_flag else words[:1]:
            for alias in dict.fromkeys((word, word.title(), word.upper())):
                yield from ((alias, label) for label in side)
