"""A cell as text or as a number, whichever type the database gave its column."""

from typing import TYPE_CHECKING

from encexplorer.core.text import BLANK_WORDS
from encexplorer.sql.syntax import Sql, as_float, case, verbatim

if TYPE_CHECKING:
    from encexplorer.sql.table import SqlTable

_IS_BLANK = f"LOWER(TRIM(CAST(:x AS TEXT))) IN {BLANK_WORDS}"
_PADDING_PATTERN = r"^[\pZ\t-\r\x1c-\x1f\x85]+|[\pZ\t-\r\x1c-\x1f\x85]+$"
_WITHOUT_ZEROS = """CASE WHEN :x LIKE '%.%0' THEN RTRIM(RTRIM(:x, '0'), '.')
    ELSE NULLIF(LOWER(:x), 'nan') END"""
_NUMBER_IN_SQLITE = """CASE WHEN CAST(:x AS DOUBLE) = :x THEN CAST(:x AS DOUBLE)
    WHEN LOWER(:x) = 'inf' THEN 9e999 WHEN LOWER(:x) = '-inf' THEN -9e999 END"""
# By its characters, since PostgreSQL and Snowflake would fail to cast "yes" to a number.
ZERO_OR_ONE = """CASE WHEN LTRIM(:x, '+0') = '1' OR RTRIM(LTRIM(:x, '+0'), '0') = '1.' THEN '1'
    WHEN :x LIKE '%0%' AND RTRIM(LTRIM(:x, '+-0'), '0') IN ('', '.') THEN '0' ELSE :x END"""
TRUTH = """CASE WHEN LOWER(CAST(:x AS TEXT)) IN ('true', '1', '1.0') THEN :yes
    WHEN LOWER(CAST(:x AS TEXT)) IN ('false', '0', '0.0') THEN :no END"""


def has_type(table: "SqlTable", cell: Sql, *starts: str) -> Sql:
    """Whether the name of the cell's type starts with one of these, which are of one length."""
    names = ", ".join(map(repr, starts))
    own = table.native(table.dialect.type_of or "''", x=cell)
    return table.fill(f"LOWER(SUBSTRING(:x, 1, {len(starts[0])})) IN ({names})", x=own)


def is_blank(table: "SqlTable", cell: Sql) -> Sql:
    return table.fill(f"(:x IS NULL OR {_IS_BLANK})", x=cell)


def unless_blank(table: "SqlTable", cell: Sql) -> Sql:
    return table.fill(f"CASE WHEN NOT {_IS_BLANK} THEN TRIM(CAST(:x AS TEXT)) END", x=cell)


def as_text(table: "SqlTable", cell: Sql, numbers: bool, booleans: bool) -> Sql:
    """With `numbers`, 1.0 is "1" as in `level_key`. With `booleans`, true is "True"."""
    plain, branches = table.fill("CAST(:x AS TEXT)", x=cell), []
    if numbers and table.dialect.type_of:
        spelled = table.fill(_WITHOUT_ZEROS, x=table.native(table.dialect.digits or ":x", x=plain))
        branches.append((has_type(table, cell, "floa", "doub", "real", "deci", "nume"), spelled))
    if booleans and table.dialect.type_of:
        spelled = table.fill(TRUTH, x=cell, yes="True", no="False")
        branches.append((has_type(table, cell, "bool"), spelled))
    return case(branches, plain)


def trimmed(table: "SqlTable", label: Sql) -> Sql:
    """`trim_label`, as far as the database can compose accents."""
    if table.dialect.padding:
        label = table.fill("TRIM(:x, :padding)", x=label, padding=verbatim(table.dialect.padding))
    else:
        label = table.fill("REGEXP_REPLACE(:x, :ends, '', 'g')", x=label, ends=_PADDING_PATTERN)
    return table.native(table.dialect.compose or ":x", x=label)


def as_number(table: "SqlTable", name: str) -> Sql:
    cell = table.cell(name)
    if table.kinds[name] == "boolean":
        return as_float(table.fill(TRUTH, x=cell, yes=1, no=0))
    found = _read_number(table, cell)
    if table.dialect.name not in ("postgres", "snowflake"):  # where the cast itself fails
        refusal = table.refuse(name, table.fill("CAST(:x AS TEXT)", x=cell), "numbers")
        found = table.fill("COALESCE(:found, :refusal)", found=found, refusal=as_float(refusal))
    found = case([(table.fill(f"NOT {_IS_BLANK}", x=cell), found)])
    if table.dialect.name != "duckdb":
        return _unless_plain(table, cell, found)
    # Its casts to text take many times longer than all the rest.
    direct = table.fill("NULLIF(TRY_CAST(:x AS DOUBLE), CAST('NaN' AS DOUBLE))", x=cell)
    return case([(has_type(table, cell, "doub", "bigi", "inte"), direct)], found)


def try_number(table: "SqlTable", cell: Sql) -> Sql:
    """NULL for text that is no number, though PostgreSQL and Snowflake fail there."""
    found = case([(table.fill(f"NOT {_IS_BLANK}", x=cell), _read_number(table, cell))])
    return _unless_plain(table, cell, found)


def _unless_plain(table: "SqlTable", cell: Sql, found: Sql) -> Sql:
    """A shortcut for a cell stored as a number, whose text takes longer than all the rest."""
    if table.dialect.name == "sqlite":
        test = table.fill("TYPEOF(:x) IN ('integer', 'real')", x=cell)
        return case([(test, as_float(cell.copy()))], found)
    return found


def _read_number(table: "SqlTable", cell: Sql) -> Sql:
    if table.dialect.name == "sqlite":  # where 'a' would be 0
        return table.fill(_NUMBER_IN_SQLITE, x=cell)
    if table.dialect.name == "snowflake":  # whose text of a float has too few digits
        return as_float(cell.copy())
    # Through text, so that a 32-bit 0.1 is the same as a 64-bit 0.1.
    return table.fill("TRY_CAST(CAST(:x AS TEXT) AS DOUBLE)", x=cell)
