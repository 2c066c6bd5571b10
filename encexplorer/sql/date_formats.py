"""Rewriting a date such as "5 Mar 2024" in ISO 8601, with only the plainest text functions.

The databases' own parsers are no use here. SQLite has none, PostgreSQL's passes through the
session's time zone, and no two agree on the century of a two-digit year.
"""

import re
import string
from typing import TYPE_CHECKING

from encexplorer.sql.syntax import Sql

if TYPE_CHECKING:
    from encexplorer.sql.table import SqlTable

_WIDTHS = {"Y": 4, "y": 2, "m": 2, "d": 2, "H": 2, "I": 2, "M": 2, "S": 2, "f": 6}
_WORDS = "bBpaA"
_MONTHS = " jan feb mar apr may jun jul aug sep oct nov dec "
_TWO_DIGITS = "CASE WHEN LENGTH(:x) = 1 THEN '0' || :x ELSE :x END"
_MONTH_NUMBER = """CAST(CAST(
    (NULLIF(STRPOS(:months, ' ' || SUBSTRING(:x, 1, 3) || ' '), 0) + 3) / 4 AS INT) AS TEXT)"""
_FULL_YEAR = "CASE WHEN :x < '69' THEN '20' ELSE '19' END || :x"
_FULL_HOUR = """CAST(CAST(NULLIF(:x, '') AS INT) % 12
    + CASE :half WHEN 'am' THEN 0 WHEN 'pm' THEN 12 END AS TEXT)"""


def can_rewrite(format: str) -> bool:
    return set(re.findall("%(.)", format.removesuffix("%z"))) <= {*_WIDTHS, *_WORDS}


def as_iso(table: "SqlTable", name: str, written: Sql, format: str) -> Sql:
    """Text in a format of `strptime`. What does not fit it gives text that is no date, or NULL."""
    found, rest = _fields(table, name, written, format)
    if "y" in found:
        found["Y"] = table.fill(_FULL_YEAR, x=found["y"])
    if month := found.get("b") or found.get("B"):
        found["m"] = table.fill(_MONTH_NUMBER, x=month, months=_MONTHS)
    if "I" in found:
        found["H"] = table.fill(_FULL_HOUR, x=found["I"], half=found.get("p", "am"))

    def padded(letter: str, absent: str) -> Sql | str:
        return table.fill(_TWO_DIGITS, x=found[letter]) if letter in found else absent

    pieces = [found.get("Y", "1900"), "-", padded("m", "01"), "-", padded("d", "01")]
    pieces += [" ", padded("H", "00"), ":", padded("M", "00"), ":", padded("S", "00")]
    pieces += [".", found["f"]] if "f" in found else []
    # What is left over is an offset, or else it spoils the date.
    pieces.append(table.fill("UPPER(:x)", x=rest))
    names = {f"p{at}": piece for at, piece in enumerate(pieces)}
    return table.fill(" || ".join(f":{one}" for one in names), **names)


def _fields(table: "SqlTable", name: str, written: Sql, format: str) -> tuple[dict[str, Sql], Sql]:
    """Each directive's text by its letter, and the text that follows the last."""
    lead, *pairs = re.split(r"%(.)", format.removesuffix("%z"))
    letters, gaps = pairs[::2], pairs[1::2]

    def past(gap: str, rest: Sql) -> Sql:
        return table.fill("LTRIM(:x, :gap)", x=rest, gap=gap.lower()) if gap else rest

    found, rest = {}, table.let(f"{name} rest", past(lead, table.fill("LOWER(:x)", x=written)))
    for letter, gap, following in zip(letters, gaps, [*letters[1:], "z"], strict=True):
        if not gap and letter in _WIDTHS and following in _WIDTHS:
            after = table.fill("SUBSTRING(:x, :start)", x=rest, start=_WIDTHS[letter] + 1)
        else:
            own = string.digits if letter in _WIDTHS else string.ascii_lowercase
            after = table.fill("LTRIM(:x, :own)", x=rest, own=own)
        value = table.fill("SUBSTRING(:x, 1, LENGTH(:x) - LENGTH(:after))", x=rest, after=after)
        found[letter] = table.let(f"{name} field", value)
        rest = table.let(f"{name} rest", past(gap, after))
    return found, rest
